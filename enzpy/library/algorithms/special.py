"""The functions of `scipy.special` that reduce over axes. No result depends on its shift."""

import math
from typing import Any

import numpy as np
import scipy.special

from enzpy.library.algorithms.tools import carried
from enzpy.marks.annotations import stop_gradient


def _finite_or_zero(peak: Any) -> Any:
    return np.where(np.isfinite(peak), peak, 0)


def _shift(a: Any, axis: Any) -> Any:
    return _finite_or_zero(np.max(stop_gradient(a), axis, keepdims=True, initial=-np.inf))


def _log_of_sum(a: Any, axis: Any) -> Any:
    """The terms that are 1 are counted apart, so that a result near 0 keeps its digits."""
    shift = _shift(a, axis)
    terms = np.exp(a - shift)
    others = np.sum(carried(np.where(a == shift, 0, terms), terms), axis, keepdims=True)
    ones = np.sum(a == shift, axis, a.dtype, keepdims=True)
    return np.log1p(others + (ones - 1)) + shift


def _weighted_sum(a: Any, b: Any, axis: Any) -> tuple[Any, Any]:
    """A weight of 0 hides even NaN, yet has a derivative."""
    shift = _shift(np.where(b == 0, -np.inf, a), axis)
    terms = b * np.exp(a - shift)
    return np.sum(carried(np.where(b == 0, 0, terms), terms), axis, keepdims=True), shift


def _reduced(x: Any, axis: Any, keepdims: bool) -> Any:
    if keepdims:
        return x
    return x[(0,) * x.ndim] if axis is None else np.squeeze(x, axis)[()]


def logsumexp(
    a: Any, axis: Any = None, b: Any = None, keepdims: bool = False, return_sign: bool = False
) -> Any:
    a = a if np.isscalar(a) else np.asarray(a)
    if b is None:
        a = np.atleast_1d(np.asarray(a, np.result_type(a, 1.0)))
        found = _log_of_sum(a, axis)
        sign = np.sign(np.where(np.isfinite(found), 1, np.exp(stop_gradient(found))))
    else:
        b = b if np.isscalar(b) else np.asarray(b)
        dtype = np.result_type(a, b, 1.0)
        a, b = np.broadcast_arrays(np.atleast_1d(np.asarray(a, dtype)), np.asarray(b, dtype))
        total, shift = _weighted_sum(a, b, axis)
        found, sign = np.log(np.abs(total) if return_sign else total) + shift, np.sign(total)
    if return_sign:
        sign = np.where(a.size == 0, -1, sign)  # SciPy gives the sign of -inf
        return _reduced(found, axis, keepdims), _reduced(sign, axis, keepdims)
    return _reduced(found, axis, keepdims)


def softmax(x: Any, axis: Any = None) -> Any:
    x = np.asarray(x)
    terms = np.exp(x - np.max(stop_gradient(x), axis, keepdims=True))
    return terms / np.sum(terms, axis, keepdims=True)


def log_softmax(x: Any, axis: Any = None) -> Any:
    x = np.asarray(x)
    shifted = x - _finite_or_zero(np.max(stop_gradient(x), axis, keepdims=True))
    return shifted - np.log(np.sum(np.exp(shifted), axis, keepdims=True))


def multigammaln(a: Any, d: Any) -> Any:
    a = np.asarray(a)
    if np.any(a <= (d - 1) / 2):
        raise ValueError("the condition a > 0.5 * (d - 1) is not met")
    halves = np.array([j / 2 for j in range(d)], np.result_type(a, 1.0))
    total = scipy.special.gammaln(a[..., None] - halves).sum(-1)
    return total + np.float64(d * (d - 1) / 4 * math.log(math.pi))
