"""A Newton `while` loop per element: Kepler's equation for many orbits."""

import math

import numpy as np

from bench.workload import Array, Function, Workload

ORBITS = 30_000
TOLERANCE = 1e-10
# JAX cannot reverse a while loop, so it gets the iteration count of the slowest of these inputs.
ITERATIONS = 6


def eccentric_anomaly(mean: float, e: float) -> float:
    anomaly = mean
    step = 1.0
    while abs(step) > TOLERANCE:
        step = (anomaly - e * math.sin(anomaly) - mean) / (1.0 - e * math.cos(anomaly))
        anomaly -= step
    return anomaly


def total_radius(mean: Array, e: Array) -> float:
    total = 0.0
    for i in range(len(mean)):
        total += 1.0 - e[i] * math.cos(eccentric_anomaly(mean[i], e[i]))
    return total


def inputs() -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    return rng.uniform(0.0, 2 * math.pi, ORBITS), rng.uniform(0.0, 0.7, ORBITS)


def peer() -> Function:
    """Slower: unrolling, no checkpoint.

    Both sides differentiate the iteration; neither is given the implicit function theorem.
    """
    import jax
    import jax.numpy as jnp

    State = tuple[jax.Array, jax.Array]

    def radius(mean: jax.Array, e: jax.Array) -> jax.Array:
        def iterate(state: State, _: None) -> tuple[State, None]:
            anomaly, live = state
            step = (anomaly - e * jnp.sin(anomaly) - mean) / (1.0 - e * jnp.cos(anomaly))
            return (anomaly - jnp.where(live, step, 0.0), live & (abs(step) > TOLERANCE)), None

        start = (mean, jnp.ones(mean.shape, bool))
        (anomaly, _), _ = jax.lax.scan(
            jax.checkpoint(iterate, prevent_cse=False), start, length=ITERATIONS
        )
        return jnp.sum(1.0 - e * jnp.cos(anomaly))

    return radius


WORKLOAD = Workload(
    "newton",
    total_radius,
    inputs,
    (0, 1),
    peer,
    "checkpointed masked scan, fixed count",
    callees=(eccentric_anomaly,),
)
