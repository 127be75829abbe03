"""A small transformer, trained by the ranks of `mpirun` or `torchrun`, each with two loaders. They share one card."""

import os
import tempfile
from typing import Any

from pace import options, repeat, seeded_torch

torch = seeded_torch()
chosen = options(backend="gloo", work=8)  # work: the draws of noise that a loader makes for each sample
rank = int(os.environ.get("RANK") or os.environ["OMPI_COMM_WORLD_RANK"])
ranks = int(os.environ.get("WORLD_SIZE") or os.environ["OMPI_COMM_WORLD_SIZE"])
# NCCL takes two ranks on one card only if they seem to be on different hosts.
os.environ.update(NCCL_HOSTID=f"rank{rank}", NCCL_SOCKET_IFNAME="lo", GLOO_SOCKET_IFNAME="lo")
store = torch.distributed.FileStore(f"{tempfile.gettempdir()}/train-ranks-{os.getppid()}", ranks)
torch.distributed.init_process_group(chosen.backend, store=store, rank=rank, world_size=ranks)


class Noise:
    def __len__(self) -> int:
        return 10_000_000

    def __getitem__(self, index: int) -> Any:
        return [torch.randn(64, 256) for _ in range(chosen.work)][-1]


layers = [torch.nn.TransformerEncoderLayer(256, 4, 256, batch_first=True) for _ in range(2)]
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(*layers).cuda())
optimiser = torch.optim.AdamW(model.parameters())
batches = iter(torch.utils.data.DataLoader(Noise(), 64, num_workers=2, pin_memory=True))


def step() -> Any:
    loss = model(next(batches).cuda(non_blocking=True)).square().mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()


repeat(step, chosen)
