"""Checks and converts what the user passes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from enzpy.library.algorithms.tools import stacked


def require_matrices(a: Any, error: Any, square: bool = False) -> None:
    if a.ndim < 2:
        raise error("Array must be at least two-dimensional")
    if square and a.shape[-1] != a.shape[-2]:
        raise error("Last 2 dimensions of the array must be square")


def require_rows(b: Any, count: int, is_vector: bool) -> None:
    if b.ndim == 0 or b.shape[-1 if is_vector else -2] != count:
        raise ValueError("the shapes of the matrix and the right-hand side do not match")


def for_each_system(solver: Callable[..., Any], a: Any, b: Any) -> Any:
    """`b` is one vector, or else a stack of matrices."""
    require_rows(b, a.shape[-1], b.ndim == 1)
    if b.ndim > 1:
        return stacked(solver, a, b)
    return stacked(lambda matrix: solver(matrix, b), a)


def as_type(x: Any, dtype: Any) -> Any:
    """In the precision of `dtype`, and real or complex as it was."""
    real = np.finfo(dtype).dtype
    return x.astype(np.result_type(real, np.complex64) if np.iscomplexobj(x) else real, copy=False)
