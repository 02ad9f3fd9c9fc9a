"""The cosine and sine transforms of `scipy.fft`, from Fourier transforms of twice the length."""

import math
from typing import Any

import numpy as np

from enzpy.library.algorithms.fourier.transforms import (
    inexact,
    lengths_and_axes,
    place_of,
    require_points,
    scale_of,
    transform,
    with_length,
)
from enzpy.library.algorithms.tools import fixed


def _turns(like: Any, first: float, step: float) -> Any:
    """`exp(i pi (first + step k) / 2n)` along the last axis."""
    n = like.shape[-1]
    angles = (first + step * np.arange(n)) * (math.pi / (2 * n))
    return (np.cos(angles) + 1j * np.sin(angles)).astype(np.result_type(like, np.complex64))


def _weighted(x: Any, weight: float, last_too: bool = False) -> Any:
    x = x.copy()
    x[..., 0] *= weight
    if last_too:
        x[..., -1] *= weight
    return x


def _cosines(x: Any, kind: int, is_orthogonal: bool) -> Any:
    n, root = x.shape[-1], math.sqrt(2) if is_orthogonal else 1.0
    if kind == 1:
        found = 2 * transform("rfft", _weighted(x, root / 2, True), 2 * n - 2, -1, None).real
        return _weighted(found, 1 / root, True)
    if kind == 2:
        found = transform("rfft", x, 2 * n, -1, None)[..., :n] * _turns(x, 0, -1)
        return _weighted(2 * found.real, 1 / root)
    if kind == 3:
        turned = _weighted(x, root) * _turns(x, 0, 1)
        return transform("irfft", turned, 2 * n, -1, "forward")[..., :n]
    found = transform("fft", x * _turns(x, 0, -1), 2 * n, -1, None)[..., :n]
    return 2 * (found * _turns(x, -0.5, -1)).real


def _sines(x: Any, kind: int, is_orthogonal: bool) -> Any:
    n = x.shape[-1]
    if kind == 1:
        shifted = np.concatenate((np.zeros_like(x[..., :1]), x), -1)
        return -2 * transform("rfft", shifted, 2 * n + 2, -1, None)[..., 1 : n + 1].imag
    signs = (1 - np.arange(n) % 2 * 2).astype(x.dtype)
    if kind == 2:
        return _cosines(x * signs, kind, is_orthogonal)[..., ::-1]
    return _cosines(x[..., ::-1], kind, is_orthogonal) * signs


def _along(name: str, x: Any, kind: int, n: Any, axis: int, norm: Any, orthogonalize: Any) -> Any:
    x, kind = inexact(x), fixed(kind)
    if np.iscomplexobj(x):
        re, im = [_along(name, y, kind, n, axis, norm, orthogonalize) for y in (x.real, x.imag)]
        return re + 1j * im
    if kind not in (1, 2, 3, 4):
        raise ValueError("the type of the transform must be 1, 2, 3 or 4")
    axis, is_forward, is_cosine = place_of(axis, x.ndim), name[0] != "i", name[-2] == "c"
    require_points(x.shape[axis] if n is None else n)
    x = np.moveaxis(x if n is None else with_length(x, axis, n), axis, -1)
    period = 2 * (x.shape[-1] + (kind == 1) * (-1 if is_cosine else 1))
    kind = kind if is_forward or kind in (1, 4) else 5 - kind
    is_orthogonal = norm == "ortho" if orthogonalize is None else fixed(orthogonalize)
    found = (_cosines if is_cosine else _sines)(x, kind, is_orthogonal)
    return np.moveaxis(found * scale_of(period, norm, is_forward), -1, axis)


def _several(name: str, x: Any, kind: int, s: Any, axes: Any, norm: Any, orthogonalize: Any) -> Any:
    x = inexact(x)
    for n, axis in tuple(zip(*lengths_and_axes(x, s, axes), strict=True)):
        x = _along(name, x, kind, n, axis, norm, orthogonalize)
    return x


def dct(
    x: Any,
    type: int = 2,
    n: Any = None,
    axis: int = -1,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    orthogonalize: Any = None,
) -> Any:
    return _along("dct", x, type, n, axis, norm, orthogonalize)


def dctn(
    x: Any,
    type: int = 2,
    s: Any = None,
    axes: Any = None,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    orthogonalize: Any = None,
) -> Any:
    return _several("dct", x, type, s, axes, norm, orthogonalize)


def idct(
    x: Any,
    type: int = 2,
    n: Any = None,
    axis: int = -1,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    orthogonalize: Any = None,
) -> Any:
    return _along("idct", x, type, n, axis, norm, orthogonalize)


def idctn(
    x: Any,
    type: int = 2,
    s: Any = None,
    axes: Any = None,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    orthogonalize: Any = None,
) -> Any:
    return _several("idct", x, type, s, axes, norm, orthogonalize)


def dst(
    x: Any,
    type: int = 2,
    n: Any = None,
    axis: int = -1,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    orthogonalize: Any = None,
) -> Any:
    return _along("dst", x, type, n, axis, norm, orthogonalize)


def dstn(
    x: Any,
    type: int = 2,
    s: Any = None,
    axes: Any = None,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    orthogonalize: Any = None,
) -> Any:
    return _several("dst", x, type, s, axes, norm, orthogonalize)


def idst(
    x: Any,
    type: int = 2,
    n: Any = None,
    axis: int = -1,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    orthogonalize: Any = None,
) -> Any:
    return _along("idst", x, type, n, axis, norm, orthogonalize)


def idstn(
    x: Any,
    type: int = 2,
    s: Any = None,
    axes: Any = None,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    orthogonalize: Any = None,
) -> Any:
    return _several("idst", x, type, s, axes, norm, orthogonalize)
