"""`np.fft`."""

from typing import Any

import numpy as np

from enzpy.library.algorithms.fourier.transforms import (
    hermitian,
    inverse_hermitian,
    lengths_and_axes,
    several,
    transform,
)


def fft(a: Any, n: Any = None, axis: int = -1, norm: Any = None) -> Any:
    return transform("fft", a, n, axis, norm)


def ifft(a: Any, n: Any = None, axis: int = -1, norm: Any = None) -> Any:
    return transform("ifft", a, n, axis, norm)


def rfft(a: Any, n: Any = None, axis: int = -1, norm: Any = None) -> Any:
    return transform("rfft", a, n, axis, norm)


def irfft(a: Any, n: Any = None, axis: int = -1, norm: Any = None) -> Any:
    return transform("irfft", a, n, axis, norm)


def hfft(a: Any, n: Any = None, axis: int = -1, norm: Any = None) -> Any:
    return hermitian(a, n, axis, norm)


def ihfft(a: Any, n: Any = None, axis: int = -1, norm: Any = None) -> Any:
    return inverse_hermitian(a, n, axis, norm)


def fft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None) -> Any:
    return several("fft", a, s, axes, norm)


def fftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    return several("fft", a, s, axes, norm)


def ifft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None) -> Any:
    return several("ifft", a, s, axes, norm)


def ifftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    return several("ifft", a, s, axes, norm)


def rfft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None) -> Any:
    return several("rfft", a, s, axes, norm)


def rfftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    return several("rfft", a, s, axes, norm)


def irfft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None) -> Any:
    return several("irfft", a, s, axes, norm)


def irfftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    return several("irfft", a, s, axes, norm)


def _spacing(n: int, d: Any) -> Any:
    if not isinstance(n, int | np.integer):
        raise ValueError("n should be an integer")
    return 1.0 / (n * d)


def fftfreq(n: int, d: Any = 1.0) -> Any:
    spacing, steps = _spacing(n, d), np.arange(n)
    return np.where(2 * steps < n, steps, steps - n) * spacing


def rfftfreq(n: int, d: Any = 1.0) -> Any:
    return _spacing(n, d) * np.arange(n // 2 + 1)


def _shifted(x: Any, axes: Any, sign: int) -> Any:
    x = np.asarray(x)
    axes = lengths_and_axes(x, None, axes)[1]
    return np.roll(x, tuple([sign * (x.shape[axis] // 2) for axis in axes]), axes)


def fftshift(x: Any, axes: Any = None) -> Any:
    return _shifted(x, axes, 1)


def ifftshift(x: Any, axes: Any = None) -> Any:
    return _shifted(x, axes, -1)
