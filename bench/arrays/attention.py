"""Multi-head softmax attention, in float32, under a squared error."""

import math

import numpy as np

from bench.workload import Function, Single, Workload

BATCH = 2
HEADS = 4
TOKENS = 256
WIDTH = 64


def attention_loss(q: Single, k: Single, v: Single, target: Single) -> float:
    scores = q @ k.swapaxes(-1, -2) / math.sqrt(q.shape[-1])
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    weights = weights / weights.sum(axis=-1, keepdims=True)
    return np.mean((weights @ v - target) ** 2)


def inputs() -> tuple[Single, ...]:
    rng = np.random.default_rng(0)
    return tuple(rng.standard_normal((BATCH, HEADS, TOKENS, WIDTH), np.float32) for _ in range(4))


def peer() -> Function:
    """Slower: `jax.nn.dot_product_attention`, or a map over heads, checkpointed or not."""
    import jax
    import jax.numpy as jnp

    def loss(q: jax.Array, k: jax.Array, v: jax.Array, target: jax.Array) -> jax.Array:
        weights = jax.nn.softmax(q @ k.mT / math.sqrt(q.shape[-1]))
        return jnp.mean((weights @ v - target) ** 2)

    return loss


def torch_peer() -> Function:
    """About as fast: `torch.softmax` between two products."""
    import torch.nn.functional as F

    return lambda q, k, v, target: F.mse_loss(F.scaled_dot_product_attention(q, k, v), target)


WORKLOAD = Workload(
    "attention",
    attention_loss,
    inputs,
    (0, 1, 2),
    peer,
    "jax.nn.softmax",
    torch_peer,
    "scaled_dot_product_attention",
)
