"""What follows from an LU factorisation: solves, inverses and determinants."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from enzpy.library.algorithms.linalg.expansion import by_slopes, solved
from enzpy.library.algorithms.linalg.matrices import ignored_status, status
from enzpy.library.algorithms.linalg.triangular import solve_on_the_right, solve_triangle
from enzpy.library.algorithms.tools import (
    IN_PLACE,
    carried,
    changed,
    linear,
    native,
    new,
    orders,
    routine_for,
    variation,
)
from enzpy.marks.annotations import stop_gradient


def _factor(a: Any) -> tuple[Any, Any, bool]:
    """The transposed factors, LAPACK's pivots, and whether one of those is zero."""
    n, routine = len(a), routine_for(a.dtype, "getrf")
    factors, pivots, info = native(
        "fortran", routine, n, n, changed(a.T), max(n, 1), new((n,), np.int32), status()
    )
    return factors, pivots, info[0] != 0


def by_columns(call: Any, b: Any) -> Any:
    """A LAPACK solver on `b`. `call` takes whether to transpose, and the number of columns."""
    count = b.shape[1] if b.ndim == 2 else 1
    return linear(b.T, b.T.shape, b.dtype, call("N", count), call("C", count)).T


def _substitute(factors: Any, pivots: Any, b: Any) -> Any:
    n, routine = len(factors), routine_for(b.dtype, "getrs")
    rest = factors, max(n, 1), pivots, IN_PLACE, max(n, 1), ignored_status()
    return by_columns(lambda how, count: ("fortran", routine, how, n, count, *rest), b)


def _inverse(factors: Any, pivots: Any) -> Any:
    return _substitute(factors, pivots, np.eye(len(factors), dtype=factors.dtype))


def solve(a: Any, b: Any, checked: bool = True) -> Any:
    factors, pivots, is_singular = _factor(a)
    if checked and is_singular:
        raise LinAlgError("Singular matrix")
    change = variation(a)
    return solved(lambda y: _substitute(factors, pivots, y), b, lambda x: change @ x)


def inverse(a: Any, checked: bool = True) -> Any:
    factors, pivots, is_singular = _factor(a)
    if checked and is_singular:
        raise LinAlgError("Singular matrix")
    change, value = variation(a), _inverse(factors, pivots).copy()
    found = value
    for _ in (None,) * orders():
        found = carried(value, -(value @ change @ found))
    return found


def row_order(pivots: Any) -> Any:
    """The rows of a matrix in the order of its factors. These pivots count from 0."""
    order = np.arange(len(pivots))
    for i in range(len(pivots)):
        order[i], order[pivots[i]] = order[pivots[i]], order[i]
    return order


def factorise(a: Any) -> tuple[Any, Any]:
    """Both factors in one matrix, and the pivots."""
    factors, pivots, _ = _factor(a)
    change = variation(a)[row_order(pivots - 1)]

    def slopes(both: Any) -> tuple[Any]:
        inner = solve_on_the_right(solve_triangle(both, change, True, True), both, False)
        below = np.tril(inner, -1)
        return (below + np.tril(both, -1) @ below + np.triu(inner) @ np.triu(both),)

    return by_slopes((factors.T,), slopes)[0], pivots - 1


def _sign_and_logarithm(factors: Any, pivots: Any) -> tuple[Any, Any]:
    sign, total = factors.dtype.type(1), factors.real.dtype.type(0)
    for i in range(len(factors)):
        size = abs(factors[i, i])
        sign *= 0 if size == 0 else factors[i, i] / size * (1 if pivots[i] == i + 1 else -1)
        total += np.log(size)
    return sign, total


def sign_and_logarithm(a: Any) -> tuple[Any, Any]:
    """By the series of `trace(log(1 + x))`."""
    factors, pivots, _ = _factor(a)
    sign, total = _sign_and_logarithm(factors, pivots)
    inverse, change = _inverse(factors, pivots), variation(a)
    series, left = a.dtype.type(0), inverse
    for power in tuple(range(1, orders() + 1)):
        series += (left.T * change).sum() / power
        left = -(inverse @ change @ left)
    if np.iscomplexobj(a):
        sign = carried(sign, sign * np.exp(1j * series.imag))
    return sign, carried(total, series.real)


def _by_minors(a: Any, row: int, columns: tuple[int, ...]) -> Any:
    if len(columns) == 1:
        return a[row, columns[0]]
    total = a.dtype.type(0)
    for k, column in enumerate(columns):
        term = a[row, column] * _by_minors(a, row + 1, columns[:k] + columns[k + 1 :])
        total += -term if k % 2 else term
    return total


def _by_elimination(a: Any, order: int) -> Any:
    """With complete pivoting, and minors for the last `order` rows.

    So it divides by no pivot that is small enough to spoil a derivative of that order.
    """
    n = max(len(a), order)
    work, total = np.eye(n, dtype=a.dtype), a.dtype.type(1)
    work[: len(a), : len(a)] = a
    for k in range(n - order):
        row, column = divmod(np.argmax(np.abs(stop_gradient(work[k:, k:]))), n - k)
        for j in range(k, n):
            work[k, j], work[k + row, j] = work[k + row, j], work[k, j]
        for i in range(k, n):
            work[i, k], work[i, k + column] = work[i, k + column], work[i, k]
        if work[k, k] == 0:
            return a.dtype.type(0)
        total *= work[k, k] if (row == 0) == (column == 0) else -work[k, k]
        for i in range(k + 1, n):
            ratio = work[i, k] / work[k, k]
            for j in range(k + 1, n):
                work[i, j] -= ratio * work[k, j]
    return total * _by_minors(work[n - order :, n - order :], 0, tuple(range(order)))


def determinant(a: Any) -> Any:
    factors, pivots, is_singular = _factor(a)
    sign, total = _sign_and_logarithm(factors, pivots)
    value = sign * np.exp(total)
    if orders() == 0:
        return value
    if orders() > 1 or is_singular or value == 0:
        return carried(value, _by_elimination(a, orders()))
    return carried(value, value * (_inverse(factors, pivots).T * variation(a)).sum())
