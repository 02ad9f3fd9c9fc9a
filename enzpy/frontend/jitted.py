"""The conversions that numba makes around a call of one of its functions."""

from dataclasses import replace

from enzpy.ir.types import FLOAT, INT, SCALAR_TYPES
from enzpy.library.values import Context, Number, Scalar, Symbol, Tuple


def as_declared(c: Context, value: Symbol, declared: str) -> Symbol:
    """An argument or a result, cast to the scalar type that an explicit signature names."""
    to = SCALAR_TYPES.get(declared)
    if to is None or not isinstance(value, Scalar | Number):
        return value
    if isinstance(value, Number):
        pair = (c.cast(part, to) for part in (value.integer, value.real))
        return Scalar(c("select", value.is_int, *pair), weak=False)
    return value if value.type == to else Scalar(c.cast(value.value, to), weak=False)


def as_python(c: Context, value: Symbol) -> Symbol:
    """Compiled code hands scalars to Python as Python's own."""
    if isinstance(value, Tuple):
        return replace(value, items=tuple(as_python(c, item) for item in value.items))
    if not isinstance(value, Scalar) or value.type.name == "uint64":
        return value
    to = FLOAT if value.type.is_float else INT if value.type.is_integer else value.type
    return Scalar(c.cast(value.value, to))
