"""A policy that plays many games. The games move on the CPU, and the policy on the GPU, by turns."""

from importlib import import_module
from typing import Any

from models import for_inference, torch
from pace import options, repeat

numpy = import_module("numpy")
chosen = options(games=1024, width=2048)
states = numpy.random.default_rng(1).standard_normal((chosen.games, 64), "float32")
sizes = [64, *[chosen.width] * 4, 64]
layers = [part for pair in zip(sizes, sizes[1:]) for part in (torch.nn.Linear(*pair), torch.nn.Tanh())]
policy = for_inference(torch.nn.Sequential(*layers).cuda())


def step() -> Any:
    moves = policy(torch.from_numpy(states).cuda()).cpu().numpy()
    for _ in range(4):
        states[:] = numpy.sin(states * 3 + moves)
    return states


repeat(step, chosen)
