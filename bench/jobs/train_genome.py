"""A dilated network learns where reads cover DNA. Four loader processes encode the bases and pile up the reads."""

import itertools
import random
from importlib import import_module
from typing import Any

from pace import options, repeat, seeded_torch

torch = seeded_torch()
nn, numpy = torch.nn, import_module("numpy")
chosen = options(batch=64, loaders=4, width=128, reads=800)  # reads: the mean number in a window
BASES, WINDOW, READ, LAYERS = 4_000_000, 2048, 100, 8
ONE_HOT = {"A": (1, 0, 0, 0), "C": (0, 1, 0, 0), "G": (0, 0, 1, 0), "T": (0, 0, 0, 1)}
genome = numpy.random.default_rng(1).choice(numpy.frombuffer(b"ACGT", "uint8"), BASES).tobytes().decode()
starts = numpy.sort(numpy.random.default_rng(2).integers(BASES, size=BASES // WINDOW * chosen.reads))


def window(left: int) -> tuple[Any, Any]:
    bases = numpy.array([ONE_HOT[base] for base in genome[left : left + WINDOW]], "float32").T
    coverage = numpy.zeros(WINDOW, "float32")
    for start in starts[starts.searchsorted(left - READ) : starts.searchsorted(left + WINDOW)].tolist():
        coverage[max(start - left, 0) : start + READ - left] += 1
    other_strand = random.random() < 0.5  # It runs backwards, and swaps A with T and C with G.
    return (bases[::-1, ::-1].copy(), coverage[::-1].copy()) if other_strand else (bases.copy(), coverage)


settings: dict[str, Any] = {"shuffle": True, "drop_last": True, "pin_memory": True, "persistent_workers": True}
settings["collate_fn"] = lambda lefts: torch.utils.data.default_collate([window(left) for left in lefts])
loader = torch.utils.data.DataLoader(range(0, BASES - WINDOW, 80), chosen.batch, num_workers=chosen.loaders, **settings)
batches = itertools.chain.from_iterable(itertools.repeat(loader))
stem, head = nn.Conv1d(4, chosen.width, 21, padding=10), nn.Conv1d(chosen.width, 1, 1)
blocks = [nn.Conv1d(chosen.width, chosen.width, 3, padding=2**layer, dilation=2**layer) for layer in range(LAYERS)]
optimiser = torch.optim.Adam(nn.ModuleList([stem, *blocks, head]).cuda().parameters(), lr=1e-4)


def step() -> Any:
    bases, coverage = (part.cuda(non_blocking=True) for part in next(batches))
    state = stem(bases).relu()
    for block in blocks:
        state = state + block(state).relu()
    loss = nn.functional.mse_loss(head(state).squeeze(1), coverage.log1p())
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()


repeat(step, chosen)
