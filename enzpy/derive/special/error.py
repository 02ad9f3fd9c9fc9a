"""Error functions, the normal distribution and the exponential integrals."""

import math

from enzpy.derive.special.densities import log_normal_density
from enzpy.derive.special.rules import Rules
from enzpy.ir.terms import Term, exp, own_special, special, where

_SLOPE_OF_ERF = 2 / math.sqrt(math.pi)


def _log_ndtr(r: Term, x: Term) -> Term:
    """On the left, the two logarithms are large and nearly equal."""
    left = math.sqrt(2 / math.pi) / special("erfcx", x * -math.sqrt(0.5))
    return where(x < -1, left, exp(log_normal_density(x) - r))


def _with_slopes(name: str) -> Rules:
    slope = f"{name}_slope"
    return {
        name: (lambda r, x: own_special(slope, x, r, 1),),
        slope: (lambda r, x, value, order: own_special(slope, x, value, order.constant + 1),),
    }


RULES: Rules = {
    **_with_slopes("erfcx"),
    **_with_slopes("dawsn"),
    "erfi": (lambda r, x: _SLOPE_OF_ERF * exp(x * x),),
    "erfinv": (lambda r, x: exp(r * r) / _SLOPE_OF_ERF,),
    "erfcinv": (lambda r, x: exp(r * r) / -_SLOPE_OF_ERF,),
    "log_ndtr": (_log_ndtr,),
    "ndtri": (lambda r, x: exp(-log_normal_density(r)),),
    "ndtri_exp": (lambda r, x: 1 / _log_ndtr(x, r),),
    "exp1": (lambda r, x: -exp(-x) / x,),
    "expi": (lambda r, x: exp(x) / x,),
}
