"""Arrays whose elements follow a rule: ranges, diagonals and triangles."""

import math
from dataclasses import replace

import numpy as np

from enzpy.ir.nodes import FALSE, ONE, ZERO, Value, const
from enzpy.ir.types import BOOL, FLOAT, INT
from enzpy.library import views
from enzpy.library.arithmetic import binary
from enzpy.library.convert import as_float, as_index, as_scalar, as_typed, stored_as, truth
from enzpy.library.creation import as_array, as_shape, element_type, order_for
from enzpy.library.registry import implements
from enzpy.library.values import (
    NONE,
    Array,
    Context,
    Raises,
    Refusal,
    Scalar,
    Symbol,
    Tuple,
    is_none,
    known,
    literal,
    scalar_type,
)

_ZERO, _ONE, _FIFTY, _TRUE, _FALSE = map(literal, (0, 1, 50, True, False))


def _diagonal(c: Context, matrix: Array, offset: Value) -> Array:
    """A view of the elements `matrix[i, i + offset]`."""
    rows, columns = matrix.shape
    offset = c("min", c("max", offset, c("neg", rows)), columns)
    origin = [c("max", c("neg", offset), 0), c("max", offset, 0)]
    count = c("min", c("sub", rows, origin[0]), c("sub", columns, origin[1]))
    corner = views.view(c, matrix, origin, [(0, ONE, count), (1, ONE, count)])
    steps = tuple((c("add", *row),) for row in corner.steps)
    return replace(corner, shape=(count,), steps=steps)


@implements(np.eye)
def _eye(
    c: Context,
    N: Symbol,
    M: Symbol = NONE,
    k: Symbol = _ZERO,
    dtype: Symbol = NONE,
    order: Symbol = NONE,
) -> Symbol:
    shape = as_shape(c, Tuple((N, N if is_none(M) else M)))
    array = views.allocate(c, element_type(c, dtype, FLOAT), shape, True, order_for(c, order, 2))
    diagonal = _diagonal(c, array, as_index(c, k))
    with c.nest(diagonal.shape) as index:
        views.write(c, diagonal, index, const(1, array.element))
    return array


@implements(np.identity)
def _identity(c: Context, n: Symbol, dtype: Symbol = NONE) -> Symbol:
    return _eye(c, n, dtype=dtype)


@implements(np.diag)
def _diag(c: Context, v: Symbol, k: Symbol = _ZERO) -> Symbol:
    source, offset = as_array(c, v), as_index(c, k)
    if source.rank == 2:
        return replace(_diagonal(c, source, offset), writable=FALSE)
    if source.rank != 1:
        raise Raises(ValueError, "Input must be 1- or 2-d.")
    side = c("add", source.shape[0], c("abs", offset))
    c.raise_unless(c("ge", side, 0), ValueError, "array is too big")
    array = views.allocate(c, source.element, [side, side], zeroed=True)
    diagonal = _diagonal(c, array, offset)
    with c.nest(source.shape) as index:
        views.write(c, diagonal, index, views.read(c, source, index).value)
    return array


@implements(np.tri)
def _tri(
    c: Context, N: Symbol, M: Symbol = NONE, k: Symbol = _ZERO, dtype: Symbol = NONE
) -> Symbol:
    shape = [c("max", as_index(c, n), 0) for n in (N, N if is_none(M) else M)]
    array, offset = views.allocate(c, element_type(c, dtype, FLOAT), shape), as_index(c, k)
    with c.nest(shape) as (i, j):
        views.write(c, array, [i, j], c.cast(c("le", c("sub", j, i), offset), array.element))
    return array


@implements(np.arange)
def _arange(
    c: Context, start: Symbol = NONE, stop: Symbol = NONE, step: Symbol = NONE, dtype: Symbol = NONE
) -> Symbol:
    if is_none(stop):
        start, stop = NONE, start
    given = (_ZERO if is_none(start) else start, stop, _ONE if is_none(step) else step)
    first, last, by = (as_typed(c, x) for x in given)
    natural = scalar_type(np.result_type(INT.numpy, *(x.type.numpy for x in (first, last, by))))
    element = element_type(c, dtype, natural)
    if element == BOOL:
        raise Refusal("`np.arange` of bools is not supported", "Use an integer dtype.")
    distance = as_scalar(c, binary(c, "sub", last, first))
    if distance.weak and by.weak:
        c.raise_unless(c("ne", by.value, 0), ZeroDivisionError, "division by zero")
    ratio = as_float(c, binary(c, "div", distance, by))
    c.raise_unless(c("lt", c("abs", ratio), 2.0**63), ValueError, "arange: cannot compute length")
    vanished = c("and", c("eq", ratio, 0), c("ne", distance.value, 0))  # as for an infinite step
    started = c.cast(c("and", vanished, c("not", c("signbit", ratio))), INT)
    count = c("max", c.cast(c("ceil", ratio), INT), started)
    origin, second = (stored_as(c, x, element) for x in (first, binary(c, "add", first, by)))
    spacing = c("sub", second, origin)  # NumPy steps by this rounded difference
    array = views.allocate(c, element, [count])
    with c.nest([count]) as (i,):
        value = c("add", origin, c("mul", c.cast(i, element), spacing))
        if element.is_float:
            value = c("select", c("lt", i, 2), c("select", c("eq", i, 0), origin, second), value)
        views.write(c, array, [i], value)
    return array


@implements(np.linspace)
def _linspace(
    c: Context,
    start: Symbol,
    stop: Symbol,
    num: Symbol = _FIFTY,
    endpoint: Symbol = _TRUE,
    retstep: Symbol = _FALSE,
    dtype: Symbol = NONE,
) -> Symbol:
    ends = [as_scalar(c, start), as_scalar(c, stop)]
    natural = scalar_type(np.result_type(*(x.type.numpy for x in ends if not x.weak), 1.0))
    first, last = (c.cast(x.value, natural) for x in ends)
    (count,), closed = as_shape(c, Scalar(as_index(c, num))), truth(c, endpoint)
    intervals = c("sub", count, c.cast(closed, INT))
    divisor = c("max", intervals, ONE)
    spacing = c("div", c("sub", last, first), c.cast(divisor, natural))
    array = views.allocate(c, element_type(c, dtype, natural), [count])
    with c.nest([count]) as (i,):
        value = c("add", c("mul", c.cast(i, natural), spacing), first)
        value = c("select", c("eq", i, divisor), last, value)
        value = c("floor", value) if array.element.is_integer else value
        views.write(c, array, [i], views.converted(c, value, array.element))
    if not known(c, retstep, "`retstep`"):
        return array
    step = c("select", c("gt", intervals, ZERO), spacing, math.nan)
    return Tuple((array, Scalar(step, weak=False)))
