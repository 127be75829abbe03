"""A server whose threads each score one request after another, on a stream of their own. A step is one request."""

import os
import queue
import threading
from typing import Any

from models import for_inference, torch
from pace import options, repeat

chosen = options(threads=3, candidates=2048, width=2048, prepare=0)  # prepare: rounds of Python before each request
layers = [part for _ in range(4) for part in (torch.nn.Linear(chosen.width, chosen.width), torch.nn.ReLU())]
model = for_inference(torch.nn.Sequential(*layers).cuda())
candidates = torch.randn(chosen.candidates, chosen.width, device="cuda")
answers: queue.Queue[Any] = queue.Queue(chosen.threads)
torch.cuda.synchronize()


def serve() -> None:
    with torch.cuda.stream(torch.cuda.Stream()):
        while True:
            sum(word * word for word in range(chosen.prepare))
            answers.put(model(candidates).sum(1).argmax().item())


for _ in range(chosen.threads):
    threading.Thread(target=serve, daemon=True).start()
repeat(answers.get, chosen)
os._exit(0)  # Python would abort, if it ended around threads that are inside PyTorch.
