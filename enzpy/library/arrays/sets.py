"""`np.unique`, and arrays as sets. Of equal elements, the first is kept and has the derivative."""

from collections.abc import Callable
from typing import Any

import numpy as np

from enzpy.library import lengths, sharing, views
from enzpy.library.algorithms import sets
from enzpy.library.arrays.arguments import FALSE_, TRUE_, along_axis, flag, one_of
from enzpy.library.arrays.sorting import order_of_columns, sorting_order
from enzpy.library.context import Context
from enzpy.library.convert import truth
from enzpy.library.indexing import get_item
from enzpy.library.registry import call, implements
from enzpy.library.sequences import items_of
from enzpy.library.storing import to_array
from enzpy.library.values import EVERYTHING, NONE, Array, Scalar, Symbol, Tuple, is_none, literal

_EXTRAS = ("indices", "inverse_indices", "counts")


def _flat(c: Context, a: Symbol) -> Array:
    return sharing.flat(c, to_array(c, a))


@implements(np.unique)
def _unique(
    c: Context,
    ar: Symbol,
    return_index: Symbol = FALSE_,
    return_inverse: Symbol = FALSE_,
    return_counts: Symbol = FALSE_,
    axis: Symbol = NONE,
    *,
    equal_nan: Symbol = TRUE_,
    sorted: Symbol = TRUE_,  # False allows any order
) -> Symbol:
    array = to_array(c, ar)
    source, along = along_axis(c, array, axis)
    others = [each for each in range(source.rank) if each != along]
    width = lengths.product(c, [source.shape[each] for each in others])
    rows = sharing.rearranged(
        c, views.permuted(c, source, [along, *others]), (source.shape[along], width)
    )
    if others:
        keys = views.flipped(c, views.transposed(c, rows), [0])
        order, equal_nan = order_of_columns(c, keys), FALSE_
    else:
        order = sorting_order(c, 0, source)
    first, inverse, counts = items_of(
        c, c.inline(sets.groups, rows, order, Scalar(truth(c, equal_nan)))
    )
    if is_none(axis):
        inverse = sharing.reshaped(c, to_array(c, inverse), array.shape)
    values = get_item(c, source, Tuple((*[EVERYTHING] * along, first)))
    pairs = zip(
        (first, inverse, counts), (return_index, return_inverse, return_counts), strict=True
    )
    extras = [extra for extra, wanted in pairs if flag(c, wanted, "return_...")]
    return Tuple((values, *extras)) if extras else values


def _register_unique(function: Callable[..., object], *fields: str) -> None:
    @implements(function)
    def meaning(c: Context, x: Symbol) -> Symbol:
        found = call(c, np.unique, x, *(name in fields for name in _EXTRAS), equal_nan=False)
        return Tuple(found.items, "named tuple", ("values", *fields)) if fields else found


_register_unique(np.unique_values)
_register_unique(np.unique_counts, "counts")
_register_unique(np.unique_inverse, "inverse_indices")
_register_unique(np.unique_all, *_EXTRAS)


@implements(np.isin)
def _isin(
    c: Context,
    element: Symbol,
    test_elements: Symbol,
    assume_unique: Symbol = FALSE_,  # this and `kind` only choose NumPy's algorithm
    invert: Symbol = FALSE_,
    *,
    kind: Symbol = NONE,
) -> Symbol:
    if not is_none(kind):
        one_of(c, kind, "kind", ("sort", "table"))
    found = c.inline(sets.is_among, to_array(c, element), _flat(c, test_elements))
    return to_array(c, call(c, np.not_equal, found, truth(c, invert)))


@implements(vars(np).get("in1d"))
def _in1d(c: Context, ar1: Symbol, ar2: Symbol, *args: Symbol, **options: Symbol) -> Symbol:
    return _isin(c, _flat(c, ar1), ar2, *args, **options)


def _on_sets(
    c: Context, function: Callable[..., Any], a: Symbol, b: Symbol, unique: Symbol
) -> Symbol:
    return c.inline(function, _flat(c, a), _flat(c, b), literal(flag(c, unique, "assume_unique")))


@implements(np.intersect1d)
def _intersect1d(
    c: Context,
    ar1: Symbol,
    ar2: Symbol,
    assume_unique: Symbol = FALSE_,
    return_indices: Symbol = FALSE_,
) -> Symbol:
    found = _on_sets(c, sets.intersection, ar1, ar2, assume_unique)
    return found if flag(c, return_indices, "return_indices") else items_of(c, found)[0]


@implements(np.union1d)
def _union1d(c: Context, ar1: Symbol, ar2: Symbol) -> Symbol:
    return _unique(c, call(c, np.concatenate, (_flat(c, ar1), _flat(c, ar2))))


@implements(np.setdiff1d)
def _setdiff1d(c: Context, ar1: Symbol, ar2: Symbol, assume_unique: Symbol = FALSE_) -> Symbol:
    return _on_sets(c, sets.difference, ar1, ar2, assume_unique)


@implements(np.setxor1d)
def _setxor1d(c: Context, ar1: Symbol, ar2: Symbol, assume_unique: Symbol = FALSE_) -> Symbol:
    return _on_sets(c, sets.symmetric_difference, ar1, ar2, assume_unique)
