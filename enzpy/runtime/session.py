"""Runs a generated module by itself, without the rest of enzpy."""

from typing import Any

import numpy as np
from numba import types

from enzpy import settings
from enzpy.errors import ArgumentError
from enzpy.runtime.kernel import Kernel
from enzpy.runtime.workspace import CompiledWorkspace, Workspace


class Session:
    """One workspace, for one forward pass and its reverse."""

    def __init__(self, namespace: dict[str, Any], slots: int) -> None:
        self._jit = settings.current.jit
        self._workspace = (CompiledWorkspace if self._jit else Workspace)(slots, namespace)

    def call(self, entry: Kernel, *args: Any) -> Any:
        names = list(entry.function.__annotations__)[1:]
        args = tuple(map(_conformed, names, args, entry.argument_types[1:]))
        if self._jit and entry.compiled is None:
            from enzpy.runtime.compiler import compile_entry

            entry.compiled = compile_entry(entry)
        return (entry.compiled.entry_point if self._jit else entry)(self._workspace.handle, *args)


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
