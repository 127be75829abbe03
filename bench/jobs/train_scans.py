"""A 3D network learns to grade medical scans. Each batch goes up from pageable memory, about 100 MB of it."""

import itertools
from typing import Any

from pace import options, repeat, seeded_torch

torch = seeded_torch()
nn = torch.nn
chosen = options(batch=8, side=96, width=64)
parts = [nn.Conv3d(4, chosen.width, 4, stride=4), nn.ReLU()]
for before, after, stride in (1, 1, 1), (1, 2, 2), (2, 2, 1), (2, 4, 2), (4, 4, 1):
    parts += [nn.Conv3d(before * chosen.width, after * chosen.width, 3, stride, 1, bias=False)]
    parts += [nn.BatchNorm3d(after * chosen.width), nn.ReLU()]
model = nn.Sequential(*parts, nn.AdaptiveAvgPool3d(1), nn.Flatten(), nn.Linear(4 * chosen.width, 4)).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
shape = (chosen.batch, 4, chosen.side, chosen.side, chosen.side)
batches = itertools.cycle([(torch.rand(shape), torch.randint(4, (chosen.batch,))) for _ in range(3)])


def step() -> Any:
    scans, grades = (part.cuda() for part in next(batches))
    spread, mean = torch.std_mean(scans, (2, 3, 4), keepdim=True)
    loss = nn.functional.cross_entropy(model((scans - mean) / spread), grades)
    optimiser.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 5)
    optimiser.step()
    return loss.item()


repeat(step, chosen)
