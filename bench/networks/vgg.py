"""VGG-11 for images of 32 x 32 pixels, with and without batch normalisation."""

from functools import partial
from typing import Any

import numpy as np

from bench.networks.batch_norm import jax_batch_norm
from bench.networks.network import (
    CLASSES,
    Layer,
    Network,
    cross_entropy,
    dense,
    jax_cross_entropy,
    labelled_images,
    small,
)
from bench.workload import Function, Single
from enzpy import nn

BATCH = 16
STAGES = ((64,), (128,), (256, 256), (512, 512), (512, 512))  # each ends by pooling


def loss(p: dict[str, Any], x: Single, labels: np.ndarray) -> float:
    for stage in p["stages"]:
        for layer in stage:
            x = nn.conv2d(x, layer["weight"], layer.get("bias"), padding=1)
            if "scale" in layer:
                x = nn.batch_norm(x, None, None, layer["scale"], layer["shift"], training=True)
            x = np.maximum(x, 0)
        x = nn.max_pool2d(x, 2)
    return cross_entropy(x.reshape(len(x), -1) @ p["weight"] + p["bias"], labels)


def inputs(normalised: bool) -> tuple[dict[str, Any], Single, np.ndarray]:
    rng = np.random.default_rng(0)

    def new_layer(before: int, after: int) -> Layer:
        weight = dense(rng, after, before, 3, 3, fan_in=9 * before // 2)
        if normalised:  # which would cancel a bias
            return {"weight": weight, "scale": 1 + small(rng, after), "shift": small(rng, after)}
        return {"weight": weight, "bias": small(rng, after)}

    stages, channels = [], 3
    for widths in STAGES:
        stages.append(list(map(new_layer, (channels, *widths), widths)))
        channels = widths[-1]
    weight, bias = dense(rng, channels, CLASSES, fan_in=channels), small(rng, CLASSES)
    return {"stages": stages, "weight": weight, "bias": bias}, *labelled_images(rng, BATCH)


def jax_loss() -> Function:
    import jax
    import jax.numpy as jnp

    def convolved(x: Any, weight: Any) -> Any:
        """On one core, `lax.conv_general_dilated` takes five times as long as this."""
        count, height, width, _ = x.shape
        padded = jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))
        taps = [padded[:, i : i + height, j : j + width] for i, j in np.ndindex(3, 3)]
        rows = jnp.concatenate(taps, -1).reshape(count * height * width, -1)
        return (rows @ weight.reshape(rows.shape[1], -1)).reshape(count, height, width, -1)

    def loss(p: Any, x: Any, labels: Any) -> Any:
        for stage in p["stages"]:
            for layer in stage:
                x = convolved(x, layer["weight"])
                if "scale" in layer:
                    x = jax_batch_norm(x, layer["scale"], layer["shift"], channels=3)
                else:
                    x = x + layer["bias"]
                x = jax.nn.relu(x)
            x = jax.lax.reduce_window(x, -np.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
        return jax_cross_entropy(x.reshape(len(x), -1) @ p["weight"] + p["bias"], labels)

    return loss


def torch_loss() -> Function:
    import torch.nn.functional as F

    def loss(p: Any, x: Any, labels: Any) -> Any:
        for stage in p["stages"]:
            for layer in stage:
                x = F.conv2d(x, layer["weight"], layer.get("bias"), padding=1)
                if "scale" in layer:
                    x = F.batch_norm(x, None, None, layer["scale"], layer["shift"], training=True)
                x = F.relu(x, inplace=True)
            x = F.max_pool2d(x, 2)
        return F.cross_entropy(x.flatten(1) @ p["weight"] + p["bias"], labels)

    return loss


NETWORKS = tuple(
    Network(
        name,
        loss,
        partial(inputs, normalised),
        jax_loss,
        torch_loss,
        channels_last=True,
        has_kinks=True,
    )
    for name, normalised in (("vgg11", False), ("vgg11_bn", True))
)
