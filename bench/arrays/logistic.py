"""Logistic regression: the mean negative log-likelihood of a linear classifier."""

import numpy as np

from bench.workload import Array, Function, Workload

SAMPLES = 50_000
FEATURES = 50


def logistic_loss(w: Array, b: float, X: Array, y: Array) -> float:
    z = X @ w + b
    return np.mean(np.logaddexp(0.0, z) - y * z)


def inputs() -> tuple[Array, float, Array, Array]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(SAMPLES, FEATURES))
    y = X @ rng.normal(size=FEATURES) + rng.logistic(size=SAMPLES) > 0
    return rng.normal(scale=0.1, size=FEATURES), 0.1, X, y.astype(float)


def peer() -> Function:
    """Slower: the product as a broadcast sum. About as fast: `softplus`, `log_sigmoid`."""
    import jax
    import jax.numpy as jnp

    def loss(w: jax.Array, b: jax.Array, X: jax.Array, y: jax.Array) -> jax.Array:
        z = X @ w + b
        return jnp.mean(jnp.logaddexp(0.0, z) - y * z)

    return loss


def torch_peer() -> Function:
    import torch.nn.functional as F

    return lambda w, b, X, y: F.binary_cross_entropy_with_logits(X @ w + b, y)


WORKLOAD = Workload(
    "logistic",
    logistic_loss,
    inputs,
    (0, 1),
    peer,
    "as written",
    torch_peer,
    "binary_cross_entropy_with_logits",
)
