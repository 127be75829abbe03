"""A perceptron under JAX, which runs ahead of its GPU and reads the loss at every tenth step."""

import itertools
import os
from importlib import import_module
from typing import Any

from pace import options, repeat

# Other jobs share the card, and tuning by timing would let each run pick a different kernel.
os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", XLA_FLAGS="--xla_gpu_autotune_level=0")
jax, random = import_module("jax"), import_module("numpy").random.default_rng(1)
chosen = options(batch=2048, width=2048)
layers = [jax.device_put(random.standard_normal((chosen.width, chosen.width), "float32") / 45) for _ in range(6)]
samples = random.standard_normal((8 * chosen.batch, chosen.width), "float32")
steps = itertools.count()


def loss_of(weights: Any, batch: Any) -> Any:
    state = batch
    for layer in weights:
        state = jax.nn.gelu(state @ layer)
    return ((state - batch) ** 2).mean()


def descend(weights: Any, batch: Any) -> Any:
    loss, slopes = jax.value_and_grad(loss_of)(weights, batch)
    return [layer - 1e-3 * slope for layer, slope in zip(weights, slopes)], loss


compiled = jax.jit(descend)


def step() -> Any:
    layers[:], loss = compiled(layers, samples[random.integers(0, len(samples), chosen.batch)])
    return float(loss) if next(steps) % 10 == 0 else loss


repeat(step, chosen)
