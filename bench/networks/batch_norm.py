"""Batch normalisation by itself, in training, on images and on rows of features."""

from functools import partial
from typing import Any

import numpy as np

from bench.networks.network import Layer, Network, small
from bench.workload import Function, Single
from enzpy import nn


def loss(p: Layer, target: Single) -> float:
    y = nn.batch_norm(p["x"], None, None, p["scale"], p["shift"], training=True)
    return np.mean((y - target) ** 2)


def inputs(*shape: int) -> tuple[Layer, Single]:
    rng = np.random.default_rng(0)
    x, target = rng.standard_normal((2, *shape), np.float32)
    return {
        "x": 2 * x + 1,
        "scale": 1 + small(rng, shape[1]),
        "shift": small(rng, shape[1]),
    }, target


def jax_batch_norm(x: Any, scale: Any, shift: Any, channels: int) -> Any:
    import jax

    axes = tuple(axis for axis in range(x.ndim) if axis != channels)
    scale, shift = (jax.numpy.expand_dims(each, axes) for each in (scale, shift))
    centred = x - x.mean(axes, keepdims=True)
    variance = (centred * centred).mean(axes, keepdims=True)
    return centred * (scale * jax.lax.rsqrt(variance + 1e-5)) + shift


def jax_loss() -> Function:
    return lambda p, target: ((jax_batch_norm(**p, channels=1) - target) ** 2).mean()


def torch_loss() -> Function:
    import torch.nn.functional as F

    def loss(p: Any, target: Any) -> Any:
        y = F.batch_norm(p["x"], None, None, p["scale"], p["shift"], training=True)
        return F.mse_loss(y, target)

    return loss


NETWORKS = tuple(
    Network(name, loss, partial(inputs, *shape), jax_loss, torch_loss, most_over_peers=1.0)
    for name, shape in (
        ("batch_norm_images", (32, 64, 32, 32)),
        ("batch_norm_features", (2048, 512)),
    )
)
