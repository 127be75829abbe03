"""A recommender, trained on batches that its own thread slices from arrays in memory."""

from importlib import import_module
from typing import Any

from pace import options, repeat, seeded_torch

torch, numpy = seeded_torch(), import_module("numpy")
chosen = options(batch=16_384, items=200_000)
random = numpy.random.default_rng(1)
ROWS, FIELDS = 500_000, 12
clicks = random.integers(chosen.items, size=(ROWS, FIELDS))
liked = random.integers(2, size=(ROWS, 1)).astype("float32")
with torch.device("cuda"):
    model = torch.nn.Sequential(
        torch.nn.Embedding(chosen.items, 64),
        torch.nn.Flatten(),
        torch.nn.Linear(FIELDS * 64, 512),
        torch.nn.ReLU(),
        torch.nn.Linear(512, 256),
        torch.nn.ReLU(),
        torch.nn.Linear(256, 1),
    )
optimiser = torch.optim.Adam(model.parameters())


def step() -> Any:
    rows = random.integers(ROWS, size=chosen.batch)
    inputs, wanted = torch.from_numpy(clicks[rows]).cuda(), torch.from_numpy(liked[rows]).cuda()
    loss = torch.nn.functional.binary_cross_entropy_with_logits(model(inputs), wanted)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()


repeat(step, chosen)
