"""Reductions over the windows of images."""

import numpy as np

from enzpy.nn.windows import Pair, as_pair, padded, windows


def max_pool2d(
    x: np.ndarray,
    kernel_size: int | Pair,
    stride: int | Pair | None = None,
    padding: int | Pair = 0,
    dilation: int | Pair = 1,
) -> np.ndarray:
    """The largest value in each window of images `(N, C, H, W)`. Ties share its derivative."""
    return _pools(x, kernel_size, stride, padding, dilation, -np.inf).max(axis=(4, 5))


def avg_pool2d(
    x: np.ndarray,
    kernel_size: int | Pair,
    stride: int | Pair | None = None,
    padding: int | Pair = 0,
) -> np.ndarray:
    """The mean of each window of images `(N, C, H, W)`. The zeros of the padding count."""
    return _pools(x, kernel_size, stride, padding, 1, 0.0).mean(axis=(4, 5))


def _pools(
    x: np.ndarray,
    kernel_size: int | Pair,
    stride: int | Pair | None,
    padding: int | Pair,
    dilation: int | Pair,
    fill: float,
) -> np.ndarray:
    if x.ndim != 4:
        raise ValueError("pooling: `x` must have 4 dimensions")
    kernel, border = as_pair(kernel_size, "kernel_size", 1), as_pair(padding, "padding", 0)
    if 2 * border[0] > kernel[0] or 2 * border[1] > kernel[1]:
        raise ValueError("pooling: `padding` must be at most half of `kernel_size`")
    steps = kernel if stride is None else as_pair(stride, "stride", 1)
    return windows(padded(x, border, fill), kernel, steps, as_pair(dilation, "dilation", 1))
