"""Window functions, and the Bessel function that one of them needs."""

from collections.abc import Callable
from functools import partial

import numpy as np

from enzpy.ir.nodes import Value, const
from enzpy.ir.types import FLOAT
from enzpy.library import views
from enzpy.library.algorithms import bessel
from enzpy.library.arrays.elementwise import elementwise
from enzpy.library.context import Context
from enzpy.library.convert import as_float, as_index
from enzpy.library.registry import implements
from enzpy.library.storing import to_array
from enzpy.library.values import Scalar, Symbol

_COSINE_WEIGHTS = {np.hanning: (0.5, 0.5), np.hamming: (0.54, 0.46), np.blackman: (0.42, 0.5, 0.08)}


def _window(c: Context, length: Symbol, height: Callable[[Value], Value]) -> Symbol:
    """`height(x)` at even steps from -1 to 1."""
    count = c("max", as_index(c, length), 0)
    steps = c.cast(c("sub", count, 1), FLOAT)

    def item(index: list[Value]) -> Value:
        x = c("div", c("sub", c("mul", c.cast(index[0], FLOAT), 2), steps), c("max", steps, 1))
        return c("select", c("eq", count, 1), 1, height(x))

    return views.tabulate(c, [count], item)


def _cosine_window(weights: tuple[float, ...], c: Context, M: Symbol) -> Symbol:
    def height(x: Value) -> Value:
        total: Value = const(weights[0], FLOAT)
        for k, weight in enumerate(weights[1:], start=1):
            total = c("add", total, c("mul", c("cos", c("mul", x, k * np.pi)), weight))
        return total

    return _window(c, M, height)


for _function, _weights in _COSINE_WEIGHTS.items():
    implements(_function)(partial(_cosine_window, _weights))


@implements(np.bartlett)
def _bartlett(c: Context, M: Symbol) -> Symbol:
    return _window(c, M, lambda x: c("sub", 1, c("abs", x)))


def _i0_of_square(c: Context, square: Value) -> Value:
    return as_float(c, c.inline(bessel.i0_of_square, Scalar(square)))


@implements(np.kaiser)
def _kaiser(c: Context, M: Symbol, beta: Symbol) -> Symbol:
    shape = as_float(c, beta)
    square = c("mul", shape, shape)
    peak = _i0_of_square(c, square)

    def height(x: Value) -> Value:
        return c("div", _i0_of_square(c, c("mul", square, c("sub", 1, c("mul", x, x)))), peak)

    return _window(c, M, height)


@implements(np.i0)
def _i0(c: Context, x: Symbol) -> Symbol:
    def item(scalar: Scalar) -> Value:
        real = as_float(c, scalar)
        found = _i0_of_square(c, c("mul", real, real))
        return c.cast(found, scalar.type) if scalar.type.is_float else found

    return to_array(c, elementwise(c, item, to_array(c, x)))
