"""Densities, with derivatives that hold at the ends of their supports."""

import math

from enzpy.ir.terms import Term, exp, lgamma, log, log1p, polynomial, special, where

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
# Of log(gamma(h + 1/2) / gamma(h) / sqrt(h)), in odd powers of 1 / h. Its three parts cancel.
_LOG_RATIO_SERIES = [-1 / 8, 1 / 192, -1 / 640, 17 / 14336, -31 / 18432, 691 / 180224]


def power_times_exp(x: Term, power: Term, rest: Term) -> Term:
    """`x**power * exp(rest)`. Where `x` is 0, a logarithm would lose the slope."""
    is_zero = x.equals(0)
    return exp(where(is_zero, 0, power * log(x)) + rest) * where(is_zero, x**power, 1)


def shares_times_exp(x: Term, power: Term, other: Term, rest: Term) -> Term:
    """`x**power * (1 - x)**other * exp(rest)`."""
    is_one = x.equals(1)
    inner = power_times_exp(x, power, where(is_one, 0, other * log1p(-x)) + rest)
    return inner * where(is_one, (1 - x) ** other, 1)


def gamma_density(a: Term, x: Term) -> Term:
    return where(x.equals(math.inf), 0, power_times_exp(x, a - 1, -x - lgamma(a)))


def beta_density(a: Term, b: Term, x: Term) -> Term:
    return shares_times_exp(x, a - 1, b - 1, -special("betaln", a, b))


def log_normal_density(x: Term) -> Term:
    return -0.5 * x * x - LOG_ROOT_TWO_PI


def log_student_density(df: Term, t: Term) -> Term:
    half = df / 2
    near = lgamma(half + 0.5) - lgamma(half) - 0.5 * log(half)
    ratio = where(half < 20, near, polynomial(1 / (half * half), _LOG_RATIO_SERIES) / half)
    finite = ratio - LOG_ROOT_TWO_PI - (half + 0.5) * log1p(t * t / df)
    return where(df.equals(math.inf), log_normal_density(t), finite)
