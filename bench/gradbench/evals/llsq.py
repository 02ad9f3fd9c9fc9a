"""How far a polynomial is from the sign function, in least squares."""

import numpy as np
from numba import njit

from bench.gradbench.task import Task, fields
from enzpy import grad


@njit
def misfit(x: np.ndarray, n: int) -> float:
    total = 0.0
    for i in range(n):
        t = -1 + i * 2 / (n - 1)
        residual, power = np.sign(t), 1.0
        for coefficient in x:
            residual -= coefficient * power
            power *= t
        total += residual * residual
    return total / 2


read = fields("x", "n")
TASKS = {"primal": Task(read, misfit), "gradient": Task(read, grad(misfit))}
