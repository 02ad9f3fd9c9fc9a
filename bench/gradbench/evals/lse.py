"""Log-sum-exp, from its parts."""

import numpy as np

from bench.gradbench.task import Task, fields
from enzpy import grad


def logsumexp(x: np.ndarray) -> float:
    largest = x.max()
    return float(largest + np.log(np.exp(x - largest).sum()))


TASKS = {"primal": Task(fields("x"), logsumexp), "gradient": Task(fields("x"), grad(logsumexp))}
