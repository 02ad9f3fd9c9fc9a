"""Python's built-in functions on numbers, and enzpy's own."""

from dataclasses import replace
from functools import reduce

import numba

from enzpy.annotations import stop_gradient
from enzpy.ir.nodes import const
from enzpy.ir.types import FLOAT
from enzpy.library import composites
from enzpy.library.arithmetic import binary, unary
from enzpy.library.convert import as_float, as_index, as_scalar, is_huge, present, truncated, truth
from enzpy.library.merge import ScalarForm, form_of, join, leaves, select
from enzpy.library.registry import FUNCTIONS, composite, implements
from enzpy.library.sequences import items_of
from enzpy.library.values import (
    NONE,
    Array,
    Context,
    Number,
    Optional,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Text,
    Tuple,
    is_none,
    literal,
)

_ZERO = literal(0)
FUNCTIONS[numba.prange] = FUNCTIONS[range]
FUNCTIONS[any], FUNCTIONS[all] = composite(composites.any_of), composite(composites.all_of)


@implements(float)
def _float(c: Context, x: Symbol = _ZERO, /) -> Symbol:
    if isinstance(x, Static) and type(x.object) is str:
        try:
            return literal(float(x.object))
        except ValueError as error:
            raise Raises(ValueError, str(error)) from None
    return Scalar(as_float(c, x))


def rounded_to_int(c: Context, x: Symbol, rounding: str) -> Symbol:
    if is_huge(x):
        return x
    if isinstance(x, Number):
        real = truncated(c, c(rounding, c("select", x.is_int, 0.0, x.real)))
        return Scalar(c("select", x.is_int, x.integer, real))
    scalar = as_scalar(c, x)
    if not scalar.type.is_float:
        return Scalar(as_index(c, scalar))
    return Scalar(truncated(c, scalar.value if rounding == "trunc" else c(rounding, scalar.value)))


@implements(int)
def _int(c: Context, x: Symbol = _ZERO, /) -> Symbol:
    return rounded_to_int(c, x, "trunc")


@implements(bool)
def _bool(c: Context, x: Symbol = _ZERO, /) -> Symbol:
    return Scalar(truth(c, x))


@implements(str)
def _str(c: Context, x: Symbol, /) -> Symbol:
    return Text("format", (Static("{!s}"), x))


@implements(repr)
def _repr(c: Context, x: Symbol, /) -> Symbol:
    return Text("format", (Static("{!r}"), x))


@implements(abs)
def _abs(c: Context, x: Symbol, /) -> Symbol:
    return unary(c, "abs", x)


@implements(pow)
def _pow(c: Context, base: Symbol, exp: Symbol) -> Symbol:
    return binary(c, "pow", base, exp)


@implements(divmod)
def _divmod(c: Context, x: Symbol, y: Symbol, /) -> Symbol:
    return Tuple((binary(c, "floordiv", x, y), binary(c, "mod", x, y)))


@implements(round)
def _round(c: Context, number: Symbol, ndigits: Symbol = NONE) -> Symbol:
    if is_none(ndigits):
        return rounded_to_int(c, number, "rint")
    scalar, digits = as_scalar(c, number), as_index(c, ndigits)
    if scalar.weak and scalar.type.is_float:
        return c.inline(composites.round_to_digits, scalar, Scalar(digits))
    return round_like_numpy(c, scalar, Scalar(digits))


def round_like_numpy(c: Context, scalar: Scalar, decimals: Symbol) -> Scalar:
    digits = as_index(c, decimals)
    upward = c("ge", digits, 0)
    x = scalar.value if scalar.type.is_float else c.cast(scalar.value, FLOAT)
    scale = c.cast(c("powi", const(10, FLOAT), c("abs", digits)), x.scalar_type)
    finer, coarser = c("rint", c("mul", x, scale)), c("rint", c("div", x, scale))
    fine = c("div", finer, scale) if scalar.type.is_float else scalar.value
    return Scalar(
        c("select", upward, fine, c.cast(c("mul", coarser, scale), scalar.type)), scalar.weak
    )


@implements(sum)
def _sum(c: Context, iterable: Symbol, /, start: Symbol = _ZERO) -> Symbol:
    return c.inline(composites.total, iterable, start)


def _extreme(c: Context, code: str, args: tuple[Symbol, ...]) -> Symbol:
    if len(args) == 1:
        only = present(c, args[0])
        if isinstance(only, Array) and only.rank == 1:
            return c.inline(composites.extreme, only, literal(code == "min"))
        args = tuple(items_of(c, only))
    if not args:
        raise Raises(ValueError, f"{code}() needs at least one item")
    numbers = [x if isinstance(x, Number) else as_scalar(c, x) for x in args]
    form = reduce(join, map(form_of, numbers))
    if isinstance(form, ScalarForm):
        values = [leaves(c, x, form)[0] for x in numbers]
        return Scalar(c(code, *values) if len(values) > 1 else values[0], form.weak)
    best: Symbol = numbers[0]
    for other in numbers[1:]:
        better = truth(c, binary(c, "lt" if code == "min" else "gt", other, best))
        best = select(c, better, other, best)
    return best


@implements(min)
def _min(c: Context, *args: Symbol) -> Symbol:
    return _extreme(c, "min", args)


@implements(max)
def _max(c: Context, *args: Symbol) -> Symbol:
    return _extreme(c, "max", args)


@implements(stop_gradient)
def _stop_gradient(c: Context, x: Symbol) -> Symbol:
    if isinstance(x, Tuple):
        return replace(x, items=tuple(_stop_gradient(c, item) for item in x.items))
    if isinstance(x, Optional):
        return replace(x, value=_stop_gradient(c, x.value))
    if isinstance(x, Array):
        return replace(x, frozen=x.element.is_float)
    if isinstance(x, Scalar):
        return replace(x, value=c("stop", x.value)) if x.type.is_float else x
    if isinstance(x, Number | Static):
        return x
    raise Refusal(
        f"stop_gradient of {x.describe()} is not supported", "Apply it to numbers or arrays."
    )


@implements(composites.graft)
def _graft(c: Context, value: Symbol, carrier: Symbol) -> Symbol:
    scalar = as_scalar(c, value)
    if not scalar.type.is_float:
        return scalar
    slope = c.cast(as_scalar(c, carrier).value, scalar.type)
    return replace(scalar, value=c("graft", scalar.value, slope))
