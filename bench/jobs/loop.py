"""A loop that mostly waits: one matrix product, and then one of the ways in which PyTorch, CuPy and JAX wait."""

import os
import time
from importlib import import_module
from typing import Any

from pace import Step, options, repeat, seeded_torch

chosen = options(ending="item", size=2048, storage=0.0)  # storage: the seconds that it sleeps before each step
host = import_module("numpy").random.default_rng(1).standard_normal((chosen.size, chosen.size), dtype="float32")


def torch_step() -> Step:
    torch = seeded_torch()
    a, event = torch.from_numpy(host).cuda(), torch.cuda.Event()

    def until_event(product: Any) -> Any:
        event.record()
        event.synchronize()
        return product

    def until_synchronize(product: Any) -> Any:
        torch.cuda.synchronize()
        return product

    endings: dict[str, Any] = {
        "item": lambda product: product.sum().item(),
        "cpu": lambda product: product[0].cpu(),
        "event": until_event,
        "synchronize": until_synchronize,
    }
    end = endings[chosen.ending]
    return lambda: end(a @ a)


def cupy_step() -> Step:
    a = import_module("cupy").asarray(host)
    return lambda: (a @ a)[0].get()


def jax_step() -> Step:
    # Other jobs share the card, and tuning by timing would let each run pick a different kernel.
    os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", XLA_FLAGS="--xla_gpu_autotune_level=0")
    jax = import_module("jax")
    a, product = jax.device_put(host), jax.jit(lambda x: (x @ x)[0])
    return lambda: product(a).block_until_ready()


def step_after_reading() -> Any:
    time.sleep(chosen.storage)
    return step()


step = {"cupy": cupy_step, "jax": jax_step}.get(chosen.ending, torch_step)()
repeat(step_after_reading if chosen.storage > 0 else step, chosen)
