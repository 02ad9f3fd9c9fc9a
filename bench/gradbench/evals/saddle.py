"""A saddle point, by one descent inside another."""

from functools import partial
from typing import Any

import numpy as np

from bench.gradbench.evals.descent import MODES, argmin
from bench.gradbench.task import Task, fields


def payoff(x: np.ndarray, y: np.ndarray) -> float:
    return float((x[0] ** 2 + x[1] ** 2) - (y[0] ** 2 + y[1] ** 2))


def reply(mode: Any, x: np.ndarray, start: np.ndarray) -> np.ndarray:
    return argmin(mode, lambda y: -payoff(x, y), start)


def saddle(outer: Any, inner: Any, start: np.ndarray) -> np.ndarray:
    x = argmin(outer, lambda x: payoff(x, reply(inner, x, start)), start)
    return np.concatenate([x, reply(outer, x, start)])


TASKS = {
    a + b: Task(fields("start"), partial(saddle, MODES[a], MODES[b])) for a in MODES for b in MODES
}
