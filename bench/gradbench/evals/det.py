"""A determinant, by expansion in minors."""

from typing import Any

import numpy as np
from numba import njit

from bench.gradbench.task import Task
from enzpy import grad


@njit
def minor(a: np.ndarray, columns: np.ndarray, row: int) -> float:
    """Of the rows from `row` on, and of `columns[row:]`, which it leaves as it found them."""
    if row == len(a) - 1:
        return float(a[row, columns[row]])
    total, sign = 0.0, 1.0
    for j in range(row, len(a)):
        columns[row], columns[j] = columns[j], columns[row]
        total += sign * a[row, columns[row]] * minor(a, columns, row + 1)
        columns[row], columns[j] = columns[j], columns[row]
        sign = -1.0  # each later term is one exchange from the first
    return total


def determinant(a: np.ndarray) -> float:
    return minor(a, np.arange(len(a)), 0)


def read(given: Any) -> tuple[np.ndarray]:
    return (np.array(given["A"], float).reshape(given["ell"], given["ell"]),)


TASKS = {
    "primal": Task(read, determinant),
    "gradient": Task(read, grad(determinant), lambda slopes: slopes.ravel().tolist()),
}
