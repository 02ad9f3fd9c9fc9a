"""mypy reads this with the package. An `ignore` that it does not need is an error."""

from collections.abc import Callable
from typing import Any, assert_type

import numpy as np

import enzpy
from enzpy.interop import hess, jac


def energy(x: np.ndarray, steps: int = 1) -> float:
    return float(x.sum()) * steps


@enzpy.inactive
def label(number: int) -> str:
    return str(number)


def use(x: np.ndarray, params: dict[str, float]) -> None:
    enzpy.grad(energy)(x, steps=2)
    enzpy.grad(energy)(x, steps="2")  # type: ignore[arg-type]
    enzpy.grad(2.0)  # type: ignore[arg-type]
    enzpy.value_and_grad(energy)(x, stpes=2)  # type: ignore[call-arg]
    assert_type(enzpy.value_and_grad(energy)(x), tuple[float, Any])
    assert_type(enzpy.vjp(energy, x)[0], float)
    assert_type(enzpy.jvp(energy, (x,), (x,))[0], float)
    assert_type(enzpy.hvp(energy, x, x), np.ndarray)
    assert_type(enzpy.checkpoint(range(3)), range)
    assert_type(enzpy.stop_gradient(params), dict[str, float])
    assert_type(enzpy.make_zero(params), dict[str, float])
    assert_type(enzpy.flatten(params)[1], Callable[[Any], dict[str, float]])
    assert_type(enzpy.source(enzpy.Reverse, energy), str)
    assert_type(label(1), str)
    label("1")  # type: ignore[arg-type]
    assert_type(enzpy.with_partials(energy, energy)(x), float)
    assert_type(enzpy.with_rules(energy, forward=energy)(x, steps=2), float)
    assert_type(jac(energy)(x, 2), np.ndarray)
    hess(energy)()  # type: ignore[call-arg]
