"""Arrays of coordinates, and the matrix of their powers."""

from functools import partial

import numpy as np

from enzpy.ir.nodes import Value, const
from enzpy.ir.types import BOOL, FLOAT, ScalarType
from enzpy.library import gathering, operators, sharing, storing, views
from enzpy.library.arrays.arguments import FALSE_, ONE_, TRUE_, ZERO_, flag, one_of
from enzpy.library.arrays.reshaping import broadcast_view, swapped
from enzpy.library.arrays.windows import broadcast_together
from enzpy.library.context import Context
from enzpy.library.convert import as_float, as_index, truncated, truth
from enzpy.library.creation import as_shape, element_type
from enzpy.library.folding import fold_over
from enzpy.library.indexing import parts_of
from enzpy.library.registry import SUBSCRIPTS, call, implements
from enzpy.library.sequences import items_of
from enzpy.library.storing import common_element, to_array
from enzpy.library.values import (
    NONE,
    Array,
    Raises,
    Refusal,
    Scalar,
    Slice,
    Static,
    Symbol,
    Tuple,
    is_none,
    literal,
)

_XY, _INTEGER = Static("xy"), Static(int)
_SPARSE_VIEWS_ARE_LISTED = isinstance(np.meshgrid(0, sparse=True, copy=False), list)  # by version


def _crossed(c: Context, lines: list[Array]) -> list[Array]:
    """Views of 1-D arrays, each along an axis of its own."""
    axes = range(len(lines))
    return [views.permuted(c, lines[k], [0 if a == k else None for a in axes]) for k in axes]


def _grid(c: Context, lines: list[Array], element: ScalarType, is_sparse: bool) -> Symbol:
    if is_sparse:
        return Tuple(tuple(_crossed(c, lines)))
    shape = tuple(line.shape[0] for line in lines)
    planes = tuple(broadcast_view(c, line, shape) for line in _crossed(c, lines))
    return storing.from_nested(c, Tuple(planes), element)


@implements(np.meshgrid)
def _meshgrid(
    c: Context, *xi: Symbol, copy: Symbol = TRUE_, sparse: Symbol = FALSE_, indexing: Symbol = _XY
) -> Symbol:
    copies, is_sparse = flag(c, copy, "copy"), flag(c, sparse, "sparse")
    lines = [to_array(c, x) for x in xi]
    lines = [sharing.flat(c, x) if copies else call(c, np.reshape, x, -1) for x in lines]
    grids = _crossed(c, lines)
    if one_of(c, indexing, "indexing", ("xy", "ij")) == "xy" and len(grids) > 1:
        grids = [swapped(c, grid, 0, 1) for grid in grids]
    grids = grids if is_sparse else broadcast_together(c, grids)
    results = tuple(views.copied(c, grid) if copies else grid for grid in grids)
    return Tuple(
        results, "list" if is_sparse and not copies and _SPARSE_VIEWS_ARE_LISTED else "tuple"
    )


@implements(np.indices)
def _indices(
    c: Context, dimensions: Symbol, dtype: Symbol = _INTEGER, sparse: Symbol = FALSE_
) -> Symbol:
    element = element_type(c, dtype, FLOAT)
    shape = as_shape(c, Tuple(tuple(items_of(c, dimensions))))
    lines = [views.tabulate(c, [n], lambda index: c.cast(index[0], element)) for n in shape]
    return _grid(c, lines, element, flag(c, sparse, "sparse"))


@implements(np.ix_)
def _ix(c: Context, *args: Symbol) -> Symbol:
    lines = [
        to_array(c, gathering.index_array(c, x) if storing.is_array_like(x) else x) for x in args
    ]
    if any(line.rank != 1 for line in lines):
        raise Raises(ValueError, "Cross index must be 1 dimensional")
    lines = [gathering.nonzero(c, x)[0] if x.element == BOOL else x for x in lines]
    return Tuple(tuple(_crossed(c, lines)))


def point_count(c: Context, step: Symbol) -> Value | None:
    """What an imaginary step stands for. None if it is a real one."""
    if not isinstance(step, Scalar) or not step.type.is_complex:
        return None
    return truncated(c, c.cast(c("abs", step.value), FLOAT))


def bounds_of(cut: Slice) -> tuple[Symbol, Symbol, Symbol]:
    return (
        ZERO_ if is_none(cut.start) else cut.start,
        cut.stop,
        ONE_ if is_none(cut.step) else cut.step,
    )


def _mesh(is_sparse: bool, c: Context, subscript: Symbol) -> Symbol:
    cuts = [bounds_of(part) for part in parts_of(subscript) if isinstance(part, Slice)]
    if not cuts or len(cuts) < len(parts_of(subscript)):
        raise Refusal("a grid of anything but slices is not supported", "Write `start:stop:step`.")
    counts = [point_count(c, step) for *_, step in cuts]
    if isinstance(subscript, Slice) and counts[0] is None:
        return call(c, np.arange, *cuts[0])
    numbers = [
        x
        for (start, stop, step), count in zip(cuts, counts, strict=True)
        for x in (start, stop, step if count is None else literal(1.0))
    ]
    element, binary = common_element(c, [ZERO_, *numbers]), partial(operators.binary, c)
    lines = []
    for (start, stop, step), count in zip(cuts, counts, strict=True):
        distance = binary("sub", stop, start)
        if count is None:
            c.raise_unless(truth(c, step), ZeroDivisionError, "division by zero")
            count = truncated(c, c("ceil", as_float(c, binary("div", distance, step))))
            count = c("max", count, 0) if is_sparse else as_shape(c, Scalar(count))[0]
        else:
            step = binary("div", distance, Scalar(c("max", c("sub", count, 1), 1)))
        steps = views.tabulate(c, [count], lambda index: c.cast(index[0], element))
        lines.append(to_array(c, binary("add", binary("mul", steps, step), start)))
    return lines[0] if isinstance(subscript, Slice) else _grid(c, lines, element, is_sparse)


SUBSCRIPTS[id(np.mgrid)], SUBSCRIPTS[id(np.ogrid)] = partial(_mesh, False), partial(_mesh, True)


@implements(np.vander)
def _vander(c: Context, x: Symbol, N: Symbol = NONE, increasing: Symbol = FALSE_) -> Symbol:
    points = to_array(c, x)
    if points.rank != 1:
        raise Raises(ValueError, "x must be a one-dimensional array or sequence.")
    count = points.shape[0] if is_none(N) else as_shape(c, Scalar(as_index(c, N)))[0]
    element, ascends = common_element(c, [points, literal(np.int64(0))]), truth(c, increasing)
    result = views.allocate(c, element, [points.shape[0], count])
    with c.nest(points.shape) as (i,):
        base = c.cast(views.read(c, points, [i]).value, element)

        def store(index: list[Value], power: list[Value]) -> list[Value]:
            column = c("select", ascends, index[0], c("sub", c("sub", count, 1), index[0]))
            views.write(c, result, [i, column], power[0])
            return [c("mul", power[0], base)]

        fold_over(c, [count], [0], [const(1, element)], store, mark="serial")
    return result
