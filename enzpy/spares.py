"""Workspaces that wait for the next call. Reusing one is far quicker than asking the system."""

import threading
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

_MOST = 8  # for one function
_LOCK = threading.RLock()  # a tape may die, and so return its workspace, at any moment


class Spares(list[Any]):
    """Those of one module. `pop` and `append` are atomic, so threads can share it."""

    def __init__(self) -> None:
        _EVERY[id(self)] = self

    def keep(self, workspace: Any, limit: int) -> None:
        """The large ones of all modules stay within `limit`. The longest unused go first."""
        if len(self) >= _MOST:
            return
        if not workspace.is_large:
            self.append(workspace)
            return
        with _LOCK:
            _LARGE.pop(workspace, None)
            if (size := workspace.settle()) > limit:
                return
            homes = ((x, _EVERY.get(key), held) for x, (key, held) in list(_LARGE.items()))
            idle = [(x, home, held) for x, home, held in homes if home and x in home]
            while size + sum(held for *_, held in idle) > limit:
                oldest, home, _ = idle.pop(0)
                with suppress(ValueError):  # another thread has just taken it
                    home.remove(oldest)
            _LARGE[workspace] = id(self), size
            self.append(workspace)


_EVERY: WeakValueDictionary[int, Spares] = WeakValueDictionary()
_LARGE: WeakKeyDictionary[Any, tuple[int, int]] = WeakKeyDictionary()  # their homes and bytes


def release_memory() -> int:
    """Free the memory that enzpy keeps for later calls, and return how many bytes that was."""
    freed = 0
    for spares in list(_EVERY.values()):
        with suppress(IndexError):
            while True:
                freed += spares.pop().settle()
    return freed
