"""An array with items inserted or removed."""

from dataclasses import replace
from functools import partial

import numpy as np

from enzpy.ir.nodes import ZERO, Value
from enzpy.ir.types import BOOL, INT
from enzpy.library import gathering, indexing, lengths, slicing, storing, views
from enzpy.library.arrays.arguments import along_axis, as_axes
from enzpy.library.arrays.joining import at_least, joined
from enzpy.library.arrays.reshaping import broadcast_view
from enzpy.library.arrays.taking import taken
from enzpy.library.context import Context, known
from enzpy.library.convert import as_index, present, truth
from enzpy.library.folding import fold_over
from enzpy.library.registry import call, implements
from enzpy.library.sequences import unpack
from enzpy.library.storing import to_array
from enzpy.library.values import (
    EVERYTHING,
    NONE,
    Array,
    Raises,
    Refusal,
    Scalar,
    Slice,
    Static,
    Symbol,
    Tuple,
    literal,
)

_BOTH_ENDS = Static("fb")


def _around(c: Context, array: Array, axis: int, stop: Value, start: Value) -> list[Array]:
    """What is before `stop`, and what is from `start` on."""
    rest = c("sub", array.shape[axis], start)
    return [views.section(c, array, axis, ZERO, stop), views.section(c, array, axis, start, rest)]


def _is_single(obj: Symbol) -> bool:
    return not isinstance(obj, Slice) and not storing.is_array_like(obj)


@implements(np.delete)
def _delete(c: Context, arr: Symbol, obj: Symbol, axis: Symbol = NONE) -> Symbol:
    (array, along), obj = along_axis(c, arr, axis), present(c, obj)
    length = array.shape[along]
    if _is_single(obj):
        if storing.natural_element(c, obj) == BOOL:
            raise Raises(ValueError, "a mask for `np.delete` must have one dimension")
        place = slicing.checked_index(c, obj, length)
        pieces = _around(c, array, along, place, c("add", place, 1))
        return joined(c, pieces, along, array.element)
    obj = gathering.index_array(c, obj)
    if isinstance(obj, Array) and obj.element == BOOL:
        problem = "a mask for `np.delete` must have one dimension, as long as the axis"
        if obj.rank != 1:
            raise Raises(ValueError, problem)
        lengths.require_equal(c, obj.shape[0], length, problem)
    kept = call(c, np.ones, length, bool)
    indexing.set_item(c, kept, obj, literal(False))
    result = taken(c, array, gathering.nonzero(c, kept)[0], along)
    return replace(result, order_known=not along)


def _slots(places: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Where the old items and the new ones end up. It is a counting sort, which is stable."""
    old, new = np.zeros(length + 1, np.int64), np.empty(len(places), np.int64)
    for place in places:
        old[place] += 1
    inserted = np.int64(0)
    for place in range(length + 1):
        old[place], inserted = place + inserted, inserted + old[place]
    for k in range(len(places)):
        new[k] = old[places[k]]
        old[places[k]] += 1
    return old[:length], new


def _insert_one(c: Context, array: Array, axis: int, obj: Symbol, values: Array) -> Array:
    length = array.shape[axis]
    place = c("wrap", as_index(c, obj), length)
    c.raise_unless(c("within", place, c("add", length, 1)), IndexError, "index out of range")
    values = call(c, np.moveaxis, values, 0, axis)
    shape = lengths.replaced(array.shape, axis, values.shape[axis])
    lengths.require_broadcasts(c, values.shape, shape)
    before, after = _around(c, array, axis, place, place)
    return joined(c, [before, broadcast_view(c, values, shape), after], axis, array.element)


def _insert_many(c: Context, array: Array, axis: int, obj: Symbol, values: Array) -> Array:
    length = array.shape[axis]
    if isinstance(obj, Slice):
        obj = indexing.get_item(c, call(c, np.arange, length), obj)
    given = to_array(c, gathering.index_array(c, obj))
    if given.rank > 1:
        raise Raises(ValueError, "the indices for `np.insert` must have one dimension")
    if given.element.is_float:
        raise Raises(IndexError, "arrays used as indices must be of integer type")

    def counted_from_start(index: list[Value]) -> Value:
        place = c("wrap", c.cast(views.read(c, given, index).value, INT), length)
        return c("select", c("lt", place, 0), c("add", length, 1), place)  # still out of range

    places = views.tabulate(c, given.shape, counted_from_start)
    places = gathering.checked_indices(c, places, c("add", length, 1))
    count = c("select", c("eq", given.shape[0], 1), values.shape[axis], given.shape[0])
    slots = c.inline(_slots, broadcast_view(c, places, (count,)), Scalar(length))
    shape = lengths.replaced(array.shape, axis, lengths.grown(c, "add", length, count))
    result = views.allocate(c, array.element, shape)
    for where, source in zip(unpack(c, slots, 2), (array, values), strict=True):
        indexing.set_item(c, result, Tuple((*[EVERYTHING] * axis, where)), source)
    return result


@implements(np.insert)
def _insert(c: Context, arr: Symbol, obj: Symbol, values: Symbol, axis: Symbol = NONE) -> Symbol:
    (array, along), obj = along_axis(c, arr, axis), present(c, obj)
    if not isinstance(obj, Slice) and storing.natural_element(c, obj) == BOOL:
        problem = "`np.insert` at a mask is not supported"  # its meaning changed in NumPy 2.2
        raise Refusal(problem, "Pass `np.flatnonzero(mask)`.")
    new = storing.from_nested(c, values, array.element)
    if new.rank > array.rank:
        problem = "inserting values that have more axes than the array is not supported"
        raise Refusal(problem, "Use `np.ravel` on them.")
    new = views.permuted(c, new, at_least(array.rank, new.rank))
    return (_insert_one if _is_single(obj) else _insert_many)(c, array, along, obj, new)


@implements(np.trim_zeros)
def _trim_zeros(c: Context, filt: Symbol, trim: Symbol = _BOTH_ENDS, axis: Symbol = NONE) -> Symbol:
    array, ends = present(c, filt), str(known(c, trim, "`trim`")).lower()
    if not isinstance(array, Array) or not array.rank:
        problem = f"`np.trim_zeros` of {array.describe()} is not supported"
        raise Refusal(problem, "Pass an array with at least one axis.")
    if ends not in ("fb", "bf", "f", "b"):
        raise Raises(ValueError, f"unexpected character(s) in `trim`: {ends!r}")
    whole = array

    def widen(each: int, index: list[Value], span: list[Value]) -> list[Value]:
        is_set, i = truth(c, views.read(c, whole, index)), index[each]
        wider = c("min", span[0], i), c("max", span[1], c("add", i, 1))
        return [c("select", is_set, *pair) for pair in zip(wider, span, strict=True)]

    for each in as_axes(c, axis, array.rank):
        length, step = whole.shape[each], partial(widen, each)
        first, stop = fold_over(c, whole.shape, range(whole.rank), [length, ZERO], step)
        first = first if "f" in ends else ZERO
        stop = stop if "b" in ends else length
        array = views.section(c, array, each, first, c("max", c("sub", stop, first), 0))
    return array
