"""A server whose threads each read a request in JSON, and forecast its series with a convolutional network."""

import json
import os
import queue
import threading
from typing import Any

from models import for_inference, torch
from pace import options, repeat

chosen = options(threads=3, series=16, length=128, width=768)
widths = [1, *[chosen.width] * 6, 1]
parts = [part for a, b in zip(widths, widths[1:]) for part in (torch.nn.Conv1d(a, b, 5, padding=2), torch.nn.GELU())]
model = for_inference(torch.nn.Sequential(*parts).cuda())
request = json.dumps(torch.randint(1000, (chosen.series, 1, chosen.length)).tolist())
answers: queue.Queue[Any] = queue.Queue(chosen.threads)
torch.cuda.synchronize()


def serve() -> None:
    with torch.cuda.stream(torch.cuda.Stream()):
        while True:
            series = torch.tensor(json.loads(request), dtype=torch.float32).cuda()
            answers.put(model(series / 1000)[:, 0, -1].tolist())


for _ in range(chosen.threads):
    threading.Thread(target=serve, daemon=True).start()
repeat(answers.get, chosen)
os._exit(0)  # Python would abort, if it ended around threads that are inside PyTorch.
