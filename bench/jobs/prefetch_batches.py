"""ResNet-50 inference, whose many brief kernels run while a second stream uploads the next large input."""

from typing import Any

from models import for_inference, resnet50, torch
from pace import options, repeat

chosen = options(batch=16, megabytes=600)
model = for_inference(resnet50())
images = torch.randn(chosen.batch, 3, 224, 224, device="cuda")
source = torch.zeros(chosen.megabytes << 20, dtype=torch.uint8).pin_memory()
following, uploads = source.cuda(), torch.cuda.Stream()


def step() -> Any:
    torch.cuda.current_stream().wait_stream(uploads)
    with torch.cuda.stream(uploads):
        following.copy_(source, non_blocking=True)
    return model(images).cpu()


repeat(step, chosen)
