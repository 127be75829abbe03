"""A burst of microscope frames goes up from pageable memory, is aligned by Fourier transforms, and its mean comes back."""

import math
from importlib import import_module
from typing import Any

from pace import options, repeat, seeded_torch

torch, numpy = seeded_torch(), import_module("numpy")
chosen = options(frames=12, side=1024, rounds=3)
random = numpy.random.default_rng(1)
shape = (chosen.side, chosen.side)
specimen = random.integers(2048, size=shape, dtype="int16")
burst = numpy.stack([numpy.roll(specimen, drift, (0, 1)) for drift in random.integers(-8, 9, (chosen.frames, 2))])
burst += random.integers(512, size=burst.shape, dtype="int16")
gain = 1 + 0.01 * torch.randn(shape, device="cuda")
down, across = torch.fft.fftfreq(chosen.side).cuda()[:, None], torch.fft.rfftfreq(chosen.side).cuda()
low_pass = (-20 * (down**2 + across**2)).exp()


def aligned(spectra: Any, reference: Any) -> Any:
    """Moves each frame to where it correlates best with the reference."""
    peaks = torch.fft.irfft2(spectra * (reference.conj() * low_pass), s=shape).flatten(1).argmax(1)[:, None, None]
    turns = (peaks // chosen.side) * down + (peaks % chosen.side) * across
    return spectra * torch.exp(2j * math.pi * turns)


def step() -> Any:
    frames = torch.from_numpy(burst).cuda() * gain
    spectra = torch.fft.rfft2(frames - frames.mean((1, 2), keepdim=True))
    reference = spectra[0]
    for _ in range(chosen.rounds):
        spectra = aligned(spectra, reference)
        reference = spectra.mean(0)
    return torch.fft.irfft2(reference, s=shape).cpu().numpy()


repeat(step, chosen)
