"""Runs a generated module by itself, without the rest of enzpy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types

from enzpy import settings
from enzpy.data import kinds, paths
from enzpy.data.overlap import mirrored, mirrored_with_lanes
from enzpy.errors import ArgumentError
from enzpy.runtime.kernel import Kernel
from enzpy.runtime.outside import Host
from enzpy.runtime.workspace import CompiledWorkspace, Workspace


class Session:
    """One workspace, for one forward pass and its reverse, and the shadows that they need."""

    def __init__(self, namespace: dict[str, Any], slots: int, objects: Sequence[Any] = ()) -> None:
        self._jit = settings.current.jit
        self._workspace = (CompiledWorkspace if self._jit else Workspace)(slots, namespace)
        self._host = Host(self._workspace.handle, list(objects))

    @staticmethod
    def imported(path: kinds.Path) -> Any:
        return paths.follow(path, None, ())

    def call(self, entry: Kernel, *args: Any) -> Any:
        names = list(entry.function.__annotations__)[1:]
        args = tuple(map(_conformed, names, args, entry.argument_types[1:]))
        if self._jit and entry.compiled is None:
            from enzpy.runtime.compiler import compile_entry

            entry.compiled = compile_entry(entry)
        return (entry.compiled.entry_point if self._jit else entry)(self._workspace.handle, *args)

    @staticmethod
    def check(name: str, given: Any, like: np.ndarray | None = None, width: int = 0) -> None:
        """Refuse a shadow, or a batch of `width` shadows or seeds, of the wrong shape."""
        if width and not (isinstance(given, tuple | list) and len(given) == width):
            raise ArgumentError(f"`{name}` must be a tuple of {width}")
        shape = np.shape(given[0] if like is None else like)
        if any(np.shape(each) != shape for each in (given if width else [given])):
            raise ArgumentError(f"{'each of ' * bool(width)}`{name}` must have shape {shape}")

    @staticmethod
    def zeros(like: np.ndarray, lanes: int = 0) -> np.ndarray:
        """A shadow. `lanes` is the length of a last axis, which is innermost in any layout."""
        if not lanes:
            return np.zeros_like(like)
        if like.flags.f_contiguous:
            return np.moveaxis(np.zeros((*like.shape[::-1], lanes), like.dtype).T, 0, -1)
        return np.zeros((*like.shape, lanes), like.dtype)

    @staticmethod
    def overlapping_zeros(*like: np.ndarray, lanes: int = 0) -> list[np.ndarray]:
        found = mirrored_with_lanes(like, lanes) if lanes else mirrored(like, copy=False)
        if found is None:
            raise ArgumentError("in a batch, arguments must share whole elements of one dtype")
        return found

    @staticmethod
    def join(joined: np.ndarray, planes: Sequence[np.ndarray]) -> None:
        for lane, plane in enumerate(planes):
            joined[..., lane] = plane

    @staticmethod
    def part(joined: np.ndarray, planes: Sequence[np.ndarray]) -> None:
        for lane, plane in enumerate(planes):
            plane[...] = joined[..., lane]


def _conformed(name: str, value: Any, kind: Any) -> Any:
    if not isinstance(kind, types.Array):
        return np.dtype(str(kind)).type(value)
    if not (
        isinstance(value, np.ndarray)
        and (value.dtype, value.ndim) == (str(kind.dtype), kind.ndim)
        and (kind.layout == "A" or value.flags[kind.layout])
    ):
        raise ArgumentError(f"`{name}` must be an {kind}")
    return value
