"""Complex exponentials, logarithms, and circular and hyperbolic functions.

They follow the rules of `formulas.py`. A reflection multiplies by a sign, since `abs` has a kink.
"""

import math
from collections.abc import Callable

from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Value
from enzpy.library.complexes.formulas import Formula, Pair, exp, log, magnified, select, side_of


def scaled(b: Builder, z: Pair, factor: Value | float) -> Pair:
    return Pair(b("mul", z.re, factor), b("mul", z.im, factor))


def times_i(b: Builder, z: Pair) -> Pair:
    return Pair(b("neg", z.im), z.re)


def circular(hyperbolic: Callable[[Builder, Pair], Pair]) -> Formula:
    """`-i f(iz)`, which makes `sin` of `sinh`, and so on."""

    def formula(b: Builder, z: Pair) -> Pair:
        re, im = hyperbolic(b, times_i(b, z))
        return Pair(im, b("neg", re))

    return formula


def _expm1(b: Builder, z: Pair) -> Pair:
    whole, half = exp(b, z), b("sin", b("mul", z.im, 0.5))
    re = b("sub", b("mul", b("expm1", z.re), b("cos", z.im)), b("mul", b("mul", half, half), 2))
    return Pair(b("graft", re, whole.re), whole.im)  # its own derivative cancels far to the left


def _log1p(b: Builder, z: Pair) -> Pair:
    """As NumPy's, this is no more accurate than its definition."""
    re = b("add", z.re, 1)
    return Pair(b("log", b("hypot", re, z.im)), b("atan2", z.im, re))


def _sinh(b: Builder, z: Pair) -> Pair:
    re = b("mul", b("sinh", z.re), b("cos", z.im))
    return Pair(re, magnified(b, b("sin", z.im), b("cosh", z.re)))


def _cosh(b: Builder, z: Pair) -> Pair:
    re = b("mul", b("cosh", z.re), b("cos", z.im))
    return Pair(re, magnified(b, b("sin", z.im), b("sinh", z.re)))


def _tanh(b: Builder, z: Pair) -> Pair:
    """Away from the imaginary axis it is 1 less a small term, whose derivative keeps its digits."""
    sine, cosine, side = b("sin", z.im), b("cos", z.im), side_of(b, z.re)
    reach, cross = b("mul", z.re, side), b("mul", sine, cosine)
    is_near = b("lt", reach, 1)
    x = b("select", is_near, z.re, 0)
    sinh = b("sinh", x)
    divisor = b("add", b("mul", sinh, sinh), b("mul", cosine, cosine))
    near = Pair(b("div", b("mul", sinh, b("cosh", x)), divisor), b("div", cross, divisor))

    decay = b("exp", b("mul", b("select", is_near, 1, reach), -2))
    double = b("mul", b("sub", cosine, sine), b("add", cosine, sine))
    shifted = b("add", double, decay)
    divisor = b("add", 1, b("mul", decay, b("add", shifted, double)))
    weight = b("div", b("mul", decay, 2), divisor)
    re = b("mul", b("sub", 1, b("mul", weight, shifted)), side)
    return select(b, is_near, near, Pair(re, b("mul", b("mul", weight, 2), cross)))


FORMULAS: dict[str, Formula] = {
    "exp2": lambda b, z: exp(b, scaled(b, z, math.log(2))),
    "expm1": _expm1,
    "log2": lambda b, z: scaled(b, log(b, z), 1 / math.log(2)),
    "log10": lambda b, z: scaled(b, log(b, z), 1 / math.log(10)),
    "log1p": _log1p,
    "sinh": _sinh,
    "cosh": _cosh,
    "tanh": _tanh,
    "sin": circular(_sinh),
    "cos": lambda b, z: _cosh(b, times_i(b, z)),
    "tan": circular(_tanh),
}
