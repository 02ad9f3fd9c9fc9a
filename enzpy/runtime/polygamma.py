"""The derivatives of `lgamma`."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

_BERNOULLI = np.array([1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510])


@register_jitable(error_model="numpy")
def polygamma(argument: Any, order: int) -> Any:
    """The derivative of `lgamma` of order `order + 1`, in float64."""
    x = np.float64(argument)
    if x > 0.0 or x != x:
        return _of_positive(x, order)
    if x == np.floor(x):
        return np.nan
    mirrored = _of_positive(1.0 - x, order)
    return (-mirrored if order % 2 else mirrored) - _of_cotangent(x - np.rint(x), order)


@register_jitable(error_model="numpy")
def _of_positive(x: float, order: int) -> float:
    """Steps up to where the asymptotic series is exact."""
    total, power = 0.0, np.float64(order)
    while x < 12.0 + 2 * order:
        total += 1.0 / x if order == 0 else x ** -(power + 1)
        x += 1.0
    series, weight = 0.5 / x, 0.5 * (power + 1) / (x * x)
    for k in range(len(_BERNOULLI)):
        series += _BERNOULLI[k] * weight
        weight *= (power + 2 * k + 2) * (power + 2 * k + 3) / ((2 * k + 3) * (2 * k + 4) * x * x)
    if order == 0:
        return np.log(x) - series - total
    total += (1.0 / power + series) * x**-power
    for factor in range(2, order + 1):
        total *= -factor
    return total


@register_jitable(error_model="numpy")
def _of_cotangent(x: float, order: int) -> float:
    """The derivative of `pi * cot(pi * x)` of this order."""
    if order == 0:
        return np.pi / np.tan(np.pi * x)
    # The sum of (x + k) ** -(order + 1) over all integers k, split at k = 0.
    near = abs(x)
    below = _of_positive(1.0 - near, order)
    found = (-below if order % 2 else below) - _of_positive(near, order)
    return -found if x < 0 and order % 2 == 0 else found
