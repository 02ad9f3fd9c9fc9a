"""Matrix products with a sparse operand."""

from typing import Any

import numpy as np

from enzpy.library.algorithms.sparse import loops, patterns
from enzpy.library.algorithms.sparse.conversions import (
    COMPRESSED,
    stored,
    to_compressed,
    to_dense,
    to_dia,
    transposed,
)
from enzpy.library.algorithms.sparse.storage import as_kind, made, zeros_in
from enzpy.library.algorithms.tools import refuse_unless, trusted

# A matrix is spread out when it has an entry in this many cells, so memory still follows those.
_CELLS_FOR_ROWS = 32
_CELLS_FOR_BLAS = 7
_COLUMNS_FOR_BLAS = 32


def _require_chained(left: int, right: int) -> None:
    if left != right:
        raise ValueError("matmul: dimension mismatch")


def _is_fuller(count: int, shape: Any, cells: int) -> bool:
    return bool(float(count) * cells > float(shape[0]) * shape[1])


def _is_finite(x: Any) -> bool:
    """Otherwise a zero that is not stored could not be multiplied with it."""
    return bool((x * 0).sum() == 0)


def _times_matrix(a: Any, data: Any, x: Any, out: Any) -> None:
    is_full = _is_fuller(len(data), a._shape, _CELLS_FOR_BLAS)
    if is_full and x.shape[1] >= _COLUMNS_FOR_BLAS and _is_finite(x):
        out += to_dense(a).astype(out.dtype, copy=False) @ x
    else:
        trusted(loops.times_matrix, data, a._pattern, a.format == "csr", x, out)


def times_dense(a: Any, x: Any) -> Any:
    if x.ndim == 0:
        raise ValueError("Scalar operands are not allowed, use '*' instead")
    refuse_unless(x.ndim <= 2, "a sparse matrix times a stack is not supported", "Loop over it.")
    _require_chained(a._shape[1], len(x))
    a = stored(a)
    dtype = np.result_type(a.dtype, x.dtype)
    out = np.zeros((a._shape[0], *x.shape[1:]), dtype)
    data, x = a._data.astype(dtype, copy=False), np.ascontiguousarray(x, dtype)
    if a.format not in COMPRESSED:
        loop = loops.entries_times if a.format == "coo" else loops.diagonals_times
        trusted(loop, data, a._pattern, x, out)
    elif x.ndim == 2:
        _times_matrix(a, data, x, out)
    elif a.format == "csr":
        trusted(loops.rows_times_vector, data, a._pattern, x, out)
    else:
        trusted(loops.columns_times_vector, data, a._pattern, x, out)
    return out


def dense_times(x: Any, a: Any) -> Any:
    return times_dense(transposed(a), x.T).T


def _by_rows(a: Any, b: Any) -> Any:
    shape, dtype = (a._shape[0], b._shape[1]), np.result_type(a.dtype, b.dtype)
    pattern = patterns.of_product(a._pattern, b._pattern, shape[1])
    is_full = _is_fuller(len(b._data), b._shape, _CELLS_FOR_ROWS)
    if is_full and _is_fuller(len(pattern[0]), shape, _CELLS_FOR_ROWS) and _is_finite(a._data):
        data = trusted(loops.sampled, times_dense(a, to_dense(b)), pattern)
    else:
        left, right = a._data.astype(dtype, copy=False), b._data.astype(dtype, copy=False)
        given = left, a._pattern, right, b._pattern
        data = trusted(loops.rows_times_rows, *given, pattern, shape[1])
    return made("csr", a._is_array, data, pattern, shape, zeros_in(data))


def times_sparse(a: Any, b: Any) -> Any:
    _require_chained(a._shape[1], b._shape[0])
    if a.format == "csc":
        turned = _by_rows(transposed(to_compressed(b, "csc")), transposed(a))
        return as_kind(transposed(turned), a._is_array)
    found = _by_rows(to_compressed(a, "csr"), to_compressed(b, "csr"))
    return to_dia(found) if a.format == "dia" and b.format == "dia" else found
