"""Conversions between kinds of number, with the errors that Python and NumPy raise."""

import numpy as np

from enzpy.ir.nodes import FALSE, TRUE, ZERO, Value, const
from enzpy.ir.types import BOOL, FLOAT, INT, ScalarType
from enzpy.library.context import Context
from enzpy.library.values import (
    Array,
    Handle,
    Number,
    Optional,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    Untyped,
    is_none,
)
from enzpy.library.views import converted, read, size

REAL_ADVICE = "Apply it to `.real`, `.imag` or `abs(...)`."


def require_fits(c: Context, ok: Value) -> None:
    c.refuse_unless(
        ok,
        "an integer here outgrew 64 bits",
        "Start from a float, such as 1.0, or reduce the value with `%` sooner.",
    )


def present(c: Context, value: Symbol) -> Symbol:
    """`value`, for a use that neither None nor an unknown object allows."""
    if isinstance(value, Optional):
        c.raise_unless(value.present, TypeError, "this value is None")
        value = value.value
    if isinstance(value, Handle):
        raise Untyped(value)
    return value


def is_huge(value: Symbol) -> bool:
    return isinstance(value, Static) and type(value.object) is int


def as_scalar(c: Context, value: Symbol) -> Scalar:
    value = present(c, value)
    if isinstance(value, Scalar):
        return value
    if isinstance(value, Number):
        return Scalar(value.real)
    if isinstance(value, Array):
        if value.rank == 0:
            return read(c, value, ())
        raise Refusal(
            f"a number is needed here, not {value.describe()}",
            "Use NumPy's function, which takes arrays, or pick one element with `.item()`.",
        )
    if is_none(value):
        raise Raises(TypeError, "a number is needed, not None")
    if isinstance(value, Static) and is_huge(value):
        try:
            return Scalar(const(float(value.object), FLOAT))
        except OverflowError as error:
            raise Raises(OverflowError, str(error)) from None
    raise Refusal(
        f"a number or an array is needed here, not {value.describe()}",
        "Use a float, an int or a plain NumPy array, such as `np.asarray(x, float)` makes.",
    )


def as_real(c: Context, value: Symbol) -> Scalar:
    scalar = as_scalar(c, value)
    if scalar.type.is_complex:
        raise Refusal(
            "a real number is needed here, and this value is complex on at least one path",
            "Take `.real` or `abs(...)`, or use `cmath` or NumPy in place of `math`.",
        )
    return scalar


def as_float(c: Context, value: Symbol) -> Value:
    return c.cast(as_real(c, value).value, FLOAT)


def as_integer(c: Context, value: Symbol) -> Scalar:
    """`value`, where Python allows only an integer."""
    value = present(c, value)
    if isinstance(value, Number):
        c.raise_unless(value.is_int, TypeError, "a float cannot be interpreted as an integer")
        return Scalar(value.integer)
    if is_huge(value):
        require_fits(c, FALSE)
        return Scalar(const(0))
    scalar = as_scalar(c, value)
    if scalar.type.is_float:
        raise Refusal(
            "an integer is needed here, and this value is a float on at least one path",
            "Convert it with `int(...)`, or divide with `//`."
            + " A list whose length varies keeps integers apart from floats only in tuples."
            * scalar.maybe_int,
        )
    return scalar


def as_typed(c: Context, value: Symbol) -> Scalar:
    """`value`, where being an int or a float decides a dtype, which cannot wait until run time."""
    value = present(c, value)
    if not isinstance(value, Number):
        return as_scalar(c, value)
    c.refuse_unless(
        value.is_int,
        "an integer to a negative power gave a float, where that changes a dtype",
        "Use a float base, as in `2.0**k`.",
    )
    return Scalar(value.integer)


def as_index(c: Context, value: Symbol) -> Value:
    integer = as_integer(c, value)
    result = c.cast(integer.value, INT)
    if integer.type.name == "uint64":
        require_fits(c, c("ge", result, 0))
    return result


def truncated(c: Context, real: Value) -> Value:
    """Python's `int` of a float."""
    c.raise_unless(c("eq", real, real), ValueError, "cannot convert float NaN to integer")
    finite = c("ne", c("abs", real), np.inf)
    c.raise_unless(finite, OverflowError, "cannot convert float infinity to integer")
    if not c.wrapping:
        require_fits(c, c("and", c("ge", real, -(2.0**63)), c("lt", real, 2.0**63)))
    return c.cast(real, INT)


def promoted(c: Context, scalar: Scalar, to: ScalarType) -> Value:
    """An operand in the type of its operation. A Python int must fit in that type."""
    if scalar.weak and scalar.type == INT and to.is_integer and to != INT and not c.wrapping:
        _require_in_range(c, scalar.value, to)
    through_double = scalar.weak and to.is_float  # so NumPy rounds a Python int twice
    return c.cast(
        c.cast(scalar.value, FLOAT) if through_double and scalar.type == INT else scalar.value, to
    )


def _require_in_range(c: Context, integer: Value, to: ScalarType) -> None:
    limits = np.iinfo(to.numpy)
    fits = c("and", c("ge", integer, limits.min), c("le", integer, min(limits.max, 2**63 - 1)))
    c.raise_unless(fits, OverflowError, f"Python integer out of bounds for {to}")


def stored_as(c: Context, value: Symbol, to: ScalarType) -> Value:
    """What NumPy makes of `value` when it is put in an array of `to`."""
    if isinstance(value, Number) and to.is_integer:
        whole = truncated(c, c("select", value.is_int, 0.0, value.real))
        value = Scalar(c("select", value.is_int, value.integer, whole))
    if isinstance(value, Static) and is_huge(value) and to.is_integer:
        if to.name == "uint64" and 0 <= value.object < 2**64:
            return const(value.object, to)
        raise Raises(OverflowError, f"Python integer out of bounds for {to}")
    scalar = as_scalar(c, value)
    if to == BOOL:
        return truth(c, scalar)
    if scalar.weak and not to.is_complex:
        as_real(c, scalar)
    if to.kind == "u" and not scalar.weak:  # NumPy checks its own scalars only for signed types
        return converted(c, scalar.value, to)
    if to.is_integer and scalar.type.is_float:
        scalar = Scalar(truncated(c, scalar.value))
    elif to.is_integer and not np.can_cast(scalar.type.numpy, to.numpy):
        integer = c.cast(scalar.value, INT)
        if scalar.type.name == "uint64" and not c.wrapping:
            c.raise_unless(c("ge", integer, 0), OverflowError, f"integer out of bounds for {to}")
        scalar = Scalar(integer)
    return promoted(c, scalar, to)


def truth(c: Context, value: Symbol) -> Value:
    if isinstance(value, Optional):
        if isinstance(value.value, Array):
            raise Refusal("the truth of an array is ambiguous", "Write `is not None`.")
        return c("and", value.present, truth(c, value.value))
    if isinstance(value, Static):
        return const(bool(value.object), BOOL)
    if isinstance(value, Tuple):
        return TRUE if value.items else FALSE
    if isinstance(value, Array):
        ambiguous = "the truth value of an array is ambiguous unless it has one element"
        c.raise_unless(c("eq", size(c, value), 1), ValueError, ambiguous)
        value = read(c, value, [ZERO] * value.rank)
    scalar = as_scalar(c, value)
    return scalar.value if scalar.type == BOOL else c("ne", scalar.value, 0)
