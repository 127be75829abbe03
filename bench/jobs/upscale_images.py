"""Images go up from pinned memory, through a small network that doubles their size, and back to be checksummed."""

import zlib
from typing import Any

from models import for_inference, torch
from pace import options, repeat

chosen = options(images=4, side=512, blocks=4)
WIDTH = 32
images = torch.randint(256, (chosen.images, 3, chosen.side, chosen.side), dtype=torch.uint8).pin_memory()
larger = torch.empty(chosen.images, 3, 2 * chosen.side, 2 * chosen.side, dtype=torch.uint8).pin_memory()
widths = [3, *[WIDTH] * chosen.blocks, 12]
parts = [part for a, b in zip(widths, widths[1:]) for part in (torch.nn.Conv2d(a, b, 3, padding=1), torch.nn.ReLU())]
model = for_inference(torch.nn.Sequential(*parts, torch.nn.PixelShuffle(2)).half().cuda())


def step() -> Any:
    result = model(images.cuda(non_blocking=True).half() / 255)
    larger.copy_((result * 255).to(torch.uint8), non_blocking=True)
    torch.cuda.synchronize()
    return zlib.adler32(larger[0, 0].numpy())


repeat(step, chosen)
