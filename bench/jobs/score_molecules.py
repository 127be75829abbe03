"""A graph network scores a batch of molecules, whose bonds the thread first joins into one graph."""

from importlib import import_module
from typing import Any

from models import for_inference, torch
from pace import options, repeat

numpy = import_module("numpy")
chosen = options(molecules=512, atoms=60, rounds=6)
WIDTH = 256
bonds = list(numpy.random.default_rng(1).integers(chosen.atoms, size=(chosen.molecules, 2, 4 * chosen.atoms)))
atoms = torch.randn(chosen.molecules * chosen.atoms, WIDTH, device="cuda")
layers = [for_inference(torch.nn.Linear(WIDTH, WIDTH).cuda()) for _ in range(chosen.rounds)]


def step() -> Any:
    joined = numpy.concatenate([own + index * chosen.atoms for index, own in enumerate(bonds)], 1)
    senders, receivers = torch.from_numpy(joined).cuda()
    state = atoms
    for layer in layers:
        state = torch.tanh(state.index_add(0, receivers, layer(state)[senders]))
    return state.view(chosen.molecules, -1).mean(1).cpu()


repeat(step, chosen)
