"""A dynamic program with `min`: the dynamic time warping distance between two signals."""

import math

import numpy as np

from bench.workload import Array, Function, Workload

LENGTH = 800


def warping_distance(x: Array, y: Array) -> float:
    n, m = len(x), len(y)
    cost = np.zeros((n + 1, m + 1))
    for i in range(1, n + 1):
        cost[i, 0] = math.inf
    for j in range(1, m + 1):
        cost[0, j] = math.inf
    for i in range(1, n + 1):
        for j in range(1, m + 1):
            best = min(cost[i - 1, j], cost[i, j - 1], cost[i - 1, j - 1])
            cost[i, j] = (x[i - 1] - y[j - 1]) ** 2 + best
    return cost[n, m]


def inputs() -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    return rng.normal(size=LENGTH), rng.normal(size=LENGTH)


def peer() -> Function:
    """Slower: nested scans, a min-plus associative scan or `cummin` per row, no checkpoint."""
    import jax
    import jax.numpy as jnp

    Diagonals = tuple[jax.Array, jax.Array]

    def distance(x: jax.Array, y: jax.Array) -> jax.Array:
        n, m = len(x), len(y)
        # Cells outside the table cost too much to be chosen; infinity would make NaN gradients.
        padded = jnp.pad(y[::-1], n - 1, constant_values=1e10)
        wall = jnp.full(n + 1, jnp.inf)

        def step(diagonals: Diagonals, start: jax.Array) -> tuple[Diagonals, None]:
            older, last = diagonals
            best = jnp.minimum(jnp.minimum(older[:-1], last[:-1]), last[1:])
            new = (x - jax.lax.dynamic_slice(padded, (start,), (n,))) ** 2 + best
            return (last, jnp.concatenate([wall[:1], new])), None

        (_, last), _ = jax.lax.scan(
            jax.checkpoint(step, prevent_cse=False),
            (wall.at[0].set(0.0), wall),
            jnp.arange(n + m - 2, -1, -1),
        )
        return last[-1]

    return distance


WORKLOAD = Workload(
    "warping", warping_distance, inputs, (0, 1), peer, "checkpointed wavefront scan"
)
