"""A generator learns to draw sprites against a critic. Two loader processes batch the real ones."""

from typing import Any

from pace import options, repeat, seeded_torch

torch = seeded_torch()
nn, data, softplus = torch.nn, torch.utils.data, torch.nn.functional.softplus
chosen = options(batch=128, loaders=2, width=64)
SPRITES, NOISE = 8000, 100
sprites = data.TensorDataset(torch.randint(256, (SPRITES, 3, 64, 64), dtype=torch.uint8))
sampler = data.RandomSampler(sprites, replacement=True, num_samples=chosen.batch * 10_000_000)
batches = iter(data.DataLoader(sprites, chosen.batch, sampler=sampler, num_workers=chosen.loaders, pin_memory=True))
widths = [chosen.width * 2**level for level in range(4)]
up = [nn.ConvTranspose2d(NOISE, widths[-1], 4, bias=False), nn.BatchNorm2d(widths[-1]), nn.ReLU()]
for width in reversed(widths[:-1]):
    up += [nn.ConvTranspose2d(2 * width, width, 4, 2, 1, bias=False), nn.BatchNorm2d(width), nn.ReLU()]
down = [nn.Conv2d(3, widths[0], 4, 2, 1), nn.LeakyReLU(0.2)]
for width in widths[1:]:
    down += [nn.Conv2d(width // 2, width, 4, 2, 1, bias=False), nn.BatchNorm2d(width), nn.LeakyReLU(0.2)]
generator = nn.Sequential(*up, nn.ConvTranspose2d(widths[0], 3, 4, 2, 1), nn.Tanh()).cuda()
critic = nn.Sequential(*down, nn.Conv2d(widths[-1], 1, 4)).cuda()
generator_optimiser = torch.optim.Adam(generator.parameters(), lr=2e-4, betas=(0.5, 0.999))
critic_optimiser = torch.optim.Adam(critic.parameters(), lr=2e-4, betas=(0.5, 0.999))


def descend(optimiser: Any, loss: Any) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def step() -> Any:
    real = next(batches)[0].cuda(non_blocking=True) / 127.5 - 1
    drawn = generator(torch.randn(chosen.batch, NOISE, 1, 1, device="cuda"))
    critic.requires_grad_(True)
    critic_loss = softplus(-critic(real)).mean() + softplus(critic(drawn.detach())).mean()
    descend(critic_optimiser, critic_loss)
    critic.requires_grad_(False)
    generator_loss = softplus(-critic(drawn)).mean()
    descend(generator_optimiser, generator_loss)
    return critic_loss.item(), generator_loss.item()


repeat(step, chosen)
