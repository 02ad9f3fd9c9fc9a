"""The special matrices of `scipy.linalg`."""

from typing import Any

import numpy as np

from enzpy.library.algorithms.tools import refuse_unless


def _vector(x: Any) -> Any:
    x = np.atleast_1d(x)
    refuse_unless(x.ndim == 1, "a stack of vectors is not supported here", "Loop over it.")
    return x


def toeplitz(c: Any, r: Any = None) -> Any:
    column = _vector(c)
    row = np.conj(column) if r is None else _vector(r)
    entries = np.concatenate((column[::-1], row[1:]))
    return entries[len(column) - 1 - np.arange(len(column))[:, None] + np.arange(len(row))]


def hankel(c: Any, r: Any = None) -> Any:
    column = _vector(c)
    row = np.zeros_like(column) if r is None else _vector(r)
    return np.concatenate((column, row[1:]))[np.arange(len(column))[:, None] + np.arange(len(row))]


def circulant(c: Any) -> Any:
    column = _vector(c)
    steps = np.arange(len(column))
    return column[steps[:, None] - steps]


def hilbert(n: int) -> Any:
    return 1.0 / (1 + np.arange(n)[:, None] + np.arange(n))


def companion(a: Any) -> Any:
    a = _vector(a)
    if len(a) < 2:
        raise ValueError("The length of `a` must be at least 2.")
    if a[0] == 0:
        raise ValueError("The first coefficient of `a` must not be zero.")
    first = -a[1:] / (1.0 * a[0])
    found = np.eye(len(first), k=-1, dtype=first.dtype)
    found[0] = first
    return found


def block_diag(*arrs: Any) -> Any:
    blocks = [np.atleast_2d(x) for x in arrs or ([],)]
    refuse_unless(
        max([x.ndim for x in blocks]) == 2, "a stack of blocks is not supported", "Loop over it."
    )
    shape = sum([x.shape[0] for x in blocks]), sum([x.shape[1] for x in blocks])
    found, row, column = np.zeros(shape, np.result_type(*[x.dtype for x in blocks])), 0, 0
    for x in blocks:
        found[row : row + x.shape[0], column : column + x.shape[1]] = x
        row, column = row + x.shape[0], column + x.shape[1]
    return found


def khatri_rao(a: Any, b: Any) -> Any:
    a, b = np.asarray(a), np.asarray(b)
    refuse_unless(max(a.ndim, b.ndim) <= 2, "a stack is not supported here", "Loop over it.")
    if min(a.ndim, b.ndim) < 2 or a.shape[1] != b.shape[1]:
        raise ValueError("The number of columns for both arrays should be equal.")
    return (a[:, None] * b).reshape(len(a) * len(b), a.shape[1])
