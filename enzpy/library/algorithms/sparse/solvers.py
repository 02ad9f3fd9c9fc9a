"""The functions of `scipy.sparse.linalg`. SuperLU factorises, and compiled code substitutes."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from scipy.sparse.linalg import SuperLU

from enzpy.library.algorithms.linalg.expansion import solved
from enzpy.library.algorithms.sparse import reductions
from enzpy.library.algorithms.sparse.constructors import construct
from enzpy.library.algorithms.sparse.conversions import (
    filtered,
    tidied_by_scipy,
    to_coo,
    without_duplicates,
)
from enzpy.library.algorithms.sparse.elementwise import DENSE_ADVICE
from enzpy.library.algorithms.sparse.storage import is_sparse, with_data
from enzpy.library.algorithms.tools import (
    fixed,
    is_one,
    lu_factors,
    refuse_unless,
    trusted,
    variation,
)
from enzpy.marks.annotations import stop_gradient


def _substitute(factor: Any, diagonal: Any, upwards: bool, transposed: bool, y: Any) -> None:
    """In place, for a triangle that is stored by columns. Its own diagonal is passed over."""
    (data, indices, starts), n = factor, len(y)
    for step in range(n):
        j = n - 1 - step if upwards else step
        known, y[j] = y[j], 0
        if transposed:
            for p in range(starts[j], starts[j + 1]):
                known -= data[p] * y[indices[p]]
        if diagonal is not None:
            known /= diagonal[j]
        if not transposed:
            for p in range(starts[j], starts[j + 1]):
                y[indices[p]] -= data[p] * known
        y[j] = known


def _by_columns(solve: Any, b: Any) -> Any:
    if b.ndim == 1:
        return solve(b)
    found = np.zeros_like(b)
    for k in range(b.shape[1]):
        found[:, k] = solve(b[:, k])
    return found


def _square(a: Any, dtype: Any) -> Any:
    """By columns, with floats."""
    a = construct("csc", True, a)
    if a._shape[0] != a._shape[1]:
        raise ValueError("matrix must be square")
    return with_data(a, a._data.astype(np.result_type(a.dtype, dtype, np.float32)))


def _right_side(b: Any, length: int, dtype: Any) -> Any:
    refuse_unless(not is_sparse(b), "a sparse right-hand side is not supported", DENSE_ADVICE)
    given = np.asarray(b)
    if given.ndim not in (1, 2) or len(given) != length:
        raise ValueError("matrix - rhs dimension mismatch")
    if np.result_type(given.dtype, dtype) != dtype:
        raise TypeError("cannot cast the right-hand side to the dtype of the matrix")
    return given.astype(dtype)


class Factors:
    __imitates__ = SuperLU

    def __init__(self, parts: Any, change: Any) -> None:
        """`change` is the variation of the matrix, or None for one from outside."""
        self._row_order, self._column_order, self._diagonal = parts[:3]
        self._lower, self._upper = parts[3:6], parts[6:]
        self._change, self.shape = change, (len(parts[0]), len(parts[0]))

    def _inverse(self, b: Any, transposed: bool) -> Any:
        y = np.zeros_like(b)
        y[self._column_order if transposed else self._row_order] = b
        steps = (self._lower, None), (self._upper, self._diagonal)
        trusted(_substitute, *steps[transposed], False, transposed, y)
        trusted(_substitute, *steps[not transposed], True, transposed, y)
        return y[self._row_order if transposed else self._column_order]

    def solve(self, rhs: Any, trans: str = "N") -> Any:
        if trans not in ("N", "T", "H"):
            raise ValueError("trans must be N, T, or H")
        b = _right_side(rhs, self.shape[0], self._diagonal.dtype)
        if trans == "H":
            return self.solve(b.conj(), "T").conj()

        def inverse(y: Any) -> Any:
            return self._inverse(y, trans == "T")

        if self._change is None:
            return _by_columns(inverse, b)
        change = self._change.T if trans == "T" else self._change
        return _by_columns(lambda y: solved(inverse, y, lambda x: change @ x), b)


def _factorised(given: Any, dtype: Any, raises: bool) -> Factors:
    a = _square(given, dtype)
    if is_sparse(given):
        tidied_by_scipy(given)
    parts = lu_factors(with_data(a, stop_gradient(a._data)), raises)
    return Factors(parts, with_data(a, variation(a._data)))


def splu(A: Any, permc_spec: Any = None) -> Any:
    return _factorised(A, np.float32, True)


def factorized(A: Any) -> Any:
    return splu(A).solve


def spsolve(A: Any, b: Any, permc_spec: Any = None, use_umfpack: bool = True) -> Any:
    refuse_unless(not is_sparse(b), "a sparse right-hand side is not supported", DENSE_ADVICE)
    given = np.asarray(b)
    factors = _factorised(A, given.dtype, False)
    return factors.solve(given[:, 0] if given.ndim == 2 and is_one(given.shape[1]) else given)


def spsolve_triangular(
    A: Any,
    b: Any,
    lower: bool = True,
    overwrite_A: bool = False,  # noqa: N803
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
) -> Any:
    a = _square(A, np.asarray(b).dtype)
    rows, columns = to_coo(a)._pattern
    is_inside = rows > columns if lower else rows < columns
    refuse_unless(
        ((a._data == 0) | is_inside | (rows == columns)).all(),
        "this matrix is not triangular",
        "Take `tril` or `triu` of it.",
    )
    inside = filtered(a, is_inside, 0)
    diagonal = None if unit_diagonal else reductions.diagonal(a, 0)
    if diagonal is not None and (diagonal == 0).any():
        raise LinAlgError("A is singular: zero entry on diagonal.")

    def solve(column: Any) -> Any:
        y = column.copy()
        trusted(_substitute, (inside._data, *inside._pattern), diagonal, not lower, False, y)
        return y

    return _by_columns(solve, _right_side(b, a._shape[0], a.dtype))


def norm(x: Any, ord: Any = None, axis: int | None = None) -> Any:
    if not is_sparse(x):
        raise TypeError("input is not sparse. use numpy.linalg.norm")
    a = without_duplicates(x)
    sizes = np.abs(a._data)
    if axis is None and (ord is None or isinstance(ord, str)):
        refuse_unless(ord in (None, "fro", "f"), "this norm is not supported", DENSE_ADVICE)
        return np.linalg.norm(a._data)
    order = 2 if ord is None else fixed(ord)
    is_known = order in (1, np.inf) if axis is None else order in (1, 2)
    refuse_unless(is_known, "this norm of a sparse matrix is not supported", DENSE_ADVICE)
    if axis is None:
        return reductions.along(a, sizes, 0 if order == 1 else 1).max()
    if order == 1:
        return reductions.along(a, sizes, axis)
    squares = reductions.along(a, sizes * sizes, axis)
    return np.where(squares > 0, np.sqrt(squares), squares)
