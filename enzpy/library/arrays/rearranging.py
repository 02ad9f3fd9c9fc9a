"""The same elements in another order: flipped, turned or rolled."""

import numpy as np

from enzpy.ir.nodes import ZERO, Const, Value, const
from enzpy.library import ordering, sharing, storing, views
from enzpy.library.arrays.arguments import (
    ONE_,
    ZERO_,
    as_axes,
    as_axis,
    as_axis_list,
    normalised_axis,
)
from enzpy.library.arrays.reshaping import swapped
from enzpy.library.context import Context, known
from enzpy.library.convert import as_index
from enzpy.library.creation import as_integers
from enzpy.library.merge import select
from enzpy.library.registry import implements
from enzpy.library.storing import to_array
from enzpy.library.values import NONE, Array, Raises, Symbol, is_none, literal

_FIRST_TWO = literal((0, 1))
_LARGEST_FIXED_SHIFT = 2**32


@implements(np.flip)
def _flip(c: Context, m: Symbol, axis: Symbol = NONE) -> Symbol:
    array = to_array(c, m)
    return views.scalar_if_0d(c, views.flipped(c, array, as_axes(c, axis, array.rank)))


@implements(np.flipud)
def _flipud(c: Context, m: Symbol) -> Symbol:
    return _flip(c, m, ZERO_)


@implements(np.fliplr)
def _fliplr(c: Context, m: Symbol) -> Symbol:
    return _flip(c, m, ONE_)


@implements(np.rot90)
def _rot90(c: Context, m: Symbol, k: Symbol = ONE_, axes: Symbol = _FIRST_TWO) -> Symbol:
    array = to_array(c, m)
    plane, turns = as_axes(c, axes, array.rank), c("mod", as_index(c, k), 4)
    if len(plane) != 2:
        raise Raises(ValueError, "len(axes) must be 2.")
    result: Symbol = array
    for count in (1, 2, 3):
        array = swapped(c, views.flipped(c, array, plane[1:]), *plane)
        result = select(c, c("eq", turns, count), array, result)
    return result


@implements(np.rollaxis)
def _rollaxis(c: Context, a: Symbol, axis: Symbol, start: Symbol = ZERO_) -> Symbol:
    array, place = to_array(c, a), known(c, start, "`start`")
    moved = as_axis(c, axis, array.rank)
    place = place if place == array.rank else normalised_axis(place, array.rank)
    before, after = (
        [each for each in side if each != moved]
        for side in (range(place), range(place, array.rank))
    )
    return views.permuted(c, array, [*before, moved, *after])


def _rolled_by_constants(c: Context, array: Array, shifts: list[int]) -> Array:
    """One loop, which can fuse. The optimiser knows this index, and splits off the boundaries."""

    def item(index: list[Value]) -> Value:
        source = [
            c("mod", c("sub" if shift > 0 else "add", i, const(abs(shift))), n) if shift else i
            for i, shift, n in zip(index, shifts, array.shape, strict=True)
        ]
        return views.read(c, array, source).value

    return views.tabulate(c, array.shape, item, ordering.order_of(array))


def _rolled_in_pieces(c: Context, array: Array, axis: int, shift: Value) -> Array:
    length = array.shape[axis]
    wrapped = c("mod", shift, c("max", length, 1))
    rest = c("sub", length, wrapped)
    result = views.allocate(c, array.element, array.shape, order=ordering.order_of(array))
    for source, target, count in ((rest, ZERO, wrapped), (ZERO, wrapped, rest)):
        piece = views.section(c, array, axis, source, count)
        storing.assign(c, views.section(c, result, axis, target, count), piece, fresh=True)
    return result


@implements(np.roll)
def _roll(c: Context, a: Symbol, shift: Symbol, axis: Symbol = NONE) -> Symbol:
    array = to_array(c, a)
    if is_none(axis):
        rolled = to_array(c, _roll(c, sharing.flat(c, array), shift, ZERO_))
        return sharing.reshaped(c, rolled, array.shape)
    axes, shifts = as_axis_list(c, axis, array.rank), as_integers(c, shift)
    axes = axes * len(shifts) if len(axes) == 1 else axes
    shifts = shifts * len(axes) if len(shifts) == 1 else shifts
    if len(axes) != len(shifts):
        raise Raises(ValueError, "`shift` and `axis` cannot be broadcast together")
    fixed, result = [0] * array.rank, array
    for each, by in zip(axes, shifts, strict=True):
        if isinstance(by, Const) and abs(by.value) < _LARGEST_FIXED_SHIFT:
            fixed[each] += by.value
        else:
            result = _rolled_in_pieces(c, result, each, by)
    return _rolled_by_constants(c, result, fixed) if any(fixed) or result is array else result
