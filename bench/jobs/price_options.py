"""Prices of options by Monte Carlo, in CuPy. A step follows many paths, and reads a price for each strike."""

from importlib import import_module
from typing import Any

from pace import options, repeat

cupy, numpy = import_module("cupy"), import_module("numpy")
chosen = options(paths=3_000_000, days=16)
DRIFT, SPREAD, STRIKES = 0.0001, 0.02, (90, 100, 110)
shocks = cupy.asarray(numpy.random.default_rng(1).standard_normal((chosen.days, chosen.paths), "float32"))


def step() -> Any:
    prices = cupy.full(chosen.paths, 100, "float32")
    total = cupy.zeros_like(prices)
    for day in range(chosen.days):
        prices *= cupy.exp(DRIFT + SPREAD * shocks[day])
        total += prices
    return [float(cupy.maximum(total / chosen.days - strike, 0).mean()) for strike in STRIKES]


repeat(step, chosen)
