"""Convolution as one matrix product for each group, with the weights as they lie."""

import numpy as np

from enzpy.nn.windows import Pair, as_pair, padded, windows


def conv2d(
    x: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray | None = None,
    stride: int | Pair = 1,
    padding: int | Pair = 0,
    dilation: int | Pair = 1,
    groups: int = 1,
) -> np.ndarray:
    """Correlate images `(N, C, H, W)` with filters `(O, C // groups, kH, kW)`, padding with zeros.

    The result is `(N, O, oH, oW)`, with the batch as the last axis in memory.
    """
    if x.ndim != 4 or weight.ndim != 4:
        raise ValueError("conv2d: `x` and `weight` must have 4 dimensions")
    filters, depth, kernel_height, kernel_width = weight.shape
    if groups < 1 or filters % groups != 0:
        raise ValueError("conv2d: `groups` must be positive, and divide the number of filters")
    if x.shape[1] != depth * groups:
        raise ValueError("conv2d: `x` must have `weight.shape[1] * groups` channels")
    if bias is not None and bias.shape != (filters,):
        raise ValueError("conv2d: `bias` must have one value for each filter")
    patches = windows(
        padded(x, as_pair(padding, "padding", 0), 0.0),
        as_pair((kernel_height, kernel_width), "weight.shape[2:]", 1),
        as_pair(stride, "stride", 1),
        as_pair(dilation, "dilation", 1),
    )
    count, _, height, width, _, _ = patches.shape
    terms = depth * kernel_height * kernel_width
    columns = patches.transpose(1, 4, 5, 2, 3, 0).reshape(groups, terms, height * width * count)
    sums = weight.reshape(groups, filters // groups, terms) @ columns
    maps = sums.reshape(filters, height, width, count)
    if bias is not None:
        maps = maps + bias[:, None, None, None]
    return maps.transpose(3, 0, 1, 2)
