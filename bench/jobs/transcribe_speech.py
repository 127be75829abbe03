"""Speech to letters: a recurrent network reads a batch of clips, and the thread joins what it heard into texts."""

import itertools
from importlib import import_module
from typing import Any

from models import for_inference, torch
from pace import options, repeat

numpy = import_module("numpy")
chosen = options(clips=16, frames=400)
BANDS, WIDTH, LETTERS = 80, 512, "_ abcdefghijklmnopqrstuvwxyz'"
clips = numpy.random.default_rng(1).standard_normal((chosen.clips, BANDS, chosen.frames), "float32")
shorten = for_inference(torch.nn.Conv1d(BANDS, WIDTH, 8, stride=4).cuda())
listen = for_inference(torch.nn.GRU(WIDTH, WIDTH, 2, batch_first=True).cuda())
spell = for_inference(torch.nn.Linear(WIDTH, len(LETTERS)).cuda())


def step() -> Any:
    levelled = clips - clips.mean(2, keepdims=True)
    heard, _ = listen(shorten(torch.from_numpy(levelled).cuda()).relu().transpose(1, 2))
    paths = spell(heard).argmax(2).tolist()
    return [len("".join(LETTERS[letter] for letter, _ in itertools.groupby(path) if letter)) for path in paths]


repeat(step, chosen)
