"""Diagonals and triangles of matrices."""

from dataclasses import replace

import numpy as np

from enzpy.ir.nodes import FALSE, ZERO, Value, const
from enzpy.ir.types import BOOL, FLOAT, ScalarType
from enzpy.library import flat, lengths, sharing, views
from enzpy.library.arrays.arguments import FALSE_, ONE_, ZERO_, as_axes
from enzpy.library.arrays.putting import as_target
from enzpy.library.context import Context, known
from enzpy.library.convert import as_index, truth
from enzpy.library.creation import as_array, as_shape, element_type, order_for
from enzpy.library.registry import call, implements
from enzpy.library.values import NONE, Array, Raises, Symbol, Tuple, is_none, literal

_TWO = literal(2)


def _diagonal(c: Context, array: Array, offset: Value, plane: tuple[int, ...] = (0, 1)) -> Array:
    """A view whose last axis holds the elements `[i, i + offset]` of `plane`."""
    rows, columns = (array.shape[axis] for axis in plane)
    offset = c("min", c("max", offset, c("neg", rows)), columns) if offset is not ZERO else ZERO
    origin = c("max", c("neg", offset), 0), c("max", offset, 0)
    count = c("min", c("sub", rows, origin[0]), c("sub", columns, origin[1]))
    for axis, first in zip(plane, origin, strict=True):
        array = views.section(c, array, axis, first, count)
    others = [([axis], n) for axis, n in enumerate(array.shape) if axis not in plane]
    return views.combined(c, array, [*others, (plane, count)])


@implements(np.eye)
def _eye(
    c: Context,
    N: Symbol,
    M: Symbol = NONE,
    k: Symbol = ZERO_,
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
def _diag(c: Context, v: Symbol, k: Symbol = ZERO_) -> Symbol:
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


@implements(np.diagflat)
def _diagflat(c: Context, v: Symbol, k: Symbol = ZERO_) -> Symbol:
    return _diag(c, sharing.flat(c, as_array(c, v)), k)


@implements(np.diagonal, method="diagonal")
def _diagonal_view(
    c: Context, a: Symbol, offset: Symbol = ZERO_, axis1: Symbol = ZERO_, axis2: Symbol = ONE_
) -> Symbol:
    array = as_array(c, a)
    plane = as_axes(c, Tuple((axis1, axis2)), array.rank)
    return replace(_diagonal(c, array, as_index(c, offset), plane), writable=FALSE)


@implements(np.trace, method="trace")
def _trace(
    c: Context,
    a: Symbol,
    offset: Symbol = ZERO_,
    axis1: Symbol = ZERO_,
    axis2: Symbol = ONE_,
    dtype: Symbol = NONE,
    out: Symbol = NONE,
) -> Symbol:
    return call(c, np.sum, _diagonal_view(c, a, offset, axis1, axis2), -1, dtype, out)


@implements(np.linalg.diagonal)
def _last_diagonal(c: Context, x: Symbol, /, *, offset: Symbol = ZERO_) -> Symbol:
    return call(c, np.diagonal, x, offset, -2, -1)


@implements(np.linalg.trace)
def _last_trace(
    c: Context, x: Symbol, /, *, offset: Symbol = ZERO_, dtype: Symbol = NONE
) -> Symbol:
    return call(c, np.trace, x, offset, -2, -1, dtype)


def _side_of(c: Context, array: Array) -> Value:
    if array.rank < 2:
        raise Raises(ValueError, "array must be at least 2-d")
    for length in array.shape[1:]:
        problem = "All dimensions of input must be of equal length"
        lengths.require_equal(c, array.shape[0], length, problem)
    return array.shape[0]


@implements(np.fill_diagonal)
def _fill_diagonal(c: Context, a: Symbol, val: Symbol, wrap: Symbol = FALSE_) -> Symbol:
    array = as_target(c, a)
    if array.rank != 2:
        flat.store_cycled(c, array, _side_of(c, array), lambda k: [k] * array.rank, val)
    elif wrap == FALSE_:
        flat.store_cycled(c, array, c("min", *array.shape), lambda k: [k, k], val)
    else:
        rows, columns = array.shape
        end = c("mul", c("select", truth(c, wrap), rows, c("min", rows, columns)), columns)
        flat.set_item(c, flat.iterator(c, array), literal(slice(0, end, c("add", columns, 1))), val)
    return NONE


@implements(np.diag_indices)
def _diag_indices(c: Context, n: Symbol, ndim: Symbol = _TWO) -> Symbol:
    count = c("max", as_index(c, n), 0)
    return Tuple((views.tabulate(c, [count], lambda index: index[0]),) * known(c, ndim, "`ndim`"))


@implements(np.diag_indices_from)
def _diag_indices_from(c: Context, arr: Symbol) -> Symbol:
    array = as_array(c, arr)
    return call(c, np.diag_indices, _side_of(c, array), array.rank)


def _in_triangle(c: Context, test: str, index: list[Value], offset: Value) -> Value:
    """The test is "le" for the lower triangle, and "ge" for the upper."""
    return c(test, c("sub", index[-1], index[-2]), offset)


def _triangle(c: Context, test: str, n: Symbol, m: Symbol, k: Symbol, element: ScalarType) -> Array:
    shape = [c("max", as_index(c, side), 0) for side in (n, n if is_none(m) else m)]
    offset = as_index(c, k)
    return views.tabulate(c, shape, lambda i: c.cast(_in_triangle(c, test, i, offset), element))


@implements(np.tri)
def _tri(
    c: Context, N: Symbol, M: Symbol = NONE, k: Symbol = ZERO_, dtype: Symbol = NONE
) -> Symbol:
    return _triangle(c, "le", N, M, k, element_type(c, dtype, FLOAT))


def _register_triangle(name: str, test: str) -> None:
    @implements(getattr(np, name))
    def masked(c: Context, m: Symbol, k: Symbol = ZERO_) -> Symbol:
        array, offset = as_array(c, m), as_index(c, k)
        if not array.rank:
            raise Raises(TypeError, f"{name} needs an array with at least one axis")

        def item(index: list[Value]) -> Value:
            value = views.read(c, array, index[-array.rank :]).value
            return c("select", _in_triangle(c, test, index, offset), value, 0)

        return views.tabulate(c, array.shape * (2 if array.rank == 1 else 1), item)

    @implements(getattr(np, f"{name}_indices"))
    def indices(c: Context, n: Symbol, k: Symbol = ZERO_, m: Symbol = NONE) -> Symbol:
        return call(c, np.nonzero, _triangle(c, test, n, m, k, BOOL))

    @implements(getattr(np, f"{name}_indices_from"))
    def indices_from(c: Context, arr: Symbol, k: Symbol = ZERO_) -> Symbol:
        array = as_array(c, arr)
        if array.rank != 2:
            raise Raises(ValueError, "input array must be 2-d")
        return indices(c, literal(array.shape[0]), k, literal(array.shape[1]))


_register_triangle("tril", "le")
_register_triangle("triu", "ge")
