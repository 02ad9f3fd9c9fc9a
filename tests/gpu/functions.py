"""Plain functions, which run as generated kernels when their arrays are on a GPU."""

import numpy as np
from numba import prange


def roots(x, out):
    total = 0.0
    for i in prange(len(x)):
        y = x[i] + 1
        while y * y - x[i] > 1e-12:
            y = 0.5 * (y + x[i] / y)
        out[i] = y
        total += y * x[0]
    return total


def logsumexp(x):
    top = x.max()
    return top + np.log(np.sum(np.exp(x - top)))


def heat(u, rate, steps):
    new = u.copy()
    for _ in range(steps):
        for i in prange(1, len(u) - 1):
            new[i] = u[i] + rate * u[i] * (u[i - 1] + u[i + 1])
        u, new = new, u
    return u[2]


def row_norms(x, w):
    return np.sum(np.sqrt(np.sum((x * w) ** 2, axis=1)))
