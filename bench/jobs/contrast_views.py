"""Contrastive training of ResNet-18, fed by four loader processes that make two altered views of each picture."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from pace import options, repeat, seeded_torch

torch = seeded_torch()
functional = torch.nn.functional
chosen = options(batch=64, side=64, loaders=4, pictures=50_000)
transforms, images = import_module("torchvision.transforms"), import_module("PIL.Image")
stored = import_module("numpy").random.default_rng(1).integers(256, size=(1024, 96, 96, 3), dtype="uint8")
alter = transforms.Compose(
    [
        transforms.RandomResizedCrop(chosen.side, scale=(0.2, 1)),
        transforms.RandomHorizontalFlip(),
        transforms.RandomApply([transforms.ColorJitter(0.4, 0.4, 0.4)], 0.8),
        transforms.RandomGrayscale(0.2),
        transforms.ToTensor(),
    ]
)


class Pairs:
    def __len__(self) -> int:
        return int(chosen.pictures)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        picture = images.fromarray(stored[index % len(stored)])
        return alter(picture), alter(picture)


def epochs() -> Iterator[Any]:
    settings = {"shuffle": True, "drop_last": True, "pin_memory": True, "persistent_workers": True}
    loader = torch.utils.data.DataLoader(Pairs(), chosen.batch, num_workers=chosen.loaders, **settings)
    while True:
        yield from loader


model = import_module("torchvision.models").resnet18(num_classes=128).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.03, momentum=0.9, weight_decay=1e-4)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 100_000)
partners = torch.arange(2 * chosen.batch, device="cuda").roll(chosen.batch)
itself = torch.eye(2 * chosen.batch, dtype=torch.bool, device="cuda")
batches = epochs()


def step() -> Any:
    codes = functional.normalize(model(torch.cat([view.cuda(non_blocking=True) for view in next(batches)])))
    loss = functional.cross_entropy((codes @ codes.T / 0.2).masked_fill(itself, -1e9), partners)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    schedule.step()
    return loss.item()


repeat(step, chosen)
