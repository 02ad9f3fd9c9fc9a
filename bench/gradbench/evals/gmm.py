"""The log posterior of a Gaussian mixture, with a Wishart prior on its precisions."""

import math
from typing import Any

import numpy as np

from bench.gradbench.task import Task, fields
from enzpy import grad

PARAMETERS = ("alpha", "mu", "q", "l")


def logsumexp(v: np.ndarray) -> Any:
    largest = v.max(axis=0)
    return largest + np.log(np.exp(v - largest).sum(axis=0))


def factor(log_diagonal: np.ndarray, below: np.ndarray) -> np.ndarray:
    """The lower triangular root of a precision. `below` fills it column by column."""
    root, used = np.diag(np.exp(log_diagonal)), 0
    for column in range(len(root)):
        for row in range(column + 1, len(root)):
            root[row, column] = below[used]
            used += 1
    return root


def log_prior(q: np.ndarray, below: np.ndarray, m: int, gamma: float) -> float:
    components, d = q.shape
    freedom = d + m + 1
    log_gamma = d * (d - 1) / 4 * math.log(math.pi)
    for j in range(d):
        log_gamma += math.lgamma((freedom - j) / 2)
    constant = freedom * d * math.log(gamma / math.sqrt(2)) - log_gamma
    squares = np.sum(np.exp(2 * q)) + np.sum(below**2)
    return float(components * constant - gamma**2 / 2 * squares + m * q.sum())


def log_posterior(
    alpha: np.ndarray,
    mu: np.ndarray,
    q: np.ndarray,
    below: np.ndarray,
    x: np.ndarray,
    m: int,
    gamma: float,
) -> float:
    n, d = x.shape
    beta = np.empty((len(alpha), n))
    for k in range(len(alpha)):
        whitened = (x - mu[k]) @ factor(q[k], below[k]).T
        beta[k] = alpha[k] + q[k].sum() - 0.5 * (whitened**2).sum(axis=1)
    normaliser = d / 2 * math.log(2 * math.pi) + logsumexp(alpha)
    return float(logsumexp(beta).sum() - n * normaliser + log_prior(q, below, m, gamma))


def by_name(slopes: tuple[np.ndarray, ...]) -> dict[str, Any]:
    return {name: slope.tolist() for name, slope in zip(PARAMETERS, slopes, strict=True)}


read = fields(*PARAMETERS, "x", "m", "gamma")
TASKS = {
    "objective": Task(read, log_posterior),
    "jacobian": Task(read, grad(log_posterior, (0, 1, 2, 3)), by_name),
}
