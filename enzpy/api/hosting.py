"""Runs compiled code that calls the user's Python, which must change none of its inputs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from enzpy.api.guards import Matcher
from enzpy.backend.executable import AnyWorkspace, Executable
from enzpy.data import paths
from enzpy.errors import UnsupportedError
from enzpy.interface import Interface
from enzpy.runtime.outside import Host, glimpse


class Hosted(Executable):
    """An executable, with the objects of one call."""

    def __init__(
        self, base: Executable, interface: Interface, match: Matcher, f: Any, args: Sequence[Any]
    ) -> None:
        vars(self).update(vars(base))
        self._objects = [paths.follow(path, f, args) for path in interface.objects]
        self._hosts: dict[Any, Host] = {}
        self._watch = _Watch(interface, lambda: match(f, args)) if interface.meddles else None
        if self._watch:
            self.entries = [self._watch.around(base.entries[0]), *base.entries[1:]]

    def new_workspace(self) -> AnyWorkspace:
        return self._attach(super().new_workspace())

    def check_out(self) -> AnyWorkspace:
        return self._attach(super().check_out())

    def check_in(self, workspace: AnyWorkspace) -> None:
        del self._hosts[workspace.handle]
        super().check_in(workspace)

    def _attach(self, workspace: AnyWorkspace) -> AnyWorkspace:
        if workspace.handle not in self._hosts:
            check = self._watch.glance if self._watch else None
            self._hosts[workspace.handle] = Host(workspace.handle, self._objects, check)
        return workspace


class _Watch:
    """Compiled code reads a global once, and may read an array again in the reverse sweep."""

    def __init__(self, interface: Interface, read: Callable[[], list[Any] | None]) -> None:
        self._interface, self._read = interface, read
        self._sampled: list[Any] | None = None

    def around(self, entry: Callable[..., Any]) -> Callable[..., Any]:
        def run(*args: Any) -> Any:
            before, self._sampled = self._state(whole=True), self._state(whole=False)
            try:
                found = entry(*args)
            finally:
                self._sampled = None
            self._require_same(before, self._state(whole=True))
            return found

        return run

    def glance(self, where: str) -> None:
        """After each call of Python, as a later one might undo the change."""
        if self._sampled is not None:
            self._require_same(self._sampled, self._state(whole=False), f"{where}\n  ")

    def _state(self, whole: bool) -> list[Any] | None:
        inputs = self._read()
        skipped = [inputs[n] for n in self._interface.written] if inputs else []
        return inputs and [_fingerprint(value, skipped, whole) for value in inputs]

    def _require_same(
        self, before: list[Any] | None, after: list[Any] | None, where: str = ""
    ) -> None:
        if before != after:
            pairs = zip(self._interface.inputs, before or (), after or (), strict=False)
            names = [f"`{given.name}`" for given, old, new in pairs if old != new]
            raise UnsupportedError(
                f"{where}Python that the function calls has changed "
                f"{', '.join(names) or 'a global'}, which compiled code reads too.\n"
                "  Return the new value from the call, or read it through an `inactive` function."
            )


def _fingerprint(value: Any, skipped: list[np.ndarray], whole: bool) -> Any:
    if not isinstance(value, np.ndarray):
        return repr(value)
    place = value.__array_interface__["data"][0], value.shape
    if any(np.may_share_memory(value, written) for written in skipped):
        return place
    return place, hash(value.tobytes() if whole else glimpse(value))
