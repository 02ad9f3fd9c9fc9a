"""Places a charge so that a particle which it deflects passes through the origin."""

import math
from functools import partial
from typing import Any

import numpy as np

from bench.gradbench.evals.descent import MODES, argmin
from bench.gradbench.task import Task, fields
from enzpy import Const, gradient

STEP = 0.1


def potential(x: float, y: float, w: float) -> float:
    return 1 / math.sqrt((x - 10) ** 2 + (y - 10 + w) ** 2) + 1 / math.sqrt((x - 10) ** 2 + y**2)


def miss(mode: Any, w: float) -> float:
    """The square of where the particle crosses the axis, by Euler's method."""
    x, y, vx, vy = 0.0, 8.0, 0.75, 0.0
    while y + STEP * vy > 0:
        (by_x, by_y, _), _ = gradient(mode, potential, x, y, Const(w))
        x, y, vx, vy = x + STEP * vx, y + STEP * vy, vx - STEP * by_x, vy - STEP * by_y
    return (x - y / vy * vx) ** 2


def aim(outer: Any, inner: Any, w: float) -> float:
    return float(argmin(outer, lambda x: miss(inner, x[0]), np.array([w], float))[0])


TASKS = {a + b: Task(fields("w"), partial(aim, MODES[a], MODES[b])) for a in MODES for b in MODES}
