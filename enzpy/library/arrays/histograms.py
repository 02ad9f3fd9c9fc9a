"""Counting into bins. Weights have derivatives, and so do edges that follow the data's range."""

from collections.abc import Sequence

import numpy as np

from enzpy.ir.nodes import ONE, ZERO
from enzpy.ir.types import FLOAT, INT, ScalarType
from enzpy.library import lengths, sharing, views
from enzpy.library.algorithms import statistics
from enzpy.library.arrays.arguments import ZERO_, as_vector, flag
from enzpy.library.context import Context, known
from enzpy.library.convert import as_index, as_scalar, present
from enzpy.library.registry import UFUNC_METHODS, call, implements
from enzpy.library.sequences import items_of
from enzpy.library.storing import is_array_like, to_array
from enzpy.library.values import (
    NONE,
    Array,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    is_none,
    literal,
)

_TEN = literal(10)


def _weights_for(c: Context, weights: Symbol, shape: lengths.Shape) -> Symbol:
    if is_none(weights):
        return weights
    array = to_array(c, weights)
    lengths.require_equal_shapes(c, array.shape, shape, "there must be one weight for each value")
    return sharing.flat(c, array)


@implements(np.bincount)
def _bincount(
    c: Context, x: Symbol, /, weights: Symbol = NONE, minlength: Symbol = ZERO_
) -> Symbol:
    values = as_vector(c, x, "x")
    if values.element.is_float and values.shape != (ZERO,):
        raise Raises(TypeError, "Cannot cast array data from a float to an integer")
    each, shortest = _weights_for(c, weights, values.shape), Scalar(as_index(c, minlength))
    return c.inline(statistics.bincount, call(c, np.asarray, values, INT.numpy), each, shortest)


def _edges(c: Context, values: Array, bins: Symbol, span: Symbol, like_values: bool) -> Array:
    """`like_values` says that the type of the values has a say in that of the edges."""
    bins = present(c, bins)
    if isinstance(bins, Static) and type(bins.object) is str:
        raise Refusal("an estimator for `bins` is not supported", "Give their number or edges.")
    if is_array_like(bins):
        return to_array(c, c.inline(statistics.checked_edges, as_vector(c, bins, "`bins`")))
    if is_none(span):
        span = c.inline(
            statistics.extent, values if values.element.is_float else views.copied(c, values, FLOAT)
        )
    ends = [as_scalar(c, end) for end in items_of(c, span)]
    if len(ends) != 2:
        raise Raises(ValueError, "`range` must have two elements")
    strong = [end.type.numpy for end in ends if not end.weak] + [values.element.numpy] * like_values
    dtype = Static(np.result_type(*strong, 1.0))
    return to_array(c, c.inline(statistics.even_edges, *ends, Scalar(as_index(c, bins)), dtype))


def _totals(
    c: Context, columns: Sequence[Array], edges: Sequence[Array], weights: Symbol, type_: ScalarType
) -> Array:
    numbers = tuple(
        c.inline(statistics.bin_numbers, *pair) for pair in zip(columns, edges, strict=True)
    )
    totals = views.allocate(c, type_, [c("add", each.shape[0], 1) for each in edges], zeroed=True)
    amounts = literal(1) if is_none(weights) else weights
    UFUNC_METHODS["at"](c, Static(np.add), totals, Tuple(numbers), amounts)
    for axis, each in enumerate(edges):
        totals = views.section(c, totals, axis, ONE, lengths.shortened(c, each.shape[0], 1))
    return views.copied(c, totals)


def _density(c: Context, totals: Array, edges: Sequence[Array]) -> Symbol:
    result = totals
    for axis, each in enumerate(edges):
        widths = call(c, np.asarray, call(c, np.diff, each), FLOAT.numpy)
        result = call(
            c, np.divide, result, views.permuted(c, widths, [0, *[None] * (len(edges) - axis - 1)])
        )
    return call(c, np.divide, result, call(c, np.sum, totals))


@implements(np.histogram_bin_edges)
def _histogram_bin_edges(
    c: Context, a: Symbol, bins: Symbol = _TEN, range: Symbol = NONE, weights: Symbol = NONE
) -> Symbol:
    array = to_array(c, a)
    _weights_for(c, weights, array.shape)
    return _edges(c, sharing.flat(c, array), bins, range, like_values=True)


@implements(np.histogram)
def _histogram(
    c: Context,
    a: Symbol,
    bins: Symbol = _TEN,
    range: Symbol = NONE,
    density: Symbol = NONE,
    weights: Symbol = NONE,
) -> Symbol:
    array = to_array(c, a)
    values, each = sharing.flat(c, array), _weights_for(c, weights, array.shape)
    edges = [_edges(c, values, bins, range, like_values=True)]
    totals = _totals(c, [values], edges, each, each.element if isinstance(each, Array) else INT)
    return Tuple((_density(c, totals, edges) if flag(c, density, "density") else totals, *edges))


@implements(np.histogramdd)
def _histogramdd(
    c: Context,
    sample: Symbol,
    bins: Symbol = _TEN,
    range: Symbol = NONE,
    density: Symbol = NONE,
    weights: Symbol = NONE,
) -> Tuple:
    array = to_array(c, sample)
    if not 0 < array.rank <= 2:
        raise Raises(ValueError, "the sample must have one or two dimensions")
    rows = views.transposed(c, array) if isinstance(sample, Array) else array
    columns = [to_array(c, x) for x in items_of(c, rows)] if array.rank == 2 else [array]
    counts, spans = (
        items_of(c, x) if is_array_like(x) else [x] * len(columns) for x in (bins, range)
    )
    if not len(columns) == len(counts) == len(spans):
        raise Raises(ValueError, "`bins` and `range` need an entry for each dimension")
    edges = [
        _edges(c, *each, like_values=False) for each in zip(columns, counts, spans, strict=True)
    ]
    totals = _totals(c, columns, edges, _weights_for(c, weights, columns[0].shape), FLOAT)
    result = _density(c, totals, edges) if flag(c, density, "density") else totals
    return Tuple((result, Tuple(tuple(edges), "list")))


@implements(np.histogram2d)
def _histogram2d(
    c: Context,
    x: Symbol,
    y: Symbol,
    bins: Symbol = _TEN,
    range: Symbol = NONE,
    density: Symbol = NONE,
    weights: Symbol = NONE,
) -> Symbol:
    if isinstance(bins, Array) and bins.rank == 1:
        is_shared = (
            known(c, Scalar(c("gt", bins.shape[0], 2)), "the length of `bins`")
            if bins.element.is_integer
            else True
        )
    else:
        is_shared = is_array_like(bins) and len(items_of(c, bins)) > 2
    bins = Tuple((to_array(c, bins),) * 2) if is_shared else bins
    totals, edges = _histogramdd(c, Tuple((x, y)), bins, range, density, weights).items
    return Tuple((totals, *items_of(c, edges)))
