"""Objectives of 100 numbers, whose Hessians Newton's method would ask for."""

import numpy as np

from bench.arrays import logistic
from bench.workload import Array, Function, Workload

SIZE = 100
SAMPLES = 1000


def rosenbrock(x: Array) -> float:
    total = 0.0
    for i in range(len(x) - 1):
        total += 100.0 * (x[i + 1] - x[i] ** 2) ** 2 + (1.0 - x[i]) ** 2
    return total


def rosenbrock_peer() -> Function:
    import jax.numpy as jnp

    return lambda x: jnp.sum(100.0 * (x[1:] - x[:-1] ** 2) ** 2 + (1.0 - x[:-1]) ** 2)


def cluster(position: Array) -> float:
    """The Lennard-Jones energy of atoms in a plane."""
    energy = 0.0
    for i in range(len(position)):
        for j in range(i):
            dx, dy = position[i, 0] - position[j, 0], position[i, 1] - position[j, 1]
            inverse6 = 1.0 / (dx * dx + dy * dy) ** 3
            energy += 4.0 * inverse6 * (inverse6 - 1.0)
    return energy


def cluster_inputs() -> tuple[Array]:
    grid = np.array([divmod(atom, 7) for atom in range(SIZE // 2)])
    return (1.1 * grid + np.random.default_rng(0).normal(scale=0.05, size=grid.shape),)


def cluster_peer() -> Function:
    import jax
    import jax.numpy as jnp

    def energy(position: jax.Array) -> jax.Array:
        i, j = np.tril_indices(len(position), -1)
        x, y = position.T
        inverse6 = 1.0 / ((x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2) ** 3
        return 4.0 * jnp.sum(inverse6 * (inverse6 - 1.0))

    return energy


def classifier_inputs() -> tuple[Array, float, Array, Array]:
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(SAMPLES, SIZE)), rng.integers(2, size=SAMPLES).astype(float)
    return rng.normal(scale=0.1, size=SIZE), 0.1, X, y


WORKLOADS = (
    Workload(
        "rosenbrock (loops, sparse)",
        rosenbrock,
        lambda: (np.random.default_rng(0).normal(size=SIZE),),
        (0,),
        rosenbrock_peer,
        "slices",
    ),
    Workload("cluster (loops, dense)", cluster, cluster_inputs, (0,), cluster_peer, "pair indices"),
    Workload(
        "classifier (NumPy, dense)",
        logistic.logistic_loss,
        classifier_inputs,
        (0,),
        logistic.peer,
        "as written",
    ),
)
