"""A network in JAX and in PyTorch. Each gets its arrays in its own layout, before any timing."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bench.contenders import Contender, Result, jitted
from bench.networks.network import Network

NHWC, HWIO = (0, 2, 3, 1), (2, 3, 1, 0)


class Runner(NamedTuple):
    forward: Contender
    gradient: Contender
    result: Callable[[], Result]
    """The loss, and the gradient of each of the parameters' `leaves` in their own layout."""


def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: mapped(function, part) for key, part in tree.items()}
    return [mapped(function, part) for part in tree] if isinstance(tree, list) else function(tree)


def leaves(tree: Any) -> list[Any]:
    """By the order of the keys, since JAX sorts them."""
    if isinstance(tree, dict):
        tree = [tree[key] for key in sorted(tree)]
    return [leaf for part in tree for leaf in leaves(part)] if isinstance(tree, list) else [tree]


def jax_runner(network: Network, parameters: Any, *data: Any) -> Runner:
    import jax

    def turned(tree: Any, axes: Any) -> Any:
        def turn(x: Any) -> Any:
            return np.ascontiguousarray(np.transpose(x, axes)) if x.ndim == 4 else x

        return mapped(turn, tree) if network.channels_last else tree

    loss, args = network.jax_loss(), [turned(parameters, HWIO), *turned(list(data), NHWC)]

    def pulled_back(p: Any, *rest: Any) -> Any:
        value, pullback = jax.vjp(lambda p: loss(p, *rest[:-1]), p)
        return value, *pullback(rest[-1])

    gradient = jitted(pulled_back if network.is_layer else jax.value_and_grad(loss), args)

    def result() -> Result:
        value, slopes = gradient()
        return value, leaves(turned(slopes, np.argsort(HWIO)))

    return Runner(jitted(loss, args[: len(args) - network.is_layer]), gradient, result)


def torch_runner(network: Network, parameters: Any, *data: Any, channels_last: bool) -> Runner:
    import torch

    def placed(x: np.ndarray) -> torch.Tensor:
        is_turned = channels_last and x.ndim == 4
        layout = torch.channels_last if is_turned else torch.contiguous_format
        return torch.tensor(x).contiguous(memory_format=layout)

    loss, args = network.torch_loss(), mapped(placed, [parameters, *data])
    wanted = [leaf.requires_grad_() for leaf in leaves(args[0])]
    seed = args.pop() if network.is_layer else None

    @torch.inference_mode()
    def forward() -> Any:
        return loss(*args)

    def gradient() -> Result:
        value = loss(*args)
        return value.detach(), torch.autograd.grad(value, wanted, seed)

    return Runner(forward, gradient, gradient)
