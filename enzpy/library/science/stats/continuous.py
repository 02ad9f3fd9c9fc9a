"""Continuous distributions in standard form. A formula takes the point, then the shapes."""

import math
from math import inf, nan, pi
from typing import NamedTuple

from enzpy.derive.special import densities
from enzpy.derive.special.gamma import sin_and_cos_of_pi
from enzpy.ir.terms import (
    Term,
    atan2,
    erf,
    erfc,
    exp,
    expm1,
    graft,
    is_nan,
    lgamma,
    log,
    log1p,
    special,
    sqrt,
    tan,
    where,
)
from enzpy.library.science.formulas import Formula
from enzpy.library.science.special.derived import ndtr
from enzpy.library.science.special.elementary import (
    decay,
    expit,
    log_expit,
    logit,
    xlog1py,
    xlogy,
)

_LOG_TWO, _ROOT_TWO = math.log(2), math.sqrt(2)


class Continuous(NamedTuple):
    """The formulas hold inside the support. Those that are None follow from the others."""

    logpdf: Formula
    cdf: Formula
    sf: Formula
    ppf: Formula
    isf: Formula
    low: float = -inf
    high: float = inf
    is_open: bool = False  # the density is 0 at the ends, whatever its formula gives
    pdf: Formula | None = None
    logcdf: Formula | None = None
    logsf: Formula | None = None


def _symmetric(
    logpdf: Formula, cdf: Formula, ppf: Formula, logcdf: Formula | None = None
) -> Continuous:
    return Continuous(
        logpdf,
        cdf,
        lambda z, *shapes: cdf(-z, *shapes),
        ppf,
        lambda q, *shapes: -ppf(q, *shapes),
        logcdf=logcdf,
        logsf=logcdf and (lambda z: logcdf(-z)),
    )


def _by_hazard(logpdf: Formula, hazard: Formula, inverse: Formula, low: float = 0) -> Continuous:
    """`hazard` is the cumulative one, `-log(sf)`."""
    return Continuous(
        logpdf,
        lambda *args: -expm1(-hazard(*args)),
        lambda *args: exp(-hazard(*args)),
        lambda q, *shapes: inverse(-log1p(-q), *shapes),
        lambda q, *shapes: inverse(-log(q), *shapes),
        low,
        logsf=lambda *args: -hazard(*args),
    )


def _log_of_one_plus_square(z: Term) -> Term:
    overflows = abs(z) > 1e100
    return log(where(overflows, abs(z), 1 + z * z)) * where(overflows, 2, 1)


def _cotangent_of_pi(q: Term) -> Term:
    sine, cosine = sin_and_cos_of_pi(q)
    return cosine / sine


def _log_gamma_density(z: Term, a: Term) -> Term:
    return xlogy(a - 1, z) - z - lgamma(a)


def _gamma_density(z: Term, a: Term) -> Term:
    return graft(exp(_log_gamma_density(z, a)), densities.gamma_density(a, z))


def _laplace_cdf(z: Term) -> Term:
    return where(z > 0, 1 - decay(z) / 2, decay(z) / 2)


def _lognorm_logpdf(z: Term, s: Term) -> Term:
    return densities.log_normal_density(log(z) / s) - log(z) - log(s)


CONTINUOUS = {
    "norm": _symmetric(
        densities.log_normal_density,
        ndtr,
        lambda q: special("ndtri", q),
        lambda z: special("log_ndtr", z),
    ),
    "t": _symmetric(
        lambda z, df: densities.log_student_density(df, z),
        lambda z, df: special("stdtr", df, z),
        lambda q, df: special("stdtrit", df, q),
    ),
    "cauchy": _symmetric(
        lambda z: -math.log(pi) - _log_of_one_plus_square(z),
        lambda z: atan2(1, -z) / pi,
        lambda q: -_cotangent_of_pi(q),
    ),
    "laplace": _symmetric(
        lambda z: -abs(z) - _LOG_TWO,
        _laplace_cdf,
        lambda q: where(q > 0.5, -log(2 * (1 - q)), log(2 * q)),
        lambda z: where(z > 0, log1p(decay(z) / -2), z - _LOG_TWO),
    ),
    "logistic": _symmetric(
        lambda z: where(z > 0, -z, z) - 2 * log1p(decay(z)), expit, logit, log_expit
    ),
    "expon": _by_hazard(lambda z: -z, lambda z: z, lambda h: h),
    "rayleigh": _by_hazard(
        lambda z: log(z) - z * z / 2, lambda z: z * z / 2, lambda h: sqrt(2 * h)
    )._replace(is_open=True),
    "weibull_min": _by_hazard(
        lambda z, c: log(c) + xlogy(c - 1, z) - z**c, lambda z, c: z**c, lambda h, c: h ** (1 / c)
    )._replace(pdf=lambda z, c: c * z ** (c - 1) * exp(-(z**c))),
    "pareto": _by_hazard(
        lambda z, b: log(b) - (b + 1) * log(z), lambda z, b: b * log(z), lambda h, b: exp(h / b), 1
    ),
    "gumbel_r": Continuous(
        lambda z: -z - exp(-z),
        lambda z: exp(-exp(-z)),
        lambda z: -expm1(-exp(-z)),
        lambda q: -log(-log(q)),
        lambda q: -log(-log1p(-q)),
        logcdf=lambda z: -exp(-z),
    ),
    "uniform": Continuous(
        lambda z: where(is_nan(z), nan, 0),
        lambda z: z,
        lambda z: 1 - z,
        lambda q: q,
        lambda q: 1 - q,
        low=0,
        high=1,
    ),
    "halfnorm": Continuous(
        lambda z: densities.log_normal_density(z) + _LOG_TWO,
        lambda z: erf(z / _ROOT_TWO),
        lambda z: erfc(z / _ROOT_TWO),
        lambda q: _ROOT_TWO * special("erfinv", q),
        lambda q: _ROOT_TWO * special("erfcinv", q),
        low=0,
    ),
    "halfcauchy": Continuous(
        lambda z: math.log(2 / pi) - _log_of_one_plus_square(z),
        lambda z: atan2(z, 1) * (2 / pi),
        lambda z: atan2(1, z) * (2 / pi),
        lambda q: tan(q * (pi / 2)),
        lambda q: _cotangent_of_pi(q / 2),
        low=0,
    ),
    "lognorm": Continuous(
        _lognorm_logpdf,
        lambda z, s: ndtr(log(z) / s),
        lambda z, s: ndtr(-log(z) / s),
        lambda q, s: exp(s * special("ndtri", q)),
        lambda q, s: exp(-s * special("ndtri", q)),
        low=0,
        is_open=True,
        logcdf=lambda z, s: special("log_ndtr", log(z) / s),
        logsf=lambda z, s: special("log_ndtr", -log(z) / s),
    ),
    "gamma": Continuous(
        _log_gamma_density,
        lambda z, a: special("gammainc", a, z),
        lambda z, a: special("gammaincc", a, z),
        lambda q, a: special("gammaincinv", a, q),
        lambda q, a: special("gammainccinv", a, q),
        low=0,
        pdf=_gamma_density,
    ),
    "chi2": Continuous(
        lambda z, df: _log_gamma_density(z / 2, df / 2) - _LOG_TWO,
        lambda z, df: special("gammainc", df / 2, z / 2),
        lambda z, df: special("gammaincc", df / 2, z / 2),
        lambda q, df: 2 * special("gammaincinv", df / 2, q),
        lambda q, df: 2 * special("gammainccinv", df / 2, q),
        low=0,
        pdf=lambda z, df: _gamma_density(z / 2, df / 2) / 2,
    ),
    "invgamma": Continuous(
        lambda z, a: -(a + 1) * log(z) - 1 / z - lgamma(a),
        lambda z, a: special("gammaincc", a, 1 / z),
        lambda z, a: special("gammainc", a, 1 / z),
        lambda q, a: 1 / special("gammainccinv", a, q),
        lambda q, a: 1 / special("gammaincinv", a, q),
        low=0,
        is_open=True,
    ),
    "beta": Continuous(
        lambda z, a, b: xlogy(a - 1, z) + xlog1py(b - 1, -z) - special("betaln", a, b),
        lambda z, a, b: special("betainc", a, b, z),
        lambda z, a, b: special("betaincc", a, b, z),
        lambda q, a, b: special("betaincinv", a, b, q),
        lambda q, a, b: special("betainccinv", a, b, q),
        low=0,
        high=1,
        pdf=lambda z, a, b: densities.beta_density(a, b, z),
    ),
}
