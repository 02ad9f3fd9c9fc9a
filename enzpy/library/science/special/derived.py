"""Special functions that are made of others, in double precision."""

import math
from collections.abc import Callable
from math import inf, nan

from enzpy.derive.special.gamma import sin_and_cos_of_pi
from enzpy.ir.terms import (
    Term,
    apply,
    erfc,
    exp,
    gamma,
    is_nan,
    is_whole,
    lgamma,
    own_special,
    polynomial,
    special,
    sqrt,
    stop,
    times,
    where,
)

_SPHERICAL_TERMS = 11


def gammaln(x: Term) -> Term:
    return where(x.equals(-inf), -inf, lgamma(x))


def ndtr(x: Term) -> Term:
    return 0.5 * erfc(x * -math.sqrt(0.5))


def factorial(n: Term) -> Term:
    return where(n < 0, 0, gamma(n + 1))


def _if_countable(n: Term, k: Term, count: Term) -> Term:
    return where((k <= n) & (k >= 0), count, 0)


def comb(n: Term, k: Term) -> Term:
    return _if_countable(n, k, special("binom", n, k))


def comb_with_repetition(n: Term, k: Term) -> Term:
    return where(k.equals(0) & n.equals(0), 1, special("binom", n + k - 1, k))


def perm(n: Term, k: Term) -> Term:
    return _if_countable(n, k, special("poch", n - k + 1, k))


def hurwitz_zeta(s: Term, q: Term) -> Term:
    return where(s < 1, nan, where(s.equals(1), inf, own_special("hurwitz_zeta", s, q, 0)))


def riemann_zeta(s: Term) -> Term:
    is_reflected = s < -0.5
    direct = own_special("hurwitz_zeta", where(is_reflected, 1 - s, s), 1, 0)
    size = 2 * exp(lgamma(1 - s) + (s - 1) * math.log(2 * math.pi))
    reflected = times(sin_and_cos_of_pi(s / 2)[0], size) * direct
    return where(is_reflected, reflected, direct)


def polygamma(n: Term, x: Term) -> Term:
    higher = -((-1) ** n) * gamma(n + 1) * hurwitz_zeta(n + 1, x)
    return where(n.equals(0), special("psi", x), higher)


def of_whole_order(name: str) -> Callable[[Term, Term], Term]:
    """SciPy would take the interpreter's lock to warn of a fraction."""
    return lambda n, x: special(name, apply("trunc", n), x)


def _spherical(name: str, n: Term, x: Term, parity: Term) -> Term:
    size = where(x < 0, -x, x)
    value = sqrt(math.pi / 2 / size) * special(name, n + 0.5, size)
    return where(size.equals(inf), 0, where((x < 0) & ~is_whole(parity / 2), -value, value))


def _first_spherical(n: Term, x: Term) -> Term:
    coefficients = [math.sqrt(math.pi) / 2 * special("rgamma", n + 1.5)]
    for k in range(1, _SPHERICAL_TERMS):
        coefficients.append(coefficients[-1] / (-4 * k * (n + (k + 0.5))))
    series = (x / 2) ** n * polynomial(x * x, coefficients)
    return where(abs(x) < 1, series, _spherical("jv", n, x, n))


def _second_spherical(n: Term, x: Term) -> Term:
    return where(x.equals(0), -inf, _spherical("yv", n, x, n + 1))


def _of_kind(function: Callable[[Term, Term], Term]) -> Callable[[Term, Term, bool], Term]:
    def formula(order: Term, x: Term, derivative: bool) -> Term:
        n = stop(apply("trunc", order))
        if derivative:
            found = (times(n, function(n - 1, x)) - (n + 1) * function(n + 1, x)) / (2 * n + 1)
        else:
            found = function(n, x)
        return where((n < 0) | is_nan(x), nan, found)

    return formula


spherical_jn, spherical_yn = _of_kind(_first_spherical), _of_kind(_second_spherical)
