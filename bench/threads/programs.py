"""Programs that threads can share, each with inputs at a large size and at a small one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import prange

from bench.workload import Array, Function

LEAST_SPEED_UP = 1.6


@dataclass(frozen=True)
class Program:
    name: str
    function: Function
    """It returns a scalar, and is differentiated in its first argument."""
    inputs: Callable[[int], tuple[Any, ...]]
    large: int
    small: int
    target: float | None = None


def diffusion(u0: Array, rate: float, steps: int) -> float:
    """The diffusivity depends on the state, so the reverse sweep needs every step's."""
    u, new = u0.copy(), u0.copy()
    n, m = u.shape
    for _ in range(steps):
        for i in prange(1, n - 1):
            for j in range(1, m - 1):
                around = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]
                new[i, j] = u[i, j] + rate * u[i, j] * (around - 4 * u[i, j])
        u, new = new, u
    total = 0.0
    for i in prange(n):
        for j in range(m):
            total += u[i, j] ** 2
    return total


def potential(x: Array) -> float:
    energy = 0.0
    for i in prange(len(x)):
        for j in range(i):
            squared = 0.01
            for k in range(3):
                squared += (x[i, k] - x[j, k]) ** 2
            energy -= 1 / math.sqrt(squared)
    return energy


def expression(x: Array) -> float:
    return np.sum(np.log1p(np.exp(-x * x)) * np.sin(x))


def uniform(*shape: int) -> Array:
    return np.random.default_rng(0).random(shape)


PROGRAMS = (
    Program("stencil", diffusion, lambda n: (uniform(n, n), 0.1, 20), 512, 8, LEAST_SPEED_UP),
    Program("pair sum", potential, lambda n: (uniform(n, 3),), 2000, 8, LEAST_SPEED_UP),
    Program("array expression", expression, lambda n: (uniform(n),), 1_000_000, 16),
)
