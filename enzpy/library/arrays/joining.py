"""Several arrays, end to end in a new one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from enzpy.ir.nodes import ZERO, Value
from enzpy.ir.types import ScalarType
from enzpy.library import lengths, ordering, sharing, storing, views
from enzpy.library.arrays.arguments import (
    SAME_KIND_,
    ZERO_,
    as_out,
    as_out_of_shape,
    deliver,
    normalised_axis,
    require_casts,
)
from enzpy.library.context import Context, known
from enzpy.library.convert import present
from enzpy.library.creation import element_type
from enzpy.library.lengths import Shape
from enzpy.library.registry import implements
from enzpy.library.storing import common_element, to_array
from enzpy.library.values import NONE, Array, Raises, Symbol, Tuple, is_none

Axes = list[int | None]  # as for `views.permuted`
Shaping = Callable[[int], Axes]  # from the rank of a piece
_NOTHING = "need at least one array to join"
_MISMATCH = "the arrays' dimensions must match, except for the axis along which they are joined"


def at_least(wanted: int, rank: int) -> Axes:
    """With new axes in front."""
    return [*[None] * (wanted - rank), *range(rank)]


def _in_depth(rank: int) -> Axes:
    return [*at_least(2, rank), *[None] * (rank < 3)]


def _as_column(rank: int) -> Axes:
    return [0, None] if rank == 1 else at_least(2, rank)


def _joined_shape(c: Context, pieces: Sequence[Array], axis: int) -> Shape:
    shape = pieces[0].shape
    for piece in pieces[1:]:
        if piece.rank != len(shape):
            raise Raises(ValueError, "all the input arrays must have same number of dimensions")
        shape = tuple(
            lengths.grown(c, "add", *pair)
            if each == axis
            else lengths.require_equal(c, *pair, _MISMATCH)
            for each, pair in enumerate(zip(shape, piece.shape, strict=True))
        )
    return shape


def joined(
    c: Context, pieces: Sequence[Array], axis: int, element: ScalarType, out: Symbol = NONE
) -> Array:
    """Each piece has a loop of its own, into which the loop that makes it can fuse."""
    axis = normalised_axis(axis, pieces[0].rank)
    shape = _joined_shape(c, pieces, axis)
    if is_none(out):
        result = views.allocate(c, element, shape, order=ordering.order_of(*pieces))
    else:
        result = as_out_of_shape(c, out, shape)
    first: Value = ZERO
    for piece in pieces:
        target = views.section(c, result, axis, first, piece.shape[axis])
        storing.assign(c, replace(target, shape=piece.shape), piece, fresh=is_none(out))
        first = c("add", first, piece.shape[axis])
    return result


def _joined_rows(c: Context, rows: Array, axes: Axes, axis: int) -> Array:
    """The rows of one array are the pieces, so their number need not be known."""
    axis, shifted = normalised_axis(axis, len(axes)), [a if a is None else a + 1 for a in axes]
    source = views.permuted(c, rows, [*shifted[:axis], 0, *shifted[axis:]])
    merged = lengths.product(c, source.shape[axis : axis + 2])
    return sharing.packed_copy(c, source, (*source.shape[:axis], merged, *source.shape[axis + 2 :]))


def _join(
    c: Context,
    arrays: Symbol,
    shaping: Shaping,
    axis_for: Callable[[int], int | None],
    dtype: Symbol = NONE,
    casting: Symbol = SAME_KIND_,
    out: Symbol = NONE,
) -> Symbol:
    """Join pieces that are shaped first. Their rank decides the axis; None flattens them."""
    arrays = present(c, arrays)
    if not storing.is_array_like(arrays):
        raise Raises(TypeError, "the arrays to join must be a sequence, such as a list or a tuple")
    if not is_none(out) and not is_none(dtype):
        raise Raises(TypeError, "only one of `out` and `dtype` may be given")
    given = arrays.items if isinstance(arrays, Tuple) else (to_array(c, arrays),)
    if not given:
        raise Raises(ValueError, _NOTHING)
    pieces = [to_array(c, piece) for piece in given]
    axis = axis_for(pieces[0].rank - (not isinstance(arrays, Tuple)))
    natural = common_element(c, given if axis is None else pieces)
    element = element_type(c, dtype, natural) if is_none(out) else as_out(c, out).element
    for piece, source in zip(pieces, given, strict=True):
        if axis is None and not isinstance(source, Array) and not piece.rank:
            piece = storing.from_nested(c, source, natural)  # a Python number is weak here
        require_casts(c, piece.element, element, casting)
    if not isinstance(arrays, Tuple):
        c.raise_unless(c("gt", pieces[0].shape[0], 0), ValueError, _NOTHING)
    if axis is None:
        return joined(c, [sharing.flat(c, piece) for piece in pieces], 0, element, out)
    if isinstance(arrays, Tuple):
        shaped = [views.permuted(c, piece, shaping(piece.rank)) for piece in pieces]
        return joined(c, shaped, axis, element, out)
    rows = pieces[0] if pieces[0].element == element else views.copied(c, pieces[0], element)
    return deliver(c, _joined_rows(c, rows, shaping(rows.rank - 1), axis), out)


@implements(np.concatenate, np.concat)
def _concatenate(
    c: Context,
    arrays: Symbol,
    /,
    axis: Symbol = ZERO_,
    out: Symbol = NONE,
    *,
    dtype: Symbol = NONE,
    casting: Symbol = SAME_KIND_,
) -> Symbol:
    along = known(c, axis, "an axis")
    return _join(c, arrays, lambda rank: at_least(0, rank), lambda _: along, dtype, casting, out)


@implements(np.stack)
def _stack(
    c: Context,
    arrays: Symbol,
    axis: Symbol = ZERO_,
    out: Symbol = NONE,
    *,
    dtype: Symbol = NONE,
    casting: Symbol = SAME_KIND_,
) -> Symbol:
    def new_axis(rank: int) -> int:
        return normalised_axis(known(c, axis, "an axis"), rank + 1)

    def shaping(rank: int) -> Axes:
        return [*range(new_axis(rank)), None, *range(new_axis(rank), rank)]

    return _join(c, arrays, shaping, new_axis, dtype, casting, out)


@implements(np.vstack, vars(np).get("row_stack"))
def _vstack(
    c: Context, tup: Symbol, *, dtype: Symbol = NONE, casting: Symbol = SAME_KIND_
) -> Symbol:
    return _join(c, tup, lambda rank: at_least(2, rank), lambda _: 0, dtype, casting)


@implements(np.hstack)
def _hstack(
    c: Context, tup: Symbol, *, dtype: Symbol = NONE, casting: Symbol = SAME_KIND_
) -> Symbol:
    return _join(c, tup, lambda rank: at_least(1, rank), lambda rank: int(rank > 1), dtype, casting)


@implements(np.dstack)
def _dstack(c: Context, tup: Symbol) -> Symbol:
    return _join(c, tup, _in_depth, lambda _: 2)


@implements(np.column_stack)
def _column_stack(c: Context, tup: Symbol) -> Symbol:
    return _join(c, tup, _as_column, lambda _: 1)


@implements(np.append)
def _append(c: Context, arr: Symbol, values: Symbol, axis: Symbol = NONE) -> Symbol:
    return _concatenate(c, Tuple((to_array(c, arr), to_array(c, values))), axis)


def _blocks_in(c: Context, arrays: Symbol, depth: int = 0) -> list[tuple[int, Array]]:
    if not isinstance(arrays, Tuple):
        return [(depth, to_array(c, arrays))]
    if arrays.container != "list":
        raise Raises(TypeError, "only lists can be used to arrange blocks")
    if not arrays.items:
        raise Raises(ValueError, "a list of blocks cannot be empty")
    return [found for item in arrays.items for found in _blocks_in(c, item, depth + 1)]


@implements(np.block)
def _block(c: Context, arrays: Symbol) -> Symbol:
    depths, blocks = zip(*_blocks_in(c, arrays), strict=True)
    if len(set(depths)) > 1:
        raise Raises(ValueError, "List depths are mismatched")
    rank, following = max(depths[0], *(block.rank for block in blocks)), iter(blocks)

    def assembled(part: Symbol, axis: int) -> Array:
        if not isinstance(part, Tuple):
            block = next(following)
            return views.permuted(c, block, at_least(rank, block.rank))
        pieces = [assembled(item, axis + 1) for item in part.items]
        return joined(c, pieces, axis, common_element(c, pieces))

    return assembled(arrays, -depths[0]) if depths[0] else views.copied(c, blocks[0])


def _register_at_least(function: Any, shaping: Shaping) -> None:
    @implements(function)
    def meaning(c: Context, *arys: Symbol) -> Symbol:
        arrays = [to_array(c, each) for each in arys]
        results = tuple(views.permuted(c, array, shaping(array.rank)) for array in arrays)
        return results[0] if len(results) == 1 else Tuple(results)


_register_at_least(np.atleast_1d, lambda rank: at_least(1, rank))
_register_at_least(np.atleast_2d, lambda rank: at_least(2, rank))
_register_at_least(np.atleast_3d, _in_depth)
