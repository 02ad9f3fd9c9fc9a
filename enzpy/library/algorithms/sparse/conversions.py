"""From each format to the others, and to and from dense arrays."""

from typing import Any

import numpy as np

from enzpy.library.algorithms.sparse import loops, patterns
from enzpy.library.algorithms.sparse.storage import (
    UNKNOWN,
    UNTIDY,
    as_indices,
    doubt,
    made,
    matters,
    require_small,
    sides,
    zeros_in,
)
from enzpy.library.algorithms.tools import note_hidden, refuse_unless, trusted

COMPRESSED = ("csr", "csc")
TABLES = ("lil", "dok")


def from_entries(
    is_array: bool, data: Any, rows: Any, columns: Any, shape: Any, hidden: int
) -> Any:
    require_small(max(shape[0], shape[1], len(data)))
    return made("coo", is_array, data, (as_indices(rows), as_indices(columns)), shape, hidden)


def from_dense(is_array: bool, dense: Any) -> Any:
    rows, columns = np.nonzero(matters(dense))
    data = dense[rows, columns]
    return from_entries(is_array, data, rows, columns, dense.shape, zeros_in(data))


def _entries(a: Any) -> Any:
    """In any order."""
    if a.format in TABLES:
        return a._entries()
    if a.format != "dia":
        return to_coo(a)
    offsets, data = a._pattern[0], a._data[:, : a._shape[1]]
    every_row = np.arange(data.shape[1]) - offsets[:, None]
    which, columns = np.nonzero((every_row >= 0) & (every_row < a._shape[0]) & matters(data))
    kept = data[which, columns]
    rows = columns - offsets[which]
    return from_entries(a._is_array, kept, rows, columns, a._shape, zeros_in(kept))


def to_coo(a: Any) -> Any:
    if a.format == "coo":
        return a
    if a.format not in COMPRESSED:
        return to_coo(to_compressed(a, "csr"))
    pattern = sides(a.format, (patterns.major_indices(a._pattern), a._pattern[0]))
    return made("coo", a._is_array, a._data, pattern, a._shape, a._hidden)


def sorted_as(a: Any, format: str, merges: bool) -> Any:
    a = _entries(a)
    slots, pattern = patterns.sort(*sides(format, a._pattern), sides(format, a._shape), merges)
    data = trusted(loops.added_at, a._data, slots, len(pattern[0]))
    hidden = a._hidden if len(data) == len(a._data) else doubt(a._hidden)
    hidden = 0 if merges and a._hidden == UNTIDY else hidden
    return made(format, a._is_array, data, pattern, a._shape, hidden)


def to_compressed(a: Any, format: str) -> Any:
    return a if a.format == format else sorted_as(a, format, a.format not in COMPRESSED)


def compressed(a: Any) -> Any:
    return a if a.format in COMPRESSED else to_compressed(a, "csr")


def listed(a: Any) -> Any:
    """In a format whose `_data` are just its entries."""
    return a if a.format == "coo" else compressed(a)


def stored(a: Any) -> Any:
    """In a format that has `_data`."""
    return compressed(a) if a.format in TABLES else a


def tidied_by_scipy(a: Any) -> None:
    """Many of its operations tidy their operand in place. Doing so would slow every program."""
    if a.format in ("coo", *COMPRESSED):
        untidy = UNTIDY if a._hidden == 0 or a._hidden == UNTIDY else UNKNOWN
        note_hidden(a, a._hidden if a.has_canonical_format else untidy)


def merged(a: Any) -> Any:
    if a.format == "coo":
        return to_coo(sorted_as(a, "csr", True))
    return sorted_as(a, a.format, True) if a.format in COMPRESSED else compressed(a)


def without_duplicates(a: Any) -> Any:
    found = merged(a)
    tidied_by_scipy(a)
    return found


def filtered(a: Any, keep: Any, hidden: int) -> Any:
    """`a` is `listed`."""
    if a.format == "coo":
        pattern = a._pattern[0][keep], a._pattern[1][keep]
    else:
        before = np.zeros(len(keep) + 1, np.int32)
        before[1:] = np.cumsum(keep)
        pattern = a._pattern[0][keep], before[a._pattern[1]]
    return made(a.format, a._is_array, a._data[keep], pattern, a._shape, hidden)


def as_scipy_stores(a: Any) -> Any:
    a = stored(a)
    has_none = a._hidden == 0 or a._hidden == UNTIDY
    return a if a.format == "dia" else filtered(a, (a._data != 0) | has_none, 0)


def to_dia(a: Any) -> Any:
    if a.format == "dia":
        return a
    a = _entries(a)
    (rows, columns), (height, width) = a._pattern, a._shape
    diagonals = columns.astype(np.int64) - rows + height
    is_used = np.zeros(height + width, np.bool_)
    is_used[diagonals] = True
    offsets, numbers = np.flatnonzero(is_used) - height, np.cumsum(is_used) - 1
    shape = len(offsets), width
    data = trusted(loops.added_at_pairs, a._data, numbers[diagonals], columns, shape)
    return made("dia", a._is_array, data, (as_indices(offsets),), a._shape, UNKNOWN)


def converted(a: Any, format: str | None) -> Any:
    if format is None or format == a.format:
        return a
    if format in COMPRESSED:
        return to_compressed(a, format)
    if format in ("dia", *TABLES):
        tidied_by_scipy(a)
    if format in TABLES:
        return made(format, a._is_array, None, to_coo(a), a._shape, 0)
    if format == "array":
        return to_dense(a)
    refuse_unless(
        format in ("coo", "dia"),
        "this sparse format is not supported",
        'Use "csr", "csc", "coo", "dia", "lil" or "dok".',
    )
    return to_coo(a) if format == "coo" else to_dia(a)


def to_dense(a: Any) -> Any:
    if a.format not in COMPRESSED:
        a = _entries(a)
        return trusted(loops.added_at_pairs, a._data, *a._pattern, a._shape)
    dense = trusted(loops.spread_out, a._data, a._pattern, sides(a.format, a._shape))
    return dense if a.format == "csr" else dense.T


def transposed(a: Any) -> Any:
    a, shape = stored(a), (a._shape[1], a._shape[0])
    if a.format == "dia":
        return to_dia(transposed(_entries(a)))
    if a.format == "coo":
        return made("coo", a._is_array, a._data, a._pattern[::-1], shape, a._hidden)
    format = "csc" if a.format == "csr" else "csr"
    return made(format, a._is_array, a._data, a._pattern, shape, a._hidden)
