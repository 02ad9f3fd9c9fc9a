"""Compositions of `exp` and `log`. They have no branches, so they fuse and vectorise."""

from math import factorial, inf, nan

from enzpy.ir.terms import (
    Term,
    exp,
    expm1,
    graft,
    hypot,
    is_nan,
    log,
    log1p,
    polynomial,
    sloped,
    times,
    where,
)

_EXPREL_SERIES = [1 / factorial(k + 1) for k in range(17)]


def decay(x: Term) -> Term:
    """`exp(-abs(x))`, with the derivatives of the left side at 0."""
    return exp(where(x > 0, -x, x))


def expit(x: Term) -> Term:
    small = decay(x)
    return where(x > 0, 1, small) / (1 + small)


def log_expit(x: Term) -> Term:
    return where(x > 0, 0, x) - log1p(decay(x))


def softplus(x: Term) -> Term:
    return where(x > 0, x, 0) + log1p(decay(x))


def logit(x: Term) -> Term:
    value = where(abs(x - 0.5) < 0.2, log1p((2 * x - 1) / (1 - x)), log(x / (1 - x)))
    return graft(value, log(x) - log1p(-x))


def _weighted(x: Term, y: Term, logarithm: Term) -> Term:
    """Where `x` is 0 the value is too, but the slope by `x` is still the logarithm."""
    return graft(where(x.equals(0) & ~is_nan(y), 0, x * logarithm), times(x, logarithm))


def xlogy(x: Term, y: Term) -> Term:
    return _weighted(x, y, log(y))


def xlog1py(x: Term, y: Term) -> Term:
    return _weighted(x, y, log1p(y))


def entr(x: Term) -> Term:
    return where(x < 0, -inf, sloped(where(x.equals(0), 0, -x * log(x)), x, -1 - log(x)))


def _log_ratio(x: Term, y: Term) -> Term:
    apart = log(x) - log(y)
    return graft(where(abs(apart) < 0.7, log1p((x - y) / y), apart), apart)


def _divergence(x: Term, y: Term, inside: Term) -> Term:
    is_outside = (x < 0) | (y < 0) | (x > 0) & y.equals(0)
    return where(is_nan(x) | is_nan(y), nan, where(is_outside, inf, inside))


def rel_entr(x: Term, y: Term) -> Term:
    ratio = _log_ratio(x, y)
    value = where(x.equals(0), 0, x * ratio)
    return _divergence(x, y, sloped(value, x, ratio + 1, y, -times(x, 1 / y)))


def kl_div(x: Term, y: Term) -> Term:
    ratio = _log_ratio(x, y)
    value = where(x.equals(0), y, x * ratio - x + y)
    return _divergence(x, y, sloped(value, x, ratio, y, 1 - times(x, 1 / y)))


def exprel(x: Term) -> Term:
    far = where(x.equals(inf), inf, expm1(x) / x)
    return where(abs(x) < 0.5, polynomial(x, _EXPREL_SERIES), far)


def _power_transform(base: Term, logarithm: Term, power: Term) -> Term:
    exponent = where((abs(power) < 1e-19) & abs(logarithm).equals(inf), 0, power * logarithm)
    near = logarithm * polynomial(exponent, _EXPREL_SERIES)
    return where(abs(exponent) < 0.5, near, graft(expm1(exponent), base**power) / power)


def boxcox(x: Term, power: Term) -> Term:
    return _power_transform(x, log(x), power)


def boxcox1p(x: Term, power: Term) -> Term:
    return _power_transform(1 + x, log1p(x), power)


def huber(delta: Term, r: Term) -> Term:
    return where(delta < 0, inf, where(abs(r) <= delta, 0.5 * r * r, delta * (abs(r) - delta / 2)))


def pseudo_huber(delta: Term, r: Term) -> Term:
    length = hypot(delta, r)
    share = where(abs(r).equals(inf) & (delta < inf), r, r / (length + delta))
    value = where(delta.equals(0) | r.equals(0), 0, delta * r * share)
    return where(delta < 0, inf, graft(value, where(length.equals(0), 0, delta * r * share)))
