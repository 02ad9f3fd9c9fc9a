"""Runs compiled code that calls the user's Python, which must change none of its inputs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from enzpy import kinds
from enzpy.api.guards import Matcher
from enzpy.backend.executable import AnyWorkspace, Executable
from enzpy.errors import UnsupportedError
from enzpy.interface import Interface
from enzpy.runtime.outside import Host


class Hosted(Executable):
    """An executable, with the objects of one call."""

    def __init__(
        self, base: Executable, interface: Interface, match: Matcher, f: Any, args: Sequence[Any]
    ) -> None:
        vars(self).update(vars(base))
        self._objects = [kinds.follow(path, f, args) for path in interface.objects]
        self._hosts: dict[Any, Host] = {}
        if interface.meddles:
            first = _watched(base.entries[0], interface, lambda: match(f, args))
            self.entries = [first, *base.entries[1:]]

    def new_workspace(self) -> AnyWorkspace:
        return self._attach(super().new_workspace())

    def check_out(self) -> AnyWorkspace:
        return self._attach(super().check_out())

    def check_in(self, workspace: AnyWorkspace) -> None:
        del self._hosts[workspace.handle]
        super().check_in(workspace)

    def _attach(self, workspace: AnyWorkspace) -> AnyWorkspace:
        if workspace.handle not in self._hosts:
            self._hosts[workspace.handle] = Host(workspace.handle, self._objects)
        return workspace


def _watched(
    entry: Callable[..., Any], interface: Interface, read: Callable[[], list[Any] | None]
) -> Callable[..., Any]:
    """Compiled code reads a global once, and may read an array again in the reverse sweep."""

    def state() -> list[Any] | None:
        inputs = read()
        skipped = [inputs[n] for n in interface.written] if inputs else []
        return inputs and [_fingerprint(value, skipped) for value in inputs]

    def run(*args: Any) -> Any:
        before, found, after = state(), entry(*args), state()
        if before != after:
            pairs = zip(interface.inputs, before or (), after or (), strict=False)
            names = [f"`{given.name}`" for given, old, new in pairs if old != new]
            raise UnsupportedError(
                f"Python that the function calls has changed {', '.join(names) or 'a global'}, "
                "which compiled code reads too.\n"
                "  Return the new value from the call, or read it through an `inactive` function."
            )
        return found

    return run


def _fingerprint(value: Any, skipped: list[np.ndarray]) -> Any:
    if not isinstance(value, np.ndarray):
        return repr(value)
    is_ours = any(np.may_share_memory(value, written) for written in skipped)
    return value.ctypes.data, value.shape, None if is_ours else hash(value.tobytes())
