"""Softmax cross entropy over ten classes, with integer labels."""

import numpy as np
from numpy.typing import NDArray

from bench.workload import Array, Function, Workload

SAMPLES = 50_000
CLASSES = 10


def cross_entropy(logits: Array, labels: NDArray[np.int64]) -> float:
    shifted = logits - logits.max(axis=1, keepdims=True)
    log_probs = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return -np.mean(log_probs[np.arange(len(labels)), labels])


def inputs() -> tuple[Array, NDArray[np.int64]]:
    rng = np.random.default_rng(0)
    return rng.normal(size=(SAMPLES, CLASSES)), rng.integers(CLASSES, size=SAMPLES)


def peer() -> Function:
    """Slower: `log_softmax`, with `take_along_axis` or `one_hot`."""
    import jax
    import jax.numpy as jnp

    def loss(logits: jax.Array, labels: jax.Array) -> jax.Array:
        return jnp.mean(jax.nn.logsumexp(logits, axis=1) - logits[jnp.arange(len(labels)), labels])

    return loss


def torch_peer() -> Function:
    import torch.nn.functional as F

    return F.cross_entropy


WORKLOAD = Workload(
    "cross_entropy",
    cross_entropy,
    inputs,
    (0,),
    peer,
    "jax.nn.logsumexp",
    torch_peer,
    "cross_entropy",
)
