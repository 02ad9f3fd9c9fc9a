"""A scalar recurrence: the tracking error of one recurrent neuron."""

import math

import numpy as np

from bench.workload import Array, Function, Workload

STEPS = 100_000


def tracking_error(drive: Array, target: Array, feedback: float) -> float:
    state = 0.0
    error = 0.0
    for t in range(len(drive)):
        state = math.tanh(feedback * state + drive[t])
        error += (state - target[t]) ** 2
    return error


def inputs() -> tuple[Array, Array, float]:
    rng = np.random.default_rng(0)
    return rng.normal(size=STEPS), rng.normal(size=STEPS), 0.9


def peer() -> Function:
    """The recurrence is not linear, so an associative scan does not apply."""
    import jax
    import jax.numpy as jnp

    Pair = tuple[jax.Array, jax.Array]

    def loss(drive: jax.Array, target: jax.Array, feedback: float) -> jax.Array:
        def step(carry: Pair, sample: Pair) -> tuple[Pair, None]:
            state = jnp.tanh(feedback * carry[0] + sample[0])
            return (state, carry[1] + (state - sample[1]) ** 2), None

        zero = jnp.zeros(())
        (_, error), _ = jax.lax.scan(step, (zero, zero), (drive, target), unroll=4)
        return error

    return loss


WORKLOAD = Workload("recurrence", tracking_error, inputs, (0, 2), peer, "unrolled scan")
