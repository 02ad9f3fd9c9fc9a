"""The gradient descent of `particle` and `saddle`, which may itself be differentiated."""

from collections.abc import Callable
from typing import Any

import numpy as np

from enzpy import ForwardWithPrimal, ReverseWithPrimal, gradient

MODES = {"f": ForwardWithPrimal, "r": ReverseWithPrimal}
TOLERANCE = FIRST_RATE = 1e-5
PATIENCE = 10  # good steps, before the rate doubles


def argmin(mode: Any, f: Callable[[np.ndarray], float], start: np.ndarray) -> np.ndarray:
    x, rate, streak = start.copy(), FIRST_RATE, 0
    (slope,), value = gradient(mode, f, x)
    while np.linalg.norm(slope) > TOLERANCE:
        if streak == PATIENCE:
            rate, streak = 2 * rate, 0
        trial = x - rate * slope
        if np.linalg.norm(trial - x) <= TOLERANCE:
            break
        (new_slope,), new_value = gradient(mode, f, trial)
        if new_value < value:
            x, slope, value, streak = trial, new_slope, new_value, streak + 1
        else:
            rate, streak = rate / 2, 0
    return x
