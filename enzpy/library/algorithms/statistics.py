"""Quantiles of sorted values, covariances and histograms."""

import math
from typing import Any

import numpy as np


def position(n: int, q: Any, method: str, alpha: float, beta: float) -> Any:
    """Where a quantile lies among `n` sorted values. The last case is Hyndman and Fan's family."""
    if method == "linear":
        return (n - 1) * q
    if method == "lower":
        return np.floor((n - 1) * q)
    if method == "higher":
        return np.ceil((n - 1) * q)
    if method == "nearest":
        return np.rint((n - 1) * q)
    if method == "midpoint":
        return (np.floor((n - 1) * q) + np.ceil((n - 1) * q)) / 2
    if method == "inverted_cdf":
        return np.ceil(n * q - 1)
    if method == "averaged_inverted_cdf":
        return (np.ceil(n * q - 1) + np.floor(n * q)) / 2
    if method == "closest_observation":
        return np.rint(n * q) - 1
    return n * q + (alpha + q * (1 - alpha - beta)) - 1


def value_at(ascending: Any, n: int, place: float, interpolates: bool) -> Any:
    """The value at a fractional place among the first `n`, or at the nearer end."""
    place = 0.0 if place < 0 else n - 1.0 if place > n - 1 else place
    k = math.floor(place)
    low, high, share = ascending[k], ascending[min(k + 1, n - 1)], place - k
    if not interpolates:
        return low
    return low + (high - low) * share if share < 0.5 else high - (high - low) * (1 - share)


def middle(ascending: Any, n: int) -> Any:
    low, high = ascending[(n - 1) // 2] * 1.0, ascending[n // 2] * 1.0
    return low if n % 2 else (low + high) / 2


def covariance(x: Any, ddof: Any, fweights: Any, aweights: Any) -> Any:
    """Each row of `x` is a variable."""
    if ddof != int(ddof):
        raise ValueError("ddof must be integer")
    if fweights is None and aweights is None:
        centred = weighed = x - x.mean(1, keepdims=True)
        freedom = float(x.shape[1] - ddof)
    else:
        if fweights is not None and np.any(fweights != np.rint(fweights)):
            raise TypeError("fweights must be integer")
        w = fweights if aweights is None else aweights if fweights is None else fweights * aweights
        mean, total = np.average(x, 1, w, keepdims=True), w.sum()
        centred = (x - mean).astype(x.dtype)
        weighed = centred * w
        freedom = total - (ddof if aweights is None else ddof * np.sum(w * aweights) / total)
    result = centred @ weighed.T.conj()
    return (result * np.divide(1, max(freedom, 0.0))).astype(result.dtype)


def correlation(covariances: Any) -> Any:
    if covariances.ndim == 0:
        return covariances / covariances
    deviations = np.sqrt(np.einsum("ii->i", covariances).real)
    result = covariances / deviations[:, None] / deviations
    if np.iscomplexobj(result):
        return np.clip(result.real, -1, 1) + 1j * np.clip(result.imag, -1, 1)
    return np.clip(result, -1, 1)


def bincount(x: Any, weights: Any, minlength: int) -> Any:
    if minlength < 0 or np.any(x < 0):
        raise ValueError("the values and `minlength` must not be negative")
    length = max(int(np.max(x, initial=-1)) + 1, minlength)
    totals = np.zeros(length, np.intp if weights is None else float)
    for k in range(len(x)):
        totals[x[k]] += 1 if weights is None else weights[k]
    return totals


def digitize(x: Any, bins: Any, right: bool) -> Any:
    side: Any = "left" if right else "right"
    if not np.any(bins[1:] < bins[:-1]):
        return np.searchsorted(bins, x, side)
    if np.any(bins[1:] > bins[:-1]):
        raise ValueError("bins must be monotonically increasing or decreasing")
    return len(bins) - np.searchsorted(bins[::-1], x, side)


def extent(a: Any) -> tuple[Any, Any]:
    return (a.min(), a.max()) if len(a) else (a.dtype.type(0), a.dtype.type(1))


def even_edges(first: Any, last: Any, count: int, dtype: Any) -> Any:
    if count < 1:
        raise ValueError("`bins` must be positive, when an integer")
    if not (first <= last and math.isfinite(first) and math.isfinite(last)):
        raise ValueError("the range of a histogram must be finite and increasing")
    margin = 0.5 if first == last else 0.0
    edges = np.linspace(first - margin, last + margin, count + 1, dtype=dtype)
    if np.any(edges[:-1] >= edges[1:]):
        raise ValueError("Too many bins for data range")
    return edges


def checked_edges(edges: Any) -> Any:
    if np.any(edges[:-1] > edges[1:]):
        raise ValueError("`bins` must increase monotonically, when an array")
    return edges


def bin_numbers(a: Any, edges: Any) -> Any:
    """Bin 0 is below all the edges, and the last is above. The one before it is closed."""
    return np.searchsorted(edges, a, "right") - (a == edges[-1])
