"""Small operations that several factorisations need."""

from typing import Any

import numpy as np

from enzpy.library.algorithms.tools import new, scratch


def status() -> Any:
    return new((1,), np.int32)


def ignored_status() -> Any:
    return scratch(1, np.int32)


def real_type(a: Any) -> Any:
    return a.real.dtype


def conjugate(a: Any) -> Any:
    return a.conj() if np.iscomplexobj(a) else a


def adjoint(a: Any) -> Any:
    return conjugate(a).mT


def hermitian(a: Any, lower: bool) -> Any:
    """The matrix that LAPACK takes one triangle of `a` for."""
    n = a.shape[-1]
    rows, columns = np.arange(n)[:, None], np.arange(n)
    found = np.where(rows >= columns if lower else rows <= columns, a, adjoint(a))
    return np.where(rows == columns, a.real, found) if np.iscomplexobj(a) else found


def inverse_gaps(values: Any, sign: int, scale: Any) -> Any:
    """`1 / (values[j] + sign * values[i])` off the diagonal. NaN where that is rounding error."""
    n = len(values)
    rounding = (32 + 2 * np.sqrt(n)) * np.finfo(values.dtype).eps * scale
    gaps = values + sign * values[:, None]
    found = 1 / np.where(np.abs(gaps) > rounding, gaps, np.nan)
    return np.where(np.eye(n, dtype=bool), 0, found)


def turn_to_keep_real(row: Any, slope: Any) -> Any:
    """LAPACK turns each complex vector until one `row` is real. This is how fast it turns.

    Where that entry is tiny the phase is ill-conditioned, and following it would spoil the
    derivatives of functions that do not depend on the phase.
    """
    is_sound = np.abs(row.real) > np.finfo(real_type(row)).eps ** 0.4
    return -1j * np.where(is_sound, slope.imag / np.where(is_sound, row.real, 1), 0)
