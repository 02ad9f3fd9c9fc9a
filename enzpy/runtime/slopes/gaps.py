"""Differences of the polygamma functions, which cancel when their points are near."""

import math

from enzpy.runtime.polygamma import polygamma
from enzpy.runtime.slopes.jets import jitable

_NODE = math.sqrt(0.15)  # of Gauss's rule with three points, on a unit interval


@jitable
def polygamma_gap(x: float, step: float, order: float) -> float:
    """`polygamma(x + step) - polygamma(x)`, of this order."""
    n = int(order)
    if not abs(step) < 0.004 * x:
        return float(polygamma(x + step, n) - polygamma(x, n))
    middle, reach = x + 0.5 * step, _NODE * step
    sides = polygamma(middle - reach, n + 1) + polygamma(middle + reach, n + 1)
    return float(step * (5 * sides + 8 * polygamma(middle, n + 1)) / 18)
