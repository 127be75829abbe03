"""Tagging sound clips, whose spectrograms are made by loader processes."""

import itertools
import time
from importlib import import_module
from typing import Any

from models import for_inference, torch
from pace import options, repeat

numpy = import_module("numpy")
chosen = options(loaders=5, batch=16, storage=0.0)  # storage: the seconds that a loader sleeps for each clip
sound = numpy.random.default_rng(1).standard_normal((256, 512))


class Clips:
    def __len__(self) -> int:
        return 10_000_000

    def __getitem__(self, index: int) -> Any:
        if chosen.storage > 0:
            time.sleep(chosen.storage)
        spectrum = numpy.fft.rfft(numpy.roll(sound, index) * numpy.hanning(512))
        return numpy.log1p(numpy.abs(spectrum))[:, :64].astype("float32")


loader = torch.utils.data.DataLoader(Clips(), chosen.batch, num_workers=chosen.loaders, pin_memory=True)
batches = itertools.chain.from_iterable(itertools.repeat(loader))
convolutions = [torch.nn.Conv2d(inputs, 128, 3) for inputs in (1, 128, 128, 128)]
model = for_inference(torch.nn.Sequential(*(part for one in convolutions for part in (one, torch.nn.ReLU()))).cuda())
repeat(lambda: model(next(batches).cuda(non_blocking=True)[:, None]).mean((2, 3)).argmax(1).tolist(), chosen)
