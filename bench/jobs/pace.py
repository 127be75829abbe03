"""The main loop of every job here: it repeats a step, and prints its own rate."""

import argparse
import hashlib
import signal
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

Step = Callable[[], Any]
DIGESTED_STEPS = 3
PROFILED_STEPS, PROFILED_SECONDS = 4, 0.2


def options(**defaults: Any) -> argparse.Namespace:
    """Reads the options that all jobs have, and one more for each default given."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--seconds", type=float, default=30, help="how long to run, after the first steps")
    parser.add_argument("--every", type=float, default=1, help="the seconds between two lines")
    parser.add_argument("--gate", type=int, default=0, help="if 1, wait for a line of input after the first steps")
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    return parser.parse_args()


def seeded_torch() -> Any:
    torch = import_module("torch")
    torch.manual_seed(1)
    torch.backends.cudnn.deterministic = True
    return torch


def digest(step: Step) -> str:
    as_array = import_module("numpy").asarray
    total = hashlib.sha256()
    for _ in range(DIGESTED_STEPS):
        result = step()
        total.update(as_array(result.detach().float().cpu() if hasattr(result, "cpu") else result).tobytes())
    return total.hexdigest()[:16]


def profile(step: Step) -> None:
    """Prints the time in each step during which a kernel ran, by PyTorch's profiler."""
    torch = import_module("torch")
    kernels = [torch.profiler.ProfilerActivity.CUDA]
    # After another client of CUPTI, the first profile drops the records that land in that client's last buffer.
    with torch.profiler.profile(activities=kernels):
        step()
        torch.cuda.synchronize()
    with torch.profiler.profile(activities=kernels) as profiler:
        start, steps = time.monotonic(), 0
        while steps < PROFILED_STEPS or time.monotonic() - start < PROFILED_SECONDS:
            step()
            steps += 1
        torch.cuda.synchronize()
        print("profiled", flush=True)
    busy = reached = 0
    for event in sorted(profiler.profiler.kineto_results.events(), key=lambda event: int(event.start_ns())):
        if event.device_type().name == "CUDA" and not event.name().startswith(("Memcpy HtoD", "Memcpy DtoH", "Memset")):
            busy += max(event.end_ns() - max(event.start_ns(), reached), 0)
            reached = max(reached, event.end_ns())
    print("kernel_us", busy / steps / 1000, flush=True)


def repeat(step: Step, chosen: argparse.Namespace) -> None:
    """Prints a digest of the first steps' results, and then the rate, with the monotonic clock's time.

    SIGUSR1 ends it with a profile, and so does SIGINT if it has a gate.
    """
    signals: list[int] = []
    for ending in [signal.SIGUSR1, signal.SIGINT] if chosen.gate else [signal.SIGUSR1]:
        signal.signal(ending, lambda number, frame: signals.append(number))
    print("outputs", digest(step), flush=True)
    if chosen.gate:
        sys.stdin.readline()
    start = printed_at = now = time.monotonic()
    steps = printed = 0
    while now - start < chosen.seconds and not signals:
        step()
        steps += 1
        now = time.monotonic()
        if now - printed_at >= chosen.every:
            print(f"{(steps - printed) / (now - printed_at):.2f} steps/s, step {steps} at {now:.6f}", flush=True)
            printed, printed_at = steps, now
    if signals:
        profile(step)
