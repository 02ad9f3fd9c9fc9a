"""The singular value decomposition, and the pseudo-inverses that follow from it."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from enzpy.library.algorithms.linalg.expansion import by_slopes, undefined
from enzpy.library.algorithms.linalg.matrices import (
    adjoint,
    conjugate,
    inverse_gaps,
    real_type,
    status,
    turn_to_keep_real,
)
from enzpy.library.algorithms.tools import (
    carried,
    changed,
    native,
    new,
    of_shape,
    orders,
    routine_for,
    scratch,
    variation,
)
from enzpy.marks.annotations import stop_gradient


def _factors(a: Any, full: bool) -> tuple[Any, Any, Any]:
    (m, n), dtype = a.shape, a.dtype
    k, routine = min(m, n), routine_for(dtype, "gesdd")
    left, right = (m, n) if full else (k, k)
    room = 4 * k * k + 7 * k + 64 * (m + n) + 4161
    work = scratch(room, dtype), room, scratch(k * (5 * k + 2 * (m + n) + 7), real_type(a))
    matrix = "A" if full else "S", m, n, changed(a.T), max(m, 1), new((k,), real_type(a))
    u, vh = changed(np.eye(left, m, dtype=dtype)), changed(np.eye(n, right, dtype=dtype))
    rest = *work[: 2 + np.iscomplexobj(a)], scratch(8 * k, np.int32), status()
    _, s, u, vh, info = native("fortran", routine, *matrix, u, max(m, 1), vh, max(right, 1), *rest)
    if info[0] != 0:
        raise LinAlgError("SVD did not converge")
    return u.T, s, vh.T


def _slope_of_a_side(u: Any, turn: Any, outward: Any, change: Any) -> Any:
    """`outward` is how the leading columns would move if they could only leave their span."""
    k = len(turn)
    lead, rest = u[:, :k], u[:, k:]
    moved = lead @ (turn - adjoint(lead) @ outward) + outward
    # LAPACK's choice among the bases of the rest depends on all its steps.
    is_free = rest.shape[1] > 1 or np.iscomplexobj(u)
    others = np.where(is_free, undefined(rest, change), -(lead @ (adjoint(outward) @ rest)))
    return moved, others


def svd(a: Any, full: bool) -> tuple[Any, Any, Any]:
    return _varying(a, full, *_factors(a, full))


def _varying(a: Any, full: bool, u: Any, s: Any, vh: Any) -> tuple[Any, Any, Any]:
    (m, n), change = a.shape, variation(a)
    k, scale = len(s), s.max(initial=0)

    def slopes(whole_u: Any, s: Any, whole_v: Any) -> tuple[Any, Any, Any]:
        u, v = whole_u[:, :k], whole_v[:, :k]
        pushed, pulled = change @ v, adjoint(change) @ u
        inner = adjoint(u) @ pushed
        shared = inverse_gaps(s, -1, scale) * (inner + adjoint(inner)) / 2
        opposed = inverse_gaps(s, 1, scale) * (inner - adjoint(inner)) / 2
        if np.iscomplexobj(a):
            opposed = opposed + np.diag(0.5j * np.diag(inner).imag / s)
        outward = pushed * np.where(m > k, 1 / s, 0), pulled * np.where(n > k, 1 / s, 0)
        left, left_rest = _slope_of_a_side(whole_u, shared + opposed, outward[0], change)
        right, right_rest = _slope_of_a_side(whole_v, shared - opposed, outward[1], change)
        if np.iscomplexobj(a):
            turn = turn_to_keep_real(
                np.where(m < n, u[:1], v[:1]), np.where(m < n, left[:1], right[:1])
            )
            left, right = left + u * turn, right + v * turn
        if full:
            left, right = np.hstack((left, left_rest)), np.hstack((right, right_rest))
        return left, (conjugate(u) * pushed).real.sum(0), right

    u, s, v = by_slopes((u, s, adjoint(vh)), slopes)
    return u, s, adjoint(v)


def singular_values(a: Any) -> Any:
    return svd(a, False)[1]


def _of_a_tall_matrix(a: Any, u: Any, inverses: Any, v: Any) -> Any:
    """Golub and Pereyra's formula, which needs no gap between the singular values."""
    change = variation(a)

    def outside(x: Any, basis: Any, a: Any, p: Any) -> Any:
        """`x - x @ a @ p`. A basis of the range of `a` gives the value with less rounding."""
        found = x - (x @ basis * (inverses != 0)) @ adjoint(basis)
        if orders() == 1:
            return found
        return found - x @ variation(a) @ p - x @ stop_gradient(a) @ variation(p)

    def slopes(a: Any, p: Any) -> tuple[Any, Any]:
        left = p @ adjoint(p) @ outside(adjoint(change), u, a, p)
        right = outside(p @ change, v, adjoint(a), adjoint(p))
        return change, left + (adjoint(right) - p @ change) @ p

    return by_slopes((stop_gradient(a), (v * inverses) @ adjoint(u)), slopes)[1]


def _at_constant_rank(a: Any, u: Any, inverses: Any, v: Any) -> Any:
    is_wide = a.shape[0] < a.shape[1]  # then the products would be square in its longer side
    if is_wide:
        a, u, v = adjoint(a).copy(), v.copy(), u.copy()
    else:
        a, u, v = a.copy(), u.copy(), v.copy()
    found = _of_a_tall_matrix(a, u, inverses, v)
    return adjoint(found).copy() if is_wide else found


def _inverted(a: Any, factors: Any, cutoff: Any, is_chosen: bool) -> tuple[Any, Any]:
    """The pseudo-inverse, and the reciprocals of the singular values that it keeps."""
    u, s, vh = factors
    kept = s > cutoff
    inverses = np.where(kept, 1 / s, 0)
    # A cutoff that the user has chosen may drop more than rounding error.
    dropped = np.where(kept, 0, s).max(initial=0) * inverses.max(initial=0)
    if is_chosen and dropped > np.finfo(s.dtype).eps ** 0.6:
        u, s, vh = _varying(a, False, u, s, vh)
        return (adjoint(vh) * np.where(kept, 1 / s, 0)) @ adjoint(u), inverses
    return _at_constant_rank(a, u, inverses, adjoint(vh)), inverses


def pseudo_inverse(a: Any, relative: Any, absolute: Any, is_chosen: bool) -> tuple[Any, Any]:
    """With the rank."""
    factors = _factors(a, False)
    cutoff = absolute + relative * factors[1].max(initial=0)
    found, inverses = _inverted(a, factors, cutoff, is_chosen)
    return of_shape(found, a.T.shape), np.count_nonzero(inverses)


def least_squares(a: Any, b: Any, relative: Any, is_chosen: bool) -> tuple[Any, Any, Any, Any]:
    """The solution, the squared residuals if LAPACK would give them, the rank and the values."""
    (m, n), factors = a.shape, _factors(a, False)
    u, s, vh = factors
    p, inverses = _inverted(a, factors, relative * s.max(initial=0), is_chosen)
    x = carried((adjoint(vh) * inverses) @ (adjoint(u) @ b), p @ b)
    rank, misfit = np.count_nonzero(inverses), b - a @ x
    squares = np.atleast_1d((conjugate(misfit) * misfit).real.sum(0))
    count = len(squares) if rank == n and m > n else 0
    return x, squares[:count], rank, _varying(a, False, u, s, vh)[1]
