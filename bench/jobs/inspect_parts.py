"""PatchCore finds flaws in parts, as patches unlike any of a good part. A second thread resizes the next photos."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any

from models import for_inference, torch
from pace import options, repeat

numpy, Image, vision = import_module("numpy"), import_module("PIL.Image"), import_module("torchvision")
functional = torch.nn.functional
chosen = options(cameras=4, good=6)  # good: the parts whose patches are remembered
SIDE, PHOTOS, TOLERANCE = 224, 16, 1.1
with torch.device("cuda"):
    network = for_inference(vision.models.wide_resnet50_2())
early = torch.nn.Sequential(network.conv1, network.bn1, network.relu, network.maxpool, network.layer1, network.layer2)
random = numpy.random.default_rng(1)
line = itertools.cycle([random.integers(256, size=(480, 640, 3), dtype="uint8") for _ in range(PHOTOS)])


def resized(frames: Any) -> Any:
    return numpy.stack([numpy.asarray(Image.fromarray(frame).resize((SIDE, SIDE), Image.BILINEAR)) for frame in frames])


def photograph() -> Any:
    return resized(itertools.islice(line, chosen.cameras))


def patches_of(photos: Any) -> Any:
    """Returns a row of features for each square of 8 by 8 pixels."""
    fine = early(torch.from_numpy(photos).cuda().permute(0, 3, 1, 2) / 127.5 - 1)
    coarse = functional.interpolate(network.layer3(fine), fine.shape[2:], mode="bilinear")
    return functional.avg_pool2d(torch.cat([fine, coarse], 1), 3, 1, 1).permute(0, 2, 3, 1).flatten(0, 2)


def heat_maps(photos: Any) -> Any:
    distances = torch.cdist(patches_of(photos), memory).amin(1).view(-1, 1, SIDE // 8, SIDE // 8)
    heat = vision.transforms.functional.gaussian_blur(functional.interpolate(distances, (SIDE, SIDE)), 33, 4.0)
    return heat.squeeze(1).cpu().numpy()


good_parts = random.integers(256, size=(chosen.good, chosen.cameras, 480, 640, 3), dtype="uint8")
memory = torch.cat([patches_of(resized(part)) for part in good_parts])
limit = TOLERANCE * heat_maps(photograph()).mean()


def step() -> Any:
    global coming
    photos = coming.result()
    coming = pool.submit(photograph)
    return [(float(heat.max()), int((heat > limit).sum())) for heat in heat_maps(photos)]


with ThreadPoolExecutor(1) as pool:
    coming = pool.submit(photograph)
    repeat(torch.inference_mode()(step), chosen)
