"""Memory that outlives a call: tapes and temporary arrays, each in a numbered slot.

A call checks out a workspace and returns it, so a second call allocates nothing. Compiled code
gets the address of a table of int64: a header, then one row for each slot. When threads share a
loop, each part of it but the first has a workspace of its own, which the caller's keeps.
"""

import ctypes
import os
from typing import Any

import numpy as np

from enzpy.runtime.threads import team

ROW = 8
# The header: the id of the module's globals, bytes allowed, bytes held, and 1 / 2**SLACK to spare.
NAMESPACE, LIMIT, HELD, SLACK = range(4)
# Then the least work for a thread (0: use none), their count (0: not yet asked), the id of the
# Python workspace, and the address of a list: the pool's entry points, then the parts' handles.
GRAIN, THREADS, OWNER, TEAM = range(4, 8)
RUN_PARTS, CLEAR_IN_PARTS, FIRST_PART = range(3)
POINTER, CAPACITY, USED, BLOCK = range(4)  # a slot's row; it starts at a cache line in its block
CACHE_LINE = 64
SHADOW_SLOT = 0  # holds the address of each heap buffer's shadow, or 0
OUT_OF_MEMORY = (
    "enzpy cannot allocate the tape or a temporary array that this call needs; "
    "differentiate fewer steps or smaller arrays at a time"
)

_free = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyMem_RawFree", ctypes.pythonapi))


def memory_limit() -> int:
    """The machine's memory, or its container's. Asking for more is certain to end badly."""
    try:
        limit = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    except (AttributeError, ValueError, OSError):
        return 2**47
    for path in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        try:
            with open(path) as file:
                limit = min(limit, int(file.read()))
        except (OSError, ValueError):
            continue
    return limit


MEMORY_LIMIT = memory_limit()


class CompiledWorkspace:
    def __init__(self, slots: int, namespace: dict[str, Any]) -> None:
        self._namespace = namespace  # the table holds its address
        self._table = np.zeros((slots + 1, ROW), np.int64)
        self._table[0, [NAMESPACE, LIMIT, SLACK]] = id(namespace), MEMORY_LIMIT, 1
        self._table[0, [GRAIN, OWNER]] = team.GRAIN, id(self)
        self._used = self._table[1:, USED]
        self._others: list[CompiledWorkspace] = []
        self.handle = self._table.ctypes.data
        self.knows_threads = False

    def ask_for_threads(self) -> None:
        """Compiled code calls this when it meets the first large loop of a call."""
        count = team.thread_count()
        if count > 1:
            entries = team.start(count)
            while len(self._others) < count - 1:
                other = CompiledWorkspace(len(self._used), self._namespace)
                other._table[0, [GRAIN, SLACK]] = 0, self._table[0, SLACK]
                self._others.append(other)
            self._team = np.array([*entries, *(x.handle for x in (self, *self._others))], np.int64)
            self._table[0, TEAM] = self._team.ctypes.data
            for other in self._others:
                other._table[0, LIMIT] = MEMORY_LIMIT // count
        self._table[0, THREADS], self.knows_threads = count, True

    def forget_threads(self) -> None:
        self._table[0, THREADS], self.knows_threads = 0, False

    def mark(self) -> Any:
        return [each._used.copy() for each in (self, *self._others)]

    def rewind(self, mark: Any = (0,)) -> None:
        """Put each tape's top back at `mark`. Popping leaves the contents as they were."""
        self._used[:] = mark[0]
        for number, other in enumerate(self._others, start=1):
            other._used[:] = mark[number] if number < len(mark) else 0

    def grow_exactly(self) -> None:
        """Leave no room to spare, so that a slot's capacity is the most that it has held."""
        self._table[0, SLACK] = 63

    def capacity(self, slot: int) -> int:
        return sum(int(each._table[1 + slot, CAPACITY]) for each in (self, *self._others))

    def drop_shadows(self, free: Any = _free, address: Any = ctypes.c_void_p) -> None:
        """Free the shadows that an interrupted reverse sweep left."""
        table, _, used = self._table[1 + SHADOW_SLOT, :BLOCK].tolist()
        for place in range(table, table + used, 8):
            cell = address.from_address(place)
            free(cell.value)
            cell.value = None

    def __del__(self, free: Any = _free) -> None:  # globals may be gone when Python exits
        self.drop_shadows()
        for pointer in self._table[1:, BLOCK].tolist():
            free(pointer)


class Workspace:
    """The same service for code that runs uncompiled."""

    knows_threads = False

    def __init__(self, slots: int = 0, namespace: Any = None) -> None:
        self.handle = self
        self.arrays: dict[int, np.ndarray] = {}
        self.tapes: dict[int, list[Any]] = {}
        self.tops: dict[int, int] = {}
        self.shadows: dict[int, np.ndarray] = {}
        self._others: dict[int, Workspace] = {}

    def of_part(self, part: int) -> "Workspace":
        return self._others.setdefault(part, Workspace()) if part else self

    def mark(self) -> Any:
        return {part: dict(self.of_part(part).tops) for part in (0, *self._others)}

    def rewind(self, mark: Any = None) -> None:
        for part in (0, *self._others):
            self.of_part(part).tops = dict((mark or {}).get(part, ()))

    def grow_exactly(self) -> None:
        """It always does."""

    def capacity(self, slot: int) -> int:
        items = self.tapes.get(slot) or [self.arrays.get(slot, ())]
        others = sum(other.capacity(slot) for other in self._others.values())
        return others + sum(np.asarray(item).nbytes for item in items)

    def forget_threads(self) -> None:
        """It asks at each loop."""

    def drop_shadows(self) -> None:
        self.shadows.clear()

    def push(self, slot: int, item: Any) -> int:
        top = self.tops.get(slot, 0)
        self.tapes.setdefault(slot, [])[top:] = [item]
        self.tops[slot] = top + 1
        return top

    def pop(self, slot: int) -> Any:
        self.tops[slot] -= 1
        return self.tapes[slot][self.tops[slot]]
