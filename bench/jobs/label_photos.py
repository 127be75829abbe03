"""A server with a pool of threads, which each crop a few photos and label them with ResNet-18. A step is one request."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any

from models import for_inference, torch
from pace import options, repeat

numpy = import_module("numpy")
chosen = options(threads=3, photos=8)
model = for_inference(import_module("torchvision.models").resnet18().cuda())
photos = numpy.random.default_rng(1).integers(0, 256, (chosen.photos, 256, 256, 3), "uint8")
torch.cuda.synchronize()


def label() -> Any:
    crops = torch.from_numpy(photos[:, 16:-16, 16:-16].copy()).cuda()
    return model(crops.permute(0, 3, 1, 2) / 255).argmax(1).tolist()


def step() -> Any:
    requests.append(pool.submit(label))
    return requests.popleft().result()


with ThreadPoolExecutor(chosen.threads, initializer=lambda: torch.cuda.set_stream(torch.cuda.Stream())) as pool:
    requests = deque(pool.submit(label) for _ in range(chosen.threads))
    repeat(step, chosen)
