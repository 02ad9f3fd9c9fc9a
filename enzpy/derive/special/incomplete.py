"""The incomplete gamma and beta functions, Student's distribution, and their inverses."""

import math
from collections.abc import Callable

from enzpy.derive.special.densities import beta_density, gamma_density, log_student_density
from enzpy.derive.special.gamma import digamma_gap
from enzpy.derive.special.rules import Rules, one_higher, refuse
from enzpy.ir.terms import Term, exp, log, log1p, own_special, polygamma, special, times, where

_Slope = Callable[..., Term]


def _gamma_by_shape(a: Term, x: Term, order: int = 1) -> Term:
    tails = special("gammainc", a, x), special("gammaincc", a, x)
    return own_special("gammainc_slope", a, x, *tails, order)


def _gamma_slope_by_shape(r: Term, a: Term, x: Term, _: Term, __: Term, order: Term) -> Term:
    return _gamma_by_shape(a, x, one_higher(order, "an incomplete gamma function by its shape"))


def _gamma_slope_by_bound(r: Term, a: Term, x: Term, _: Term, __: Term, order: Term) -> Term:
    score = log(x) - polygamma(a)
    factor = score if order.constant == 1 else score * score - polygamma(a, 1)
    return times(gamma_density(a, x), factor)


def _beta_by_shapes(a: Term, b: Term, x: Term, by_a: int, by_b: int) -> Term:
    tails = special("betainc", a, b, x), special("betaincc", a, b, x)
    return own_special("betainc_slope", a, b, x, *tails, by_a, by_b)


def _beta_slope_by_shape(place: int) -> _Slope:
    def rule(r: Term, a: Term, b: Term, x: Term, _: Term, __: Term, *given: Term) -> Term:
        orders, name = [n.constant for n in given], "an incomplete beta function by its shapes"
        orders[place] = one_higher(given[place], name, orders[1 - place])
        return _beta_by_shapes(a, b, x, *orders)

    return rule


def _beta_slope_by_bound(
    r: Term, a: Term, b: Term, x: Term, _: Term, __: Term, by_a: Term, by_b: Term
) -> Term:
    scores = [log(x) + digamma_gap(a, b)] * by_a.constant
    scores += [log1p(-x) + digamma_gap(b, a)] * by_b.constant
    factor = scores[0]
    if len(scores) == 2:
        factor = factor * scores[1] + polygamma(a + b, 1)
        if by_a.constant != 1:
            factor -= polygamma(a if by_a.constant else b, 1)
    return times(beta_density(a, b, x), factor)


def _student_density(df: Term, t: Term) -> Term:
    return exp(log_student_density(df, t))


def _student_by_freedom(df: Term, t: Term, order: int = 1) -> Term:
    outside = 2 * special("stdtr", df, -abs(t))
    inside = special("betainc", 0.5, df / 2, t * t / (df + t * t))
    return own_special("stdtr_slope", df, t, outside, inside, order)


def _student_slope_by_freedom(r: Term, df: Term, t: Term, _: Term, __: Term, order: Term) -> Term:
    return _student_by_freedom(df, t, one_higher(order, "Student's distribution by its shape"))


def _student_slope_by_bound(r: Term, df: Term, t: Term, _: Term, __: Term, order: Term) -> Term:
    if order.constant == 2:
        refuse(order, "this third derivative of Student's distribution")
    gap = digamma_gap(df / 2, 0.5)
    score = (gap - log1p(t * t / df) + (t * t - 1) / (df + t * t)) / 2
    return where(df.equals(math.inf), 0, times(_student_density(df, t), score))


def _family(name: str, inverse: str, *slopes: _Slope, sign: float = 1) -> Rules:
    """`slopes` are those of the lower tail: by each shape, then by the bound."""
    density = slopes[-1]

    def direct(slope: _Slope) -> _Slope:
        return lambda r, *args: sign * slope(*args)

    def implicit(slope: _Slope) -> _Slope:
        return lambda r, *args: -times(slope(*args[:-1], r), 1 / density(*args[:-1], r))

    return {
        name: tuple(map(direct, slopes)),
        inverse: (*map(implicit, slopes[:-1]), lambda r, *args: sign / density(*args[:-1], r)),
    }


_GAMMA = (_gamma_by_shape, gamma_density)
_BETA = (
    lambda a, b, x: _beta_by_shapes(a, b, x, 1, 0),
    lambda a, b, x: _beta_by_shapes(a, b, x, 0, 1),
    beta_density,
)
# The tails among the operands of a slope follow from the others, whose rules account for them.
RULES: Rules = {
    **_family("gammainc", "gammaincinv", *_GAMMA),
    **_family("gammaincc", "gammainccinv", *_GAMMA, sign=-1),
    **_family("betainc", "betaincinv", *_BETA),
    **_family("betaincc", "betainccinv", *_BETA, sign=-1),
    **_family("stdtr", "stdtrit", _student_by_freedom, _student_density),
    "gammainc_slope": (_gamma_slope_by_shape, _gamma_slope_by_bound),
    "betainc_slope": (_beta_slope_by_shape(0), _beta_slope_by_shape(1), _beta_slope_by_bound),
    "stdtr_slope": (_student_slope_by_freedom, _student_slope_by_bound),
}
