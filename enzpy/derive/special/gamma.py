"""Quotients of gamma functions, and zeta."""

import math

from enzpy.derive.special.rules import Rules, one_higher
from enzpy.ir.terms import (
    Term,
    cos,
    gamma,
    is_whole,
    own_special,
    polygamma,
    rint,
    sin,
    special,
    where,
)


def sin_and_cos_of_pi(x: Term) -> tuple[Term, Term]:
    """The sine is exactly 0 at whole numbers."""
    whole = rint(x)
    angle, sign = math.pi * (x - whole), where(is_whole(whole / 2), 1, -1)
    return sign * sin(angle), sign * cos(angle)


def _is_pole(x: Term) -> Term:
    return (x <= 0) & is_whole(x)


def _reflected_rgamma_slope(x: Term) -> Term:
    sine, cosine = sin_and_cos_of_pi(x)
    return gamma(1 - x) * (cosine - polygamma(1 - x) * sine / math.pi)


def _rgamma(r: Term, x: Term) -> Term:
    return where(x < 0.5, _reflected_rgamma_slope(x), where(x > 200, 0, -r * polygamma(x)))


def _by_divisor(r: Term, x: Term, rest: Term) -> Term:
    """The slope of `r = rest / gamma(x)`, which is finite at the poles of `gamma`."""
    return where(_is_pole(x), rest * _reflected_rgamma_slope(x), -r * polygamma(x))


def digamma_gap(x: Term, step: Term | float) -> Term:
    return own_special("polygamma_gap", x, step, 0)


def _poch(r: Term, a: Term, m: Term) -> Term:
    between_poles = r * (polygamma(1 - a - m) - polygamma(1 - a))
    at_pole = r * polygamma(a + m) + gamma(a + m) * _reflected_rgamma_slope(a)
    return where(_is_pole(a), where(_is_pole(a + m), between_poles, at_pole), r * digamma_gap(a, m))


def _binom_by_rest(r: Term, n: Term, k: Term) -> Term:
    return _by_divisor(r, n - k + 1, special("poch", k + 1, n - k))


def _binom_by_total(r: Term, n: Term, k: Term) -> Term:
    at_pole = r * polygamma(n + 1) + _binom_by_rest(r, n, k)
    return where(_is_pole(n - k + 1), at_pole, r * digamma_gap(n - k + 1, k))


def _binom_by_count(r: Term, n: Term, k: Term) -> Term:
    return _by_divisor(r, k + 1, special("poch", n - k + 1, k)) - _binom_by_rest(r, n, k)


def _beta(r: Term, a: Term, b: Term) -> Term:
    at_pole = r * polygamma(a) + gamma(a) * gamma(b) * _reflected_rgamma_slope(a + b)
    return where(_is_pole(a + b), at_pole, -r * digamma_gap(a, b))


def _zeta_by_exponent(r: Term, s: Term, q: Term, order: Term) -> Term:
    return own_special("hurwitz_zeta", s, q, one_higher(order, "`zeta` by its exponent"))


def _zeta_by_offset(r: Term, s: Term, q: Term, order: Term) -> Term:
    slope = -s * own_special("hurwitz_zeta", s + 1, q, order)
    n = order.constant
    return slope - n * own_special("hurwitz_zeta", s + 1, q, n - 1) if n else slope


RULES: Rules = {
    "gammasgn": (None,),
    "loggamma": (lambda r, x: polygamma(x),),
    "psi": (lambda r, x: polygamma(x, 1),),
    "rgamma": (_rgamma,),
    "poch": (_poch, lambda r, a, m: r * polygamma(a + m)),
    "binom": (_binom_by_total, _binom_by_count),
    "beta": (_beta, lambda r, a, b: _beta(r, b, a)),
    "betaln": (lambda r, a, b: -digamma_gap(a, b), lambda r, a, b: -digamma_gap(b, a)),
    "polygamma_gap": (
        lambda r, x, step, n: own_special("polygamma_gap", x, step, n.constant + 1),
        lambda r, x, step, n: polygamma(x + step, n.constant + 1),
    ),
    "hurwitz_zeta": (_zeta_by_exponent, _zeta_by_offset, None),
}
