"""Segmenting the tiles of a map, which loader processes fetch and decode from PNG."""

import io
import itertools
import time
from importlib import import_module
from typing import Any

from models import for_inference, torch
from pace import options, repeat

numpy, images = import_module("numpy"), import_module("PIL.Image")
chosen = options(loaders=4, batch=6, storage=0.002)  # storage: the seconds that a loader sleeps for each batch
file = io.BytesIO()
images.fromarray(numpy.random.default_rng(1).integers(0, 256, (96, 96, 3), "uint8")).resize((384, 384)).save(file, "PNG")


class Batches:
    def __len__(self) -> int:
        return 10_000_000

    def __getitem__(self, index: int) -> Any:
        time.sleep(chosen.storage)
        return numpy.stack([numpy.array(images.open(io.BytesIO(file.getvalue()))) for _ in range(chosen.batch)])


loader = torch.utils.data.DataLoader(Batches(), None, num_workers=chosen.loaders, pin_memory=True)
batches = itertools.chain.from_iterable(itertools.repeat(loader))
segmentation = import_module("torchvision.models.segmentation")
with torch.device("cuda"):
    model = for_inference(segmentation.fcn_resnet50(weights_backbone=None))


def step() -> Any:
    tiles = next(batches).cuda(non_blocking=True).permute(0, 3, 1, 2) / 255
    return model(tiles)["out"].argmax(1).to(torch.uint8).cpu()


repeat(step, chosen)
