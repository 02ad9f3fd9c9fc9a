"""Python's operators, on numbers or on arrays."""

import operator
from functools import partial

import numpy as np

from enzpy.ir.nodes import const
from enzpy.library import arithmetic, storing
from enzpy.library.context import Context
from enzpy.library.convert import present
from enzpy.library.registry import FUNCTIONS, call, implements
from enzpy.library.values import Array, Scalar, Symbol, Tuple


def on_arrays(*operands: Symbol) -> bool:
    """Whether NumPy takes over the operator, and gives an array."""
    is_numpys = (isinstance(x, Array) or (isinstance(x, Scalar) and not x.weak) for x in operands)
    return any(is_numpys) and any(map(storing.is_array_like, operands))


def _ufunc_call(code: str, left: Symbol, right: Symbol) -> tuple[np.ufunc, *tuple[Symbol, ...]]:
    is_root = code == "pow" and isinstance(left, Array) and left.element.is_float
    if (
        is_root
        and isinstance(right, Scalar)
        and right.weak
        and right.value is const(0.5, right.type)
        and right.type.is_float
    ):
        return np.sqrt, left  # as NumPy does
    return np.matmul if code == "matmul" else arithmetic.UFUNCS[code], left, right


def binary(c: Context, code: str, left: Symbol, right: Symbol) -> Symbol:
    left, right = present(c, left), present(c, right)
    if code == "matmul" or on_arrays(left, right):
        return call(c, *_ufunc_call(code, left, right))
    return arithmetic.binary(c, code, left, right)


def in_place(c: Context, code: str, target: Array, operand: Symbol) -> None:
    call(c, *_ufunc_call(code, target, present(c, operand)), out=target)


def unary(c: Context, code: str, value: Symbol) -> Symbol:
    value = present(c, value)
    if on_arrays(value):
        return call(c, arithmetic.UNARY_UFUNCS[code], value)
    return arithmetic.unary(c, code, value)


@implements(divmod)
def _divmod(c: Context, x: Symbol, y: Symbol, /) -> Symbol:
    return Tuple((binary(c, "floordiv", x, y), binary(c, "mod", x, y)))


def _operator(code: str, c: Context, a: Symbol, b: Symbol, /) -> Symbol:
    return binary(c, code, a, b)


def _unary_operator(code: str, c: Context, a: Symbol, /) -> Symbol:
    return unary(c, code, a)


for _code, _function in {**arithmetic.OPERATORS, "matmul": operator.matmul}.items():
    FUNCTIONS[_function] = partial(_operator, _code)
for _code in arithmetic.UNARY_UFUNCS:
    FUNCTIONS[getattr(operator, _code)] = partial(_unary_operator, _code)
FUNCTIONS[abs] = FUNCTIONS[operator.abs]
