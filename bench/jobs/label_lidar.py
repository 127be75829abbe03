"""The thread projects each lidar sweep to an image of ranges, and a network's labels go back to the points."""

import itertools
from importlib import import_module
from typing import Any

from models import for_inference, torch
from pace import options, repeat

nn, numpy = torch.nn, import_module("numpy")
chosen = options(points=120_000, width=128, layers=8)
BEAMS, COLUMNS, CLASSES = 64, 2048, 20
HIGHEST, LOWEST = 0.05, -0.43  # The beams' pitch, in radians.
parts = [nn.Conv2d(5, chosen.width, 3, (1, 2), 1), nn.ReLU()]
for _ in range(chosen.layers):
    parts += [nn.Conv2d(chosen.width, chosen.width, 3, 1, 1, bias=False), nn.BatchNorm2d(chosen.width), nn.LeakyReLU()]
parts += [nn.Conv2d(chosen.width, CLASSES, 1), nn.Upsample((BEAMS, COLUMNS), mode="bilinear")]
model = for_inference(nn.Sequential(*parts).cuda().half())
random = numpy.random.default_rng(1)
# A sweep's rows are x, y and z in metres, and the strength of the echo.
recorded = random.uniform((-30, -30, -8, 0), (30, 30, 1, 1), (8, chosen.points, 4))
sweeps = itertools.cycle(numpy.ascontiguousarray(recorded.transpose(0, 2, 1), "float32"))


def step() -> Any:
    x, y, z, echo = next(sweeps)
    ranges = numpy.sqrt(x * x + y * y + z * z)
    rows = (HIGHEST - numpy.arctan2(z, numpy.hypot(x, y))) / (HIGHEST - LOWEST) * BEAMS
    columns = (1 - numpy.arctan2(y, x) / numpy.pi) / 2 * COLUMNS
    pixels = rows.clip(0, BEAMS - 1).astype("int64") * COLUMNS + columns.clip(0, COLUMNS - 1).astype("int64")
    nearest = numpy.full(BEAMS * COLUMNS, numpy.inf, "float32")
    numpy.minimum.at(nearest, pixels, ranges)
    visible = numpy.flatnonzero(ranges == nearest[pixels])
    image, filled = numpy.zeros((5, BEAMS * COLUMNS), "float32"), pixels[visible]
    for channel, values in zip(image, (ranges, x, y, z, echo)):
        channel[filled] = values[visible]
    scores = model(torch.from_numpy(image).cuda().view(1, 5, BEAMS, COLUMNS).half())
    return scores.argmax(1).byte().flatten().cpu().numpy()[pixels]


repeat(step, chosen)
