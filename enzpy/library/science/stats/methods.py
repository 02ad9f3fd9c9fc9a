"""What SciPy puts around a distribution's formulas: location, scale, support and validity."""

from math import inf, nan

from enzpy.ir.terms import Term, exp, floor, is_nan, is_whole, log, log1p, where
from enzpy.library.science.formulas import Formula
from enzpy.library.science.stats.continuous import Continuous
from enzpy.library.science.stats.discrete import Discrete

DENSITIES, QUANTILES = ("logpdf", "pdf"), ("ppf", "isf")
MASSES = ("logpmf", "pmf")
# The values below the support and above it.
TAILS = {"cdf": (0, 1), "sf": (1, 0), "logcdf": (-inf, 0), "logsf": (0, -inf)}


def _only_if(is_valid: Term, value: Term) -> Term:
    """A product makes the slopes NaN too. A choice would make them 0, as at an optimum."""
    return value * where(is_valid, 1, nan)


def _all_positive(first: Term, *others: Term) -> Term:
    return (first > 0) & _all_positive(*others) if others else first > 0


def _tail(family: Continuous | Discrete, method: str, *args: Term) -> Term:
    formula: Formula | None = getattr(family, method, None)
    if formula:
        return formula(*args)
    lower, upper = (_tail(family, name, *args) for name in ("cdf", "sf"))
    own, other = (lower, upper) if method == "logcdf" else (upper, lower)
    return where(own > 0.5, log1p(-other), log(own))


def _is_outside(family: Continuous, z: Term) -> Term | None:
    if family.is_open:
        return (z <= family.low) | (z >= family.high)
    if family.high < inf:
        return (z < family.low) | (z > family.high)
    return z < family.low if family.low > -inf else None


def density(family: Continuous, method: str, z: Term, scale: Term, *shapes: Term) -> Term:
    if method == "logpdf":
        value, elsewhere = family.logpdf(z, *shapes) - log(scale), -inf
    else:
        standard = family.pdf(z, *shapes) if family.pdf else exp(family.logpdf(z, *shapes))
        value, elsewhere = standard / scale, 0
    if is_outside := _is_outside(family, z):
        value = where(is_outside, elsewhere, value)
    return _only_if(_all_positive(scale, *shapes), value)


def tail(family: Continuous, method: str, z: Term, scale: Term, *shapes: Term) -> Term:
    (below, above), inside = TAILS[method], _tail(family, method, z, *shapes)
    value = where(z <= family.low, below, where(z >= family.high, above, inside))
    return _only_if(_all_positive(scale, *shapes), value)


def quantile(
    family: Continuous, method: str, q: Term, loc: Term, scale: Term, *shapes: Term
) -> Term:
    z = getattr(family, method)(q, *shapes)
    for end, level in ((family.low, method == "isf"), (family.high, method == "ppf")):
        if abs(end) == inf:
            z = where(q.equals(int(level)), end, z)
    return _only_if(_all_positive(scale, *shapes) & (q >= 0) & (q <= 1), z * scale + loc)


def mass(family: Discrete, method: str, k: Term, *shapes: Term) -> Term:
    high = shapes[0] if family.has_trials else family.high
    formula = getattr(family, method)
    inside = formula(k, *shapes) if formula else exp(family.logpmf(k, *shapes))
    is_inside = (k >= family.low) & (k <= high) & is_whole(k)
    value = where(is_inside, inside, -inf if method == "logpmf" else 0)
    return _only_if(family.is_valid(*shapes) & ~is_nan(k), value)


def discrete_tail(family: Discrete, method: str, k: Term, *shapes: Term) -> Term:
    high = shapes[0] if family.has_trials else family.high
    (below, above), inside = TAILS[method], _tail(family, method, floor(k), *shapes)
    value = where(k < family.low, below, where(k >= high, above, inside))
    value = _only_if(family.is_valid(*shapes) & ~is_nan(k), value)
    # Past the support, SciPy's `logcdf` does not look at the shapes.
    return where(k >= high, 0, value) if method == "logcdf" else value
