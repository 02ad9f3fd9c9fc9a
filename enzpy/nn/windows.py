"""The geometry that convolution and pooling share."""

import operator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Pair = tuple[int, int]


def as_pair(given: int | Pair, name: str, least: int) -> Pair:
    """A value for the height and one for the width."""
    if isinstance(given, str):  # such as PyTorch's "same"
        raise ValueError(f"`{name}` must be an integer or a pair of them, not a string")
    if isinstance(given, (tuple, list)):
        if len(given) != 2:
            raise ValueError(f"`{name}` must be an integer or a pair of them")
        down, across = operator.index(given[0]), operator.index(given[1])
    else:
        down = across = operator.index(given)
    if down < least or across < least:
        raise ValueError(f"`{name}` must be at least {least}")
    return down, across


def padded(x: np.ndarray, padding: Pair, fill: float) -> np.ndarray:
    """A copy of the images with a border, in which the batch is the last axis in memory.

    Deep in a network an image is a few pixels wide, so only the batch makes a row worth a vector.
    """
    count, channels, height, width = x.shape
    top, left = padding
    shape = (channels, height + 2 * top, width + 2 * left, count)
    result = np.full(shape, fill, np.result_type(x.dtype, np.float32))
    result[:, top : top + height, left : left + width] = x.transpose(1, 2, 3, 0)
    return result.transpose(3, 0, 1, 2)


def windows(x: np.ndarray, kernel: Pair, stride: Pair, dilation: Pair) -> np.ndarray:
    """A view with two more axes, which run over the window at each position."""
    spans = (kernel[0] - 1) * dilation[0] + 1, (kernel[1] - 1) * dilation[1] + 1
    if spans[0] > x.shape[2] or spans[1] > x.shape[3]:
        raise ValueError("the kernel is larger than the padded image")
    every = sliding_window_view(x, spans, axis=(2, 3))
    return every[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]
