"""Pair interactions: the softened gravitational energy of a cloud of bodies."""

import math

import numpy as np

from bench.workload import Array, Function, Workload

BODIES = 1200


def binding_energy(position: Array, mass: Array, softening: float) -> float:
    n = len(mass)
    energy = 0.0
    for i in range(n):
        for j in range(i + 1, n):
            dx = position[i, 0] - position[j, 0]
            dy = position[i, 1] - position[j, 1]
            dz = position[i, 2] - position[j, 2]
            energy += mass[i] * mass[j] / math.sqrt(dx * dx + dy * dy + dz * dz + softening)
    return energy


def inputs() -> tuple[Array, Array, float]:
    rng = np.random.default_rng(0)
    return rng.normal(size=(BODIES, 3)), rng.random(BODIES), 0.01


def peer() -> Function:
    """Slower: a full broadcast, `triu_indices`. About as fast: distances from a Gram matrix."""
    import jax
    import jax.numpy as jnp

    def energy(position: jax.Array, mass: jax.Array, softening: float) -> jax.Array:
        index = jnp.arange(len(mass))
        x, y, z = position.T

        def row(body: tuple[jax.Array, ...]) -> jax.Array:
            i, p, m = body
            squared = (x - p[0]) ** 2 + (y - p[1]) ** 2 + (z - p[2]) ** 2 + softening
            return m * jnp.sum(jnp.where(index > i, mass * jax.lax.rsqrt(squared), 0.0))

        bodies = (index, position, mass)
        return jnp.sum(jax.lax.map(jax.checkpoint(row, prevent_cse=False), bodies, batch_size=60))

    return energy


WORKLOAD = Workload(
    "pairs", binding_energy, inputs, (0,), peer, "checkpointed map over row batches", tape_limit=0
)
