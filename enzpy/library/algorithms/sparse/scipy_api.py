"""The functions of `scipy.sparse`."""

from typing import Any

import numpy as np
from scipy.sparse import sparray, spmatrix

from enzpy.library.algorithms.sparse.constructors import checked_shape, of_diagonals
from enzpy.library.algorithms.sparse.conversions import (
    converted,
    filtered,
    from_dense,
    from_entries,
    to_coo,
    without_duplicates,
)
from enzpy.library.algorithms.sparse.reductions import diagonal_length
from enzpy.library.algorithms.sparse.storage import UNKNOWN, as_kind, doubt, is_sparse

_AS_FLOATS = "as floats"


def issparse(x: Any) -> bool:
    return is_sparse(x)


def isspmatrix(x: Any) -> bool:
    return isinstance(x, spmatrix)


def isspmatrix_csr(x: Any) -> bool:
    return isspmatrix(x) and x.format == "csr"


def isspmatrix_csc(x: Any) -> bool:
    return isspmatrix(x) and x.format == "csc"


def isspmatrix_coo(x: Any) -> bool:
    return isspmatrix(x) and x.format == "coo"


def _diags(is_array: bool, diagonals: Any, offsets: Any, shape: Any, dtype: Any) -> Any:
    given = (diagonals,) if np.ndim(offsets) == 0 else diagonals
    lines, numbers = [np.atleast_1d(np.asarray(x)) for x in given], np.atleast_1d(offsets)
    if len(lines) != len(numbers) or lines[0].ndim != 1:
        raise ValueError("Different number of diagonals and offsets.")
    side = len(lines[0]) + abs(int(numbers[0]))
    height, width = checked_shape((side, side) if shape is None else shape)
    sample = np.concatenate([line[:0] for line in lines])
    if isinstance(dtype, str) and dtype == _AS_FLOATS:
        dtype = None if sample.dtype.kind in "fc" else np.float64
    room = (np.minimum(height + numbers, width - numbers) + np.maximum(numbers, 0)).max()
    data = np.zeros((len(numbers), max(room, 0)), sample.dtype if dtype is None else dtype)
    for k, line in enumerate(lines):
        if not -height <= numbers[k] <= width:
            raise ValueError("an offset is out of bounds")
        first, length = max(numbers[k], 0), diagonal_length((height, width), numbers[k])
        data[k, first : first + length] = line[:length]
    return of_diagonals(is_array, data, numbers, (height, width))


def diags(
    diagonals: Any, offsets: Any = 0, shape: Any = None, format: Any = None, dtype: Any = _AS_FLOATS
) -> Any:
    return converted(_diags(False, diagonals, offsets, shape, dtype), format)


def diags_array(
    diagonals: Any,
    /,
    *,
    offsets: Any = 0,
    shape: Any = None,
    format: Any = None,
    dtype: Any = _AS_FLOATS,
) -> Any:
    return converted(_diags(True, diagonals, offsets, shape, dtype), format)


def spdiags(data: Any, diags: Any, m: Any = None, n: Any = None, format: Any = None) -> Any:
    rows = np.atleast_2d(np.asarray(data))
    shape = (rows.shape[1], rows.shape[1]) if m is None else m if n is None else (m, n)
    return converted(of_diagonals(False, rows, diags, shape), format)


def _eye(is_array: bool, m: int, n: int | None, k: int, dtype: Any, format: Any) -> Any:
    shape = checked_shape((m, m if n is None else n))
    ones = np.ones(max(0, min(shape[0] + k, shape[1])), dtype)
    return converted(of_diagonals(is_array, ones, k, shape), format)


def eye(m: int, n: Any = None, k: int = 0, dtype: Any = float, format: Any = None) -> Any:
    return _eye(False, m, n, k, dtype, format)


def eye_array(m: int, n: Any = None, *, k: int = 0, dtype: Any = float, format: Any = None) -> Any:
    return _eye(True, m, n, k, dtype, format)


def identity(n: int, dtype: Any = "d", format: Any = None) -> Any:
    return _eye(False, n, n, 0, dtype, format)


def _entries(x: Any) -> Any:
    return to_coo(x) if is_sparse(x) else from_dense(False, np.atleast_2d(np.asarray(x)))


def kron(A: Any, B: Any, format: Any = None) -> Any:
    a, b = _entries(A), _entries(B)
    rows, columns = [
        (a._pattern[k].astype(np.int64)[:, None] * b._shape[k] + b._pattern[k]).ravel()
        for k in (0, 1)
    ]
    shape = a._shape[0] * b._shape[0], a._shape[1] * b._shape[1]
    is_blocked = format is None and 2 * len(b._data) >= b._shape[0] * b._shape[1]  # SciPy's BSR
    hidden = UNKNOWN if is_blocked else doubt(a._hidden | b._hidden)
    data, is_array = np.outer(a._data, b._data).ravel(), a._is_array or b._is_array
    return converted(from_entries(is_array, data, rows, columns, shape, hidden), format)


def kronsum(A: Any, B: Any, format: Any = None) -> Any:
    a, b = _entries(A), _entries(B)
    if a._shape[0] != a._shape[1] or b._shape[0] != b._shape[1]:
        raise ValueError("A and B must be square")
    is_array, dtype = a._is_array or b._is_array, np.result_type(a.dtype, b.dtype)
    left = kron(_eye(is_array, b._shape[0], None, 0, dtype, "coo"), a, "coo")
    right = kron(b, _eye(is_array, a._shape[0], None, 0, dtype, "coo"), "coo")
    return converted(left + right, format)


def _placed(is_array: bool, parts: Any, shape: Any, dtype: Any) -> Any:
    """Each part is a matrix, its first row and its first column."""
    data = np.concatenate([a._data for a, _, _ in parts])
    rows = np.concatenate([a._pattern[0].astype(np.int64) + top for a, top, _ in parts])
    columns = np.concatenate([a._pattern[1].astype(np.int64) + left for a, _, left in parts])
    hidden = UNKNOWN if any(a._hidden != 0 for a, _, _ in parts) else 0
    data = data if dtype is None else data.astype(dtype)
    return from_entries(is_array, data, rows, columns, shape, hidden)


def _has_an_array(blocks: Any) -> bool:
    return any(isinstance(x, sparray) for x in blocks)


def block_diag(mats: Any, format: Any = None, dtype: Any = None) -> Any:
    parts, top, left = [], 0, 0
    for x in mats:
        if is_sparse(x):
            a = to_coo(x)
        else:  # every cell is stored
            dense = np.atleast_2d(np.asarray(x))
            rows, columns = np.nonzero(np.ones(dense.shape, np.bool_))
            a = from_entries(False, dense.ravel(), rows, columns, dense.shape, 0)
        parts.append((a, top, left))
        top, left = top + a._shape[0], left + a._shape[1]
    return converted(_placed(_has_an_array(mats), parts, (top, left), dtype), format)


def _shared_format(blocks: Any, format: Any) -> Any:
    for each in ("csr", "csc"):
        if format is None and all(is_sparse(x) and x.format == each for x in blocks):
            return each
    return format


def _stack(blocks: Any, axis: int, format: Any, dtype: Any) -> Any:
    parts, end, across = [], 0, _entries(blocks[0])._shape[1 - axis]
    for x in blocks:
        a = _entries(x)
        if a._shape[1 - axis] != across:
            raise ValueError("incompatible dimensions")
        parts.append((a, 0, end) if axis else (a, end, 0))
        end += a._shape[axis]
    found = _placed(_has_an_array(blocks), parts, (across, end) if axis else (end, across), dtype)
    return converted(found, _shared_format(blocks, format))


def vstack(blocks: Any, format: Any = None, dtype: Any = None) -> Any:
    return _stack(blocks, 0, format, dtype)


def hstack(blocks: Any, format: Any = None, dtype: Any = None) -> Any:
    return _stack(blocks, 1, format, dtype)


def _grid(is_array: bool, blocks: Any, format: Any, dtype: Any) -> Any:
    given = [
        (_entries(x), i, j)
        for i, row in enumerate(blocks)
        for j, x in enumerate(row)
        if x is not None
    ]
    heights, widths = np.zeros(len(blocks), np.int64), np.zeros(len(blocks[0]), np.int64)
    for a, i, j in given:
        heights[i], widths[j] = a._shape
    if any(a._shape != (heights[i], widths[j]) for a, i, j in given):
        raise ValueError("the blocks have incompatible dimensions")
    if any(len(row) != len(widths) for row in blocks):
        raise ValueError("blocks must be 2-D")
    parts = [(a, heights[:i].sum(), widths[:j].sum()) for a, i, j in given]
    found = _placed(is_array, parts, (heights.sum(), widths.sum()), dtype)
    return converted(found, _shared_format([x for row in blocks for x in row], format))


def bmat(blocks: Any, format: Any = None, dtype: Any = None) -> Any:
    return _grid(_has_an_array([x for row in blocks for x in row]), blocks, format, dtype)


def block_array(blocks: Any, *, format: Any = None, dtype: Any = None) -> Any:
    return _grid(True, blocks, format, dtype)


def _triangle(x: Any, k: int, sign: int, format: Any) -> Any:
    a = _entries(x)
    keep = sign * (a._pattern[1].astype(np.int64) - a._pattern[0] - k) >= 0
    return converted(filtered(a, keep, doubt(a._hidden)), format)


def tril(A: Any, k: int = 0, format: Any = None) -> Any:
    return _triangle(A, k, -1, format)


def triu(A: Any, k: int = 0, format: Any = None) -> Any:
    return _triangle(A, k, 1, format)


def find(A: Any) -> tuple[Any, Any, Any]:
    a = without_duplicates(as_kind(_entries(A), True))
    a.eliminate_zeros()
    return a.row.copy(), a.col.copy(), a.data
