"""Search by similarity: each batch of queries is scored against an index on the GPU, and answered as JSON."""

import json
from typing import Any

from pace import options, repeat, seeded_torch

torch = seeded_torch()
chosen = options(queries=64, entries=500_000, hits=10)
index = torch.randn(chosen.entries, 384, device="cuda", dtype=torch.float16)
queries = torch.randn(chosen.queries, 384)


def step() -> Any:
    wanted = torch.nn.functional.normalize(queries.cuda()).half()
    scores, entries = (wanted @ index.T).topk(chosen.hits)
    answers = zip(scores.tolist(), entries.tolist())
    return len(json.dumps([[{"id": id_, "score": score} for score, id_ in zip(*answer)] for answer in answers]))


repeat(step, chosen)
