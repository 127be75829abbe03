"""A denoiser in one CUDA graph. While it runs, the thread compresses the picture before."""

import zlib
from typing import Any

from models import for_inference, graphed, torch
from pace import options, repeat

chosen = options(size=512, layers=10)
layers = [part for _ in range(chosen.layers) for part in (torch.nn.Conv2d(96, 96, 3, padding=1), torch.nn.SiLU())]
model = for_inference(torch.nn.Sequential(*layers).cuda())
noise = torch.randn(1, 96, chosen.size, chosen.size, device="cuda")
denoise = graphed(lambda: (model(noise)[0, 0, :256, :256] * 4096 + noise[0, 0, :256, :256] * 8).to(torch.int8))
pictures = [denoise().cpu()]


def step() -> Any:
    picture = denoise()
    zlib.compress(pictures[0].numpy().tobytes(), 1)
    pictures[0] = picture.cpu()
    return pictures[0]


repeat(step, chosen)
