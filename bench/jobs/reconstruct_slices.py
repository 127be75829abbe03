"""X-ray tomography by filtered back-projection. NumPy corrects each slab's counts, and its slices come back to it."""

import itertools
import math
from importlib import import_module
from typing import Any

from pace import options, repeat, seeded_torch

torch, numpy = seeded_torch(), import_module("numpy")
functional = torch.nn.functional
chosen = options(angles=720, slices=4, width=512, chunk=60)  # chunk: the angles that are projected back at once
SLABS, DARK, FLAT = 8, 100, 40_000
random = numpy.random.default_rng(1)
scan = itertools.cycle(random.integers(FLAT // 4, FLAT, (SLABS, chosen.angles, chosen.slices, chosen.width), "uint16"))
flat = random.normal(FLAT, 200, (chosen.slices, chosen.width)).astype("float32")
with torch.device("cuda"):
    frequencies = torch.fft.rfftfreq(2 * chosen.width)
    angles = torch.arange(chosen.angles)[:, None, None] * (math.pi / chosen.angles)
    axis = torch.linspace(-1, 1, chosen.width)
ramp = frequencies * torch.sinc(frequencies)  # Shepp and Logan's filter.
cosines, sines = angles.cos().split(chosen.chunk), angles.sin().split(chosen.chunk)


def absorption(counts: Any) -> Any:
    sinograms = -numpy.log(((counts.astype("float32") - DARK) / (flat - DARK)).clip(min=1e-4))
    # A detector pixel that differs from its neighbours at all angles would draw a ring.
    means = sinograms.mean(0)
    return sinograms - (means - (numpy.roll(means, 1, 1) + means + numpy.roll(means, -1, 1)) / 3)


def step() -> Any:
    sinograms = torch.from_numpy(absorption(next(scan))).cuda()
    filtered = torch.fft.irfft(torch.fft.rfft(sinograms, 2 * chosen.width) * ramp)[..., : chosen.width]
    slab = torch.zeros(chosen.slices, chosen.width, chosen.width, device="cuda")
    for rows, cosine, sine in zip(filtered.unsqueeze(2).split(chosen.chunk), cosines, sines):
        on_detector = cosine * axis + sine * axis[:, None]
        grid = torch.stack([on_detector, torch.zeros_like(on_detector)], -1)
        slab += functional.grid_sample(rows, grid, align_corners=True).sum(0)
    return (slab * (math.pi / chosen.angles)).cpu().numpy()


repeat(step, chosen)
