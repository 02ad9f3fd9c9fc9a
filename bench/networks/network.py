"""What the section needs to know about a network, and what the classifiers share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.workload import Function, Single
from enzpy import nn

CLASSES = 10
SIDE = 32

Layer = dict[str, Single]


@dataclass(frozen=True)
class Network:
    name: str
    loss: Function
    """Takes the parameters, which are differentiated, and then the data."""
    inputs: Callable[[], tuple[Any, ...]]
    jax_loss: Callable[[], Function]
    """Imports JAX and returns the rewrite."""
    torch_loss: Callable[[], Function]
    channels_last: bool = False
    """Whether `jax_loss` takes images as NHWC and filters as HWIO."""
    is_layer: bool = False
    """Whether `loss` takes each parameter by itself and gives an array, whose cotangent is then
    the last of the inputs."""
    has_kinks: bool = False

    def arguments(self, parameters: Any, *data: Any) -> list[Any]:
        """For `loss`, given the inputs."""
        return [*parameters, *data[:-1]] if self.is_layer else [parameters, *data]


def dense(rng: np.random.Generator, *shape: int, fan_in: int) -> Single:
    return rng.standard_normal(shape, np.float32) * fan_in**-0.5


def small(rng: np.random.Generator, *shape: int) -> Single:
    return 0.1 * rng.standard_normal(shape, np.float32)


def labelled_images(rng: np.random.Generator, count: int) -> tuple[Single, np.ndarray]:
    images = rng.standard_normal((count, 3, SIDE, SIDE), np.float32)
    return images, rng.integers(CLASSES, size=count)


def cross_entropy(logits: Single, labels: np.ndarray) -> float:
    return -np.mean(nn.log_softmax(logits, 1)[np.arange(len(labels)), labels])


def jax_cross_entropy(logits: Any, labels: Any) -> Any:
    import jax

    return -jax.numpy.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()
