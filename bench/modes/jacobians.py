"""Maps from 100 numbers to 100, whose Jacobians an implicit solver would ask for."""

import math

import numpy as np

from bench.workload import Array, Function, Workload

SIZE = 100


def brusselator(state: Array, diffusion: float) -> Array:
    """Two reacting species on a line. The Jacobian has four entries in a row."""
    n = len(state) // 2
    rate = np.empty(2 * n)
    for i in range(n):
        u, v = state[i], state[n + i]
        left, right = max(i - 1, 0), min(i + 1, n - 1)
        reaction = u * u * v
        rate[i] = 1.0 + reaction - 4.0 * u + diffusion * (state[left] - 2 * u + state[right])
        rate[n + i] = 3.0 * u - reaction + diffusion * (state[n + left] - 2 * v + state[n + right])
    return rate


def brusselator_peer() -> Function:
    import jax
    import jax.numpy as jnp

    def curvature(w: jax.Array) -> jax.Array:
        padded = jnp.concatenate([w[:1], w, w[-1:]])
        return padded[:-2] - 2 * w + padded[2:]

    def rate(state: jax.Array, diffusion: float) -> jax.Array:
        u, v = jnp.split(state, 2)
        reaction = u * u * v
        du = 1.0 + reaction - 4.0 * u + diffusion * curvature(u)
        return jnp.concatenate([du, 3.0 * u - reaction + diffusion * curvature(v)])

    return rate


def pendulums(start: Array, dt: float, steps: int) -> Array:
    """The angles of a ring of coupled pendulums, some time after their release."""
    n = len(start)
    angle, speed = start.copy(), np.zeros(n)
    for _ in range(steps):
        for i in range(n):
            pull = angle[(i - 1) % n] - 2 * angle[i] + angle[(i + 1) % n]
            speed[i] += dt * (50.0 * pull - math.sin(angle[i]))
        for i in range(n):
            angle[i] += dt * speed[i]
    return angle


def pendulums_peer() -> Function:
    import jax
    import jax.numpy as jnp

    State = tuple[jax.Array, jax.Array]

    def flow(start: jax.Array, dt: float, steps: int) -> jax.Array:
        def step(state: State, _: None) -> tuple[State, None]:
            angle, speed = state
            ring = jnp.concatenate([angle[-1:], angle, angle[:1]])
            speed += dt * (50.0 * (ring[:-2] - 2 * angle + ring[2:]) - jnp.sin(angle))
            return (angle + dt * speed, speed), None

        return jax.lax.scan(step, (start, jnp.zeros_like(start)), length=steps)[0][0]

    return flow


def radiation(h: Array, mu: Array, albedo: float) -> Array:
    """The residual of Chandrasekhar's H-equation."""
    kernel = mu[:, None] / (mu[:, None] + mu)
    return h - 1.0 / (1.0 - 0.5 * albedo / len(h) * (kernel @ h))


def _positive() -> Array:
    return np.random.default_rng(0).uniform(0.5, 1.5, SIZE)


WORKLOADS = (
    Workload(
        "brusselator (loops, sparse)",
        brusselator,
        lambda: (_positive(), 50.0),
        (0,),
        brusselator_peer,
        "slices",
    ),
    Workload(
        "pendulums (loops, dense)",
        pendulums,
        lambda: (_positive(), 0.1, 100),
        (0,),
        pendulums_peer,
        "scan with a halo",
    ),
    Workload(
        "radiation (NumPy, dense)",
        radiation,
        lambda: (_positive(), (np.arange(SIZE) + 0.5) / SIZE, 0.9),
        (0,),
        lambda: radiation,
        "as written",
    ),
)
