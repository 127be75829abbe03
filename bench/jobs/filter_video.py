"""Frames of video go up from pinned memory, through a filter and back, all on one stream."""

from typing import Any

from pace import options, repeat, seeded_torch

torch = seeded_torch()
chosen = options(frames=2)
frames = torch.randint(256, (chosen.frames, 3, 1080, 1920), dtype=torch.uint8).pin_memory()
filtered = torch.empty_like(frames).pin_memory()
widen, narrow = torch.randn(16, 3, 5, 5, device="cuda") / 75, torch.randn(3, 16, 3, 3, device="cuda") / 12


def step() -> Any:
    features = torch.conv2d(frames.cuda(non_blocking=True).float(), widen, padding=2).relu()
    filtered.copy_(torch.conv2d(features, narrow, padding=1).clamp(0, 255).to(torch.uint8), non_blocking=True)
    torch.cuda.synchronize()
    return filtered


repeat(step, chosen)
