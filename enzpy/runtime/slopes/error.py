"""The derivatives of `erfcx` and `dawsn`. Their recurrences lose every digit in the tails."""

import math

from enzpy.runtime.slopes.jets import jitable

_SLOPE_OF_ERF = 2 / math.sqrt(math.pi)


@jitable
def erfcx_slope(x: float, value: float, order: float) -> float:
    if x > 2:  # run backwards, the recurrence gives the ratio of each derivative to the last
        ratio = 0.0
        for n in range(int(order + 12 + 320 / (x * x)), 0, -1):
            ratio = 2 * n / (ratio - 2 * x)
            if n <= order:
                value *= ratio
        return value
    slope = 2 * x * value - _SLOPE_OF_ERF
    for n in range(1, int(order)):
        value, slope = slope, 2 * x * slope + 2 * n * value
    return slope


@jitable
def dawsn_slope(x: float, value: float, order: float) -> float:
    if abs(x) > 7:  # the asymptotic series, term by term
        term, total = 0.5 / x, 0.0
        for n in range(1, int(order) + 1):
            term *= -n / x
        for n in range(1, 80, 2):
            total += term
            term *= (n + order) * (n + order + 1) / (2 * (n + 1) * x * x)
        return total
    slope = 1 - 2 * x * value
    for n in range(1, int(order)):
        value, slope = slope, -2 * x * slope - 2 * n * value
    return slope
