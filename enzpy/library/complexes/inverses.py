"""The inverses of the complex circular and hyperbolic functions, after Kahan.

They follow the rules of `formulas.py`. On a branch cut, the sign of a zero picks the side.
"""

import math

from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Value
from enzpy.library.complexes.elementary import circular
from enzpy.library.complexes.formulas import Formula, Pair, reciprocal, select, side_of, sqrt


def _roots(b: Builder, z: Pair) -> tuple[Pair, Pair]:
    """Of `1 - z` and of `1 + z`. Their product is that of `1 - z**2`, with no cancellation."""
    below = sqrt(b, Pair(b("sub", 1, z.re), b("neg", z.im)))
    return below, sqrt(b, Pair(b("add", 1, z.re), z.im))


def _cross(b: Builder, z: Pair, w: Pair) -> Value:
    return b("sub", b("mul", z.re, w.im), b("mul", z.im, w.re))


def _asin(b: Builder, z: Pair) -> Pair:
    below, above = _roots(b, z)
    cosine = b("sub", b("mul", below.re, above.re), b("mul", below.im, above.im))
    return Pair(b("atan2", z.re, cosine), b("asinh", _cross(b, below, above)))


def _acos(b: Builder, z: Pair) -> Pair:
    below, above = _roots(b, z)
    return Pair(b("mul", b("atan2", below.re, above.re), 2), b("asinh", _cross(b, above, below)))


def _acosh(b: Builder, z: Pair) -> Pair:
    below, above = (sqrt(b, Pair(b(code, z.re, 1), z.im)) for code in ("sub", "add"))
    sinh = b("add", b("mul", below.re, above.re), b("mul", below.im, above.im))
    return Pair(b("asinh", sinh), b("mul", b("atan2", below.im, above.re), 2))


def _atanh(b: Builder, z: Pair) -> Pair:
    """In the first quadrant. Far out, the derivative would cancel, but not that of `1 / z`."""
    sides = [side_of(b, part) for part in z]
    z = Pair(*(b("mul", *pair) for pair in zip(z, sides, strict=True)))
    is_far = b("gt", b("add", z.re, z.im), 4)
    x, y = select(b, is_far, reciprocal(b, z), z)
    below, above = b("sub", 1, x), b("add", 1, x)
    distance = b("hypot", below, y)
    at_pole = b("mul", b("sub", b("log", b("hypot", above, y)), b("log", distance)), 2)
    elsewhere = b("log1p", b("div", b("mul", x, 4), b("mul", distance, distance)))
    re = b("mul", b("select", b("lt", distance, 0.5), at_pole, elsewhere), 0.25)
    im = b("mul", b("add", b("atan2", y, above), b("atan2", y, below)), 0.5)
    im = b("select", is_far, b("add", im, math.pi / 2), im)
    return Pair(b("mul", re, sides[0]), b("mul", im, sides[1]))


FORMULAS: dict[str, Formula] = {
    "asin": _asin,
    "acos": _acos,
    "atan": circular(_atanh),
    "asinh": circular(_asin),
    "acosh": _acosh,
    "atanh": _atanh,
}
