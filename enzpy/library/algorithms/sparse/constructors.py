"""What calling one of SciPy's classes does."""

from typing import Any

import numpy as np

from enzpy.library.algorithms.sparse.conversions import (
    COMPRESSED,
    TABLES,
    converted,
    from_dense,
    from_entries,
    to_coo,
)
from enzpy.library.algorithms.sparse.storage import (
    as_indices,
    as_kind,
    is_sparse,
    made,
    require_small,
    sides,
)
from enzpy.library.algorithms.tools import refuse_unless


def _whole_numbers(given: Any) -> Any:
    indices = np.asarray(given)
    if indices.ndim != 1:
        raise ValueError("index arrays must be 1-D")
    return indices.astype(np.int64)


def _require_within(indices: Any, length: int) -> None:
    if ((indices < 0) | (indices >= length)).any():
        raise ValueError("an index is outside the sparse matrix")


def _least_length(indices: Any) -> int:
    if len(indices) == 0:
        raise ValueError("cannot infer dimensions from zero sized index arrays")
    return int(indices.max()) + 1


def checked_shape(shape: Any) -> tuple[int, int]:
    refuse_unless(len(shape) == 2, "a sparse array needs two axes", "Give it one row.")
    if shape[0] < 0 or shape[1] < 0:
        raise ValueError("'shape' elements cannot be negative")
    require_small(max(shape[0], shape[1]))
    return int(shape[0]), int(shape[1])


def _of_triplets(is_array: bool, data: Any, places: Any, shape: Any) -> Any:
    first, second = places
    rows, columns = _whole_numbers(first), _whole_numbers(second)
    if data.ndim != 1 or len(rows) != len(data) or len(columns) != len(data):
        raise ValueError("all index and data arrays must be 1-D and have the same length")
    size = checked_shape((_least_length(rows), _least_length(columns)) if shape is None else shape)
    _require_within(rows, size[0])
    _require_within(columns, size[1])
    return from_entries(is_array, data, rows, columns, size, 0)


def _of_compressed(format: str, is_array: bool, data: Any, given: Any, shape: Any) -> Any:
    indices, starts = _whole_numbers(given[0]), _whole_numbers(given[1])
    size = checked_shape(
        sides(format, (len(starts) - 1, _least_length(indices))) if shape is None else shape
    )
    major, minor = sides(format, size)
    if data.ndim != 1 or len(indices) != len(data):
        raise ValueError("indices and data should be 1-D and have the same size")
    if len(starts) != major + 1 or starts[0] != 0 or starts[-1] > len(indices):
        raise ValueError("the index pointer does not fit the sparse matrix")
    if (starts[1:] < starts[:-1]).any():
        raise ValueError("the index pointer must not decrease")
    require_small(starts[-1])
    _require_within(indices[: starts[-1]], minor)
    pattern = as_indices(indices[: starts[-1]]), as_indices(starts)
    return made(format, is_array, data[: starts[-1]], pattern, size, 0)


def of_diagonals(is_array: bool, data: Any, offsets: Any, shape: Any) -> Any:
    if shape is None:
        raise ValueError("expected a shape argument")
    rows, numbers = np.atleast_2d(data), _whole_numbers(np.atleast_1d(offsets))
    if rows.ndim != 2 or len(rows) != len(numbers):
        raise ValueError("the number of diagonals does not match the number of offsets")
    for k in range(len(numbers)):
        require_small(abs(numbers[k]))
        if (numbers[:k] == numbers[k]).any():
            raise ValueError("offset array contains duplicates")
    return made("dia", is_array, rows, (as_indices(numbers),), checked_shape(shape), 0)


def _of_tuple(format: str, is_array: bool, given: Any, shape: Any, dtype: Any, copy: bool) -> Any:
    if np.ndim(given[0]) == 0:
        none, data = np.zeros(0, np.int32), np.zeros(0, float if dtype is None else dtype)
        return from_entries(is_array, data, none, none, checked_shape(given), 0)
    data = np.array(given[0], dtype) if copy else np.asarray(given[0], dtype)
    if len(given) == 2 and format == "dia":
        return of_diagonals(is_array, data, given[1], shape)
    if len(given) == 2 and format not in TABLES:
        return _of_triplets(is_array, data, given[1], shape)
    if len(given) != 3 or format not in COMPRESSED:
        raise TypeError("invalid input format")
    return _of_compressed(format, is_array, data, given[1:], shape)


def _of_matrix(is_array: bool, given: Any, dtype: Any, copy: bool) -> Any:
    if is_sparse(given):
        a = as_kind(to_coo(given) if given.format in TABLES else given, is_array)
        return (a.copy() if copy else a) if dtype is None else a.astype(dtype, copy)
    dense = np.asarray(given, dtype)
    is_matrix = dense.ndim == 2 or (dense.ndim < 2 and not is_array)
    refuse_unless(is_matrix, "a sparse array needs two axes", "Give it one row.")
    return from_dense(is_array, np.atleast_2d(dense))


def construct(
    format: str,
    is_array: bool,
    arg1: Any,
    shape: Any = None,
    dtype: Any = None,
    copy: bool = False,
) -> Any:
    if isinstance(arg1, tuple):
        return converted(_of_tuple(format, is_array, arg1, shape, dtype, copy), format)
    a = _of_matrix(is_array, arg1, dtype, copy)
    refuse_unless(
        shape is None or (shape[0] == a._shape[0] and shape[1] == a._shape[1]),
        "giving a matrix another `shape` is not supported",
        "Leave it out.",
    )
    return converted(a, format)
