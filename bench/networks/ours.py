"""A network under enzpy."""

from functools import partial
from typing import Any

import enzpy
from bench.contenders import Contender, Result
from bench.networks.network import Network
from bench.networks.peers import Runner, leaves


def gradient_of(network: Network, parameters: Any, *data: Any) -> Contender:
    if not network.is_layer:
        return partial(enzpy.value_and_grad(network.loss), parameters, *data)

    def pulled_back() -> Any:
        slopes = list(map(enzpy.make_zero, parameters))
        args = *map(enzpy.Duplicated, parameters, slopes), *map(enzpy.Const, data[:-1])
        _, value = enzpy.autodiff(enzpy.ReverseWithPrimal, network.loss, *args, seed=data[-1])
        return value, slopes

    return pulled_back


def enzpy_runner(network: Network, *args: Any) -> Runner:
    """With every argument constant, `ReverseWithPrimal` compiles the function and nothing else."""
    constants = map(enzpy.Const, network.arguments(*args))
    mode = enzpy.ReverseWithPrimal
    forward = partial(enzpy.autodiff, mode, network.loss, enzpy.Const, *constants)
    gradient = gradient_of(network, *args)

    def result() -> Result:
        value, slopes = gradient()
        return value, leaves(slopes)

    return Runner(lambda: forward()[1], gradient, result)
