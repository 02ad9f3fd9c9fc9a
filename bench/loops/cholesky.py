"""An in-place factorisation: a log-determinant by Cholesky, which overwrites the matrix."""

import math

import numpy as np

from bench.workload import Array, Function, Workload

ORDER = 256
PANEL = 32


def log_determinant(a: Array) -> float:
    n = a.shape[0]
    for j in range(n):
        for k in range(j):
            a[j, j] -= a[j, k] ** 2
        a[j, j] = math.sqrt(a[j, j])
        for i in range(j + 1, n):
            s = a[i, j]
            for k in range(j):
                s -= a[i, k] * a[j, k]
            a[i, j] = s / a[j, j]
    total = 0.0
    for i in range(n):
        total += math.log(a[i, i])
    return 2.0 * total


def inputs() -> tuple[Array]:
    m = np.random.default_rng(0).normal(size=(ORDER, ORDER))
    return (m @ m.T / ORDER + np.eye(ORDER),)


def peer() -> Function:
    """Cholesky's elimination, one column a step.

    `jnp.linalg.cholesky` is left out on purpose: it would time LAPACK and a hand-written
    derivative, not the differentiation of a loop. Slower: left-looking matrix-vector products,
    and one scan over the whole matrix.
    """
    import jax
    import jax.numpy as jnp

    def eliminate(a: jax.Array, j: jax.Array) -> tuple[jax.Array, jax.Array]:
        pivot = a[j, j]
        column = jnp.where(jnp.arange(len(a)) > j, a[j], 0.0) * jax.lax.rsqrt(pivot)
        return a - jnp.outer(column, column), pivot

    def loss(a: jax.Array) -> jax.Array:
        a = a.T  # Makes the columns of the lower triangle contiguous.
        total = jnp.zeros(())
        # A scan has fixed shapes, so the finished part is cut off between panels.
        while len(a):
            a, pivots = jax.lax.scan(eliminate, a, jnp.arange(min(PANEL, len(a))))
            total += jnp.sum(jnp.log(pivots))
            a = a[PANEL:, PANEL:]
        return total

    return loss


WORKLOAD = Workload(
    "cholesky",
    log_determinant,
    inputs,
    (0,),
    peer,
    "scans of rank-1 updates, not LAPACK",
    overwrites=(0,),
)
