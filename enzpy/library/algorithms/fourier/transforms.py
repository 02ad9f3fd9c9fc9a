"""Transforms along one axis, and along several."""

import math
from typing import Any

import numpy as np
from numpy.exceptions import AxisError

from enzpy.library.algorithms.tools import CONSUMED, OPERAND, RESULT, fixed, linear


def place_of(axis: int, rank: int) -> int:
    axis = fixed(axis)
    if not -rank <= axis < rank:
        raise AxisError(axis, rank)
    return axis % rank


def part(x: Any, axis: int, which: slice) -> Any:
    return x[(slice(None),) * axis + (which,)]


def with_length(x: Any, axis: int, n: int) -> Any:
    """Cut, or padded with zeros."""
    found, kept = np.zeros(_shape(x, axis, n), x.dtype), slice(min(n, x.shape[axis]))
    part(found, axis, kept)[...] = part(x, axis, kept)
    return found


def _shape(x: Any, axis: int, n: int) -> Any:
    return x.shape[:axis] + (n,) + x.shape[axis + 1 :]


def require_points(n: int) -> None:
    if n < 1:
        raise ValueError("Invalid number of FFT data points specified.")


def scale_of(n: int, norm: Any, is_forward: bool) -> float:
    if norm is not None and norm not in ("backward", "ortho", "forward"):
        raise ValueError('Invalid norm value; should be "backward", "ortho" or "forward".')
    return (
        1 / math.sqrt(n) if norm == "ortho" else 1 / n if (norm == "forward") == is_forward else 1.0
    )


def inexact(x: Any) -> Any:
    x = np.asarray(x)
    return x if x.dtype.kind in "fc" else x.astype(float)


def transform(kind: str, x: Any, n: Any, axis: int, norm: Any) -> Any:
    x = inexact(x)
    axis, real, pairs = place_of(axis, x.ndim), x.real.dtype, np.result_type(x, np.complex64)
    if kind == "rfft" and np.iscomplexobj(x):
        raise TypeError("the input of a real transform must be real")
    if n is None:
        n = 2 * (x.shape[axis] - 1) if kind == "irfft" else x.shape[axis]
        require_points(n)
    else:
        require_points(n)
        x = with_length(x, axis, n // 2 + 1 if kind == "irfft" else n)
    sides = math.prod(x.shape[:axis]), int(n), math.prod(x.shape[axis + 1 :])
    factor = real.type(scale_of(n, norm, kind in ("fft", "rfft")))

    def call(kind: str, weight: float, operand: Any = OPERAND) -> Any:
        return "fourier", kind, *sides, factor, real.type(weight), operand, RESULT

    if kind == "rfft":
        shape = _shape(x, axis, n // 2 + 1)
        return linear(x, shape, pairs, call(kind, 1), call("irfft", 0.5, CONSUMED))
    x = x.astype(pairs, copy=False)
    if kind == "irfft":
        return linear(x, _shape(x, axis, n), real, call(kind, 1), call("rfft", 2))
    return linear(x, x.shape, pairs, call(kind, 1), call("ifft" if kind == "fft" else "fft", 1))


def _swapped(norm: Any) -> Any:
    scale_of(1, norm, True)
    return "backward" if norm == "forward" else norm if norm == "ortho" else "forward"


def hermitian(x: Any, n: Any, axis: int, norm: Any) -> Any:
    return transform("irfft", np.conj(inexact(x)), n, axis, _swapped(norm))


def inverse_hermitian(x: Any, n: Any, axis: int, norm: Any) -> Any:
    return np.conj(transform("rfft", x, n, axis, _swapped(norm)))


def _as_tuple(given: Any) -> Any:
    return (given,) if isinstance(given, int | np.integer) else tuple(given)


def lengths_and_axes(x: Any, s: Any, axes: Any) -> tuple[Any, Any]:
    """A length is None where the transform's own default holds."""
    if axes is None:
        axes = tuple(range(-(x.ndim if s is None else len(_as_tuple(s))), 0))
    axes = tuple([place_of(axis, x.ndim) for axis in _as_tuple(axes)])
    if s is None:
        return (None,) * len(axes), axes
    if len(_as_tuple(s)) != len(axes):
        raise ValueError("Shape and axes have different lengths.")
    pairs = zip(_as_tuple(s), axes, strict=True)
    return tuple([n if n is None else x.shape[axis] if n == -1 else n for n, axis in pairs]), axes


def several(kind: str, x: Any, s: Any, axes: Any, norm: Any) -> Any:
    """A real transform is real along the last of `axes`."""
    x = inexact(x)
    lengths, axes = lengths_and_axes(x, s, axes)
    steps = tuple(zip(lengths, axes, strict=True))
    if kind == "irfft":
        for n, axis in steps[:-1]:
            x = transform("ifft", x, n, axis, norm)
        return transform(kind, x, *steps[-1], norm)
    for n, axis in steps[::-1]:
        x, kind = transform(kind, x, n, axis, norm), "ifft" if kind == "ifft" else "fft"
    return x
