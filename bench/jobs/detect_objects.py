"""Two stages for each frame: one network proposes places, and a second names what the best of them hold."""

from importlib import import_module
from typing import Any

from models import for_inference, torch
from pace import options, repeat

chosen = options(frames=2, crops=48)
vision = import_module("torchvision.models")
with torch.device("cuda"):
    proposer = for_inference(torch.nn.Sequential(*list(vision.resnet18().children())[:-2]))
    namer = for_inference(vision.resnet18())
frames = torch.randint(256, (chosen.frames, 3, 1080, 1920), dtype=torch.uint8)
CELL, CROP = 32, 160


def step() -> Any:
    pictures = frames.cuda() / 255
    heat = proposer(pictures).mean(1)[0, :-6, :-6]
    places = [divmod(place, heat.shape[1]) for place in heat.flatten().topk(chosen.crops).indices.tolist()]
    crops = [pictures[0, :, row * CELL :, column * CELL :][:, :CROP, :CROP] for row, column in places]
    return namer(torch.stack(crops)).argmax(1).cpu()


repeat(step, chosen)
