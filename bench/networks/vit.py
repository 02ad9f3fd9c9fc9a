"""ViT-tiny: a transformer over patches of 4 x 4 pixels, which classifies by a token of its own."""

from typing import Any

import numpy as np

from bench.networks.network import (
    CLASSES,
    SIDE,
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

BATCH = 8
PATCH = 4
WIDTH = 192
HEADS = 3
HIDDEN = 768
BLOCKS = 12


def linear(p: Any, x: Any) -> Any:
    return x @ p["weight"] + p["bias"]


def norm(p: Layer, x: Single) -> Single:
    return nn.layer_norm(x, x.shape[-1:], p["weight"], p["bias"])


def block(p: dict[str, Layer], x: Single) -> Single:
    count, tokens, width = x.shape
    qkv = linear(p["qkv"], norm(p["norm1"], x)).reshape(count, tokens, 3, HEADS, width // HEADS)
    q, k, v = qkv.transpose(2, 0, 3, 1, 4)
    mixed = nn.scaled_dot_product_attention(q, k, v)
    x = x + linear(p["out"], mixed.transpose(0, 2, 1, 3).reshape(count, tokens, width))
    return x + linear(p["down"], nn.gelu(linear(p["up"], norm(p["norm2"], x))))


def loss(p: dict[str, Any], images: Single, labels: np.ndarray) -> float:
    patches = nn.conv2d(images, p["patch"]["weight"], p["patch"]["bias"], stride=PATCH)
    count, width, _, _ = patches.shape
    tokens = patches.reshape(count, width, -1).transpose(0, 2, 1)
    x = np.concatenate([np.broadcast_to(p["token"], (count, 1, width)), tokens], axis=1)
    x = np.ascontiguousarray(x + p["position"])
    for each in p["blocks"]:
        x = block(each, x)
    return cross_entropy(linear(p["head"], norm(p["norm"], x[:, 0])), labels)


def inputs(blocks: int = BLOCKS) -> tuple[dict[str, Any], Single, np.ndarray]:
    rng = np.random.default_rng(0)

    def new_linear(before: int, after: int) -> Layer:
        return {"weight": dense(rng, before, after, fan_in=before), "bias": small(rng, after)}

    def new_norm() -> Layer:
        return {"weight": 1 + small(rng, WIDTH), "bias": small(rng, WIDTH)}

    def new_block() -> dict[str, Layer]:
        return {
            "norm1": new_norm(),
            "qkv": new_linear(WIDTH, 3 * WIDTH),
            "out": new_linear(WIDTH, WIDTH),
            "norm2": new_norm(),
            "up": new_linear(WIDTH, HIDDEN),
            "down": new_linear(HIDDEN, WIDTH),
        }

    filters = dense(rng, WIDTH, 3, PATCH, PATCH, fan_in=3 * PATCH**2)
    parameters = {
        "patch": {"weight": filters, "bias": small(rng, WIDTH)},
        "token": small(rng, WIDTH),
        "position": small(rng, (SIDE // PATCH) ** 2 + 1, WIDTH),
        "blocks": [new_block() for _ in range(blocks)],
        "norm": new_norm(),
        "head": new_linear(WIDTH, CLASSES),
    }
    return parameters, *labelled_images(rng, BATCH)


def jax_loss() -> Function:
    import jax
    import jax.numpy as jnp

    def norm(p: Any, x: Any) -> Any:
        centred = x - x.mean(-1, keepdims=True)
        variance = (centred * centred).mean(-1, keepdims=True)
        return centred * jax.lax.rsqrt(variance + 1e-5) * p["weight"] + p["bias"]

    def block(p: Any, x: Any, count: int) -> Any:
        qkv = linear(p["qkv"], norm(p["norm1"], x)).reshape(count, -1, 3, HEADS, WIDTH // HEADS)
        q, k, v = qkv.transpose(2, 0, 3, 1, 4)
        mixed = jax.nn.softmax(q @ k.mT * q.shape[-1] ** -0.5) @ v
        x = x + linear(p["out"], mixed.transpose(0, 2, 1, 3).reshape(x.shape))
        hidden = jax.nn.gelu(linear(p["up"], norm(p["norm2"], x)), approximate=False)
        return x + linear(p["down"], hidden)

    def loss(p: Any, images: Any, labels: Any) -> Any:
        count, side = len(images), SIDE // PATCH
        patches = images.reshape(count, 3, side, PATCH, side, PATCH).transpose(0, 2, 4, 1, 3, 5)
        filters = p["patch"]["weight"].reshape(WIDTH, -1)
        tokens = patches.reshape(count, side * side, -1) @ filters.T + p["patch"]["bias"]
        x = jnp.concatenate([jnp.broadcast_to(p["token"], (count, 1, WIDTH)), tokens], axis=1)
        x = (x + p["position"]).reshape(-1, WIDTH)
        for each in p["blocks"]:
            x = block(each, x, count)
        first = x.reshape(count, -1, WIDTH)[:, 0]
        return jax_cross_entropy(linear(p["head"], norm(p["norm"], first)), labels)

    return loss


def torch_loss() -> Function:
    import torch
    import torch.nn.functional as F

    def linear(p: Any, x: Any) -> Any:
        return F.linear(x, p["weight"].T, p["bias"])

    def norm(p: Any, x: Any) -> Any:
        return F.layer_norm(x, (WIDTH,), p["weight"], p["bias"])

    def block(p: Any, x: Any) -> Any:
        qkv = linear(p["qkv"], norm(p["norm1"], x)).unflatten(-1, (3, HEADS, -1))
        mixed = F.scaled_dot_product_attention(*qkv.permute(2, 0, 3, 1, 4))
        x = x + linear(p["out"], mixed.transpose(1, 2).flatten(2))
        return x + linear(p["down"], F.gelu(linear(p["up"], norm(p["norm2"], x))))

    def loss(p: Any, images: Any, labels: Any) -> Any:
        tokens = F.conv2d(images, **p["patch"], stride=PATCH).flatten(2).mT
        x = torch.cat([p["token"].expand(len(images), 1, WIDTH), tokens], dim=1) + p["position"]
        for each in p["blocks"]:
            x = block(each, x)
        return F.cross_entropy(linear(p["head"], norm(p["norm"], x[:, 0])), labels)

    return loss


NETWORK = Network("vit_tiny", loss, inputs, jax_loss, torch_loss)
