"""Discrete distributions. A formula takes a whole number in the support, then the shapes."""

from math import inf
from typing import NamedTuple

from enzpy.derive.special.densities import power_times_exp, shares_times_exp
from enzpy.ir.terms import Term, is_whole, lgamma, log, log1p, special, where
from enzpy.library.science.formulas import Formula
from enzpy.library.science.special.elementary import xlog1py, xlogy


class Discrete(NamedTuple):
    """`pmf` is not `exp(logpmf)`, which would lose its slope where a probability is 0."""

    is_valid: Formula  # of the shapes
    logpmf: Formula
    pmf: Formula | None = None
    cdf: Formula | None = None
    sf: Formula | None = None
    logsf: Formula | None = None
    low: float = 0
    high: float = inf
    has_trials: bool = False  # the first shape is a whole number, and the end of the support


def _is_probability(p: Term) -> Term:
    return (p >= 0) & (p <= 1)


def _is_count(n: Term) -> Term:
    return (n >= 0) & is_whole(n)


def _log_choices(n: Term, k: Term) -> Term:
    return lgamma(n + 1) - (lgamma(k + 1) + lgamma(n - k + 1))


def _log_multisets(n: Term, k: Term) -> Term:
    return lgamma(n + k) - lgamma(k + 1) - lgamma(n)


def _betabinom(k: Term, n: Term, a: Term, b: Term) -> Term:
    return _log_choices(n, k) + special("betaln", k + a, n - k + b) - special("betaln", a, b)


DISCRETE = {
    "poisson": Discrete(
        lambda mu: mu >= 0,
        lambda k, mu: xlogy(k, mu) - lgamma(k + 1) - mu,
        lambda k, mu: power_times_exp(mu, k, -lgamma(k + 1) - mu),
        lambda k, mu: special("gammaincc", k + 1, mu),
        lambda k, mu: special("gammainc", k + 1, mu),
    ),
    "bernoulli": Discrete(
        _is_probability,
        lambda k, p: where(k > 0, log(p), log1p(-p)),
        lambda k, p: where(k > 0, p, 1 - p),
        lambda k, p: 1 - p,
        lambda k, p: p,
        high=1,
    ),
    "binom": Discrete(
        lambda n, p: _is_count(n) & _is_probability(p),
        lambda k, n, p: _log_choices(n, k) + xlogy(k, p) + xlog1py(n - k, -p),
        lambda k, n, p: shares_times_exp(p, k, n - k, _log_choices(n, k)),
        lambda k, n, p: special("betaincc", k + 1, n - k, p),
        lambda k, n, p: special("betainc", k + 1, n - k, p),
        has_trials=True,
    ),
    "nbinom": Discrete(
        lambda n, p: (n > 0) & (p > 0) & (p <= 1),
        lambda k, n, p: _log_multisets(n, k) + n * log(p) + xlog1py(k, -p),
        lambda k, n, p: shares_times_exp(p, n, k, _log_multisets(n, k)),
        lambda k, n, p: special("betainc", n, k + 1, p),
        lambda k, n, p: special("betaincc", n, k + 1, p),
    ),
    "geom": Discrete(
        lambda p: (p > 0) & (p <= 1),
        lambda k, p: log(p) + xlog1py(k - 1, -p),
        lambda k, p: shares_times_exp(p, p.like(1), k - 1, p.like(0)),
        lambda k, p: special("betainc", 1, k, p),
        lambda k, p: special("betaincc", 1, k, p),
        lambda k, p: k * log1p(-p),
        low=1,
    ),
    "betabinom": Discrete(
        lambda n, a, b: _is_count(n) & (a > 0) & (b > 0), _betabinom, has_trials=True
    ),
}
