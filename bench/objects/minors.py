"""A determinant by expansion along the first row."""

import numpy as np
from numba import njit

from bench.workload import Array


@njit(error_model="numpy")
def determinant(a: Array) -> float:
    n = len(a)
    if n == 1:
        return a[0, 0]
    total, sign = 0.0, 1.0
    for column in range(n):
        minor = np.empty((n - 1, n - 1))
        for i in range(1, n):
            for j in range(column):
                minor[i - 1, j] = a[i, j]
            for j in range(column + 1, n):
                minor[i - 1, j - 1] = a[i, j]
        total += sign * a[0, column] * determinant(minor)
        sign = -sign
    return total
