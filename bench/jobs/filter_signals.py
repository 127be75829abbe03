"""A server in CuPy, whose threads each filter a batch of signals and report its peaks. A step is one request."""

import os
import queue
import threading
from importlib import import_module
from typing import Any

from pace import options, repeat

cupy, numpy = import_module("cupy"), import_module("numpy")
chosen = options(threads=3, signals=256, samples=4096, bands=6)
signals = cupy.asarray(numpy.random.default_rng(1).standard_normal((chosen.signals, chosen.samples), "float32"))
answers: queue.Queue[Any] = queue.Queue(chosen.threads)
cupy.cuda.Device().synchronize()


def peaks() -> Any:
    smoothed, found = signals, []
    for _ in range(chosen.bands):
        smoothed = (smoothed[:, 1:] + smoothed[:, :-1]) / 2
        found.append(abs(smoothed).max(1))
    return [round(peak, 2) for peak in cupy.stack(found).max(0).tolist()]


def serve() -> None:
    with cupy.cuda.Stream(non_blocking=True):
        while True:
            answers.put(peaks())


peaks()
for _ in range(chosen.threads):
    threading.Thread(target=serve, daemon=True).start()
repeat(answers.get, chosen)
os._exit(0)  # Python would abort, if it ended around threads that are inside CuPy.
