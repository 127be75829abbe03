"""A Fourier neural operator learns to advance a fluid's flow. A step adds up the gradients of four micro-batches."""

import itertools
from typing import Any

from pace import options, repeat, seeded_torch

torch = seeded_torch()
nn = torch.nn
chosen = options(batch=12, accumulate=4, side=128, width=64, layers=4)
FIELDS, MODES = 3, 16  # The fields are the pressure and two velocities.
lift = nn.Conv2d(FIELDS, chosen.width, 1)
bypasses = nn.ModuleList(nn.Conv2d(chosen.width, chosen.width, 1) for _ in range(chosen.layers))
mixers = nn.ParameterList(torch.randn(chosen.width, chosen.width, 2 * MODES, MODES, 2) / chosen.width for _ in bypasses)
project = nn.Sequential(nn.Conv2d(chosen.width, 128, 1), nn.GELU(), nn.Conv2d(128, FIELDS, 1))
model = nn.ModuleList([lift, bypasses, mixers, project]).cuda()
optimiser = torch.optim.AdamW(model.parameters(), lr=1e-3)
shape = (2, chosen.batch, FIELDS, chosen.side, chosen.side)
batches = itertools.cycle([torch.randn(shape).pin_memory() for _ in range(10)])


def mix_low_modes(state: Any, mixer: Any) -> Any:
    spectrum = torch.fft.rfft2(state)[..., :MODES]
    positive, dropped, negative = spectrum.split([MODES, chosen.side - 2 * MODES, MODES], 2)
    mixed = torch.einsum("bixy,ioxy->boxy", torch.cat([positive, negative], 2), torch.view_as_complex(mixer))
    spectrum = torch.cat([mixed[:, :, :MODES], torch.zeros_like(dropped), mixed[:, :, MODES:]], 2)
    return torch.fft.irfft2(spectrum, s=(chosen.side, chosen.side))


def step() -> Any:
    optimiser.zero_grad()
    total = torch.zeros((), device="cuda")
    for _ in range(chosen.accumulate):
        before, after = next(batches).cuda(non_blocking=True)
        state = lift(before)
        for bypass, mixer in zip(bypasses, mixers):
            state = nn.functional.gelu(bypass(state) + mix_low_modes(state, mixer))
        loss = nn.functional.mse_loss(before + project(state), after) / chosen.accumulate
        loss.backward()
        total += loss.detach()
    nn.utils.clip_grad_norm_(model.parameters(), 1)
    optimiser.step()
    return total.item()


repeat(step, chosen)
