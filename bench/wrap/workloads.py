"""Ordinary PyTorch, CuPy and JAX loops, for hostpace-bench-wrap. The protocol is in worker.hpp."""

import hashlib
import itertools
import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

Step = Callable[[], Any]
DIGESTED_STEPS = 5


def seeded_torch() -> Any:
    torch = import_module("torch")
    torch.manual_seed(1)
    torch.backends.cudnn.deterministic = True
    return torch


def torch_product(ending: str, size: int) -> Step:
    torch = seeded_torch()
    a, b = torch.randn(2, size, size, device="cuda")
    event = torch.cuda.Event()

    def until_event() -> Any:
        product = a @ b
        event.record()
        event.synchronize()
        return product

    def until_synchronize() -> Any:
        product = a @ b
        torch.cuda.synchronize()
        return product

    endings: dict[str, Step] = {
        "item": lambda: (a @ b).sum().item(),
        "cpu": lambda: (a @ b)[0].cpu(),
        "event": until_event,
        "synchronize": until_synchronize,
    }
    return endings[ending]


def cupy_product(size: int) -> Step:
    cupy = import_module("cupy")
    host = import_module("numpy").random.default_rng(1).standard_normal((2, size, size), dtype="float32")
    a, b = cupy.asarray(host[0]), cupy.asarray(host[1])
    return lambda: (a @ b)[0].get()


def jax_product(size: int) -> Step:
    # Several processes share the card, and tuning by timing would let each pick a different kernel.
    os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", XLA_FLAGS="--xla_gpu_autotune_level=0")
    jax = import_module("jax")
    a = jax.device_put(import_module("numpy").random.default_rng(1).standard_normal((size, size), dtype="float32"))
    product = jax.jit(lambda x: (x @ x)[0])
    return lambda: product(a).block_until_ready()


def resnet(graphed: bool) -> Step:
    torch = seeded_torch()
    model = import_module("torchvision.models").resnet50().cuda().eval().requires_grad_(False)
    image = torch.randn(1, 3, 224, 224, device="cuda")
    if not graphed:
        return lambda: model(image).sum().item()
    model(image)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total = model(image).sum()

    def replay(keep: Any = (model, image)) -> Any:
        graph.replay()
        return total.item()

    return replay


def decoding() -> Step:
    torch = seeded_torch()
    transformers = import_module("transformers")
    with torch.device("cuda"):
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config()).eval().requires_grad_(False)
    sequence_length = 128

    def tokens() -> Any:
        while True:
            token, cache = 0, None
            for _ in range(sequence_length):
                output = model(torch.tensor([[token]], device="cuda"), past_key_values=cache, use_cache=True)
                token, cache = output.logits[0, -1].argmax().item(), output.past_key_values
                yield output.logits

    step: Step = tokens().__next__
    return step


def training() -> Step:
    torch = seeded_torch()
    nn, data = torch.nn, torch.utils.data
    samples = data.TensorDataset(torch.randn(8192, 3, 32, 32), torch.randint(10, (8192,)))
    loader = data.DataLoader(samples, 128, shuffle=True, num_workers=2, pin_memory=True, persistent_workers=True)
    batches = itertools.chain.from_iterable(itertools.repeat(loader))
    layers = [nn.Conv2d(3, 64, 3), nn.ReLU(), nn.Conv2d(64, 128, 3, 2), nn.ReLU(), nn.Flatten(), nn.LazyLinear(10)]
    model = nn.Sequential(*layers).cuda()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01)

    def step() -> Any:
        images, labels = (part.cuda(non_blocking=True) for part in next(batches))
        loss = nn.functional.cross_entropy(model(images), labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return loss.item()

    return step


def make_step(name: str) -> Step:
    makers: dict[str, Callable[..., Step]] = {
        "torch": lambda ending, size: torch_product(ending, int(size)),
        "cupy": lambda _ending, size: cupy_product(int(size)),
        "jax": lambda size: jax_product(int(size)),
        "resnet": lambda how: resnet(how == "graph"),
        "decoding": decoding,
        "training": training,
    }
    kind, *details = name.split("-")
    return makers[kind](*details)


def digest(step: Step) -> str:
    as_array = import_module("numpy").asarray
    total = hashlib.sha256()
    for _ in range(DIGESTED_STEPS):
        result = step()
        total.update(as_array(result.cpu() if hasattr(result, "cpu") else result).tobytes())
    return total.hexdigest()


def repeat(step: Step, seconds: float) -> str:
    steps, start, cpu = 0, time.perf_counter(), time.process_time()
    while (elapsed := time.perf_counter() - start) < seconds:
        step()
        steps += 1
    return f"{steps / elapsed} {(time.process_time() - cpu) / elapsed}"


def main() -> None:
    steps = {name: make_step(name) for name in sys.argv[1:]}
    print(*map(digest, steps.values()), flush=True)
    for line in sys.stdin:
        name, warm_up, window = line.split()
        repeat(steps[name], float(warm_up))
        print(repeat(steps[name], float(window)), flush=True)


if __name__ == "__main__":
    main()
