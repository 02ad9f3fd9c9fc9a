"""Operators on scalars: Python's rules between its own numbers, NumPy 2's otherwise."""

import math
import operator
from dataclasses import replace
from typing import Any

import numpy as np

from enzpy.ir import opcodes
from enzpy.ir.nodes import FALSE, TRUE, Const, Value, const
from enzpy.ir.types import BOOL, COMPLEX, FLOAT, INT, SCALAR_TYPES, ScalarType
from enzpy.library import composites
from enzpy.library.context import Context
from enzpy.library.convert import (
    REAL_ADVICE,
    as_integer,
    as_scalar,
    as_typed,
    is_huge,
    present,
    promoted,
    require_fits,
    stored_as,
)
from enzpy.library.merge import select
from enzpy.library.values import (
    Number,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    literal,
    scalar_type,
)

UFUNCS: dict[str, np.ufunc] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "floordiv": np.floor_divide,
    "mod": np.remainder,
    "pow": np.power,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "lshift": np.left_shift,
    "rshift": np.right_shift,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}
_OPERATOR_NAMES = {"div": "truediv", "and": "and_", "or": "or_"}
OPERATORS = {code: getattr(operator, _OPERATOR_NAMES.get(code, code)) for code in UFUNCS}
UNARY_UFUNCS = {"neg": np.negative, "pos": np.positive, "invert": np.invert, "abs": np.absolute}
_BITWISE = ("and", "or", "xor")
_INTEGER_ONLY = (*_BITWISE, "lshift", "rshift")
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
_REAL_ONLY = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "floordiv": "//", "mod": "%"}
_LARGEST_FOLDED_POWER = 4096


def resolve(ufunc: np.ufunc, operands: list[Scalar]) -> list[ScalarType]:
    """The types of the operands and the results of the loop that NumPy would choose."""
    python = {INT: int, FLOAT: float, COMPLEX: complex}
    all_weak = all(x.weak for x in operands)
    given = [
        python.get(x.type, x.type.numpy) if x.weak and not all_weak else x.type.numpy
        for x in operands
    ]
    try:
        return list(map(scalar_type, ufunc.resolve_dtypes((*given, *[None] * ufunc.nout))))
    except TypeError as error:
        raise Raises(TypeError, str(error)) from None


def _require_defined(code: str, *operands: Symbol) -> None:
    if code in _REAL_ONLY and any(isinstance(x, Scalar) and x.type.is_complex for x in operands):
        raise Refusal(f"`{_REAL_ONLY[code]}` is not supported on complex numbers", REAL_ADVICE)


def binary(c: Context, code: str, left: Symbol, right: Symbol) -> Symbol:
    left, right = present(c, left), present(c, right)
    _require_defined(code, left, right)
    folded = _fold_python(c, code, left, right)
    if folded is not None:
        return folded
    if code in opcodes.COMPARISONS and (is_huge(left) or is_huge(right)):
        return _compare_with_huge(c, code, left, right)
    if code not in ("div", *opcodes.COMPARISONS) and _is_integral(left) and _is_integral(right):
        left, right = _beside(c, left, right), _beside(c, right, left)
        if code not in _INTEGER_ONLY and (isinstance(left, Number) or isinstance(right, Number)):
            return _on_numbers(c, code, _as_number(c, left), _as_number(c, right))
    if code in opcodes.COMPARISONS and (isinstance(left, Number) or isinstance(right, Number)):
        if not isinstance(left, Number):
            return binary(c, _MIRRORED[code], right, left)
        exact, rough = (binary(c, code, Scalar(x), right) for x in (left.integer, left.real))
        return select(c, left.is_int, exact, rough)
    if code in _INTEGER_ONLY:
        left, right = as_integer(c, left), as_integer(c, right)
    a, b = as_scalar(c, left), as_scalar(c, right)
    if a.weak and b.weak:
        return _python_binary(c, code, a, b)
    if c.wrapping and not a.type.is_float and not b.type.is_float:
        a, b = _as_numba_widens(c, code, a, b)
    elif code == "add" and a.type == b.type == BOOL and (a.unsure or b.unsure):
        c.refuse_unless(
            c("not", c("and", a.value, b.value)),
            "these are Python's bools on some paths, which add up to 2, and NumPy's on others",
            "Convert one with `int(...)`.",
        )
    return replace(numpy_binary(c, code, a, b), unsure=all(x.weak or x.unsure for x in (a, b)))


def _as_numba_widens(c: Context, code: str, a: Scalar, b: Scalar) -> tuple[Scalar, Scalar]:
    """numba computes with integers in 64 bits, where NumPy would keep a narrow type."""
    if code in opcodes.COMPARISONS or (code in _BITWISE and a.type == b.type == BOOL):
        return a, b
    to = SCALAR_TYPES["uint64"] if a.type.kind == b.type.kind == "u" else INT
    if "uint64" in (a.type.name, b.type.name) and to == INT:
        return a, b
    return Scalar(c.cast(a.value, to), weak=False), Scalar(c.cast(b.value, to), weak=False)


def _constant(value: Symbol) -> Any:
    if isinstance(value, Static) and is_huge(value):
        return value.object
    if isinstance(value, Scalar) and value.weak and isinstance(value.value, Const):
        return value.value.value
    return None


def _fold_python(c: Context, code: str, left: Symbol, right: Symbol) -> Symbol | None:
    """Integer constants are exact at any size, so that `10**30 * x` works."""
    a, b = _constant(left), _constant(right)
    if not isinstance(a, int) or not isinstance(b, int):
        return None
    if code in ("pow", "lshift") and abs(b) * abs(a).bit_length() > _LARGEST_FOLDED_POWER:
        return None
    try:
        return literal(OPERATORS[code](a, b))
    except (ArithmeticError, ValueError) as error:
        raise Raises(type(error), str(error)) from None


def _is_integral(value: Symbol) -> bool:
    is_integer = isinstance(value, Scalar) and not value.type.is_float
    return is_integer or is_huge(value) or isinstance(value, Number)


def _beside(c: Context, value: Symbol, other: Symbol) -> Symbol:
    """A Python integer that is not a plain int64, as an operand of another integer."""
    strong = other.type if isinstance(other, Scalar) and not other.weak else None
    if isinstance(value, Number):
        return as_typed(c, value) if strong else value
    if not is_huge(value):
        return value
    return Scalar(stored_as(c, value, strong), weak=False) if strong else as_integer(c, value)


def _compare_with_huge(c: Context, code: str, left: Symbol, right: Symbol) -> Scalar:
    if is_huge(left):
        code, left, right = _MIRRORED[code], right, left
    x, huge = as_scalar(c, left), _constant(right)
    if x.type.name == "uint64" and 0 <= huge < 2**64:
        return Scalar(c(code, x.value, huge), weak=False)
    if not x.type.is_float:
        return Scalar(const(getattr(operator, code)(0, huge), BOOL), x.weak)
    nearest = as_scalar(c, right)
    if not x.weak:
        return numpy_binary(c, code, x, nearest)
    at_nearest = const(getattr(operator, code)(float(huge), huge), BOOL)
    tie = c("eq", x.value, nearest.value)
    return Scalar(c("select", tie, at_nearest, c(code, x.value, nearest.value)))


def _compare_exactly(c: Context, code: str, integer: Value, real: Value) -> Value:
    """Python compares an int with a float without rounding the int."""
    rounded = c.cast(integer, FLOAT)
    plain = c(code, rounded, real)
    if any(isinstance(x, Const) and not 2**53 <= abs(x.value) < math.inf for x in (integer, real)):
        return plain
    above_all = const(getattr(operator, code)(0, 1), BOOL)
    at_tie = c("select", c("eq", real, 2.0**63), above_all, c(code, integer, c.cast(real, INT)))
    return c("select", c("eq", rounded, real), at_tie, plain)


def _as_number(c: Context, value: Symbol) -> Number:
    if isinstance(value, Number):
        return value
    scalar = as_scalar(c, value).value
    return Number(TRUE, c.cast(scalar, INT), c.cast(scalar, FLOAT))


def _on_numbers(c: Context, code: str, a: Number, b: Number) -> Symbol:
    """Do it both ways. The integer side gets harmless operands when it does not apply."""
    is_int = c("and", a.is_int, b.is_int)
    if code == "pow":
        is_int = c("and", is_int, c("ge", b.integer, 0))
    x, y = (c("select", is_int, n.integer, 1) for n in (a, b))
    whole = (
        _integer_power(c, Scalar(x), Scalar(y))
        if code == "pow"
        else _python_integers(c, code, x, y)
    )
    real = _floats(c, code, a.real, b.real)
    return Number(is_int, whole, c("select", is_int, c.cast(whole, FLOAT), real))


def _python_binary(c: Context, code: str, a: Scalar, b: Scalar) -> Symbol:
    if code in opcodes.COMPARISONS and {a.type, b.type} == {INT, FLOAT}:
        if a.type == FLOAT:
            code, a, b = _MIRRORED[code], b, a
        return Scalar(_compare_exactly(c, code, a.value, b.value))
    if a.type.is_float or b.type.is_float:
        to = COMPLEX if COMPLEX in (a.type, b.type) else FLOAT
        exponent_stays = code == "pow" and not b.type.is_float
        right = c.cast(b.value, INT if exponent_stays else to)
        return Scalar(_floats(c, code, c.cast(a.value, to), right))
    if code in _BITWISE and a.type == b.type == BOOL:
        return Scalar(c(code, a.value, b.value))
    x, y = c.cast(a.value, INT), c.cast(b.value, INT)
    if code != "pow":
        return Scalar(_python_integers(c, code, x, y))
    if not isinstance(y, Const):
        return _on_numbers(c, code, _as_number(c, a), _as_number(c, b))
    return Scalar(
        _integer_power(c, Scalar(x), Scalar(y)) if y.value >= 0 else c("powi", c.cast(x, FLOAT), y)
    )


def _floats(c: Context, code: str, x: Value, y: Value) -> Value:
    if code != "pow":
        return c(code, x, y)
    if x.scalar_type.is_complex and isinstance(y, Const) and y.value == 0.5:
        return c("sqrt", x)
    if not x.scalar_type.is_complex and isinstance(y, Const) and abs(y.value) in (0.5, 1.5):
        # Unlike a root, this power is positive at -0.0 and at -inf.
        root = c("sqrt", c("select", c("eq", x, -math.inf), math.inf, c("add", x, 0.0)))
        base = root if y.value > 0 else c("div", 1, root)
        return c("powi", base, const(abs(2 * y.value)))
    if isinstance(y, Const) and abs(y.value) < 2**24 and y.value == int(y.value.real):
        y = const(y.value.real)
    if y is const(2) and (squared := _squared_magnitude(c, x)):
        return squared
    return c("powi" if y.type == INT else "pow", x, y)


def _squared_magnitude(c: Context, x: Value) -> Value | None:
    """`abs(z) ** 2` has no kink, so its second derivative at 0 must not go through one."""
    inner = cast.args[0] if (cast := x.made_by("cast")) else x
    magnitude = inner.made_by("abs")
    if magnitude is None or inner.scalar_type.part != x.type:
        return None
    z = magnitude.args[0]
    if not z.scalar_type.is_complex:
        return c("powi", z, const(2))
    parts = c.cast(z, x.scalar_type), c("imag", z, to=x.type)
    return c("add", *(c("powi", part, const(2)) for part in parts))


def _python_integers(c: Context, code: str, x: Value, y: Value) -> Value:
    if code in ("div", "floordiv", "mod"):
        c.raise_unless(c("ne", y, 0), ZeroDivisionError, "division by zero")
    if code == "div":
        return c("div", c.cast(x, FLOAT), c.cast(y, FLOAT))
    if code in ("lshift", "rshift"):
        c.raise_unless(c("ge", y, 0), ValueError, "negative shift count")
        y = c("min", y, 64)
        result = _shift(c, code, x, y)
        if code == "lshift" and not c.wrapping:
            require_fits(c, c("eq", _shift(c, "rshift", result, y), x))
        return result
    if c.wrapping:
        return c(code, x, y)
    if code in ("add", "sub", "mul"):
        require_fits(c, c(f"{code}_fits", x, y))
    elif code == "floordiv":
        require_fits(c, c("or", c("ne", y, -1), c("ne", x, -(2**63))))
    return c(code, x, y, exact=True) if code == "mul" else c(code, x, y)


def _shift(c: Context, code: str, x: Value, count: Value) -> Value:
    """A shift by any count. The hardware's is defined only below the width."""
    width = 8 * x.scalar_type.size
    small = c("and", c("ge", count, 0), c("lt", count, width))
    shifted = c(code, x, c("select", small, count, width - 1))
    return (
        shifted
        if code == "rshift" and x.scalar_type.kind == "i"
        else c("select", small, shifted, 0)
    )


def _integer_power(c: Context, base: Scalar, exponent: Scalar) -> Value:
    one = Scalar(const(1, base.type), base.weak)
    if isinstance(exponent.value, Const) and exponent.value.value <= 8:
        result: Symbol = one
        for _ in range(exponent.value.value):
            result = binary(c, "mul", result, base)
    elif base.value is const(-1):
        return c("select", c("eq", c("and", exponent.value, 1), 0), one.value, base.value)
    else:
        result = c.inline(composites.integer_power, base, exponent, one)
    return as_scalar(c, result).value


def numpy_binary(c: Context, code: str, a: Scalar, b: Scalar) -> Scalar:
    _require_defined(code, a, b)
    if code in opcodes.COMPARISONS and not a.type.is_float and not b.type.is_float:
        return Scalar(_compare_integers(c, code, a.value, b.value), weak=False)
    type_ = resolve(UFUNCS[code], [a, b])[0]
    x = promoted(c, a, type_)
    if code == "pow" and type_.is_float and b.type.is_integer and b.type.size < INT.size:
        b = Scalar(c.cast(b.value, INT))
    if code == "pow" and type_.is_float and b.type == INT:
        return Scalar(_floats(c, code, x, c.cast(b.value, INT)), weak=False)
    y = promoted(c, b, type_)
    if type_.is_float:
        result = _floats(c, code, x, y)
    elif type_ == BOOL:
        result = c({"add": "or", "mul": "and"}.get(code, code), x, y)
    elif code == "pow":
        c.raise_unless(
            c("ge", y, 0), ValueError, "Integers to negative integer powers are not allowed"
        )
        result = _integer_power(c, Scalar(x, weak=False), Scalar(y, weak=False))
    elif code == "floordiv" and type_ == INT:  # compiled code gives 0 for -2**63 // -1
        result = c("select", c("eq", y, -1), c("neg", x), c(code, x, y))
    else:
        result = _shift(c, code, x, y) if code in ("lshift", "rshift") else c(code, x, y)
    return Scalar(result, weak=False)


def _compare_integers(c: Context, code: str, x: Value, y: Value) -> Value:
    if x.type == y.type != BOOL:
        return c(code, x, y)
    exact = c(code, c.cast(x, INT), c.cast(y, INT))
    for value, order in ((x, (1, 0)), (y, (0, 1))):
        if value.scalar_type.name == "uint64":  # its upper half exceeds every other integer
            huge = c("lt", c.cast(value, INT), 0)
            exact = c("select", huge, TRUE if getattr(operator, code)(*order) else FALSE, exact)
    return exact


def unary(c: Context, code: str, value: Symbol) -> Symbol:
    value = present(c, value)
    if isinstance(_constant(value), int):
        return literal(getattr(operator, code)(int(_constant(value))))
    if isinstance(value, Number) and code != "invert":
        whole = as_scalar(c, unary(c, code, Scalar(value.integer))).value
        return Number(value.is_int, whole, as_scalar(c, unary(c, code, Scalar(value.real))).value)
    scalar = as_integer(c, value) if code == "invert" else as_scalar(c, value)
    if not scalar.weak:
        return numpy_unary(c, code, scalar)
    x = scalar.value if scalar.type.is_float else c.cast(scalar.value, INT)
    if x.type == INT and code in ("neg", "abs") and not c.wrapping:
        require_fits(c, c("sub_fits", 0, x))
    return Scalar(x if code == "pos" else _real_if_abs(c, code, c(code, x)))


def _real_if_abs(c: Context, code: str, result: Value) -> Value:
    return c.cast(result, result.scalar_type.part) if code == "abs" else result


def numpy_unary(c: Context, code: str, scalar: Scalar) -> Scalar:
    x = c.cast(scalar.value, resolve(UNARY_UFUNCS[code], [scalar])[0])
    if code == "pos" or (code == "abs" and x.scalar_type.kind in "bu"):
        return Scalar(x, weak=False)
    return Scalar(_real_if_abs(c, code, c("not" if x.type == BOOL else code, x)), weak=False)
