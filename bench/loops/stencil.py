"""A 2-D stencil: explicit heat conduction through a conductivity field, with swapped buffers."""

import numpy as np

from bench.workload import Array, Function, Workload

SIDE = 96
STEPS = 200


def heat(k: Array, initial: Array, dt: float, steps: int) -> float:
    n, m = k.shape
    u = initial.copy()
    new = initial.copy()
    for _ in range(steps):
        for i in range(1, n - 1):
            for j in range(1, m - 1):
                flow = (
                    (k[i, j] + k[i + 1, j]) * (u[i + 1, j] - u[i, j])
                    + (k[i, j] + k[i - 1, j]) * (u[i - 1, j] - u[i, j])
                    + (k[i, j] + k[i, j + 1]) * (u[i, j + 1] - u[i, j])
                    + (k[i, j] + k[i, j - 1]) * (u[i, j - 1] - u[i, j])
                )
                new[i, j] = u[i, j] + 0.5 * dt * flow
        u, new = new, u
    total = 0.0
    for i in range(n):
        for j in range(m):
            total += u[i, j] ** 2
    return total


def inputs() -> tuple[Array, Array, float, int]:
    rng = np.random.default_rng(0)
    return rng.uniform(0.5, 1.5, (SIDE, SIDE)), rng.random((SIDE, SIDE)), 0.1, STEPS


def peer() -> Function:
    """Slower: `jnp.roll`, or no checkpoint. About as fast: fluxes by `jnp.diff`."""
    import jax
    import jax.numpy as jnp

    def loss(k: jax.Array, initial: jax.Array, dt: float, steps: int) -> jax.Array:
        kx = 0.5 * dt * (k[1:, 1:-1] + k[:-1, 1:-1])
        ky = 0.5 * dt * (k[1:-1, 1:] + k[1:-1, :-1])

        def step(u: jax.Array, _: None) -> tuple[jax.Array, None]:
            centre = u[1:-1, 1:-1]
            change = (
                kx[1:] * (u[2:, 1:-1] - centre)
                + kx[:-1] * (u[:-2, 1:-1] - centre)
                + ky[:, 1:] * (u[1:-1, 2:] - centre)
                + ky[:, :-1] * (u[1:-1, :-2] - centre)
            )
            return u + jnp.pad(change, 1), None

        u, _ = jax.lax.scan(jax.checkpoint(step, prevent_cse=False), initial, length=steps)
        return jnp.sum(u**2)

    return loss


WORKLOAD = Workload(
    "stencil",
    heat,
    inputs,
    (0, 1),
    peer,
    "checkpointed scan over slices",
    tape_limit=STEPS * SIDE * SIDE * 8,
)
