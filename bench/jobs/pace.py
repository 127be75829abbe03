"""The main loop of every job here: it repeats a step, and prints its own rate."""

import argparse
import hashlib
import os
import signal
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

Step = Callable[[], Any]
DIGESTED_STEPS = 3
PROFILED_STEPS, PROFILED_SECONDS = 4, 0.2
# CUPTI keeps a spare buffer of its last client's, and PyTorch drops the records that land in it, in a later profile.
PROFILES_AFTER_TRACE = 3


def options(**defaults: Any) -> argparse.Namespace:
    """Reads the options that all jobs have, and one more for each default given."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--seconds", type=float, default=30, help="how long to run, after the first steps")
    parser.add_argument("--every", type=float, default=1, help="the seconds between two lines")
    parser.add_argument("--gate", type=int, default=0, help="if 1, wait for a line of input after the first steps")
    parser.add_argument("--profiled", type=int, default=0, help="if 1, load what a profile needs before the gate")
    parser.add_argument("--fit-pool", type=int, default=0, help="if 1, PyTorch's pool follows the job's CPUs")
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


def profiled_steps(step: Step) -> tuple[Any, int]:
    torch = import_module("torch")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        start, steps = time.monotonic(), 0
        while steps < PROFILED_STEPS or time.monotonic() - start < PROFILED_SECONDS:
            step()
            steps += 1
        torch.cuda.synchronize()
    return profiler.profiler.kineto_results, steps


def profile(step: Step, repeats: int) -> None:
    """Prints the time in each step during which a kernel ran, by the profile that has the most kernels in a step."""
    profiles = [profiled_steps(step) for _ in range(repeats)]
    print("profiled", flush=True)
    others = ("Memcpy HtoD", "Memcpy DtoH", "Memset", "nccl")
    found = []
    for results, steps in profiles:
        on_card = (event for event in results.events() if event.device_type().name == "CUDA")
        spans = sorted((event.start_ns(), event.end_ns()) for event in on_card if not event.name().startswith(others))
        busy = reached = 0
        for start, end in spans:
            busy += max(end - max(start, reached), 0)
            reached = max(reached, end)
        found.append((len(spans) / steps, busy / steps / 1000))
    print("kernels_in_step", *(kernels for kernels, _ in found))
    print("kernel_us", max(found)[1], flush=True)


def fit_pool() -> None:
    """Gives PyTorch's pool the size that it would have, had the job started on the CPUs that it has now."""
    torch, cpus = import_module("torch"), len(os.sched_getaffinity(0))
    if torch.get_num_threads() != cpus:
        torch.set_num_threads(cpus)


def repeat(step: Step, chosen: argparse.Namespace) -> None:
    """Prints a digest of the first steps' results, and then the rate, with the monotonic clock's time.

    SIGUSR1 ends it with a profile, and so does SIGINT if it has a gate, as after the trace of `hostpace --stop`.
    """
    signals: list[int] = []
    for ending in [signal.SIGUSR1, signal.SIGINT] if chosen.gate else [signal.SIGUSR1]:
        signal.signal(ending, lambda number, frame: signals.append(number))
    if chosen.profiled:
        import_module("torch._inductor.config")
    print("outputs", digest(step), flush=True)
    if chosen.gate:
        sys.stdin.readline()
    start = printed_at = now = time.monotonic()
    steps = printed = 0
    while now - start < chosen.seconds and not signals:
        if chosen.fit_pool:
            fit_pool()
        step()
        steps += 1
        now = time.monotonic()
        if now - printed_at >= chosen.every:
            print(f"{(steps - printed) / (now - printed_at):.2f} steps/s, step {steps} at {now:.6f}", flush=True)
            printed, printed_at = steps, now
    if signals:
        profile(step, PROFILES_AFTER_TRACE if signal.SIGINT in signals else 1)
