"""Sorting. The order is found with no derivative, and the values are then gathered by it."""

from typing import Any

import numpy as np

from enzpy.ir.nodes import ZERO, Value
from enzpy.library import lengths, ranking, storing, views
from enzpy.library.arrays.arguments import MINUS_ONE_, along_axis, as_axis
from enzpy.library.context import Context, known
from enzpy.library.convert import present
from enzpy.library.registry import call, implements
from enzpy.library.sequences import items_of
from enzpy.library.storing import to_array
from enzpy.library.values import NONE, Array, Raises, Scalar, Static, Symbol, is_none

_INTROSELECT = Static("introselect")


def sorting_order(c: Context, axis: int, *keys: Array) -> Array:
    """The indices along `axis` that sort arrays of one shape. The last key matters most."""
    shape = keys[0].shape
    order = views.tabulate(c, shape, lambda index: index[axis])
    with c.nest(shape, [other for other in range(len(shape)) if other != axis]) as index:
        for key in keys:
            ranking.reorder(c, *(views.line(c, x, index, axis) for x in (key, order)))
    return order


def order_of_columns(c: Context, keys: Array) -> Array:
    """As `sorting_order`, for any number of keys. They are the rows of a matrix."""
    order = views.tabulate(c, keys.shape[1:], lambda index: index[0])
    with c.nest(keys.shape, [0], mark="serial") as index:
        ranking.reorder(c, views.line(c, keys, index, 1), order)
    return order


def sorted_along(c: Context, array: Array, axis: int) -> Array:
    order = sorting_order(c, axis, array)

    def item(index: list[Value]) -> Value:
        place = views.read(c, order, index).value
        return views.read(c, array, lengths.replaced(index, axis, place)).value

    return views.tabulate(c, array.shape, item)


def _check_options(c: Context, function: Any, *args: Any, **options: Symbol) -> None:
    """Every kind gets the same stable sort, but NumPy must know its name."""
    try:
        function([0], *args, **{name: known(c, x, f"`{name}`") for name, x in options.items()})
    except (TypeError, ValueError) as error:
        raise Raises(type(error), str(error)) from None


@implements(np.sort)
def _sort(
    c: Context, a: Symbol, axis: Symbol = MINUS_ONE_, kind: Symbol = NONE, *, stable: Symbol = NONE
) -> Symbol:
    _check_options(c, np.sort, kind=kind, stable=stable)
    array = to_array(c, a)
    if not is_none(axis):
        as_axis(c, axis, array.rank)  # unlike `argsort`, this gives a 0-d array no axis
    return sorted_along(c, *along_axis(c, array, axis))


@implements(np.argsort, method="argsort")
def _argsort(
    c: Context, a: Symbol, axis: Symbol = MINUS_ONE_, kind: Symbol = NONE, *, stable: Symbol = NONE
) -> Symbol:
    _check_options(c, np.sort, kind=kind, stable=stable)
    array, along = along_axis(c, a, axis)
    return sorting_order(c, along, array)


@implements(method="sort")
def _sort_in_place(
    c: Context, a: Array, axis: Symbol = MINUS_ONE_, kind: Symbol = NONE, *, stable: Symbol = NONE
) -> Symbol:
    _check_options(c, np.sort, kind=kind, stable=stable)
    result = sorted_along(c, a, as_axis(c, axis, a.rank))
    views.require_writable(c, a)
    storing.assign(c, a, result, fresh=True)
    return NONE


def _check_partition(c: Context, array: Array, kth: Symbol, axis: Symbol, kind: Symbol) -> None:
    """A sorted array is partitioned about every place, so only the arguments need any work."""
    _check_options(c, np.partition, 0, kind=kind)
    size, places = views.size(c, array), to_array(c, kth)
    length = size if is_none(axis) else array.shape[as_axis(c, axis, array.rank)]
    if not places.element.is_integer:
        raise Raises(TypeError, "Partition index must be integer")
    if places.rank > 1:
        raise Raises(ValueError, "kth array must have dimension <= 1")
    fits = call(
        c,
        np.logical_and,
        *(
            call(c, test, places, bound)
            for test, bound in ((np.less, length), (np.greater_equal, c("neg", length)))
        ),
    )
    ok = c("or", call(c, np.all, fits).value, c("eq", size, ZERO))
    c.raise_unless(ok, ValueError, "kth out of bounds")


@implements(np.partition)
def _partition(
    c: Context, a: Symbol, kth: Symbol, axis: Symbol = MINUS_ONE_, kind: Symbol = _INTROSELECT
) -> Symbol:
    array = to_array(c, a)
    _check_partition(c, array, kth, axis, kind)
    return _sort(c, array, axis)


@implements(np.argpartition, method="argpartition")
def _argpartition(
    c: Context, a: Symbol, kth: Symbol, axis: Symbol = MINUS_ONE_, kind: Symbol = _INTROSELECT
) -> Symbol:
    array = call(c, np.atleast_1d, a)
    _check_partition(c, array, kth, axis, kind)
    return _argsort(c, array, axis)


@implements(method="partition")
def _partition_in_place(
    c: Context, a: Array, kth: Symbol, axis: Symbol = MINUS_ONE_, kind: Symbol = _INTROSELECT
) -> Symbol:
    _check_partition(c, a, kth, axis, kind)
    return _sort_in_place(c, a, axis)


@implements(np.lexsort)
def _lexsort(c: Context, keys: Symbol, axis: Symbol = MINUS_ONE_) -> Symbol:
    keys, none_given = present(c, keys), "need sequence of keys with len > 0 in lexsort"
    if isinstance(keys, Array) and keys.rank == 2:
        as_axis(c, axis, 1)
        c.raise_unless(c("gt", keys.shape[0], 0), TypeError, none_given)
        return order_of_columns(c, keys)
    arrays = [to_array(c, key) for key in items_of(c, keys)]
    if not arrays:
        raise Raises(TypeError, none_given)
    problem = "all keys need to be the same shape"
    for other in arrays[1:]:
        lengths.require_equal_shapes(c, arrays[0].shape, other.shape, problem)
    if not arrays[0].rank:
        return Scalar(ZERO, weak=False)
    return sorting_order(c, as_axis(c, axis, arrays[0].rank), *arrays)
