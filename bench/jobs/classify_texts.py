"""A server whose threads each turn texts into tokens, and classify them with a small transformer. A step is a request."""

import os
import queue
import threading
import zlib
from typing import Any

from models import for_inference, torch
from pace import options, repeat

chosen = options(threads=4, texts=16, words=128)
WORDS = 30_000
with torch.device("cuda"):
    layer = torch.nn.TransformerEncoderLayer(512, 8, batch_first=True)
    parts = torch.nn.Embedding(WORDS, 512), torch.nn.TransformerEncoder(layer, 3), torch.nn.Linear(512, 4)
    model = for_inference(torch.nn.Sequential(*parts))
texts = [" ".join(f"word{text * word}" for word in range(chosen.words)) for text in range(chosen.texts)]
answers: queue.Queue[Any] = queue.Queue(chosen.threads)
torch.cuda.synchronize()


def serve() -> None:
    with torch.cuda.stream(torch.cuda.Stream()):
        while True:
            tokens = torch.tensor([[zlib.crc32(word.encode()) % WORDS for word in text.split()] for text in texts])
            answers.put(model(tokens.cuda()).mean(1).argmax(1).tolist())


for _ in range(chosen.threads):
    threading.Thread(target=serve, daemon=True).start()
repeat(answers.get, chosen)
os._exit(0)  # Python would abort, if it ended around threads that are inside PyTorch.
