"""`scipy.linalg`. Operands are never overwritten, whatever `overwrite_a` and its kin allow."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from enzpy.library.algorithms.linalg import (
    banded,
    eigen,
    functions,
    orthogonal,
    singular,
    triangular,
)
from enzpy.library.algorithms.linalg import lu as general
from enzpy.library.algorithms.linalg.matrices import adjoint, hermitian
from enzpy.library.algorithms.linalg.operands import for_each_system, require_matrices, require_rows
from enzpy.library.algorithms.tools import fixed, refuse_unless, stacked

_NO_STACKS = "a stack of matrices is not supported here", "Loop over it."


def _operands(check_finite: bool, *given: Any) -> Any:
    arrays = [np.asarray(x) for x in given]
    dtype = np.result_type(np.float32, *[x.dtype for x in arrays])
    for x in arrays:
        if check_finite and not np.isfinite(x).all():
            raise ValueError("array must not contain infs or NaNs")
    return tuple([x.astype(dtype, copy=False) for x in arrays])


def _each(function: Any, a: Any, check_finite: bool, square: bool = True) -> Any:
    (a,) = _operands(check_finite, a)
    require_matrices(a, ValueError, square)
    return stacked(function, a)


def _systems(solver: Any, a: Any, b: Any, check_finite: bool) -> Any:
    a, b = _operands(check_finite, a, b)
    require_matrices(a, ValueError, True)
    return for_each_system(solver, a, b)


def _solve_triangle(t: Any, b: Any, lower: bool, unit: bool = False) -> Any:
    if not unit and not np.diagonal(t).all():
        raise LinAlgError("singular matrix")
    return triangular.solve_triangle(t, b, lower, unit)


def _solve_as(kind: Any, a: Any, b: Any, lower: bool) -> Any:
    if kind in ("pos", "positive definite"):
        return triangular.solve_definite(a, b, lower)
    if kind in ("her", "hermitian"):
        return general.solve(hermitian(a, lower), b)
    if kind in ("sym", "symmetric"):
        return general.solve(np.where(np.tri(len(a), dtype=bool) == lower, a, a.T), b)
    if kind in ("upper triangular", "lower triangular"):
        return _solve_triangle(a, b, kind == "lower triangular")
    if kind in ("diagonal", "tridiagonal"):
        reach = int(kind == "tridiagonal")
        return general.solve(np.triu(np.tril(a, reach), -reach), b)
    if kind is not None and kind not in ("gen", "general", "banded"):
        raise ValueError("the matrix structure is not recognized")
    return general.solve(a, b)


def solve(
    a: Any,
    b: Any,
    lower: bool = False,
    overwrite_a: Any = False,
    overwrite_b: Any = False,
    check_finite: bool = True,
    assume_a: Any = None,
    transposed: bool = False,
) -> Any:
    if transposed and np.iscomplexobj(a):
        raise NotImplementedError("scipy.linalg.solve cannot transpose a complex matrix")
    refuse_unless(
        not transposed or assume_a is None or assume_a in ("gen", "general"),
        "`transposed` is supported only for a general matrix",
        "Pass `a.T`.",
    )
    a = np.asarray(a).mT if transposed else a
    return _systems(lambda x, y: _solve_as(assume_a, x, y, lower), a, b, check_finite)


def _as_transposed(a: Any, trans: Any) -> tuple[Any, bool]:
    """With whether it has been."""
    trans = fixed(trans)
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError("`trans` must be 0, 1 or 2")
    if trans in (0, "N"):
        return a, False
    return (adjoint(a) if trans in (2, "C") else a.mT), True


def solve_triangular(
    a: Any,
    b: Any,
    trans: Any = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: Any = False,
    check_finite: bool = True,
) -> Any:
    a, is_turned = _as_transposed(np.asarray(a), trans)
    return _systems(
        lambda t, y: _solve_triangle(t, y, lower != is_turned, unit_diagonal), a, b, check_finite
    )


def inv(a: Any, overwrite_a: Any = False, check_finite: bool = True) -> Any:
    return _each(general.inverse, a, check_finite)


def det(a: Any, overwrite_a: Any = False, check_finite: bool = True) -> Any:
    a = np.asarray(a)
    return _each(general.determinant, a.astype(np.result_type(a, np.float64)), check_finite)


def cholesky(
    a: Any, lower: bool = False, overwrite_a: Any = False, check_finite: bool = True
) -> Any:
    return _each(lambda x: triangular.cholesky(x, lower), a, check_finite)


def cho_factor(
    a: Any, lower: bool = False, overwrite_a: Any = False, check_finite: bool = True
) -> Any:
    """The other triangle stays as it was."""
    a = np.asarray(a)
    refuse_unless(a.ndim <= 2, *_NO_STACKS)
    factor = cholesky(a, lower, False, check_finite)
    is_kept = np.tri(len(a), k=-1, dtype=bool)
    return np.where(is_kept.T if lower else is_kept, a.astype(factor.dtype), factor), lower


def cho_solve(c_and_lower: Any, b: Any, overwrite_b: Any = False, check_finite: bool = True) -> Any:
    factor, lower = np.asarray(c_and_lower[0]), c_and_lower[1]

    def solver(t: Any, y: Any, is_lower: bool) -> Any:
        first, second = (t, adjoint(t)) if is_lower else (adjoint(t), t)
        return triangular.solve_triangle(second, triangular.solve_triangle(first, y, True), False)

    if lower:
        return _systems(lambda t, y: solver(t, y, True), factor, b, check_finite)
    return _systems(lambda t, y: solver(t, y, False), factor, b, check_finite)


def _require_square(a: Any) -> None:
    problem = "the LU factors of a matrix that is not square are not supported"
    refuse_unless(a.shape[0] == a.shape[1], problem, "Use `qr`.")


def lu_factor(a: Any, overwrite_a: Any = False, check_finite: bool = True) -> Any:
    def factorise(x: Any) -> Any:
        _require_square(x)
        return general.factorise(x)

    return _each(factorise, a, check_finite, False)


def lu_solve(
    lu_and_piv: Any, b: Any, trans: Any = 0, overwrite_b: Any = False, check_finite: bool = True
) -> Any:
    both, pivots = np.asarray(lu_and_piv[0]), np.asarray(lu_and_piv[1])
    refuse_unless(both.ndim <= 2, *_NO_STACKS)
    require_rows(pivots, len(both), True)
    (both, is_turned), order = _as_transposed(both, trans), general.row_order(pivots)

    def solver(t: Any, y: Any) -> Any:
        y = triangular.solve_triangle(t, y if is_turned else y[order], True, not is_turned)
        x = triangular.solve_triangle(t, y, False, is_turned)
        return x[np.argsort(order)] if is_turned else x

    _operands(check_finite, b)
    return _systems(solver, both, b, False)


def lu(
    a: Any,
    permute_l: bool = False,
    overwrite_a: Any = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> Any:
    def factors(x: Any) -> Any:
        both, pivots = lu_factor(x, False, False)
        one, rows = np.eye(len(x), dtype=x.dtype), np.argsort(general.row_order(pivots))
        below, above = np.tril(both, -1) + one, np.triu(both)
        if permute_l:
            return below[rows], above
        return rows.astype(np.int32) if p_indices else one.real[rows], below, above

    return _each(factors, a, check_finite, False)


def solve_banded(
    l_and_u: Any,
    ab: Any,
    b: Any,
    overwrite_ab: Any = False,
    overwrite_b: Any = False,
    check_finite: bool = True,
) -> Any:
    below, above = l_and_u

    def solver(bands: Any, y: Any) -> Any:
        if min(below, above) < 0 or below + above + 1 != len(bands):
            raise ValueError("invalid values for the number of lower and upper diagonals")
        if below == 1 and above == 1:
            return banded.solve_tridiagonal(bands, y)
        return banded.solve_general(bands, below, above, y)

    ab, b = _operands(check_finite, ab, b)
    require_matrices(ab, ValueError)
    return for_each_system(solver, ab, b)


def solveh_banded(
    ab: Any,
    b: Any,
    overwrite_ab: Any = False,
    overwrite_b: Any = False,
    lower: bool = False,
    check_finite: bool = True,
) -> Any:
    ab, b = _operands(check_finite, ab, b)
    require_matrices(ab, ValueError)
    if ab.shape[-2] == 0:
        raise ValueError("there must be a diagonal")
    return for_each_system(lambda half, y: banded.solve_definite(half, y, lower), ab, b)


def qr(
    a: Any,
    overwrite_a: Any = False,
    lwork: Any = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> Any:
    refuse_unless(mode != "raw", "`mode='raw'` is not supported", "Ask for the factors.")
    if mode not in ("full", "qr", "r", "economic"):
        raise ValueError("Mode argument should be one of ['full', 'r', 'economic', 'raw']")

    def factors(x: Any) -> Any:
        order: Any = (orthogonal.column_order(x),) if pivoting else ()
        found = orthogonal.qr(x[:, order[0]] if pivoting else x, mode != "economic")
        return found[int(mode == "r") :] + order

    return _each(factors, a, check_finite, False)


def _standard(a: Any, lower: bool, subset: Any, driver: Any) -> tuple[Any, Any]:
    if subset is None:
        solver = eigen.robust_representations if driver == "evr" else eigen.divide_and_conquer
        return eigen.eigh(a, lower, solver)
    first, last = subset
    if not 0 <= first <= last < len(a):
        raise ValueError("Requested eigenvalue indices are not valid")
    return eigen.some_of_eigh(a, lower, int(first), int(last) + 1)


def eigh(
    a: Any,
    b: Any = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: Any = False,
    overwrite_b: Any = False,
    check_finite: bool = True,
    subset_by_index: Any = None,
    driver: Any = None,
) -> Any:
    if b is None:
        usual = ("evr", "evd") if subset_by_index is None else ("evr",)
    else:
        usual = ("gvd",) if subset_by_index is None else ("gvx",)
    refuse_unless(
        driver is None or driver in usual, "this driver is not supported", "Leave it out."
    )
    driver = usual[0] if driver is None else driver

    def generalised(x: Any, y: Any) -> tuple[Any, Any]:
        factor = triangular.cholesky(y, lower)
        factor = factor if lower else adjoint(factor)
        half = triangular.solve_triangle(factor, hermitian(x, lower), True)
        reduced = triangular.solve_triangle(factor, adjoint(half), True)
        values, vectors = _standard(reduced, lower, subset_by_index, driver)
        return values, triangular.solve_triangle(adjoint(factor), vectors, False)

    if b is None:
        found = _each(lambda x: _standard(x, lower, subset_by_index, driver), a, check_finite)
    else:
        a, b = _operands(check_finite, a, b)
        require_matrices(a, ValueError, True)
        require_matrices(b, ValueError, True)
        require_rows(b, a.shape[-1], False)
        found = stacked(generalised, a, b)
    return found[0] if eigvals_only else found


def eigvalsh(
    a: Any,
    b: Any = None,
    *,
    lower: bool = True,
    overwrite_a: Any = False,
    overwrite_b: Any = False,
    check_finite: bool = True,
    subset_by_index: Any = None,
    driver: Any = None,
) -> Any:
    return eigh(
        a, b, lower=lower, check_finite=check_finite, subset_by_index=subset_by_index, driver=driver
    )[0]


def svd(
    a: Any,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: Any = False,
    check_finite: bool = True,
) -> Any:
    found = _each(lambda x: singular.svd(x, full_matrices and compute_uv), a, check_finite, False)
    return found if compute_uv else found[1]


def svdvals(a: Any, overwrite_a: Any = False, check_finite: bool = True) -> Any:
    return svd(a, False, False, False, check_finite)


def pinv(
    a: Any,
    *,
    atol: Any = None,
    rtol: Any = None,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    def invert(x: Any) -> Any:
        absolute = 0.0 if atol is None else atol
        relative = max(x.shape) * np.finfo(x.dtype).eps if rtol is None else rtol
        if absolute < 0 or relative < 0:
            raise ValueError("atol and rtol values must be positive.")
        return singular.pseudo_inverse(x, relative, absolute, atol is not None or rtol is not None)

    found = _each(invert, a, check_finite, False)
    return found if return_rank else found[0]


def pinvh(
    a: Any,
    atol: Any = None,
    rtol: Any = None,
    lower: bool = True,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    whole = _each(lambda x: hermitian(x, lower), a, check_finite)
    return pinv(whole, atol=atol, rtol=rtol, return_rank=return_rank, check_finite=False)


def lstsq(
    a: Any,
    b: Any,
    cond: Any = None,
    overwrite_a: Any = False,
    overwrite_b: Any = False,
    check_finite: bool = True,
) -> Any:
    a, b = _operands(check_finite, a, b)
    refuse_unless(a.ndim <= 2 and b.ndim <= 2, *_NO_STACKS)
    require_matrices(a, ValueError)
    require_rows(b, len(a), b.ndim == 1)
    eps = np.finfo(a.dtype).eps
    cutoff = eps if cond is None else cond if 0 < cond < 1 else eps / 2
    x, squares, rank, s = singular.least_squares(a, b, cutoff, cond is not None)
    if b.ndim == 1:  # SciPy gives a number or an empty array, which have no common type
        return x, squares[0] if len(squares) else None, int(rank), s
    return x, squares, int(rank), s


def expm(A: Any) -> Any:
    a = np.asarray(A)
    return _each(functions.exponential, a if a.dtype.kind in "fc" else a.astype(float), False)


def norm(
    a: Any, ord: Any = None, axis: Any = None, keepdims: bool = False, check_finite: bool = True
) -> Any:
    a = np.asarray(a)
    _operands(check_finite, a)
    found = np.linalg.norm(a, ord, axis, keepdims)
    is_by_blas = a.dtype.kind in "fc" and axis is None and not keepdims
    if is_by_blas and a.ndim == 1 and (ord is None or fixed(ord) == 2):
        return float(found)
    if is_by_blas and a.ndim == 2 and ord is not None and fixed(ord) in (1, np.inf):
        return float(found)
    return found
