"""Shifting and scaling to a mean of 0 and a variance of 1."""

import math

import numpy as np

from enzpy.marks.annotations import stop_gradient
from enzpy.nn.precision import as_floats


def batch_norm(
    x: np.ndarray,
    running_mean: np.ndarray | None,
    running_var: np.ndarray | None,
    weight: np.ndarray | None = None,
    bias: np.ndarray | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> np.ndarray:
    """Normalise each channel of `(N, C, ...)`, then multiply by `weight` and add `bias`.

    Training uses the statistics of the batch, and moves the running ones towards them in place,
    unless they are None. Otherwise the running ones are used.
    """
    if x.ndim < 2:
        raise ValueError("batch_norm: `x` must have at least 2 dimensions")
    _require_shape(running_mean, x.shape[1:2], "batch_norm: `running_mean`")
    _require_shape(running_var, x.shape[1:2], "batch_norm: `running_var`")
    _require_shape(weight, x.shape[1:2], "batch_norm: `weight`")
    _require_shape(bias, x.shape[1:2], "batch_norm: `bias`")
    if (running_mean is None) != (running_var is None):
        raise ValueError("batch_norm: give both running statistics or neither")
    channels_last = np.moveaxis(x, 1, -1)
    if training:
        count = math.prod(channels_last.shape[:-1])
        if count < 2:
            raise ValueError("batch_norm: training needs more than one value in each channel")
        centre, offset, variance = _statistics(channels_last)
        if running_mean is not None and running_var is not None:
            _move(running_mean, centre + offset, momentum)
            _move(running_var, variance * (count / (count - 1)), momentum)
    elif running_mean is None or running_var is None:
        raise ValueError("batch_norm: the running statistics are needed, unless `training`")
    else:
        # As in training, the statistics do not widen the result. The offset is what rounding lost.
        dtype = np.result_type(x.dtype, np.float32)
        centre, variance = running_mean.astype(dtype), running_var.astype(dtype)
        offset = (running_mean - centre).astype(dtype)
    scale = 1 / np.sqrt(variance + float(eps))
    if weight is not None:
        scale = scale * weight
    shift = -offset * scale if bias is None else bias - offset * scale
    return np.moveaxis((channels_last - centre) * scale + shift, -1, 1)


def _statistics(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each index of the last axis: a centre, the mean's offset from it, and the variance.

    The centre is the mean of an eighth of the batch. That is within three standard deviations of
    the whole mean, so one pass gives both moments with little cancellation. As any constant would
    do, it needs no derivative.
    """
    axes = tuple(range(x.ndim - 1))
    sample = stop_gradient(x)[: (len(x) + 7) // 8]
    centre = sample.mean(axis=axes, dtype=np.float64).astype(np.result_type(x.dtype, np.float32))
    deviation = x - centre
    total, squares = deviation.sum(axis=axes), (deviation * deviation).sum(axis=axes)
    count = math.prod(x.shape[:-1])
    offset = total / count
    variance = squares / count - offset * offset
    return centre, offset, np.where(variance < 0, 0, variance)


def _move(running: np.ndarray, target: np.ndarray, momentum: float) -> None:
    running *= 1 - momentum
    running += momentum * target


def layer_norm(
    x: np.ndarray,
    normalized_shape: int | tuple[int, ...],
    weight: np.ndarray | None = None,
    bias: np.ndarray | None = None,
    eps: float = 1e-5,
) -> np.ndarray:
    """Normalise over the last axes, which have `normalized_shape`, as `weight` and `bias` do."""
    if isinstance(normalized_shape, (tuple, list)):
        shape = tuple(normalized_shape)
    else:
        shape = (normalized_shape,)
    if len(shape) == 0 or x.shape[-len(shape) :] != shape:
        raise ValueError("layer_norm: the shape of `x` must end with `normalized_shape`")
    _require_shape(weight, shape, "layer_norm: `weight`")
    _require_shape(bias, shape, "layer_norm: `bias`")
    axes = tuple(range(-len(shape), 0))
    x = as_floats(x)
    # NumPy sums pairwise only along the last axis in memory, which after `conv2d` is the batch.
    wide = np.result_type(x.dtype, np.float64)
    deviation = x - x.mean(axis=axes, keepdims=True, dtype=wide).astype(x.dtype)
    variance = (deviation * deviation).mean(axis=axes, keepdims=True)
    y = deviation * (1 / np.sqrt(variance + float(eps)))
    if weight is not None:
        y = y * weight
    return y if bias is None else y + bias


def _require_shape(given: np.ndarray | None, shape: tuple[int, ...], what: str) -> None:
    if given is not None and given.shape != shape:
        raise ValueError(f"{what} has the shape {given.shape}, but {shape} is needed")
