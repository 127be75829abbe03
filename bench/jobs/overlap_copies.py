"""Matrix products, while a second stream uploads the next input from pinned memory."""

import itertools
from typing import Any

from pace import options, repeat, seeded_torch

torch = seeded_torch()
chosen = options(size=3072, uploads=1, beside=1)  # beside: if 0, they are on the products' own stream
source = torch.randn(chosen.size, chosen.size).pin_memory()
weights, first, second = (source.cuda() for _ in range(3))
turns = itertools.cycle([(first, second), (second, first)])
uploads = torch.cuda.Stream() if chosen.beside else torch.cuda.current_stream()


def step() -> Any:
    ready, filling = next(turns)
    with torch.cuda.stream(uploads):
        for _ in range(chosen.uploads):
            filling.copy_(source, non_blocking=True)
    product = ready @ weights
    torch.cuda.synchronize()
    return product


repeat(step, chosen)
