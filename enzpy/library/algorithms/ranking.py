"""Sorting and searching, in NumPy's order: NaN comes last.

Comparisons are joined by `|` and `&`, because a branch on them would be mispredicted.
"""

from typing import Any

import numpy as np

from enzpy.annotations import stop_gradient


def reorder(values: Any, order: Any) -> None:
    """Rearrange the indices in `order` to sort `values`, by a merge sort that keeps ties."""
    n = len(order)
    keys, places = np.empty((2, n), values.dtype), np.empty((2, n), np.int64)
    for k in range(n):
        keys[0, k], places[0, k] = stop_gradient(values[order[k]]), order[k]
    width, old = 1, 0
    while width < n:
        for run in range((n - 1) // (2 * width) + 1):
            i = 2 * width * run
            j = middle = min(i + width, n)
            end = min(j + width, n)
            for k in range(i, end):
                a, b = keys[old, min(i, n - 1)], keys[old, min(j, n - 1)]
                second = (i >= middle) | ((j < end) & ((b < a) | ((a != a) & (b == b))))
                keys[1 - old, k] = b if second else a
                places[1 - old, k] = places[old, j if second else i]
                i, j = i + 1 - int(second), j + int(second)
        width, old = 2 * width, 1 - old
    for k in range(n):
        order[k] = places[old, k]


def reorder_by_rows(keys: Any, order: Any) -> None:
    """The last row of `keys` matters most."""
    for row in keys:
        reorder(row, order)


def bisect(ascending: Any, x: Any, after_ties: bool) -> int:
    low, count = 0, len(ascending)
    while count > 0:
        half = count >> 1
        y = ascending[low + half]
        passed = (y <= x) | (x != x) if after_ties else (y < x) | ((x != x) & (y == y))
        low, count = (low + half + 1, count - half - 1) if passed else (low, half)
    return low


def digitize(x: Any, bins: Any, right: bool) -> Any:
    side: Any = "left" if right else "right"
    if not np.any(bins[1:] < bins[:-1]):
        return np.searchsorted(bins, x, side)
    if np.any(bins[1:] > bins[:-1]):
        raise ValueError("bins must be monotonically increasing or decreasing")
    return len(bins) - np.searchsorted(bins[::-1], x, side)
