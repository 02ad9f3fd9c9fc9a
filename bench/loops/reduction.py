"""A long reduction: the log-likelihood of Poisson counts, given their log rates."""

import math

import numpy as np

from bench.workload import Array, Function, Workload

SIZE = 500_000


def poisson_loss(log_rate: Array, counts: Array, ridge: float) -> float:
    total = 0.0
    for i in range(len(log_rate)):
        eta = log_rate[i]
        total += math.exp(eta) - counts[i] * eta + ridge * eta**2
    return total


def inputs() -> tuple[Array, Array, float]:
    rng = np.random.default_rng(0)
    return rng.normal(size=SIZE), rng.poisson(2.0, SIZE).astype(float), 0.1


def peer() -> Function:
    import jax
    import jax.numpy as jnp

    def loss(log_rate: jax.Array, counts: jax.Array, ridge: float) -> jax.Array:
        return jnp.sum(jnp.exp(log_rate) - counts * log_rate + ridge * log_rate**2)

    return loss


WORKLOAD = Workload("reduction", poisson_loss, inputs, (0,), peer, "vectorised", tape_limit=0)
