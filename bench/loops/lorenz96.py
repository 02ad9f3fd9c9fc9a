"""A small ODE with periodic indices: Lorenz-96, integrated by Runge-Kutta."""

import numpy as np

from bench.workload import Array, Function, Workload

SITES = 40
STEPS = 4000


def tendency(x: Array, forcing: float, out: Array) -> None:
    n = len(x)
    for i in range(n):
        out[i] = (x[(i + 1) % n] - x[(i - 2) % n]) * x[(i - 1) % n] - x[i] + forcing


def advance(x: Array, slope: Array, dt: float, out: Array) -> None:
    for i in range(len(x)):
        out[i] = x[i] + dt * slope[i]


def final_energy(initial: Array, forcing: float, dt: float, steps: int) -> float:
    n = len(initial)
    x = initial.copy()
    stage = np.empty(n)
    k1, k2, k3, k4 = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    for _ in range(steps):
        tendency(x, forcing, k1)
        advance(x, k1, dt / 2, stage)
        tendency(stage, forcing, k2)
        advance(x, k2, dt / 2, stage)
        tendency(stage, forcing, k3)
        advance(x, k3, dt, stage)
        tendency(stage, forcing, k4)
        for i in range(n):
            x[i] += dt / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i])
    energy = 0.0
    for i in range(n):
        energy += x[i] ** 2
    return energy


def inputs() -> tuple[Array, float, float, int]:
    # The system is chaotic: a short horizon keeps rounding from growing into the comparison.
    return 3.0 * np.random.default_rng(0).normal(size=SITES), 8.0, 0.001, STEPS


def peer() -> Function:
    """Slower: `jnp.roll`, index arrays, unrolling, no checkpoint."""
    import jax
    import jax.numpy as jnp

    def energy(initial: jax.Array, forcing: float, dt: float, steps: int) -> jax.Array:
        def slope(x: jax.Array) -> jax.Array:
            ring = jnp.concatenate([x[-2:], x, x[:1]])
            return (ring[3:] - ring[:-3]) * ring[1:-2] - x + forcing

        def step(x: jax.Array, _: None) -> tuple[jax.Array, None]:
            k1 = slope(x)
            k2 = slope(x + dt / 2 * k1)
            k3 = slope(x + dt / 2 * k2)
            k4 = slope(x + dt * k3)
            return x + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4), None

        x, _ = jax.lax.scan(jax.checkpoint(step, prevent_cse=False), initial, length=steps)
        return jnp.sum(x**2)

    return energy


WORKLOAD = Workload(
    "lorenz96",
    final_energy,
    inputs,
    (0, 1),
    peer,
    "checkpointed scan with a halo",
    callees=(tendency, advance),
)
