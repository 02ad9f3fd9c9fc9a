"""The incomplete gamma and beta functions, differentiated once or twice by their shapes.

Each takes both tails from SciPy, and differentiates the logarithm of the one whose expansion
converges. A continued fraction is summed by its increments, which fall to zero with no noise.
"""

import numpy as np

from enzpy.runtime.slopes.jets import (
    MOST_TERMS,
    Jet,
    affine,
    jitable,
    logarithm,
    minus_log_gamma,
    plus,
    product,
    reciprocal,
    still_counts,
)

_ONE, _UNKNOWN = (1.0, 0.0, 0.0, 0.0), (np.nan, np.nan, np.nan, np.nan)


@jitable
def _from_logarithm(tail: float, log: Jet, order: float) -> float:
    return tail * (log[1] if order == 1 else log[1] * log[2] + log[3])


@jitable
def _next_level(ratio: Jet, step: Jet, numerator: Jet, denominator: Jet) -> tuple[Jet, Jet]:
    """The ratio of a fraction's last two denominators and its increment, one level deeper."""
    weighted = product(numerator, ratio)
    ratio = reciprocal(plus(denominator, weighted))
    return ratio, affine(product(step, product(weighted, ratio)), -1.0, 0.0)


@jitable
def _gamma_series(a: Jet, x: float) -> Jet:
    term = total = _ONE
    for n in range(1, MOST_TERMS):
        term = product(term, affine(reciprocal(affine(a, 1.0, float(n))), x, 0.0))
        total = plus(total, term)
        if not still_counts(term, total):
            return total
    return _UNKNOWN


@jitable
def _gamma_fraction(a: Jet, x: float) -> Jet:
    ratio = step = total = reciprocal(affine(a, -1.0, x + 1.0))
    for level in range(1, MOST_TERMS):
        n = float(level)
        ratio, step = _next_level(ratio, step, affine(a, n, -n * n), affine(a, -1.0, x + 2 * n + 1))
        total = plus(total, step)
        if not still_counts(step, total):
            return total
    return _UNKNOWN


@jitable
def gammainc_slope(a: float, x: float, lower: float, upper: float, order: float) -> float:
    if not (a > 0 and lower >= 0 and upper >= 0):
        return np.nan
    if lower == 0 or upper == 0:
        return 0.0
    shape = (a, 1.0, 1.0, 0.0)
    power = affine(shape, np.log(x), 0.0)
    if x < a + 1:
        front = plus(power, minus_log_gamma(affine(shape, 1.0, 1.0)))
        return _from_logarithm(lower, plus(front, logarithm(_gamma_series(shape, x))), order)
    front = plus(power, minus_log_gamma(shape))
    return _from_logarithm(-upper, plus(front, logarithm(_gamma_fraction(shape, x))), order)


@jitable
def _beta_fraction(a: Jet, b: Jet, x: Jet) -> Jet:
    ratio = step = total = _ONE
    for level in range(1, MOST_TERMS):
        n, m = float(level), float(level // 2)
        if level % 2:
            above = product(affine(a, -1.0, -m), affine(plus(a, b), 1.0, m))
        else:
            above = affine(b, m, -m * m)
        below = product(affine(a, 1.0, n - 1), affine(a, 1.0, n))
        ratio, step = _next_level(ratio, step, product(product(above, x), reciprocal(below)), _ONE)
        total = plus(total, step)
        if level % 2 and not still_counts(step, total):  # an even level alone may add little
            return total
    return _UNKNOWN


@jitable
def _log_of_share(x: Jet, rest: Jet) -> Jet:
    """`x + rest` is 1, and the smaller of them has more digits."""
    log = logarithm(x)
    return np.log1p(-rest[0]) if rest[0] < 0.5 else log[0], log[1], log[2], log[3]


@jitable
def _beta_slope(a: Jet, b: Jet, x: Jet, y: Jet, lower: float, upper: float, order: float) -> float:
    if not (a[0] > 0 and b[0] > 0 and lower >= 0 and upper >= 0):
        return np.nan
    if lower == 0 or upper == 0:
        return 0.0
    if x[0] * (b[0] + 1) > y[0] * (a[0] + 1):
        a, b, x, y, lower = b, a, y, x, -upper
    log = plus(product(a, _log_of_share(x, y)), product(b, _log_of_share(y, x)))
    gammas = plus(minus_log_gamma(affine(a, 1.0, 1.0)), minus_log_gamma(b))
    log = plus(log, plus(gammas, affine(minus_log_gamma(plus(a, b)), -1.0, 0.0)))
    return _from_logarithm(lower, plus(log, logarithm(_beta_fraction(a, b, x))), order)


@jitable
def betainc_slope(
    a: float, b: float, x: float, lower: float, upper: float, by_a: float, by_b: float
) -> float:
    u, v = 1.0 if by_a > 0 else 0.0, 1.0 if by_a > 1 else 0.0
    first, second = (a, u, v, 0.0), (b, 1.0 - u, 1.0 - v, 0.0)
    shares = (x, 0.0, 0.0, 0.0), (1.0 - x, 0.0, 0.0, 0.0)
    return _beta_slope(first, second, shares[0], shares[1], lower, upper, by_a + by_b)


@jitable
def stdtr_slope(df: float, t: float, outside: float, inside: float, order: float) -> float:
    """`inside` is the probability between `-t` and `t`."""
    if df == np.inf or outside == 0:
        return 0.0
    total = df + t * t
    share = t * t / total
    rate, bend = share / total, -2.0 * share / (total * total)
    x, y = (df / total, rate, rate, bend), (share, -rate, -rate, -bend)
    a, b = (0.5 * df, 0.5, 0.5, 0.0), (0.5, 0.0, 0.0, 0.0)
    return _beta_slope(a, b, x, y, outside, inside, order) * (0.5 if t < 0 else -0.5)
