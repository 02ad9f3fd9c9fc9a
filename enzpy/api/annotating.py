"""Help with annotating arguments: unit tangents, and the annotation that suits a value."""

from typing import Any

import numpy as np

from enzpy.api.arguments import has_fixed_floats
from enzpy.api.autodiff import require_mode
from enzpy.api.gpu.call import mapped
from enzpy.api.results import shaped_like
from enzpy.data import kinds
from enzpy.data.shadows import holds_floats
from enzpy.devices.arrays import DeviceArray, is_device_array
from enzpy.errors import ArgumentError
from enzpy.marks.annotations import Active, Const, Duplicated, MixedDuplicated, Mode, Reverse


def onehot(x: Any, start: int = 0, stop: int | None = None) -> tuple[Any, ...]:
    """A shadow of `x` for each of its floats in `[start:stop]`, which is 1 there and 0 elsewhere.

    The floats are counted in C order. The result suits `BatchDuplicated`.
    """
    leaves: list[Any] = []
    shaped_like(x, leaves.append)
    if not leaves:
        raise ArgumentError("onehot needs a float, an array of floats, or a tuple of those")
    return tuple(_unit(x, place) for place in range(sum(map(np.size, leaves)))[start:stop])


def _unit(x: Any, place: int) -> Any:
    def leaf_of(leaf: Any) -> Any:
        nonlocal place
        here, place = place, place - np.size(leaf)
        if not isinstance(leaf, np.ndarray):
            return type(leaf)(here == 0)
        shadow = np.zeros_like(leaf, subok=False)
        if 0 <= here < shadow.size:
            shadow.flat[here] = 1
        return shadow

    return shaped_like(x, leaf_of)


def guess_activity(x: Any, mode: Mode = Reverse) -> type:
    """The annotation class that differentiates `x`, which is a value or the type of a scalar."""
    require_mode(mode, split=None)
    if isinstance(x, type):
        if not issubclass(x, bool | int | float | complex | str | np.generic | type(None)):
            raise ArgumentError(f"the type {x.__name__} does not say what it holds; pass a value")
        x = 0.0 if issubclass(x, float | complex | np.inexact) else 0
    if not holds_floats(x):
        return Const
    x = mapped(lambda part: DeviceArray.of(part) if is_device_array(part) else part, x)
    found = {type(leaf) for leaf in kinds.float_leaves(x)}
    if mode.forward or (found != {kinds.ScalarKind} and not has_fixed_floats(x)):
        return Duplicated
    return Active if found == {kinds.ScalarKind} else MixedDuplicated
