"""A vision transformer, trained in half precision with a gradient scaler and clipping."""

from importlib import import_module
from typing import Any

from pace import options, repeat, seeded_torch

torch = seeded_torch()
chosen = options(batch=96)
vision = import_module("torchvision.models")
with torch.device("cuda"):
    model = vision.VisionTransformer(224, 16, num_layers=8, num_heads=8, hidden_dim=512, mlp_dim=2048)
    pictures, labels = torch.randn(chosen.batch, 3, 224, 224), torch.randint(1000, (chosen.batch,))
optimiser = torch.optim.AdamW(model.parameters(), lr=1e-5)
scaler = torch.amp.GradScaler(init_scale=256)


def step() -> Any:
    with torch.autocast("cuda", torch.float16):
        loss = torch.nn.functional.cross_entropy(model(pictures), labels)
    optimiser.zero_grad()
    scaler.scale(loss).backward()
    scaler.unscale_(optimiser)
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
    scaler.step(optimiser)
    scaler.update()
    return loss.item()


repeat(step, chosen)
