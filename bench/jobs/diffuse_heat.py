"""Heat spreads over a plate, in CuPy. A step is a few sweeps, and then a look at how much still changes."""

from importlib import import_module
from typing import Any

from pace import options, repeat

cupy, numpy = import_module("cupy"), import_module("numpy")
chosen = options(size=3072, sweeps=6)
plate = cupy.asarray(numpy.random.default_rng(1).random((chosen.size, chosen.size)))


def step() -> Any:
    before = plate.copy()
    for _ in range(chosen.sweeps):
        plate[1:-1, 1:-1] = (plate[:-2, 1:-1] + plate[2:, 1:-1] + plate[1:-1, :-2] + plate[1:-1, 2:]) / 4
    return float(abs(plate - before).max())


repeat(step, chosen)
