"""The `math` module. Its arguments become Python floats, and so do its results."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

from enzpy.ir.nodes import Value, const
from enzpy.ir.types import FLOAT, FLOAT32, INT, ScalarType
from enzpy.library import composites
from enzpy.library.arithmetic import binary
from enzpy.library.builtin import rounded_to_int
from enzpy.library.context import Context
from enzpy.library.convert import as_float, as_index, as_real, as_scalar
from enzpy.library.registry import FUNCTIONS, composite, implements
from enzpy.library.values import NONE, Scalar, Symbol, Tuple, is_none, literal

_ZERO, _ONE, _RELATIVE = literal(0.0), literal(1), literal(1e-9)
_UNARY = """sqrt cbrt exp exp2 expm1 log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh
asinh acosh atanh erf erfc gamma lgamma"""

# These take IR values of either float type, so NumPy's ufuncs share them.
FORMULAS: dict[str, Callable[[Context, Value], Value]] = {
    "fabs": lambda c, x: c("abs", x),
    "degrees": lambda c, x: c("mul", x, 180 / math.pi),
    "radians": lambda c, x: c("mul", x, math.pi / 180),
    "isnan": lambda c, x: c("ne", x, x),
    "isinf": lambda c, x: c("eq", c("abs", x), math.inf),
    "isfinite": lambda c, x: c("lt", c("abs", x), math.inf),
}


def _precision(c: Context, *args: Symbol) -> ScalarType:
    """In a kernel, as numba has it there, these functions keep to float32."""
    strong = {x.type for x in args if isinstance(x, Scalar) and not x.weak}
    return FLOAT32 if c.in_kernel and strong == {FLOAT32} else FLOAT


def _reals(c: Context, *args: Symbol) -> list[Value]:
    to = _precision(c, *args)
    return [c.cast(as_real(c, arg).value, to) for arg in args]


def _result(value: Value) -> Scalar:
    return Scalar(value, weak=value.type != FLOAT32)


def _register(name: str) -> None:
    def one(c: Context, x: Symbol, /) -> Symbol:
        (value,) = _reals(c, x)
        return _result(FORMULAS[name](c, value) if name in FORMULAS else c(name, value))

    def two(c: Context, x: Symbol, y: Symbol, /) -> Symbol:
        return _result(c(name, *_reals(c, x, y)))

    def to_int(c: Context, x: Symbol, /) -> Symbol:
        return rounded_to_int(c, x, name)

    if name in ("floor", "ceil", "trunc"):
        FUNCTIONS[getattr(math, name)] = to_int
    else:
        FUNCTIONS[getattr(math, name)] = one if name in FORMULAS or name in _UNARY.split() else two


for _name in (
    *f"{_UNARY} floor ceil trunc atan2 copysign fmod remainder nextafter".split(),
    *FORMULAS,
):
    _register(_name)

FUNCTIONS[math.dist] = composite(composites.dist)
FUNCTIONS[composites.gcd] = composite(composites.gcd)  # other composites call it
implements(getattr(math, "sumprod", None))(composite(composites.sumprod))


def _floats(c: Context, *args: Symbol) -> list[Symbol]:
    return [Scalar(as_float(c, arg)) for arg in args]


def _integers(c: Context, *args: Symbol) -> list[Symbol]:
    return [Scalar(as_index(c, arg)) for arg in args]


def _python_scalars(result: Any) -> Symbol:
    return Tuple(tuple(Scalar(item.value) for item in result.items))


@implements(math.log)
def _log(c: Context, x: Symbol, base: Symbol | None = None, /) -> Symbol:
    if base is None:
        return _result(c("log", *_reals(c, x)))
    result, divisor = (c("log", value) for value in _reals(c, x, base))
    # A base of 0 must not give a finite result.
    return _result(c("div", result, c("select", c("eq", divisor, -math.inf), math.nan, divisor)))


@implements(math.pow)
def _pow(c: Context, x: Symbol, y: Symbol, /) -> Symbol:
    exponent = as_scalar(c, y).value
    base, real = _reals(c, x, y)
    return binary(c, "pow", _result(base), _result(exponent if exponent.type == INT else real))


@implements(math.hypot)
def _hypot(c: Context, *coordinates: Symbol) -> Symbol:
    first, *others = _reals(c, *coordinates) or [const(0, FLOAT)]
    # A partial length of 0 would be a kink, and would lose the curvature, so a nonzero leads.
    for place, other in enumerate(others[1:], 1):
        swap = c("eq", first, 0)
        first, others[place] = c("select", swap, other, first), c("select", swap, first, other)
    return _result(
        reduce(lambda a, b: c("hypot", a, b), others, first) if others else c("abs", first)
    )


@implements(getattr(math, "fma", None), composites.fused)
def _fma(c: Context, x: Symbol, y: Symbol, z: Symbol, /) -> Symbol:
    return Scalar(c("fma", as_float(c, x), as_float(c, y), as_float(c, z)))


@implements(math.ldexp)
def _ldexp(c: Context, x: Symbol, i: Symbol, /) -> Symbol:
    return Scalar(c("ldexp", as_float(c, x), as_index(c, i)))


@implements(math.frexp)
def _frexp(c: Context, x: Symbol, /) -> Symbol:
    return _python_scalars(c.inline(composites.frexp, *_floats(c, x)))


@implements(math.modf)
def _modf(c: Context, x: Symbol, /) -> Symbol:
    return _python_scalars(c.inline(composites.modf, *_floats(c, x)))


@implements(math.ulp)
def _ulp(c: Context, x: Symbol, /) -> Symbol:
    return c.inline(composites.ulp, *_floats(c, x))


@implements(math.isclose)
def _isclose(
    c: Context, a: Symbol, b: Symbol, *, rel_tol: Symbol = _RELATIVE, abs_tol: Symbol = _ZERO
) -> Symbol:
    return c.inline(composites.isclose, *_floats(c, a, b, rel_tol, abs_tol))


@implements(math.gcd)
def _gcd(c: Context, *integers: Symbol) -> Symbol:
    return reduce(lambda a, b: c.inline(composites.gcd, a, b), _integers(c, *integers), literal(0))


@implements(math.lcm)
def _lcm(c: Context, *integers: Symbol) -> Symbol:
    return reduce(lambda a, b: c.inline(composites.lcm, a, b), _integers(c, *integers), _ONE)


@implements(math.factorial)
def _factorial(c: Context, n: Symbol, /) -> Symbol:
    return _perm(c, n)


@implements(math.perm)
def _perm(c: Context, n: Symbol, k: Symbol = NONE, /) -> Symbol:
    return c.inline(composites.perm, *_integers(c, n, n if is_none(k) else k))


@implements(math.comb)
def _comb(c: Context, n: Symbol, k: Symbol, /) -> Symbol:
    return c.inline(composites.comb, *_integers(c, n, k))


@implements(math.isqrt)
def _isqrt(c: Context, n: Symbol, /) -> Symbol:
    return c.inline(composites.isqrt, *_integers(c, n))
