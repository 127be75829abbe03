"""For each frame, a network describes the people in it, and the thread matches them to the tracks that it keeps."""

from importlib import import_module
from typing import Any

from pace import options, repeat, seeded_torch

torch = seeded_torch()
numpy = import_module("numpy")
chosen = options(fewest=40, most=64, tracks=96)
HEIGHT, WIDTH, PADDED_TO = 256, 128, 16
with torch.device("cuda"):
    model = import_module("torchvision.models").resnet34(num_classes=256).eval()
random = numpy.random.default_rng(1)
frames = random.integers(256, size=(8, 720, 1280, 3), dtype="uint8")
looks = random.standard_normal((chosen.tracks, 256), dtype="float32") / 16
places = random.uniform(0, 720, (chosen.tracks, 2))


def step() -> Any:
    frame, people = frames[random.integers(len(frames))], int(random.integers(chosen.fewest, chosen.most + 1))
    corners = random.integers((720 - HEIGHT, 1280 - WIDTH), size=(people, 2))
    crops = numpy.zeros((people + -people % PADDED_TO, HEIGHT, WIDTH, 3), "uint8")
    for index, (top, left) in enumerate(corners):
        crops[index] = frame[top : top + HEIGHT, left : left + WIDTH]
    described = model(torch.from_numpy(crops).cuda().permute(0, 3, 1, 2) / 255)[:people]
    seen = torch.nn.functional.normalize(described).cpu().numpy()
    costs = numpy.linalg.norm(corners[:, None] - places, axis=2) / 1000 - numpy.einsum("pf,tf->pt", seen, looks)
    matches, taken = numpy.full(people, -1), set()
    for pair in costs.argsort(axis=None).tolist():
        person, track = divmod(pair, chosen.tracks)
        if matches[person] < 0 and track not in taken:
            matches[person] = track
            taken.add(track)
            looks[track] = 0.9 * looks[track] + 0.1 * seen[person]
            places[track] = corners[person]
    return matches


repeat(torch.inference_mode()(step), chosen)
