"""Forty tiny kernels and a wait: as many launches in a second as PyTorch can make."""

from typing import Any

from pace import options, repeat, seeded_torch

values = seeded_torch().randn(1024, device="cuda")


def step() -> Any:
    state = values
    for _ in range(20):
        state = (state + values).tanh()
    return state.sum().item()


repeat(step, options())
