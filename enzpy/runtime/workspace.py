"""Memory that outlives a call: tapes and temporary arrays, each in a numbered slot.

A call checks out a workspace and returns it, so a second call allocates nothing. Compiled code
gets the address of a table of int64: a header, then one row for each slot. When threads share a
loop, each part of it but the first has a workspace of its own, which the caller's keeps.
"""

import ctypes
from typing import Any

import numpy as np

from enzpy.reporting import meters
from enzpy.reporting.notes import LEVELS, NO_NOTES, Notes
from enzpy.runtime import room
from enzpy.runtime.threads import team

ROW, HEADER_ROWS = 8, 3
# The header: the id of the module's globals, the bytes that may be held without asking Python, the
# bytes held, and 1 / 2**SLACK to spare.
NAMESPACE, LIMIT, HELD, SLACK = range(4)
# Then the least work for a thread (0: use none), their count (0: not yet asked), the id of the
# Python workspace, and the address of a list: the pool's entry points, then the parts' handles.
GRAIN, THREADS, OWNER, TEAM = range(4, 8)
# Then the machine's bytes, the user's budget or 0, whether Python has raised in this call, the
# time of the last poll, and for each level of loops the arguments of its last poll.
MACHINE, BUDGET, STOPPED, POLLED, PLACES = range(8, 13)
RUN_PARTS, CLEAR_IN_PARTS, FIRST_PART = range(3)
# A slot's row. It starts at a cache line in its block, and a loop may foresee what it will need.
POINTER, CAPACITY, USED, BLOCK, FORESEEN = range(5)
CACHE_LINE = 64
_SMALL = 2**22  # bytes, for which no one need ask
_SLACK_UNDER_A_BUDGET = 4
SHADOW_SLOT = 0  # holds the address of each heap buffer's shadow, or 0
OUT_OF_MEMORY = (
    "enzpy cannot allocate the tape or a temporary array that this call needs; "
    "differentiate fewer steps or smaller arrays at a time"
)

_free = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyMem_RawFree", ctypes.pythonapi))


class CompiledWorkspace:
    def __init__(
        self, slots: int, namespace: dict[str, Any], notes: Notes = NO_NOTES, first: Any = None
    ) -> None:
        """A part of a loop has the header of the caller's workspace as `first`."""
        self._namespace, self._notes = namespace, notes  # the table holds the former's address
        table = np.zeros((HEADER_ROWS + slots, ROW), np.int64)
        self._header, self._rows = table[:HEADER_ROWS].ravel(), table[HEADER_ROWS:]
        self._header[[NAMESPACE, LIMIT, SLACK]] = id(namespace), _SMALL, 1
        self._header[[GRAIN, OWNER, MACHINE]] = team.GRAIN, id(self), room.MACHINE
        self._used, self._first = self._rows[:, USED], first
        self._others: list[CompiledWorkspace] = []
        self._gauge = room.Gauge()
        self.refused: dict[int, int] = {}  # what each slot needed, when that was too much
        self.handle = table.ctypes.data
        self.knows_threads = self.is_large = False

    def ask_for_threads(self) -> None:
        """Compiled code calls this when it meets the first large loop of a call."""
        count = team.thread_count()
        if count > 1:
            entries = team.start(count)
            while len(self._others) < count - 1:
                other = type(self)(len(self._used), self._namespace, self._notes, self._header)
                other._header[[GRAIN, SLACK]], other._gauge = (0, self._header[SLACK]), self._gauge
                self._others.append(other)
            self._team = np.array([*entries, *(x.handle for x in (self, *self._others))], np.int64)
            self._header[TEAM] = self._team.ctypes.data
        self._header[THREADS], self.knows_threads = count, True

    def forget_threads(self) -> None:
        self._header[THREADS], self.knows_threads = 0, False
        self.is_large |= any(other.is_large for other in self._others)

    def poll(self) -> None:
        """Running any Python lets a signal's handler run."""
        if self._first is None:
            meters.advance(self._notes.polled, self._header[PLACES:].reshape(LEVELS, -1).tolist())
        elif self._first[STOPPED]:
            raise KeyboardInterrupt

    def make_room(self, slot: int, size: int) -> None:
        """Let `slot` grow to `size`, or raise."""
        header, self.is_large = self._header, True
        held, budget = (
            int(header[HELD]),
            int((header if self._first is None else self._first)[BUDGET]),
        )
        wanted = sum(self._needs(slot, size).values())
        if budget and wanted > budget:
            raise self._shortage(slot, size, budget, is_budget=True)
        allowed = self._gauge.allow(id(self), held, wanted)
        if allowed < wanted:
            raise self._shortage(slot, size, allowed)
        header[LIMIT] = min(allowed, budget or allowed)

    def report_failure(self, slot: int, size: int) -> None:
        """The system has refused, as it does under `ulimit`."""
        raise self._shortage(slot, size, None)

    def _shortage(
        self, slot: int, size: int, allowed: int | None, is_budget: bool = False
    ) -> MemoryError:
        self.refused = self._needs(slot, size)
        held = self._notes.held
        return MemoryError(room.describe_shortage(held, self.refused, allowed, is_budget))

    def _needs(self, slot: int, size: int) -> dict[int, int]:
        return dict(enumerate(self._rows[:, [CAPACITY, FORESEEN]].max(1).tolist())) | {slot: size}

    def keep_within(self, budget: int) -> None:
        """A new budget, at the start of a call."""
        self.free()
        for each in (self, *self._others):
            each._header[[LIMIT, BUDGET]] = min(budget, _SMALL), budget
            each._header[SLACK] = max(each._header[SLACK], _SLACK_UNDER_A_BUDGET)

    def settle(self) -> int:
        """After a call, as the machine may have less to spare at the next. Gives the bytes held."""
        self._gauge.reset()
        for each in (self, *self._others):
            each._header[LIMIT] = each._header[HELD]
        return sum(int(each._header[HELD]) for each in (self, *self._others))

    def mark(self) -> Any:
        return [each._used.copy() for each in (self, *self._others)]

    def rewind(self, mark: Any = (0,)) -> None:
        """Put each tape's top back at `mark`. Popping leaves the contents as they were."""
        self._used[:], self._header[STOPPED] = mark[0], 0
        for number, other in enumerate(self._others, start=1):
            other._used[:] = mark[number] if number < len(mark) else 0

    def grow_exactly(self) -> None:
        """Leave no room to spare, so that a slot's capacity is the most that it has held."""
        self._header[SLACK] = 63

    def capacity(self, slot: int) -> int:
        return sum(int(each._rows[slot, CAPACITY]) for each in (self, *self._others))

    def drop_shadows(self, free: Any = _free, address: Any = ctypes.c_void_p) -> None:
        """Free the shadows that an interrupted reverse sweep left."""
        table, _, used = self._rows[SHADOW_SLOT, :BLOCK].tolist()
        for place in range(table, table + used, 8):
            cell = address.from_address(place)
            free(cell.value)
            cell.value = None

    def free(self) -> None:
        """After an exception, whose traceback may keep this object for long."""
        for each in (self, *self._others):
            each._free_slots()

    def _free_slots(self, free: Any = _free, block: int = BLOCK, held: int = HELD) -> None:
        """Globals may be gone when Python exits."""
        self.drop_shadows()
        for pointer in self._rows[:, block].tolist():
            free(pointer)
        self._rows[:], self._header[held] = 0, 0

    __del__ = _free_slots


class Workspace:
    """The same service for code that runs uncompiled."""

    knows_threads = is_large = False

    def __init__(self, slots: int = 0, namespace: Any = None, notes: Notes = NO_NOTES) -> None:
        self.handle, self._notes = self, notes
        self.refused: dict[int, int] = {}
        self._places: list[tuple[int, ...]] = [(0, 0, 0, 0)] * LEVELS
        self.arrays: dict[int, np.ndarray] = {}
        self.tapes: dict[int, list[Any]] = {}
        self.tops: dict[int, int] = {}
        self.shadows: dict[int, np.ndarray] = {}
        self._others: dict[int, Workspace] = {}

    def of_part(self, part: int) -> "Workspace":
        return self._others.setdefault(part, Workspace()) if part else self

    def poll(self, *place: int) -> None:
        level = place[0] % LEVELS
        self._places[level : level + 2] = place, (0, 0, 0, 0)
        meters.advance(self._notes.polled, self._places)

    def free(self) -> None:
        """A debugger may want to see it."""

    def settle(self) -> int:
        return sum(map(self.capacity, {*self.arrays, *self.tapes}))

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
        self.tapes.setdefault(slot, [])[top : top + 1] = [item]
        self.tops[slot] = top + 1
        return top

    def pop(self, slot: int) -> Any:
        self.tops[slot] -= 1
        return self.tapes[slot][self.tops[slot]]
