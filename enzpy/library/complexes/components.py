"""Real and imaginary parts: taking them, and making a complex number of them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from enzpy.ir.nodes import FALSE, ONE, ZERO, Value, const
from enzpy.ir.types import COMPLEX, FLOAT, INT, complex_of
from enzpy.library import storing, views
from enzpy.library.complexes.splitting import parts, to_reals
from enzpy.library.context import Context
from enzpy.library.convert import as_scalar, as_typed, present
from enzpy.library.registry import call, implements
from enzpy.library.values import Array, Number, Raises, Scalar, Static, Symbol, literal

_ZERO = literal(0)


def of_parts(c: Context, re: Value, im: Value) -> Value:
    return c("complex", re, im, to=complex_of(re.scalar_type))


def by_parts(c: Context, formula: Callable[[Value], Value], x: Value) -> Value:
    """`formula` of a real number, or of each part of a complex one."""
    found = list(map(formula, to_reals(c, x)))
    return of_parts(c, *found) if len(found) == 2 else found[0]


def _size_test(test: str, joined_by: str, c: Context, x: Value) -> Value:
    reals = to_reals(c, x if x.scalar_type.is_float else c.cast(x, FLOAT))
    return reduce(partial(c, joined_by), (c(test, c("abs", part), np.inf) for part in reals))


PREDICATES: dict[str, Callable[[Context, Value], Value]] = {
    "isnan": lambda c, x: c("ne", x, x) if x.scalar_type.is_float else FALSE,
    "isinf": partial(_size_test, "eq", "or"),
    "isfinite": partial(_size_test, "lt", "and"),
}


def direction(c: Context, z: Value) -> Value:
    """`np.sign`. One infinite part outweighs the other."""
    reals = to_reals(c, z)
    size = c("hypot", *reals)
    is_zero = c("eq", size, 0)

    def share(x: Value) -> Value:
        found = c("select", c("eq", c("abs", x), np.inf), c("copysign", 1, x), c("div", x, size))
        return c("select", is_zero, 0, found)

    return of_parts(c, *map(share, reals))


def conjugated(c: Context, array: Array) -> Array:
    return call(c, np.conjugate, array) if array.element.is_complex else array


def squared_magnitudes(c: Context, array: Array) -> Array:
    """With no root, so that they are smooth at 0."""
    reals = (_real(c, array), _imag(c, array)) if array.element.is_complex else (array,)
    squares = (call(c, np.square, part) for part in reals)
    return storing.to_array(c, reduce(partial(call, c, np.add), squares))


def _as_numbers(c: Context, value: Symbol) -> Array | Number | Scalar:
    value = present(c, value)
    if isinstance(value, Array | Number):
        return value
    if storing.is_array_like(value):
        return storing.to_array(c, value)
    scalar = as_scalar(c, value)
    return Scalar(c.cast(scalar.value, INT)) if scalar.weak and not scalar.type.is_float else scalar


def _part(c: Context, value: Array | Number | Scalar, which: Value) -> Symbol | None:
    """None if the value is real. The part of an array is a view."""
    if isinstance(value, Array) and value.element.is_complex:
        starts, steps = views.mapping(value)
        buffer, still = parts(c, value.buffer), (ZERO,) * value.rank
        return replace(value, buffer=buffer, starts=(*starts, which), steps=(*steps, still))
    if isinstance(value, Scalar) and value.type.is_complex:
        return Scalar(to_reals(c, value.value)[which is ONE], value.weak)
    return None


@implements(np.real, attribute="real")
def _real(c: Context, val: Symbol) -> Symbol:
    value = _as_numbers(c, val)
    return _part(c, value, ZERO) or value


@implements(np.imag, attribute="imag")
def _imag(c: Context, val: Symbol) -> Symbol:
    value = _as_numbers(c, val)
    if found := _part(c, value, ONE):
        return found
    if isinstance(value, Array):
        return replace(call(c, np.zeros_like, value), writable=FALSE)
    scalar = as_typed(c, value)
    return Scalar(const(0, scalar.type), scalar.weak)


@implements(method="conj conjugate")
def _conjugate(c: Context, a: Symbol) -> Symbol:
    value = _as_numbers(c, a)
    if isinstance(value, Scalar) and value.type.is_complex:
        return Scalar(c("conj", value.value), value.weak)
    return conjugated(c, value) if isinstance(value, Array) else value


@implements(complex)
def _complex(c: Context, real: Symbol = _ZERO, imag: Symbol = _ZERO) -> Symbol:
    if isinstance(real, Static) and type(real.object) is str and imag is _ZERO:
        try:
            return literal(complex(real.object))
        except ValueError as error:
            raise Raises(ValueError, str(error)) from None
    first, second = (
        [c.cast(part, FLOAT) for part in to_reals(c, as_scalar(c, x).value)] for x in (real, imag)
    )
    re = c("sub", first[0], second[1]) if len(second) == 2 else first[0]
    im = (
        second[0]
        if len(first) == 1
        else first[1]
        if imag is _ZERO
        else c("add", first[1], second[0])
    )
    return Scalar(c("complex", re, im, to=COMPLEX))
