"""A server whose threads each render a small view of a neural radiance field, in chunks of rays. A step is one request."""

import os
import queue
import threading
from typing import Any

from models import for_inference, torch
from pace import options, repeat

chosen = options(threads=2, side=96, samples=64, chunk=2048, width=256)
OCTAVES, NEAR, FAR = 8, 2, 6
widths = [6 * OCTAVES, *[chosen.width] * 5]
parts = [part for a, b in zip(widths, widths[1:]) for part in (torch.nn.Linear(a, b), torch.nn.ReLU())]
field = for_inference(torch.nn.Sequential(*parts, torch.nn.Linear(chosen.width, 4)).half().cuda())
across = torch.linspace(-0.5, 0.5, chosen.side)
directions = torch.nn.functional.normalize(torch.cartesian_prod(across, across, torch.ones(1)), dim=1).cuda()
depths, frequencies = torch.linspace(NEAR, FAR, chosen.samples).cuda(), (2.0 ** torch.arange(OCTAVES)).cuda()
request = [[0.8, 0.0, 0.6, -2.4], [0.0, 1.0, 0.0, 0.0], [-0.6, 0.0, 0.8, -3.2]]  # The camera's rotation and position.
answers: queue.Queue[Any] = queue.Queue(chosen.threads)
torch.cuda.synchronize()


def colours(origin: Any, rays: Any) -> Any:
    points = origin + rays[:, None] * depths[:, None]
    phases = (points[..., None] * frequencies).flatten(2)
    found = field(torch.cat([phases.sin(), phases.cos()], 2).half()).float()
    thickness = torch.nn.functional.softplus(found[..., 3:]) * ((FAR - NEAR) / chosen.samples)
    weights = (thickness - thickness.cumsum(1)).exp() * (1 - (-thickness).exp())
    return (weights * found[..., :3].sigmoid()).sum(1)


def serve() -> None:
    with torch.cuda.stream(torch.cuda.Stream()), torch.inference_mode():
        while True:
            pose = torch.tensor(request, device="cuda")
            rays = directions @ pose[:, :3].T
            pixels = torch.cat([colours(pose[:, 3], chunk) for chunk in rays.split(chosen.chunk)])
            answers.put((pixels * 255).byte().view(chosen.side, chosen.side, 3).cpu().numpy())


for _ in range(chosen.threads):
    threading.Thread(target=serve, daemon=True).start()
repeat(answers.get, chosen)
os._exit(0)  # Python would abort, if it ended around threads that are inside PyTorch.
