"""Eigenvalues and eigenvectors of Hermitian matrices."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from enzpy.library.algorithms.linalg.expansion import by_slopes
from enzpy.library.algorithms.linalg.matrices import (
    adjoint,
    conjugate,
    hermitian,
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
    routine_for,
    scratch,
    variation,
)
from enzpy.marks.annotations import stop_gradient


def _work(a: Any, length: int, integers: int) -> tuple[Any, ...]:
    reals = (scratch(length, real_type(a)), length) if np.iscomplexobj(a) else ()
    return scratch(length, a.dtype), length, *reals, scratch(integers, np.int32), integers, status()


def _require_convergence(info: Any) -> None:
    if info[0] != 0:
        raise LinAlgError("Eigenvalues did not converge")


def divide_and_conquer(a: Any, lower: bool) -> tuple[Any, Any]:
    n, routine = len(a), routine_for(a.dtype, "syevd", "heevd")
    matrix = "V", "L" if lower else "U", n, changed(a.T), max(n, 1), new((n,), real_type(a))
    work = _work(a, 2 * n * n + 70 * n + 4161, 5 * n + 3)
    vectors, values, info = native("fortran", routine, *matrix, *work)
    _require_convergence(info)
    return values, vectors.T


def _by_representations(a: Any, lower: bool, which: str, first: int, stop: int) -> tuple[Any, Any]:
    n, real, routine = len(a), real_type(a), routine_for(a.dtype, "syevr", "heevr")
    lead, zero = max(n, 1), np.zeros(1, real)
    matrix = "V", which, "L" if lower else "U", n, changed(a.T), lead
    choice = zero, zero, first + 1, stop, zero, scratch(1, np.int32)
    results = new((n,), real), new((stop - first, n), a.dtype), lead, scratch(2 * lead, np.int32)
    work = _work(a, 70 * lead, 10 * lead)
    _, values, vectors, info = native("fortran", routine, *matrix, *choice, *results, *work)
    _require_convergence(info)
    return values[: stop - first], vectors.T


def robust_representations(a: Any, lower: bool) -> tuple[Any, Any]:
    return _by_representations(a, lower, "A", 0, len(a))


def eigh(a: Any, lower: bool, driver: Any) -> tuple[Any, Any]:
    """Drivers differ in the signs of their vectors."""
    change, start = hermitian(variation(a), lower), driver(a, lower)
    scale = np.abs(start[0]).max(initial=0)

    def slopes(values: Any, vectors: Any) -> tuple[Any, Any]:
        pushed = change @ vectors
        moved = vectors @ (inverse_gaps(values, -1, scale) * (adjoint(vectors) @ pushed))
        if np.iscomplexobj(a):
            row = slice(0, 1) if lower else slice(len(a) - 1, len(a))
            moved = moved + vectors * turn_to_keep_real(vectors[row], moved[row])
        return (conjugate(vectors) * pushed).real.sum(0), moved

    values, vectors = by_slopes(start, slopes)
    return values, vectors


def some_of_eigh(a: Any, lower: bool, first: int, stop: int) -> tuple[Any, Any]:
    """Their derivatives need all the others."""
    values, vectors = eigh(a, lower, divide_and_conquer)
    vectors, wanted = vectors[:, first:stop], _by_representations(a, lower, "I", first, stop)[1]
    signs = (conjugate(stop_gradient(vectors)) * wanted).sum(0)
    return values[first:stop], carried(wanted, vectors * signs)
