"""The programs whose generated code is kept beside them, for people to read."""

import math

import numpy as np
from numba import prange


def log_likelihood(x, mu, sigma):
    total = 0.0
    for i in range(len(x)):
        z = (x[i] - mu) / sigma
        total -= 0.5 * z * z
    return total - len(x) * math.log(sigma)


def diffusion(u, rate, steps):
    new = np.zeros_like(u)
    for t in range(steps):
        for i in range(1, len(u) - 1):
            curvature = u[i - 1] - 2.0 * u[i] + u[i + 1]
            new[i] = u[i] + rate * curvature
        u, new = new, u
    return u[len(u) // 2]


def square_root(a):
    x = a
    while abs(x * x - a) > 1e-12:
        x = 0.5 * (x + a / x)
    return x


def logistic(w, X, y):
    z = X @ w
    return np.mean(np.logaddexp(0.0, z) - y * z)


def decay(amounts, rate):
    total = 0.0
    for i in range(len(amounts)):
        amounts[i] *= math.exp(-rate * i)
        total += amounts[i]
    return total


def smoothing(u):
    total = 0.0
    for i in prange(1, len(u) - 1):
        for j in range(u.shape[1]):
            total += (u[i + 1, j] - u[i - 1, j]) ** 2
    return total
