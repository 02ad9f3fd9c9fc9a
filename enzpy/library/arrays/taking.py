"""Functions that read the elements that indices or conditions pick."""

from collections.abc import Callable

import numpy as np

from enzpy.ir.nodes import ONE, Value, const
from enzpy.ir.types import BOOL, INT
from enzpy.library import gathering, lengths, sharing, storing, views
from enzpy.library.arrays.arguments import MINUS_ONE_, ZERO_, along_axis, deliver, one_of
from enzpy.library.arrays.elementwise import elementwise
from enzpy.library.context import Context
from enzpy.library.convert import as_scalar, present, promoted
from enzpy.library.lengths import Shape
from enzpy.library.registry import call, implements
from enzpy.library.sequences import items_of
from enzpy.library.storing import common_element, to_array
from enzpy.library.values import NONE, Array, Raises, Scalar, Static, Symbol, Tuple

RAISE_ = Static("raise")


def as_positions(c: Context, indices: Symbol) -> Array:
    """`indices` as int64, to which an array must cast within its kind."""
    indices = present(c, indices)
    if isinstance(indices, Array) and indices.element.is_float:
        raise Raises(TypeError, f"Cannot cast array data from {indices.element} to int64")
    is_ready = isinstance(indices, Array) and indices.element == INT
    return to_array(c, indices) if is_ready else storing.from_nested(c, indices, INT)


def in_range(
    c: Context, indices: Symbol, length: Value, mode: Symbol, from_end: bool = True
) -> Array:
    """A private copy of `indices`, in range by NumPy's `mode`. Some callers allow negative ones."""
    given, name = as_positions(c, indices), one_of(c, mode, "mode", ("raise", "wrap", "clip"))
    error = IndexError if from_end else ValueError
    if name == "raise" and from_end:
        return gathering.checked_indices(c, given, length)
    if name == "raise":
        within = elementwise(c, lambda i: c("within", i.value, length), given)
        c.raise_unless(call(c, np.all, within).value, error, "an index is out of range")
        return views.copied(c, given)
    is_possible = c("or", c("gt", length, 0), c("eq", views.size(c, given), 0))
    c.raise_unless(is_possible, error, "cannot index an empty axis")

    def moved(index: list[Value]) -> Value:
        i = views.read(c, given, index).value
        if name == "wrap":
            return c("mod", i, c("max", length, 1))
        return c("max", c("min", i, c("sub", length, 1)), 0)

    return views.tabulate(c, given.shape, moved)


def taken(c: Context, array: Array, positions: Array, axis: int) -> Array:
    """`np.take`, for positions that are known to be in range."""
    shape = (*array.shape[:axis], *positions.shape, *array.shape[axis + 1 :])
    picked = gathering.Selection(array, {axis: positions}, shape, axis)
    return views.tabulate(
        c, shape, lambda index: views.read(c, array, picked.place(c, index)).value
    )


@implements(np.take, method="take")
def _take(
    c: Context,
    a: Symbol,
    indices: Symbol,
    axis: Symbol = NONE,
    out: Symbol = NONE,
    mode: Symbol = RAISE_,
) -> Symbol:
    array, along = along_axis(c, a, axis)
    if isinstance(out, Array) and out.element.is_complex and not array.element.is_complex:
        raise Raises(TypeError, f"Cannot cast array data from {out.element} to {array.element}")
    result = taken(c, array, in_range(c, indices, array.shape[along], mode), along)
    return deliver(c, views.scalar_if_0d(c, result), out, any_cast=True)


def places_along(
    c: Context, array: Array, indices: Symbol, axis: int
) -> tuple[Shape, Callable[[list[Value]], Shape]]:
    """The shape of what `take_along_axis` picks, and the index into `array` of each element."""
    given = to_array(c, indices)
    if given.element.is_integer and given.rank != array.rank:
        raise Raises(ValueError, "`indices` and `arr` must have the same number of dimensions")
    positions = gathering.checked_indices(c, given, array.shape[axis])
    others = lengths.replaced(array.shape, axis, ONE)
    shape = lengths.broadcast_shapes(c, [positions.shape, others], IndexError)

    def place(index: list[Value]) -> Shape:
        position = views.read_broadcast(c, positions, index, shape).value
        return lengths.replaced(lengths.spread(c, index, shape, others), axis, position)

    return shape, place


@implements(np.take_along_axis)
def _take_along_axis(c: Context, arr: Symbol, indices: Symbol, axis: Symbol = MINUS_ONE_) -> Symbol:
    array, along = along_axis(c, arr, axis)
    shape, place = places_along(c, array, indices, along)
    return views.tabulate(c, shape, lambda index: views.read(c, array, place(index)).value)


@implements(np.compress)
def _compress(
    c: Context, condition: Symbol, a: Symbol, axis: Symbol = NONE, out: Symbol = NONE
) -> Symbol:
    mask = to_array(c, condition)
    if mask.rank != 1:
        raise Raises(ValueError, "condition must be a 1-d array")
    return _take(c, a, gathering.nonzero(c, mask)[0], axis, out)


@implements(method="compress")
def _compress_method(
    c: Context, a: Symbol, condition: Symbol, axis: Symbol = NONE, out: Symbol = NONE
) -> Symbol:
    return _compress(c, condition, a, axis, out)


@implements(np.extract)
def _extract(c: Context, condition: Symbol, arr: Symbol) -> Symbol:
    return _compress(c, sharing.flat(c, to_array(c, condition)), arr)


def _chosen_rows(c: Context, a: Symbol, rows: Array, mode: Symbol) -> Array:
    if not rows.rank:
        raise Raises(TypeError, "`choices` must be a sequence")
    c.raise_unless(c("gt", rows.shape[0], 0), ValueError, "`choices` must not be empty")
    which = in_range(c, a, rows.shape[0], mode, from_end=False)
    shape = lengths.broadcast_shapes(c, [which.shape, rows.shape[1:]])

    def item(index: list[Value]) -> Value:
        row = views.read_broadcast(c, which, index, shape).value
        return views.read(c, rows, [row, *lengths.spread(c, index, shape, rows.shape[1:])]).value

    return views.tabulate(c, shape, item)


@implements(np.choose, method="choose")
def _choose(
    c: Context, a: Symbol, choices: Symbol, out: Symbol = NONE, mode: Symbol = RAISE_
) -> Symbol:
    if not isinstance(choices, Tuple) or not choices.items:
        result = views.scalar_if_0d(c, _chosen_rows(c, a, to_array(c, choices), mode))
        return deliver(c, result, out, any_cast=True)
    element, count = common_element(c, choices.items), const(len(choices.items))

    def chosen(which: Scalar, *items: Symbol) -> Value:
        result, *others = (promoted(c, as_scalar(c, item), element) for item in items)
        for number, other in enumerate(others, start=1):
            result = c("select", c("eq", which.value, number), other, result)
        return result

    found = elementwise(c, chosen, in_range(c, a, count, mode, from_end=False), *choices.items)
    return deliver(c, found, out, any_cast=True)


@implements(np.select)
def _select(c: Context, condlist: Symbol, choicelist: Symbol, default: Symbol = ZERO_) -> Symbol:
    conditions, choices = items_of(c, condlist), [*items_of(c, choicelist), default]
    if not conditions or len(conditions) + 1 != len(choices):
        raise Raises(ValueError, "select needs one choice for each of at least one condition")
    if any(storing.natural_element(c, condition) != BOOL for condition in conditions):
        raise Raises(TypeError, "invalid entry in condlist: should be boolean ndarray")
    element = common_element(c, choices)

    def first_that_holds(*items: Symbol) -> Value:
        tests = [as_scalar(c, item).value for item in items[: len(conditions)]]
        *values, result = (c.cast(as_scalar(c, x).value, element) for x in items[len(tests) :])
        for test, value in zip(tests[::-1], values[::-1], strict=True):
            result = c("select", test, value, result)
        return result

    return to_array(c, elementwise(c, first_that_holds, *conditions, *choices))
