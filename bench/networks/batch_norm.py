"""Batch normalisation by itself. Its result is written out, and its cotangent is given."""

from functools import partial
from typing import Any

import numpy as np

from bench.networks.network import Network, small
from bench.workload import Function, Single
from enzpy import nn

IMAGES, FEATURES = (32, 64, 32, 32), (2048, 512)


def in_training(x: Single, scale: Single, shift: Single, mean: Single, variance: Single) -> Single:
    return nn.batch_norm(x, mean, variance, scale, shift, training=True)


def in_inference(x: Single, scale: Single, shift: Single, mean: Single, variance: Single) -> Single:
    return nn.batch_norm(x, mean, variance, scale, shift)


def inputs(*shape: int) -> tuple[list[Single], Single, Single, Single]:
    rng, channels = np.random.default_rng(0), shape[1]
    x, cotangent = rng.standard_normal((2, *shape), np.float32)
    p = [2 * x + 1, 1 + small(rng, channels), small(rng, channels)]
    return p, 1 + small(rng, channels), 4 + small(rng, channels), cotangent


def jax_batch_norm(x: Any, scale: Any, shift: Any, channels: int, running: Any = None) -> Any:
    """In training it is spared the update of the running statistics."""
    import jax

    axes = tuple(axis for axis in range(x.ndim) if axis != channels)
    spread = partial(jax.numpy.expand_dims, axis=axes)
    centred = x - spread(running[0] if running else x.mean(axes))
    variance = running[1] if running else (centred * centred).mean(axes)
    return centred * spread(scale * jax.lax.rsqrt(variance + 1e-5)) + spread(shift)


def jax_layer(training: bool) -> Function:
    return lambda p, *running: jax_batch_norm(*p, 1, None if training else running)


def torch_layer(training: bool) -> Function:
    import torch.nn.functional as F

    return lambda p, *running: F.batch_norm(p[0], *running, *p[1:], training)


NETWORKS = tuple(
    Network(
        name,
        in_training if training else in_inference,
        partial(inputs, *shape),
        partial(jax_layer, training),
        partial(torch_layer, training),
        is_layer=True,
    )
    for name, shape, training in (
        ("batch_norm_images", IMAGES, True),
        ("batch_norm_features", FEATURES, True),
        ("batch_norm_inference", IMAGES, False),
    )
)
