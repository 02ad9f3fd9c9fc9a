"""Reading and writing entries and blocks."""

from typing import Any

import numpy as np

from enzpy.library.algorithms.sparse import loops, patterns
from enzpy.library.algorithms.sparse.conversions import from_entries, sorted_as, to_coo, to_dense
from enzpy.library.algorithms.sparse.dense_matrix import dense_result
from enzpy.library.algorithms.sparse.storage import (
    as_indices,
    become,
    doubt,
    is_sparse,
    made,
    require_small,
    sides,
)
from enzpy.library.algorithms.tools import refuse_unless, trusted


def _is_number(index: Any) -> bool:
    return not isinstance(index, slice) and np.ndim(index) == 0


def _checked(index: Any, length: int) -> Any:
    """A number, or an array of them."""
    if isinstance(index, slice):
        return np.arange(length)[index]
    if _is_number(index):
        if not -length <= index < length:
            raise IndexError("index out of range")
        return int(index + length if index < 0 else index)
    given = np.asarray(index)
    if given.dtype == np.bool_:
        return np.arange(length)[given]
    if ((given < -length) | (given >= length)).any():
        raise IndexError("index out of range")
    return np.where(given < 0, given + length, given)


def located(key: Any, shape: Any) -> tuple[Any, Any]:
    """Rows and columns, which broadcast to the shape of what they select."""
    refuse_unless(not is_sparse(key), "a sparse index is not supported", "Use `.multiply`.")
    first, second = key if isinstance(key, tuple) else (key, slice(None))
    rows, columns = _checked(first, shape[0]), _checked(second, shape[1])
    has_slice = isinstance(first, slice) or isinstance(second, slice)
    if has_slice and not _is_number(rows) and not _is_number(columns):
        return rows.reshape(-1, 1), columns.reshape(1, -1)
    return rows, columns


def require_two_axes(a: Any, rows: Any, columns: Any) -> None:
    refuse_unless(
        not a._is_array or (np.ndim(rows) != 0 and np.ndim(columns) != 0),
        "a sparse array with one axis is not supported",
        "Index with a list or a slice: `a[[i], :]`.",
    )


def _block(a: Any, rows: Any, columns: Any, is_every_minor: bool) -> Any:
    (major, minor), (indices, starts) = sides(a.format, (rows, columns)), a._pattern
    places, _, starts = trusted(loops.runs, starts, major)
    indices = indices[places]
    if not is_every_minor:
        width, numbers = sides(a.format, a._shape)[1], as_indices(np.arange(len(minor)))
        _, (uses, first_use) = patterns.sort(as_indices(minor), numbers, (width, len(minor)), False)
        copies, owners, before = trusted(loops.runs, first_use, indices)
        indices, places, starts = uses[copies], places[owners], before[starts]
    require_small(len(places))
    pattern, shape = (indices, as_indices(starts)), (len(rows), len(columns))
    return made(a.format, a._is_array, a._data[places], pattern, shape, doubt(a._hidden))


def get(a: Any, key: Any) -> Any:
    """`a` is compressed."""
    rows, columns = located(key, a._shape)
    if _is_number(rows) and _is_number(columns):
        return trusted(loops.entry, a._data, a._pattern, *sides(a.format, (rows, columns)))
    has_slice = not isinstance(key, tuple) or any(isinstance(part, slice) for part in key)
    if np.ndim(rows) == 1 and np.ndim(columns) == 1:
        major, minor = sides(a.format, np.broadcast_arrays(rows, columns))
        found = np.zeros(len(major), a.dtype)
        for p in range(len(found)):
            found[p] = trusted(loops.entry, a._data, a._pattern, int(major[p]), int(minor[p]))
        return dense_result(a._is_array, found if a._is_array else found[None, :])
    require_two_axes(a, rows, columns)
    refuse_unless(
        has_slice
        or min(np.ndim(rows), np.ndim(columns)) == 0
        or (np.ndim(rows) == 2 and rows.shape[1] == 1 and columns.size == columns.shape[-1]),
        "this index of a sparse matrix is not supported",
        "Use slices, lists or `np.ix_`.",
    )
    is_every_minor = a.format == "csr" and not isinstance(key, tuple)
    return _block(a, np.ravel(rows), np.ravel(columns), is_every_minor)


def assignments(key: Any, shape: Any, value: Any) -> tuple[Any, Any, Any]:
    """Three flat arrays."""
    rows, columns = np.broadcast_arrays(*[np.atleast_1d(x) for x in located(key, shape)])
    values = to_dense(value) if is_sparse(value) else np.asarray(value)
    if values.ndim > rows.ndim:
        refuse_unless(
            values.size == max(values.shape),
            "assigning a matrix to a line of entries is not supported",
            "Give a vector.",
        )
        return rows.ravel(), columns.ravel(), np.broadcast_to(values.ravel(), rows.shape).ravel()
    return rows.ravel(), columns.ravel(), np.broadcast_to(values, rows.shape).ravel()


def _assigned(data: Any, pattern: Any, major: Any, minor: Any, values: Any) -> bool:
    """Whether each had a place."""
    (indices, starts), has_all = pattern, True
    for q in range(len(major)):
        is_found = False
        for p in range(starts[major[q]], starts[major[q] + 1]):
            if indices[p] == minor[q]:
                data[p] = data.dtype.type(0 if is_found else values[q])
                is_found = True
        has_all = has_all and is_found
    return has_all


def put(a: Any, rows: Any, columns: Any, values: Any) -> None:
    """`a` is compressed. Its pattern is replaced only if an entry is new."""
    given = *sides(a.format, (rows, columns)), values.astype(a.dtype)
    if not trusted(_assigned, a._data, a._pattern, *given):
        old = to_coo(a)
        data = np.concatenate([old._data, np.zeros(len(rows), a.dtype)])
        both = np.concatenate([old._pattern[0], rows]), np.concatenate([old._pattern[1], columns])
        wider = sorted_as(from_entries(a._is_array, data, *both, a._shape, 0), a.format, True)
        trusted(_assigned, wider._data, wider._pattern, *given)
        wider._hidden = a._hidden
        become(a, wider)
    if a._hidden > 0:
        a._hidden = doubt(a._hidden)
