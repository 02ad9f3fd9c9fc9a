"""Sums, scaling and other operations on matching entries."""

from typing import Any

import numpy as np

from enzpy.library.algorithms.sparse import loops, patterns
from enzpy.library.algorithms.sparse.conversions import (
    compressed,
    filtered,
    listed,
    stored,
    to_compressed,
    to_coo,
    to_dense,
    to_dia,
    without_duplicates,
)
from enzpy.library.algorithms.sparse.dense_matrix import dense_result
from enzpy.library.algorithms.sparse.storage import (
    is_sparse,
    made,
    matters,
    sides,
    with_data,
    zeros_in,
)
from enzpy.library.algorithms.tools import refuse_unless, trusted

DENSE_ADVICE = "Use `.toarray()`."


def is_scalar(x: Any) -> bool:
    return not is_sparse(x) and np.ndim(x) == 0


def _require_same_shape(one: Any, other: Any) -> None:
    if one[0] != other[0] or one[1] != other[1]:
        raise ValueError("inconsistent shapes")


def scaled(a: Any, factor: Any) -> Any:
    a = stored(a)
    return with_data(a, a._data * factor)


def mapped(a: Any, function: Any) -> Any:
    """`function` of zero is zero."""
    a = without_duplicates(a)
    return with_data(a, function(a._data))


def _combined(a: Any, b: Any, function: Any, needs_both: bool) -> Any:
    _require_same_shape(a._shape, b._shape)
    left = compressed(a)
    right, dtype = to_compressed(b, left.format), np.result_type(a.dtype, b.dtype)
    width = sides(left.format, a._shape)[1]
    a_slots, b_slots, pattern = patterns.unite(left._pattern, right._pattern, width)
    count = len(pattern[0])
    data = function(
        trusted(loops.added_at, left._data.astype(dtype, copy=False), a_slots, count),
        trusted(loops.added_at, right._data.astype(dtype, copy=False), b_slots, count),
    )
    found = made(left.format, a._is_array, data, pattern, a._shape, zeros_in(data))
    if needs_both:
        in_a, in_b = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
        in_a[a_slots], in_b[b_slots] = True, True
        keep = (in_a & in_b & matters(data)) | (data != 0)
        found = filtered(found, keep, zeros_in(data[keep]))
    return found


def paired(a: Any, b: Any, function: Any, needs_both: bool = False) -> Any:
    """`function` of two zeros is zero. If it `needs_both`, so is that of one."""
    found = _combined(a, b, function, needs_both)
    return to_dia(found) if a.format == "dia" and b.format == "dia" else found


def extreme(a: Any, other: Any, function: Any) -> Any:
    if is_sparse(other):
        return _combined(a, other, function, False)
    stays_sparse = is_scalar(other) and function(other, 0) == 0
    refuse_unless(stays_sparse, "this result would have no zeros to leave out", DENSE_ADVICE)
    found = mapped(compressed(a), lambda x: function(x, other))
    found._hidden = zeros_in(found._data)
    return found


def compared(a: Any, other: Any, function: Any) -> Any:
    """With the entries for which it holds."""
    refuse_unless(
        (is_sparse(other) and not function(0, 0)) or (is_scalar(other) and not function(0, other)),
        "this comparison of a sparse matrix is not supported",
        DENSE_ADVICE,
    )
    if is_sparse(other):
        found = _combined(a, other, function, False)
    else:
        found = mapped(compressed(a), lambda x: function(x, other))
    return filtered(found, found._data, 0)


def summed(a: Any, other: Any, function: Any, is_reflected: bool) -> Any:
    """`function` adds or subtracts."""
    if is_sparse(other):
        if a.format == "dia" and other.format == "csc" and function is np.add:
            return paired(other, a, function)
        return paired(a, other, function)
    if is_scalar(other):
        if other != 0:
            raise NotImplementedError("adding a nonzero scalar to a sparse array is not supported")
        refuse_unless(not matters(other), "adding an active zero is not supported", DENSE_ADVICE)
        return scaled(a, -1) if is_reflected and function is np.subtract else a.copy()
    dense = np.broadcast_to(np.asarray(other), a._shape)
    found = function(dense, to_dense(a)) if is_reflected else function(to_dense(a), dense)
    return dense_result(a._is_array, found)


def multiplied(a: Any, other: Any) -> Any:
    if is_scalar(other):
        return scaled(a, other)
    if is_sparse(other):
        refuse_unless(
            a._shape[0] == other._shape[0] and a._shape[1] == other._shape[1],
            "multiplying sparse matrices of different shapes, entry by entry, is not supported",
            "Use `.toarray()` of the smaller.",
        )
        return paired(a, other, np.multiply, True)
    dense = np.atleast_2d(np.asarray(other))
    refuse_unless(
        (a._shape[0] != 1 or dense.shape[0] == 1) and (a._shape[1] != 1 or dense.shape[1] == 1),
        "broadcasting a sparse matrix is not supported",
        DENSE_ADVICE,
    )
    entries = to_coo(compressed(a))
    found = with_data(entries, entries._data * np.broadcast_to(dense, a._shape)[entries._pattern])
    return to_dia(found) if a.format == "dia" else found


def divided(a: Any, other: Any) -> Any:
    refuse_unless(
        not is_sparse(other), "dividing by a sparse matrix is not supported", DENSE_ADVICE
    )
    if not is_scalar(other):
        return multiplied(a, np.divide(1, np.asarray(other)))
    a = stored(a)
    is_widened = a.dtype.kind != "c"
    return with_data(a, (a._data.astype(np.float64) if is_widened else a._data) * (1 / other))


def raised(a: Any, exponent: Any) -> Any:
    if not is_scalar(exponent):
        raise NotImplementedError("input is not scalar")
    if exponent == 0:
        raise NotImplementedError("zero power is not supported as it would densify the matrix")
    refuse_unless(
        exponent > 0 or listed(a)._hidden == 0,
        "a negative power of an entry that cancelled to zero has no derivative",
        "Build the matrix from `(values, (rows, columns))`.",
    )
    return mapped(a, lambda x: x**exponent)
