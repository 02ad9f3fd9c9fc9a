"""Triangular solves, and the Cholesky factorisation."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from enzpy.library.algorithms.linalg.expansion import by_slopes, solved
from enzpy.library.algorithms.linalg.matrices import adjoint, hermitian, status
from enzpy.library.algorithms.tools import (
    IN_PLACE,
    changed,
    lies_by_columns,
    linear,
    native,
    routine_for,
    variation,
)


def _substitute(t: Any, b: Any, lower: bool, unit: bool) -> Any:
    n, is_complex = len(t), np.iscomplexobj(t)
    lead, is_turned = max(n, 1), not is_complex and lies_by_columns(t)
    stored = t.T if is_turned else t
    side, diagonal = "L" if lower == is_turned else "U", "U" if unit else "N"

    def call(transposed: bool) -> Any:
        if b.ndim == 1 and not is_complex:
            how = side, "N" if transposed != is_turned else "T", diagonal
            return "fortran", routine_for(b.dtype, "trsv"), *how, n, stored, lead, IN_PLACE, 1
        k = b.shape[1] if b.ndim == 2 else 1
        how = side, "C" if transposed != is_turned else "N", diagonal
        operands = np.ones(1, b.dtype), stored, lead, IN_PLACE, max(k, 1)
        return "fortran", routine_for(b.dtype, "trsm"), "R", *how, k, n, *operands

    return linear(b, b.shape, b.dtype, call(False), call(True))


def solve_triangle(t: Any, b: Any, lower: bool, unit: bool = False) -> Any:
    """A zero on the diagonal gives infinities."""
    change = variation(t)
    change = np.tril(change, -int(unit)) if lower else np.triu(change, int(unit))
    return solved(lambda y: _substitute(t, y, lower, unit), b, lambda x: change @ x)


def solve_on_the_right(b: Any, t: Any, lower: bool) -> Any:
    """`b @ inv(t)`."""
    return adjoint(solve_triangle(adjoint(t), adjoint(b), not lower))


def _factor(a: Any, lower: bool) -> Any:
    """The lower factor of the matrix that is in one triangle of `a`."""
    n, routine = len(a), routine_for(a.dtype, "potrf")
    source = a if lower else adjoint(a)
    factor, info = native("fortran", routine, "U", n, changed(source), max(n, 1), status())
    if info[0] != 0:
        raise LinAlgError("Matrix is not positive definite")
    return np.tril(factor)


def cholesky(a: Any, lower: bool) -> Any:
    change = hermitian(variation(a), lower)

    def slopes(factor: Any) -> tuple[Any]:
        inner = solve_triangle(factor, adjoint(solve_triangle(factor, change, True)), True)
        halved = np.where(np.eye(len(a), dtype=bool), 0.5 * inner, np.tril(inner))
        return (np.tril(factor @ halved),)

    (factor,) = by_slopes((_factor(a, lower),), slopes)
    return factor if lower else adjoint(factor)


def solve_definite(a: Any, b: Any, lower: bool) -> Any:
    factor, change = _factor(a, lower), hermitian(variation(a), lower)
    upper = adjoint(factor)

    def inverse(y: Any) -> Any:
        return _substitute(upper, _substitute(factor, y, True, False), False, False)

    return solved(inverse, b, lambda x: change @ x)
