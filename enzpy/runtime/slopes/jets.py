"""Numbers that carry two first derivatives and the mixed one: `(f, f_u, f_v, f_uv)`."""

import numpy as np
from numba.extending import register_jitable

from enzpy.runtime.polygamma import polygamma

Jet = tuple[float, float, float, float]
jitable = register_jitable(error_model="numpy")
MOST_TERMS = 2_000_000  # a series needs a few times the root of its shape parameter


@jitable
def plus(x: Jet, y: Jet) -> Jet:
    return x[0] + y[0], x[1] + y[1], x[2] + y[2], x[3] + y[3]


@jitable
def affine(x: Jet, factor: float, offset: float) -> Jet:
    return x[0] * factor + offset, x[1] * factor, x[2] * factor, x[3] * factor


@jitable
def product(x: Jet, y: Jet) -> Jet:
    mixed = x[3] * y[0] + x[1] * y[2] + x[2] * y[1] + x[0] * y[3]
    return x[0] * y[0], x[1] * y[0] + x[0] * y[1], x[2] * y[0] + x[0] * y[2], mixed


@jitable
def composed(x: Jet, value: float, slope: float, curvature: float) -> Jet:
    """The function of `x` that has these derivatives."""
    return value, slope * x[1], slope * x[2], slope * x[3] + curvature * x[1] * x[2]


@jitable
def reciprocal(x: Jet) -> Jet:
    r = 1.0 / x[0]
    u, v = x[1] * r, x[2] * r
    return r, -r * u, -r * v, r * (2.0 * u * v - x[3] * r)


@jitable
def logarithm(x: Jet) -> Jet:
    u, v = x[1] / x[0], x[2] / x[0]
    return np.log(x[0]), u, v, x[3] / x[0] - u * v


@jitable
def minus_log_gamma(x: Jet) -> Jet:
    """Only its derivatives."""
    return composed(x, 0.0, -polygamma(x[0], 0), -polygamma(x[0], 1))


@jitable
def still_counts(term: Jet, total: Jet) -> bool:
    """A value can settle long before its derivatives, as when a shape is a whole number."""
    return (
        abs(term[0]) > 1e-17 * abs(total[0])
        or abs(term[1]) > 1e-17 * abs(total[1])
        or abs(term[2]) > 1e-17 * abs(total[2])
        or abs(term[3]) > 1e-17 * abs(total[3])
    )
