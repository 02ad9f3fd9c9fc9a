"""Sums, extremes and diagonals."""

from typing import Any

import numpy as np

from enzpy.library.algorithms.sparse import loops
from enzpy.library.algorithms.sparse.conversions import (
    compressed,
    listed,
    tidied_by_scipy,
    to_coo,
    without_duplicates,
)
from enzpy.library.algorithms.sparse.dense_matrix import dense_result
from enzpy.library.algorithms.sparse.elementwise import DENSE_ADVICE
from enzpy.library.algorithms.tools import fixed, refuse_unless, trusted


def kept_axis(axis: int) -> int:
    if not -2 <= fixed(axis) <= 1:
        raise ValueError("axis out of range")
    return 1 - int(fixed(axis)) % 2


def along(a: Any, values: Any, axis: int) -> Any:
    """The sums of `values`, one for each entry of `a`, which is `listed`."""
    kept = kept_axis(axis)
    return trusted(loops.added_at, values, to_coo(a)._pattern[kept], a._shape[kept])


def total(a: Any, axis: int | None, dtype: Any, is_mean: bool) -> Any:
    a = listed(a)
    values = a._data if dtype is None else a._data.astype(dtype)
    if axis is None and not is_mean:
        tidied_by_scipy(a)
    if axis is None:
        return values.sum() / (a._shape[0] * a._shape[1]) if is_mean else values.sum()
    found = along(a, values.astype(values[:0].sum().dtype, copy=False), axis)
    found = found / a._shape[1 - kept_axis(axis)] if is_mean else found
    if a._is_array:
        return found
    return dense_result(False, found[None, :] if kept_axis(axis) else found[:, None])


def extreme(a: Any, axis: int | None, of_array: Any, of_pair: Any) -> Any:
    refuse_unless(
        axis is None, "this is not supported along an axis of a sparse matrix", DENSE_ADVICE
    )
    if a._shape[0] == 0 or a._shape[1] == 0:
        raise ValueError("zero-size array to reduction operation")
    data, zero = without_duplicates(a)._data, a.dtype.type(0)
    if len(data) == 0:
        return zero
    found = of_array(data)
    return found if len(data) == a._shape[0] * a._shape[1] else of_pair(found, zero)


def _on_diagonal(data: Any, rows: Any, columns: Any, k: int, length: int) -> Any:
    found = np.zeros(length, data.dtype)
    for p in range(len(data)):
        if columns[p] - rows[p] == k:
            found[min(rows[p], columns[p])] += data[p]
    return found


def diagonal_length(shape: Any, k: int) -> int:
    return int(max(min(shape[0] + min(k, 0), shape[1] - max(k, 0)), 0))


def diagonal(a: Any, k: int) -> Any:
    a = to_coo(a)
    return trusted(_on_diagonal, a._data, *a._pattern, k, diagonal_length(a._shape, k))


def count_nonzero(a: Any, axis: int | None) -> Any:
    a = without_duplicates(compressed(a))
    flags = (a._data != 0).astype(np.int64)
    return flags.sum() if axis is None else along(a, flags, axis)
