"""A chain of linear equations, by the classical Runge-Kutta method."""

import numpy as np
from numba import njit

from bench.gradbench.task import Task, fields
from enzpy import grad

DURATION = 2.0


@njit
def rate(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    slope = np.empty_like(y)
    slope[0] = x[0]
    slope[1:] = x[1:] * y[:-1]
    return slope


@njit
def solve(x: np.ndarray, steps: int) -> np.ndarray:
    h, y = DURATION / steps, np.zeros_like(x)
    for _ in range(steps):
        k1 = rate(x, y)
        k2 = rate(x, y + h / 2 * k1)
        k3 = rate(x, y + h / 2 * k2)
        k4 = rate(x, y + h * k3)
        y += h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return y


def last(x: np.ndarray, steps: int) -> float:
    return float(solve(x, steps)[-1])


read = fields("x", "s")
TASKS = {"primal": Task(read, solve), "gradient": Task(read, grad(last))}
