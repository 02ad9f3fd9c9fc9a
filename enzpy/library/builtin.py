"""Python's built-in functions on numbers, and enzpy's own."""

import operator
from dataclasses import replace
from functools import reduce

import numpy as np

from enzpy.ir.nodes import const
from enzpy.ir.types import BOOL, FLOAT, INT, ScalarType
from enzpy.library import composites
from enzpy.library.context import Context
from enzpy.library.convert import (
    as_float,
    as_index,
    as_integer,
    as_scalar,
    is_huge,
    present,
    promoted,
    truncated,
    truth,
)
from enzpy.library.forms import ScalarForm, form_of, join
from enzpy.library.merge import leaves, select
from enzpy.library.messages import text
from enzpy.library.operators import binary
from enzpy.library.registry import FUNCTIONS, implements
from enzpy.library.sequences import items_of
from enzpy.library.values import (
    NONE,
    Array,
    Number,
    Optional,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    is_none,
    literal,
)
from enzpy.library.views import converted
from enzpy.marks.annotations import stop_gradient

_ZERO = literal(0)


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


@implements(str)
def _str(c: Context, x: Symbol, /) -> Symbol:
    return text(c, "format", (Static("{!s}"), x))


@implements(repr)
def _repr(c: Context, x: Symbol, /) -> Symbol:
    return text(c, "format", (Static("{!r}"), x))


@implements(pow)
def _pow(c: Context, base: Symbol, exp: Symbol, mod: Symbol = NONE) -> Symbol:
    if is_none(mod):
        return binary(c, "pow", base, exp)
    if not all(as_integer(c, x).weak for x in (base, exp, mod)):
        raise Raises(TypeError, "pow() with a modulus takes only Python integers")
    x, n, m = (as_index(c, x) for x in (base, exp, mod))
    c.raise_unless(c("ne", m, 0), ValueError, "pow() 3rd argument cannot be 0")
    advice = "For a prime modulus `p`, write `pow(a, p - 2, p)`."
    c.refuse_unless(c("ge", n, 0), "a modular inverse is not supported", advice)
    return c.inline(composites.modular_power, Scalar(x), Scalar(n), Scalar(m))


FUNCTIONS[operator.index] = lambda c, a, /: Scalar(as_index(c, a))


@implements(round)
def _round(c: Context, number: Symbol, ndigits: Symbol = NONE) -> Symbol:
    if is_none(ndigits):
        return rounded_to_int(c, number, "rint")
    number, digits = present(c, number), Scalar(as_index(c, ndigits))
    if isinstance(number, Number):
        whole = as_index(
            c, _round(c, Scalar(c("select", number.is_int, number.integer, 0)), digits)
        )
        real = as_float(c, _round(c, Scalar(number.real), digits))
        return Number(number.is_int, whole, c("select", number.is_int, c.cast(whole, FLOAT), real))
    scalar = as_integer(c, number) if is_huge(number) else as_scalar(c, number)
    if not scalar.weak:
        return round_like_numpy(c, scalar, digits)
    if not scalar.type.is_float:
        return c.inline(composites.round_integer, Scalar(as_index(c, scalar)), digits)
    exact = c("and", c("ge", digits.value, -22), c("le", digits.value, 22))  # 10.0**22 is exact
    c.refuse_unless(exact, "rounding to more than 22 digits is not supported", "Use `np.round`.")
    return c.inline(composites.round_to_digits, scalar, digits)


def round_like_numpy(c: Context, scalar: Scalar, decimals: Symbol) -> Scalar:
    if scalar.type == BOOL:
        raise Refusal("rounding a NumPy bool is not supported", "Convert it with `int(...)`.")
    digits = as_index(c, decimals)
    upward = c("ge", digits, 0)
    x = scalar.value if scalar.type.is_float else c.cast(scalar.value, FLOAT)
    scale = c.cast(c("powi", const(10, FLOAT), c("abs", digits)), x.scalar_type)
    finer, coarser = c("rint", c("mul", x, scale)), c("rint", c("div", x, scale))
    fine = c("div", finer, scale) if scalar.type.is_float else scalar.value
    coarse = converted(c, c("select", upward, 0, c("mul", coarser, scale)), scalar.type)
    return Scalar(c("select", upward, fine, coarse), weak=False)


def starting_value(c: Context, iterable: Symbol, start: Symbol) -> Symbol:
    """A total over a narrow integer array has that type, which a loop would not find by itself."""
    narrow = isinstance(iterable, Array) and iterable.element.is_integer and iterable.element
    if narrow and isinstance(start, Scalar) and start.weak and start.type == INT:
        return Scalar(promoted(c, start, narrow), weak=False) if narrow.size < INT.size else start
    return start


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
        if not form.weak and form.type != INT:
            numbers = _comparable_as(c, code, numbers, form.type)
        values = [leaves(c, x, form)[0] for x in numbers]
        return Scalar(c(code, *values) if len(values) > 1 else values[0], form.weak)
    best: Symbol = numbers[0]
    for other in numbers[1:]:
        better = truth(c, binary(c, "lt" if code == "min" else "gt", other, best))
        best = select(c, better, other, best)
    return best


def _comparable_as(
    c: Context, code: str, numbers: list[Scalar | Number], to: ScalarType
) -> list[Scalar | Number]:
    """Python ints that lose a `min` or `max` may be out of range of the result's type."""
    scalars = [as_scalar(c, x) for x in numbers]
    advice = "Convert the arguments with `int(...)`."
    if to.is_float and not any(x.type.is_float for x in scalars):
        raise Refusal(f"`{code}` of signed integers and uint64 is not supported", advice)
    if not to.is_integer:
        return numbers
    low, high = np.iinfo(to.numpy).min, min(np.iinfo(to.numpy).max, 2**63 - 1)
    result: list[Scalar | Number] = []
    for x in scalars:
        if x.weak and x.type == INT:
            fits = c("ge", x.value, low) if code == "min" else c("le", x.value, high)
            c.refuse_unless(fits, f"the result of `{code}` does not fit in {to}", advice)
            x = Scalar(c("min", c("max", x.value, low), high))
        result.append(x)
    return result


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
