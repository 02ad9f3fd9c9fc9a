"""The conversions that numba makes around a call of one of its functions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from enzpy.ir.types import COMPLEX, FLOAT, INT, SCALAR_TYPES
from enzpy.library.arrays.elementwise import like_a_ufunc
from enzpy.library.context import Context
from enzpy.library.convert import as_scalar
from enzpy.library.values import NONE, Number, Raises, Refusal, Scalar, Symbol, Tuple, scalar_type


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
    to = {"c": COMPLEX, "f": FLOAT, "b": value.type}.get(value.type.kind, INT)
    return Scalar(c.cast(value.value, to))


def as_ufunc(
    c: Context,
    loops: tuple[str, ...],
    body: Callable[..., Symbol],
    args: list[Symbol],
    keywords: dict[str, Symbol],
) -> Symbol:
    """A `@vectorize` function runs on each element, in the first of its `loops` that fits."""
    if keywords.keys() - {"out"}:
        raise Refusal("a keyword for a `@vectorize` function is not supported", "Leave it out.")

    def on_elements(*items: Symbol) -> Symbol:
        scalars = [as_scalar(c, item) for item in items]
        if not loops:
            return Scalar(as_scalar(c, body(*scalars)).value, weak=False)
        *types, result = (
            scalar_type(letter) for letter in _fitting(loops, scalars) if letter not in "->"
        )
        cast = (
            Scalar(c.cast(x.value, to), weak=False) for x, to in zip(scalars, types, strict=True)
        )
        return Scalar(c.cast(as_scalar(c, body(*cast)).value, result), weak=False)

    return like_a_ufunc(c, on_elements, args, [keywords.get("out", NONE)])


def _fitting(loops: tuple[str, ...], operands: list[Scalar]) -> str:
    strongest = max(("biufc".index(x.type.kind) for x in operands if not x.weak), default=-1)

    def fits(x: Scalar, letter: str) -> bool:
        yields = x.weak and "biufc".index(x.type.kind) <= strongest
        return np.can_cast(x.type.numpy, letter, "same_kind" if yields else "safe")

    for loop in loops:
        if loop.index("-") != len(operands):
            raise Refusal("a positional `out` is not supported here", "Write `out=`.")
        if all(map(fits, operands, loop)):
            return loop
    raise Raises(TypeError, "the ufunc is not supported for the input types")
