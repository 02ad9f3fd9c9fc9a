"""Powers and the exponential of a matrix. They are differentiated as they are written."""

import math
from typing import Any

import numpy as np

from enzpy.library.algorithms.linalg import lu
from enzpy.library.algorithms.tools import of_shape
from enzpy.marks.annotations import stop_gradient

# The coefficients of the Padé approximant of degree 13.
_PADE = tuple(math.comb(13, k) / math.perm(26, k) for k in range(14))
# Up to this 1-norm, it and its derivative are exact in double precision (Al-Mohy and Higham, 2009).
_LARGEST_NORM = 4.74


def power(a: Any, n: int) -> Any:
    """For a stack too, and for `n >= 1`."""
    square = a.copy()
    while n % 2 == 0:
        square, n = square @ square, n // 2
    found = square
    while n > 1:
        square, n = square @ square, n // 2
        if n % 2:
            found = found @ square
    return found


def exponential(a: Any) -> Any:
    norm = float(np.abs(stop_gradient(a)).sum(0).max(initial=0))
    squarings = math.ceil(math.log2(norm / _LARGEST_NORM)) if _LARGEST_NORM < norm < math.inf else 0
    x, c = a * 0.5**squarings, _PADE
    x2 = x @ x
    x4 = x2 @ x2
    x6, one = x4 @ x2, np.eye(len(a), dtype=a.dtype)

    def series(k: int) -> Any:
        high = x6 @ (c[k + 12] * x6 + c[k + 10] * x4 + c[k + 8] * x2)
        return high + c[k + 6] * x6 + c[k + 4] * x4 + c[k + 2] * x2 + c[k] * one

    even, odd = series(0), x @ series(1)
    found = lu.solve(even - odd, even + odd, False).copy()
    for _ in range(squarings):
        found = found @ found
    return of_shape(found, a.shape)
