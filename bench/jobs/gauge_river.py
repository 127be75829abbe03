"""A camera watches a river. For each frame, RAFT finds the surface's optical flow, which gives the discharge."""

import itertools
from importlib import import_module
from typing import Any

from models import for_inference, torch
from pace import options, repeat

numpy = import_module("numpy")
chosen = options(updates=8, height=360, width=640)  # height, width: multiples of 8, and 128 at least
FRAMES_IN_SECOND, METRES_ALONG, METRES_ACROSS, MEAN_TO_SURFACE = 30, 32, 18, 0.85
model = for_inference(import_module("torchvision.models.optical_flow").raft_small().cuda())
ripples = numpy.random.default_rng(1).integers(256, size=(720, 80, 3), dtype="uint8")
surface = numpy.tile(ripples, (1, 16, 1))
camera = itertools.cycle([numpy.roll(surface, shift, axis=1) for shift in range(0, 80, 4)])
depths = 2.5 * numpy.sin(numpy.linspace(0, numpy.pi, chosen.height))


def next_frame() -> Any:
    frame = torch.from_numpy(next(camera)).cuda().permute(2, 0, 1).unsqueeze(0) / 127.5 - 1
    return torch.nn.functional.interpolate(frame, (chosen.height, chosen.width), mode="bilinear").contiguous()


previous = next_frame()


def step() -> Any:
    global previous
    current = next_frame()
    flow = model(previous, current, num_flow_updates=chosen.updates)[-1]
    previous = current
    pixels = flow[0, 0].median(dim=1).values.cpu().numpy()  # How far each row moved downstream.
    speeds = numpy.convolve(pixels, numpy.ones(9) / 9, "same") * FRAMES_IN_SECOND * METRES_ALONG / chosen.width
    return float(MEAN_TO_SURFACE * (speeds * depths).mean() * METRES_ACROSS)


repeat(torch.inference_mode()(step), chosen)
