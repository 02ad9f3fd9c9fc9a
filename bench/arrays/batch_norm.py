"""Batch normalisation with training statistics, in float32, under a squared error."""

import numpy as np

from bench.workload import Function, Single, Workload

BATCH = 2048
FEATURES = 512
EPSILON = 1e-5


def batch_norm_loss(x: Single, gamma: Single, beta: Single, target: Single) -> float:
    normalised = (x - x.mean(axis=0)) / np.sqrt(x.var(axis=0) + EPSILON)
    y = gamma * normalised + beta
    return np.mean((y - target) ** 2)


def inputs() -> tuple[Single, Single, Single, Single]:
    rng = np.random.default_rng(0)
    x, target = rng.standard_normal((2, BATCH, FEATURES), np.float32)
    gamma, beta = rng.standard_normal((2, FEATURES), np.float32)
    return 2 * x + 1, gamma, beta, target


def peer() -> Function:
    """Slower: as written, `jax.nn.standardize`, or scaling by gamma in a step of its own."""
    import jax
    import jax.numpy as jnp

    def loss(x: jax.Array, gamma: jax.Array, beta: jax.Array, target: jax.Array) -> jax.Array:
        centred = x - x.mean(axis=0)
        scale = gamma * jax.lax.rsqrt(jnp.mean(centred * centred, axis=0) + EPSILON)
        return jnp.mean((centred * scale + beta - target) ** 2)

    return loss


def torch_peer() -> Function:
    import torch
    import torch.nn.functional as F

    def loss(
        x: torch.Tensor, gamma: torch.Tensor, beta: torch.Tensor, target: torch.Tensor
    ) -> torch.Tensor:
        y = F.batch_norm(x, None, None, gamma, beta, training=True, eps=EPSILON)
        return F.mse_loss(y, target)

    return loss


WORKLOAD = Workload(
    "batch_norm",
    batch_norm_loss,
    inputs,
    (0, 1, 2),
    peer,
    "one scale per feature",
    torch_peer,
    "batch_norm",
)
