"""Calls of `runtime/patterns.py`."""

from typing import Any

import numpy as np

from enzpy.library.algorithms.sparse.storage import as_indices, require_small
from enzpy.library.algorithms.tools import native, new, scratch


def _new(length: int) -> Any:
    return new((length,), np.int64)


def _work(length: int) -> Any:
    return scratch(length, np.int64)


def is_sorted(pattern: Any, strictly: bool) -> bool:
    indices, starts = pattern
    return bool(native("count_disorder", starts, indices, int(strictly), _new(1))[0][0] == 0)


def major_indices(pattern: Any) -> Any:
    indices, starts = pattern
    return as_indices(native("rows_of_entries", starts, _new(len(indices)))[0])


def _compressed(indices: Any, starts: Any) -> tuple[Any, Any]:
    require_small(starts[-1])
    return as_indices(indices[: starts[-1]]), as_indices(starts)


def sort(major: Any, minor: Any, lengths: Any, merges: bool) -> tuple[Any, Any]:
    """Where each entry goes, and the compressed pattern."""
    count = len(major)
    work = _work(count), _work(count), _work(lengths[1] + 1)
    slots, starts, indices = native(
        "sort_entries", major, minor, merges, *work, _new(count), _new(lengths[0] + 1), _new(count)
    )
    return slots, _compressed(indices, starts)


def unite(a: Any, b: Any, width: int) -> tuple[Any, Any, Any]:
    """Where the entries of each go, and the pattern of both."""
    given = a[1], a[0], b[1], b[0], is_sorted(a, True) & is_sorted(b, True)
    slots, room = (_new(len(a[0])), _new(len(b[0]))), len(a[0]) + len(b[0]) + 1
    a_slots, b_slots, starts, indices = native(
        "unite", *given, _work(width), _work(width), *slots, _new(len(a[1])), _new(room)
    )
    return a_slots, b_slots, _compressed(indices, starts)


def of_product(a: Any, b: Any, width: int) -> tuple[Any, Any]:
    given = a[1], a[0], b[1], b[0], _work(width), _work(width + 1)
    (starts,) = native("starts_of_product", *given, _new(len(a[1])))
    require_small(starts[-1])
    (indices,) = native("columns_of_product", *given, _new(starts[-1]))
    return as_indices(indices), as_indices(starts)
