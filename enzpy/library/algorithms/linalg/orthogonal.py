"""The QR factorisation."""

from typing import Any

import numpy as np

from enzpy.library.algorithms.linalg import lu
from enzpy.library.algorithms.linalg.expansion import by_slopes
from enzpy.library.algorithms.linalg.matrices import adjoint, ignored_status, real_type
from enzpy.library.algorithms.linalg.triangular import solve_on_the_right
from enzpy.library.algorithms.tools import (
    carried,
    changed,
    native,
    new,
    routine_for,
    scratch,
    variation,
)

_BLOCK = 64


def column_order(a: Any) -> Any:
    """The order that pivoting gives."""
    m, n = a.shape
    room = (n + 1) * (_BLOCK + 2)
    work = (scratch(room, a.dtype), room, scratch(2 * n, real_type(a)))[: 2 + np.iscomplexobj(a)]
    matrix = m, n, changed(a.T), max(m, 1), changed(np.zeros(n, np.int32))
    rest = scratch(min(m, n), a.dtype), *work, ignored_status()
    return native("fortran", routine_for(a.dtype, "geqp3"), *matrix, *rest)[1] - 1


def _factors(a: Any, complete: bool) -> tuple[Any, Any]:
    (m, n), dtype = a.shape, a.dtype
    k, lead = min(m, n), max(m, 1)
    width, room = m if complete else k, _BLOCK * (m + n + 1) if complete else _BLOCK * (n + 1)
    work = scratch(room, dtype), room, ignored_status()
    routine = routine_for(dtype, "geqrf")
    packed, scales = native("fortran", routine, m, n, changed(a.T), lead, new((k,), dtype), *work)
    reflectors = np.zeros((width, m), dtype)
    reflectors[:k] = packed[:k]
    routine = routine_for(dtype, "orgqr", "ungqr")
    (q,) = native("fortran", routine, m, width, k, changed(reflectors), lead, scales, *work)
    return q.T, np.triu(packed.T[:k])


def _completed(value: Any, q: Any, r: Any) -> tuple[Any, Any]:
    """The reflectors differ from the identity in rank `k`, so `q` decides the other columns."""
    m, k = q.shape
    moved = q - np.eye(m, k, dtype=q.dtype)
    rest = moved @ lu.solve(adjoint(moved[:k]), adjoint(q[k:]), False)
    zeros = np.zeros((m - k, r.shape[1]), r.dtype)
    return carried(value, np.concatenate((q, rest), 1)), np.concatenate((r, zeros))


def qr(a: Any, complete: bool) -> tuple[Any, Any]:
    k, change = min(a.shape), variation(a)
    value, r = _factors(a, complete)

    def slopes(q: Any, r: Any) -> tuple[Any, Any]:
        pushed = solve_on_the_right(change[:, :k], r[:, :k], False)
        inner = adjoint(q) @ pushed
        below = np.tril(inner, -1)
        turn = below - adjoint(below)
        if np.iscomplexobj(a):
            turn = turn + np.diag(1j * np.diag(inner).imag)
        return q @ (turn - inner) + pushed, np.triu(adjoint(q) @ change - turn @ r)

    q, r = by_slopes((value[:, :k], r), slopes)
    return _completed(value, q, r) if complete else (q, r)
