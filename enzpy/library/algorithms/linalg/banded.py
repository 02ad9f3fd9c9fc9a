"""Solves with banded matrices, which are stored by diagonals as SciPy does."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from enzpy.library.algorithms.linalg.expansion import solved
from enzpy.library.algorithms.linalg.lu import by_columns
from enzpy.library.algorithms.linalg.matrices import conjugate, ignored_status, status
from enzpy.library.algorithms.tools import IN_PLACE, changed, native, new, routine_for, variation


def _product(bands: Any, above: int, x: Any) -> Any:
    n, found = len(x), np.zeros_like(x)
    for band in range(len(bands)):
        shift = band - above
        for j in range(max(0, -shift), min(n, n - shift)):
            found[j + shift] += bands[band, j] * x[j]
    return found


def _solved(call: Any, info: Any, bands: Any, above: int, b: Any) -> Any:
    if info[0] != 0:
        raise LinAlgError("singular matrix")
    change = variation(bands)
    return solved(lambda y: by_columns(call, y), b, lambda x: _product(change, above, x))


def solve_tridiagonal(bands: Any, b: Any) -> Any:
    n, dtype = len(b), b.dtype
    diagonals = changed(bands[2, :-1]), changed(bands[1]), changed(bands[0, 1:])
    made = new((n,), dtype), new((n,), np.int32), status()
    *factors, info = native("fortran", routine_for(dtype, "gttrf"), n, *diagonals, *made)

    def call(how: str, count: int) -> Any:
        rest = IN_PLACE, max(n, 1), ignored_status()
        return "fortran", routine_for(dtype, "gttrs"), how, n, count, *factors, *rest

    return _solved(call, info, bands, 1, b)


def solve_general(bands: Any, below: int, above: int, b: Any) -> Any:
    n, dtype, width = len(b), b.dtype, 2 * below + above + 1
    roomy = np.zeros((n, width), dtype)
    roomy[:, below:] = bands.T
    operands = n, n, below, above, changed(roomy), width, new((n,), np.int32), status()
    factors, pivots, info = native("fortran", routine_for(dtype, "gbtrf"), *operands)

    def call(how: str, count: int) -> Any:
        rest = factors, width, pivots, IN_PLACE, max(n, 1), ignored_status()
        return "fortran", routine_for(dtype, "gbtrs"), how, n, below, above, count, *rest

    return _solved(call, info, bands, above, b)


def _both_halves(half: Any, lower: bool) -> Any:
    width, n = half.shape
    bands = np.zeros((2 * width - 1, n), half.dtype)
    bands[width - 1] = half[0 if lower else width - 1].real
    for k in range(1, min(width, n)):
        below = half[k, : n - k] if lower else conjugate(half[width - 1 - k, k:])
        bands[width - 1 + k, : n - k] = below
        bands[width - 1 - k, k:] = conjugate(below)
    return bands


def solve_definite(half: Any, b: Any, lower: bool) -> Any:
    (width, n), dtype, side = half.shape, b.dtype, "L" if lower else "U"
    operands = side, n, width - 1, changed(half.T), width, status()
    factor, info = native("fortran", routine_for(dtype, "pbtrf"), *operands)
    if info[0] != 0:
        raise LinAlgError("a leading minor is not positive definite")

    def call(_: str, count: int) -> Any:
        rest = factor, width, IN_PLACE, max(n, 1), ignored_status()
        return "fortran", routine_for(dtype, "pbtrs"), side, n, width - 1, count, *rest

    return _solved(call, info, _both_halves(half, lower), width - 1, b)
