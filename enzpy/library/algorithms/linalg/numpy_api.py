"""`np.linalg`. As NumPy does, it computes in double precision whatever the dtype."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from enzpy.library.algorithms.linalg import eigen, functions, lu, orthogonal, singular, triangular
from enzpy.library.algorithms.linalg.matrices import hermitian as from_triangle
from enzpy.library.algorithms.linalg.operands import (
    as_type,
    for_each_system,
    require_matrices,
)
from enzpy.library.algorithms.tools import fixed, named, refuse_unless, stacked
from enzpy.marks.annotations import stop_gradient


def _result_type(*arrays: Any) -> Any:
    return np.result_type(*[x.dtype if x.dtype.kind in "fc" else np.float64 for x in arrays])


def _double(x: Any, dtype: Any) -> Any:
    return x.astype(np.result_type(dtype, np.float64), copy=False)


def _each(function: Any, a: Any, square: bool = True) -> Any:
    a = np.asarray(a)
    require_matrices(a, LinAlgError, square)
    dtype = _result_type(a)
    found = stacked(function, _double(a, dtype))
    if isinstance(found, tuple):
        return tuple([as_type(x, dtype) for x in found])
    return as_type(found, dtype)


def solve(a: Any, b: Any) -> Any:
    a, b = np.asarray(a), np.asarray(b)
    require_matrices(a, LinAlgError, True)
    dtype = _result_type(a, b)
    return as_type(for_each_system(lu.solve, _double(a, dtype), _double(b, dtype)), dtype).copy()


def inv(a: Any) -> Any:
    return _each(lu.inverse, a)


def det(a: Any) -> Any:
    return _each(lu.determinant, a)


def slogdet(a: Any) -> Any:
    sign, logarithm = _each(lu.sign_and_logarithm, a)
    return named("SlogdetResult", sign=sign, logabsdet=logarithm)


def cholesky(a: Any, /, *, upper: bool = False) -> Any:
    return _each(lambda x: triangular.cholesky(x, not upper).copy(), a)


def qr(a: Any, mode: str = "reduced") -> Any:
    refuse_unless(mode != "raw", "`mode='raw'` is not supported", "Ask for the factors.")
    if mode not in ("reduced", "complete", "r"):
        raise ValueError("Unrecognized mode")
    q, r = _each(lambda x: orthogonal.qr(x, mode == "complete"), a, False)
    return r if mode == "r" else named("QRResult", Q=q, R=r)


def eigh(a: Any, UPLO: str = "L") -> Any:
    if UPLO not in ("L", "U", "l", "u"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    values, vectors = _each(lambda x: eigen.eigh(x, UPLO in "Ll", eigen.divide_and_conquer), a)
    return named("EighResult", eigenvalues=values, eigenvectors=vectors)


def eigvalsh(a: Any, UPLO: str = "L") -> Any:
    return eigh(a, UPLO)[0]


def svd(
    a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    if not compute_uv:
        return np.sort(np.abs(eigvalsh(a)))[..., ::-1] if hermitian else svdvals(a)
    refuse_unless(not hermitian, "`hermitian=True` is not supported here", "Call `eigh`.")
    u, s, vh = _each(lambda x: singular.svd(x, full_matrices), a, False)
    return named("SVDResult", U=u, S=s, Vh=vh.copy())


def svdvals(x: Any, /) -> Any:
    return _each(singular.singular_values, x, False)


def pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = "unset") -> Any:
    a = np.asarray(a)
    if rcond is not None and not isinstance(rtol, str):
        raise ValueError("`rtol` and `rcond` can't be both set.")
    chosen = rcond if isinstance(rtol, str) else rtol
    refuse_unless(
        chosen is None or np.ndim(chosen) == 0, "an array of cutoffs is not supported", "Loop."
    )
    usual = max(a.shape[-2:]) * np.finfo(_result_type(a)).eps if rtol is None else 1e-15

    def invert(x: Any) -> Any:
        whole = from_triangle(x, True) if hermitian else x
        cutoff = usual if chosen is None else chosen
        return singular.pseudo_inverse(whole, cutoff, 0.0, chosen is not None)[0]

    return _each(invert, a, hermitian)


def lstsq(a: Any, b: Any, rcond: Any = None) -> Any:
    a, b = np.asarray(a), np.asarray(b)
    if a.ndim != 2 or b.ndim not in (1, 2):
        raise LinAlgError("Array must be two-dimensional")
    if len(a) != len(b):
        raise LinAlgError("Incompatible dimensions")
    dtype, eps = _result_type(a, b), np.finfo(np.float64).eps
    cutoff = eps * max(a.shape) if rcond is None else rcond if 0 < rcond < 1 else eps / 2
    x, squares, rank, s = singular.least_squares(
        _double(a, dtype), _double(b, dtype), cutoff, rcond is not None
    )
    return as_type(x, dtype), as_type(squares, dtype), np.int32(rank), as_type(s, dtype)


def matrix_power(a: Any, n: int) -> Any:
    a = np.asarray(a)
    require_matrices(a, LinAlgError, True)
    if not isinstance(n, int | np.integer):
        raise TypeError("exponent must be an integer")
    if a.dtype.kind not in "fc":  # the sign decides the dtype
        n = fixed(n)
    if n == 0:
        return np.broadcast_to(np.eye(a.shape[-1], dtype=a.dtype), a.shape).copy()
    return a if n == 1 else functions.power(inv(a).copy() if n < 0 else a.copy(), abs(n))


def matrix_rank(A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Any:
    a = stop_gradient(np.asarray(A))
    if rtol is not None and tol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    if a.ndim < 2:
        return int(a.any())
    s = svd(a, False, False, hermitian)
    if tol is None:
        tol = s.max(-1) * (max(a.shape[-2:]) * np.finfo(s.dtype).eps if rtol is None else rtol)
    return np.count_nonzero(s > np.asarray(tol)[..., None], axis=-1)


def cond(x: Any, p: Any = None) -> Any:
    x, p = np.asarray(x), fixed(p)
    if x.size == 0 and x.ndim == 2:
        raise LinAlgError("cond is not defined on empty arrays")
    if p is None or p in (2, -2):
        s = svdvals(x)
        found = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    else:
        inverse = _each(lambda a: lu.inverse(a, False), x)
        found = np.linalg.norm(x, p, (-2, -1)) * np.linalg.norm(inverse, p, (-2, -1))
    return np.where(np.isnan(found) & ~np.isnan(x).any((-2, -1)), np.inf, found)[()]
