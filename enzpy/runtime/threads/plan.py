"""How a kernel's loop is cut into parts, and the same done uncompiled, one part after another."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np

from enzpy.runtime import scalar
from enzpy.runtime.kernel import Kernel
from enzpy.runtime.threads import team
from enzpy.runtime.workspace import Workspace

COMBINERS: dict[str, Any] = {
    "add": operator.add,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    **{name: getattr(scalar, name) for name in "min max minimum maximum highest lowest".split()},
}
STARTS = {"add": 0, "mul": 1}  # the others may start again from the initial value
TRIPS_PER_SEAM = 4


@dataclass(frozen=True)
class Plan:
    """For a kernel that takes a workspace, one iteration's cost, a range, and any other values.

    A cost of 0 says that the parts must not run at once.
    """

    reductions: dict[str, str] = field(default_factory=dict)
    """The parameters that it returns, each with how the parts' results are combined."""
    scratch: dict[str, int] = field(default_factory=dict)
    """Arrays that carry nothing between iterations. Each part has its own, in this slot."""
    copies: dict[str, int] = field(default_factory=dict)
    """Arrays that all parts add to. If one is small, each has a copy of its own, in this slot."""
    atomic: dict[str, str] = field(default_factory=dict)
    """If not, this flag asks the kernel to add atomically. Without one, the parts take turns."""
    atomic_from: int = 2
    """The fewest parts for which atomics pay."""
    seam: int = 0
    """Iterations this near may add to one cell, so the first few of each part run afterwards."""
    rounds: int = 1
    """Iterations differ in cost, so each part gets so many stretches of the range."""
    pushes: int | None = None
    """Each part has its own tapes. Their count goes on the tape in this slot."""
    pops: int | None = None
    descending: bool = False

    def stretches(self, first: int, stop: int, parts: int, part: int) -> Iterator[tuple[int, int]]:
        """A part after the last one stands for the seams."""
        chunks = parts * self.rounds
        mine = range(parts) if part == parts else range(part, chunks, parts)
        for chunk in mine[:: -1 if self.descending else 1]:
            low, high = (first + (stop - first) * k // chunks for k in (chunk, chunk + 1))
            yield (low, low + self.seam) if part == parts else (low + self.seam, high)


def run_together(tasks: Sequence[Callable[[], Any]]) -> list[Any]:
    """Compiled code runs these at once."""
    return [task() for task in tasks]


def run_uncompiled(kernel: Kernel, plan: Plan, ws: Workspace, *args: Any) -> Any:
    cost, first, stop = map(int, args[:3])
    work, longest = cost * (stop - first), (stop - first) // (TRIPS_PER_SEAM * plan.seam or 1)
    parts = max(min(work // team.GRAIN, longest, team.thread_count()), 1)
    if plan.pops is not None:
        parts = ws.pop(plan.pops)
    if plan.pushes is not None:
        ws.push(plan.pushes, parts)
    if parts == 1:
        return kernel(ws, *args)
    given = dict(zip(kernel.parameters[4:], args[3:], strict=True))
    copied = [name for name in plan.copies if given[name].size * parts**2 <= work]
    shared = {*plan.copies, *plan.atomic} - {*copied}
    is_safe = not shared or (shared <= plan.atomic.keys() and parts >= plan.atomic_from)
    together = is_safe and cost > 0
    copies = {name: [np.zeros_like(given[name]) for _ in range(1, parts)] for name in copied}

    def run(part: int) -> list[Any]:
        own = dict(given)
        for name, how in plan.reductions.items() if part else ():
            if how in STARTS:
                own[name] = np.zeros_like(own[name])[()] + STARTS[how]
        own |= {name: np.empty_like(given[name]) for name in plan.scratch if part}
        if together and part < parts:
            own |= {plan.atomic[name]: True for name in shared}
            own |= {name: copies[name][part - 1] for name in copied if part}
        for low, high in plan.stretches(first, stop, parts, part):
            found = kernel(ws.of_part(part % parts), cost, low, high, *own.values())
            found = [found] if len(plan.reductions) == 1 else found or ()
            own.update(zip(plan.reductions, found, strict=True))
        return [own[name] for name in plan.reductions]

    with np.errstate(all="ignore"):
        tasks = [lambda part=part: run(part) for part in range(parts)]
        results = run_together(tasks) if together else [task() for task in tasks]
        results += [run(parts)] if plan.seam else []
        for name, arrays in copies.items():
            for index in np.ndindex(given[name].shape):
                given[name][index] += sum(array[index] for array in arrays)
        columns = zip(plan.reductions.values(), zip(*results, strict=True), strict=True)
        totals = tuple(reduce(COMBINERS[how], column) for how, column in columns)
    return totals[0] if len(totals) == 1 else totals or None
