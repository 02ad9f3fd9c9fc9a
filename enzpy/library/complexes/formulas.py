"""Complex functions in terms of real ones.

They are differentiated as they stand, to any order, so each must be smooth wherever the function
is: a `select` may choose between formulas, but `abs`, `min` and `max` would add kinks.
"""

from collections.abc import Callable
from typing import NamedTuple

from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ENDLESS, ZERO, Const, Value, const


class Pair(NamedTuple):
    re: Value
    im: Value


Formula = Callable[..., Pair]


def _is_zero(x: Value) -> bool:
    return isinstance(x, Const) and x.value == 0


def _product(b: Builder, x: Value, y: Value) -> Value:
    """A product with zero has no derivative. Its sign stays, to pick the side of a branch cut."""
    product = b("mul", x, y)
    return b("stop", product) if _is_zero(x) or _is_zero(y) else product


def side_of(b: Builder, x: Value) -> Value:
    return b("copysign", const(1, x.scalar_type), x)


def magnified(b: Builder, x: Value, size: Value) -> Value:
    """`x * size`, where a zero stays one even if `size` has overflowed."""
    product = b("mul", x, size)
    return b("graft", b("select", b("eq", x, 0), b("mul", x, side_of(b, size)), product), product)


def number(like: Pair, value: complex) -> Pair:
    return Pair(*(const(part, like.re.scalar_type) for part in (value.real, value.imag)))


def select(b: Builder, condition: Value, then: Pair, otherwise: Pair) -> Pair:
    return Pair(*(b("select", condition, *arms) for arms in zip(then, otherwise, strict=True)))


def equals(b: Builder, z: Pair, value: complex) -> Value:
    return b("and", b("eq", z.re, value.real), b("eq", z.im, value.imag))


def add(b: Builder, z: Pair, w: Pair) -> Pair:
    return Pair(b("add", z.re, w.re), b("add", z.im, w.im))


def sub(b: Builder, z: Pair, w: Pair) -> Pair:
    return Pair(b("sub", z.re, w.re), b("sub", z.im, w.im))


def mul(b: Builder, z: Pair, w: Pair) -> Pair:
    re = b("sub", _product(b, z.re, w.re), _product(b, z.im, w.im))
    return Pair(re, b("add", _product(b, z.re, w.im), _product(b, z.im, w.re)))


def div(b: Builder, z: Pair, w: Pair) -> Pair:
    """Smith's method, which does not square the divisor."""
    if _is_zero(w.im):
        zero = b("mul", w.im, side_of(b, w.re))
        re, im = (b("stop", b("mul", part, zero)) for part in z)
        return Pair(b("div", b("add", z.re, im), w.re), b("div", b("sub", z.im, re), w.re))
    is_wide = b("ge", b("abs", w.re), b("abs", w.im))
    larger, smaller = select(b, is_wide, w, Pair(w.im, w.re))
    first, second = select(b, is_wide, z, Pair(z.im, z.re))
    ratio = b("div", smaller, b("select", b("eq", larger, 0), 1, larger))
    scale = b("add", larger, b("mul", smaller, ratio))
    turned = b("mul", first, ratio)
    im = b("sub", *select(b, is_wide, Pair(second, turned), Pair(turned, second)))
    re = b("div", b("add", first, b("mul", second, ratio)), scale)
    return Pair(re, b("div", im, scale))


def reciprocal(b: Builder, z: Pair) -> Pair:
    return div(b, number(z, complex(1, -0.0)), z)  # so that its zeros have NumPy's signs


def exp(b: Builder, z: Pair) -> Pair:
    size = b("exp", z.re)
    return Pair(b("mul", size, b("cos", z.im)), magnified(b, b("sin", z.im), size))


def log(b: Builder, z: Pair) -> Pair:
    """Near the unit circle, what the rounding of the magnitude lost is added back."""
    size, sizes = b("hypot", *z), [b("abs", part) for part in z]
    major, minor = b("max", *sizes), b("min", *sizes)
    lost = b("add", b("mul", b("sub", major, size), b("add", major, size)), b("mul", minor, minor))
    is_near = b("lt", b("abs", b("sub", size, 1)), 0.125)
    correction = b("stop", b("select", is_near, b("mul", lost, 0.5), 0))
    return Pair(b("add", b("log", size), correction), b("atan2", z.im, z.re))


def sqrt(b: Builder, z: Pair) -> Pair:
    is_right = b("ge", z.re, 0)
    reach = b("select", is_right, z.re, b("neg", z.re))
    major = b("sqrt", b("add", b("mul", b("hypot", *z), 0.5), b("mul", reach, 0.5)))
    minor = b("div", z.im, b("select", b("eq", major, 0), 1, b("mul", major, 2)))
    side = side_of(b, z.im)
    return select(
        b, is_right, Pair(major, minor), Pair(b("mul", minor, side), b("mul", major, side))
    )


def powi(b: Builder, z: Pair, n: Value) -> Pair:
    result = one = number(z, 1)
    if isinstance(n, Const):
        result = z if n.value else one
        for bit in f"{abs(n.value):b}"[1:]:
            result = mul(b, result, result)
            result = mul(b, result, z) if bit == "1" else result
        return div(b, one, result) if n.value < 0 else result
    count = b("abs", n)
    loop = b.while_loop(b("gt", count, 0), ZERO, ENDLESS)
    (left, _), *carried = map(loop.carry, (count, *one, *z))
    so_far, square = (Pair(carried[k][0], carried[k + 1][0]) for k in (0, 2))
    with b.inside(loop.body):
        so_far = select(b, b("eq", b("and", left, 1), 1), mul(b, so_far, square), so_far)
        left = b("rshift", left, 1)
        loop.body.yields = [b("gt", left, 0), left, *so_far, *mul(b, square, square)]
    result = Pair(carried[0][1], carried[1][1])
    return select(b, b("lt", n, 0), div(b, one, result), result)


def power(b: Builder, z: Pair, w: Pair) -> Pair:
    """At zero the logarithm fails, and only the powers 0, 1 and 2 have a low derivative there."""
    is_zero = b("and", equals(b, z, 0), b("or", b("gt", w.re, 0), equals(b, w, 0)))
    at_zero = number(z, 0)
    for n in range(3):
        at_zero = select(b, equals(b, w, n), powi(b, z, const(n)), at_zero)
    safe = select(b, is_zero, number(z, 1), z)
    return select(b, is_zero, at_zero, exp(b, mul(b, w, log(b, safe))))


FORMULAS: dict[str, Formula] = {
    "add": add,
    "sub": sub,
    "mul": mul,
    "div": div,
    "neg": lambda b, z: Pair(b("neg", z.re), b("neg", z.im)),
    "conj": lambda b, z: Pair(z.re, b("neg", z.im)),
    "abs": lambda b, z: Pair(b("hypot", *z), const(0, z.re.scalar_type)),
    "exp": exp,
    "log": log,
    "sqrt": sqrt,
    "powi": powi,
    "pow": power,
}
