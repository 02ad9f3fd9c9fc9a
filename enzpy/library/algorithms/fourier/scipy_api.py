"""`scipy.fft`. `overwrite_x` and `workers` change nothing."""

from typing import Any

from enzpy.library.algorithms.fourier import numpy_api
from enzpy.library.algorithms.fourier.transforms import (
    hermitian,
    inverse_hermitian,
    several,
    transform,
)


def fft(
    x: Any,
    n: Any = None,
    axis: int = -1,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
) -> Any:
    return transform("fft", x, n, axis, norm)


def ifft(
    x: Any,
    n: Any = None,
    axis: int = -1,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
) -> Any:
    return transform("ifft", x, n, axis, norm)


def rfft(
    x: Any,
    n: Any = None,
    axis: int = -1,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
) -> Any:
    return transform("rfft", x, n, axis, norm)


def irfft(
    x: Any,
    n: Any = None,
    axis: int = -1,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
) -> Any:
    return transform("irfft", x, n, axis, norm)


def hfft(
    x: Any,
    n: Any = None,
    axis: int = -1,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
) -> Any:
    return hermitian(x, n, axis, norm)


def ihfft(
    x: Any,
    n: Any = None,
    axis: int = -1,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
) -> Any:
    return inverse_hermitian(x, n, axis, norm)


def fft2(
    x: Any,
    s: Any = None,
    axes: Any = (-2, -1),
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
) -> Any:
    return several("fft", x, s, axes, norm)


def fftn(
    x: Any,
    s: Any = None,
    axes: Any = None,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
) -> Any:
    return several("fft", x, s, axes, norm)


def ifft2(
    x: Any,
    s: Any = None,
    axes: Any = (-2, -1),
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
) -> Any:
    return several("ifft", x, s, axes, norm)


def ifftn(
    x: Any,
    s: Any = None,
    axes: Any = None,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
) -> Any:
    return several("ifft", x, s, axes, norm)


def rfft2(
    x: Any,
    s: Any = None,
    axes: Any = (-2, -1),
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
) -> Any:
    return several("rfft", x, s, axes, norm)


def rfftn(
    x: Any,
    s: Any = None,
    axes: Any = None,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
) -> Any:
    return several("rfft", x, s, axes, norm)


def irfft2(
    x: Any,
    s: Any = None,
    axes: Any = (-2, -1),
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
) -> Any:
    return several("irfft", x, s, axes, norm)


def irfftn(
    x: Any,
    s: Any = None,
    axes: Any = None,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
) -> Any:
    return several("irfft", x, s, axes, norm)


def fftfreq(n: int, d: Any = 1.0) -> Any:
    return numpy_api.fftfreq(n, d)


def rfftfreq(n: int, d: Any = 1.0) -> Any:
    return numpy_api.rfftfreq(n, d)


def fftshift(x: Any, axes: Any = None) -> Any:
    return numpy_api.fftshift(x, axes)


def ifftshift(x: Any, axes: Any = None) -> Any:
    return numpy_api.ifftshift(x, axes)


def next_fast_len(target: int, real: bool = False) -> int:
    if target < 0:
        raise ValueError("Target length must be positive")
    n = int(target)
    while n > 1:
        rest = n
        for prime in (2, 3, 5) if real else (2, 3, 5, 7, 11):
            while rest % prime == 0:
                rest //= prime
        if rest == 1:
            break
        n += 1
    return n
