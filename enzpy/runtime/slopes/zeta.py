"""Hurwitz's zeta function, which SciPy does not offer to compiled code."""

import math

import numpy as np

from enzpy.runtime.slopes.jets import (
    MOST_TERMS,
    Jet,
    affine,
    composed,
    jitable,
    plus,
    product,
    reciprocal,
)

_BERNOULLI = 1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510, 43867 / 798
_WEIGHTS = np.array([x / math.factorial(2 * k + 2) for k, x in enumerate(_BERNOULLI)])


@jitable
def _inverse_power(q: float, s: Jet) -> Jet:
    value, log = q ** -s[0], np.log(q)
    return composed(s, value, -log * value, log * log * value)


@jitable
def hurwitz_zeta(s: float, q: float, order: float) -> float:
    """Its derivative of order 0, 1 or 2 by `s`, for `s > -1`, by the Euler-Maclaurin formula."""
    if s != s or q != q:
        return np.nan
    if s == 1 or (q <= 0 and q == np.floor(q)):
        return np.inf if order == 0 else np.nan
    if s <= -1 or q < -MOST_TERMS:
        return np.nan
    if q == np.inf:
        return 0.0
    place = 3 if order == 2 else int(order)
    exponent, total = (s, 1.0, 1.0, 0.0), (0.0, 0.0, 0.0, 0.0)
    while q < 9 + 2 * s:
        term = _inverse_power(q, exponent)
        if q > 2 and s > 30 and abs(term[place]) <= 1e-20 * abs(total[place]):
            return total[place]
        total, q = plus(total, term), q + 1
        if not abs(total[place]) < np.inf:
            return total[place]
    tail = affine(reciprocal(affine(exponent, 1.0, -1.0)), q, 0.5)
    rising = affine(exponent, 1 / q, 0.0)
    for k in range(len(_WEIGHTS)):
        tail = plus(tail, affine(rising, _WEIGHTS[k], 0.0))
        rising = product(rising, affine(exponent, 1 / q, (2 * k + 1) / q))
        rising = product(rising, affine(exponent, 1 / q, (2 * k + 2) / q))
    return plus(total, product(tail, _inverse_power(q, exponent)))[place]
