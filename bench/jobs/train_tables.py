"""A perceptron, trained on rows of text that its loader processes parse."""

import itertools
import time
from typing import Any

from pace import options, repeat, seeded_torch

torch = seeded_torch()
chosen = options(loaders=6, batch=512, storage=0.0)  # storage: the seconds that a loader sleeps for each batch
COLUMNS = 128
lines = [",".join(f"{value:.6f}" for value in row) for row in torch.randn(chosen.batch, COLUMNS).tolist()]


class Batches:
    def __len__(self) -> int:
        return 10_000_000

    def __getitem__(self, index: int) -> Any:
        time.sleep(chosen.storage)
        return torch.tensor([[float(field) for field in line.split(",")] for line in lines])


loader = torch.utils.data.DataLoader(Batches(), None, num_workers=chosen.loaders, pin_memory=True)
batches = itertools.chain.from_iterable(itertools.repeat(loader))
model = torch.nn.Sequential(torch.nn.Linear(COLUMNS, 4096), torch.nn.GELU(), torch.nn.Linear(4096, COLUMNS)).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.01)


def step() -> Any:
    rows = next(batches).cuda(non_blocking=True)
    loss = torch.nn.functional.mse_loss(model(rows), rows)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()


repeat(step, chosen)
