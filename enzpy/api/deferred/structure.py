"""Refuses, when the caller is compiled, shadows whose types do not suit their arguments."""

from collections.abc import Sequence
from numbers import Complex, Real
from typing import Any

import numpy as np

from enzpy.api import arguments
from enzpy.data.shadows import holds_floats
from enzpy.errors import ArgumentError, UnsupportedError
from enzpy.marks.annotations import MixedDuplicated, Shadowed


def check_shadows(f: Any, args: Sequence[Any], forward: bool) -> None:
    """`args` are samples, so their shapes mean nothing."""
    for lane in arguments.lanes_of(args, arguments.width_of(f, args)):
        for position, arg in enumerate(lane):
            name = arguments.name_of(f, position)
            if type(arg) is MixedDuplicated and not forward:
                raise UnsupportedError(
                    f"{name} is MixedDuplicated, but compiled code cannot replace its `dval`.\n"
                    "  Pass its scalars as Active and its arrays as Duplicated."
                )
            if isinstance(arg, Shadowed):
                _require_alike(arg.val, arg.dval, name)


def _require_alike(primal: Any, shadow: Any, name: str) -> None:
    if not holds_floats(primal) or (isinstance(shadow, Real) and isinstance(primal, Complex)):
        return
    if _describe(primal) != _describe(shadow):
        raise ArgumentError(f"{name} is {_describe(primal)}, but its shadow is {_describe(shadow)}")
    for place, item in enumerate(primal if isinstance(primal, tuple) else ()):
        _require_alike(item, shadow[place], f"item {place} of {name}")


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"a {value.ndim}-D array of {value.dtype}"
    if isinstance(value, tuple):
        return f"a tuple of {len(value)}"
    if isinstance(value, Complex):
        return "a real number" if isinstance(value, Real) else "a complex number"
    return repr(value)
