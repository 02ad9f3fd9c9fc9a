"""How much more memory a workspace may take before the system would kill the process."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from enzpy import spares
from enzpy.reporting.notes import Held, in_bytes

_GROUPS = Path("/sys/fs/cgroup")
# For each version of control groups: its folder, its limit, its use, and what of that can be freed.
_VERSIONS = (
    ("", "memory.max", "memory.current", "inactive_file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)
_RESERVE = 16  # one part in so many is left to everything else
_CHECKPOINT = (
    "Mark the loop, as in `for t in enzpy.checkpoint(range(n))`, or pass a budget such as "
    "`memory='1 GB'` to `grad`. Then steps are run again in place of being stored."
)
_MARK = "Mark the loop over time with `enzpy.checkpoint`, be it this one or one inside it."
_CURES = {
    "snapshot": "Give `checkpoint` fewer `snapshots`, or less `memory`.",
    "journal": (
        "What Python calls and messages give is kept for every step, as is a number for each "
        "array that a step hands on. Make those smaller, or update arrays in place."
    ),
    "array": (
        "Use smaller arrays, or work on a part of them at a time. A list keeps the arrays that are "
        "replaced in it, so update those in place."
    ),
}


def _own_groups() -> set[PurePosixPath]:
    """A limit may be on any group above this process's own."""
    found = {PurePosixPath()}
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            group = PurePosixPath(line.split(":", 2)[-1].lstrip("/"))
            found.update([group, *group.parents])
    return found


def _containers() -> Iterable[tuple[int, int]]:
    """The limit and the use of each."""
    for group in _own_groups():
        for version, limit, usage, reclaimable in _VERSIONS:
            folder = _GROUPS / version / group
            with suppress(OSError, ValueError):
                most, used = (int((folder / name).read_text()) for name in (limit, usage))
                with suppress(OSError, ValueError):
                    words = (folder / "memory.stat").read_text().split()
                    used -= int(words[words.index(reclaimable) + 1])
                yield most, used


def _machine() -> int:
    try:
        total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    except (AttributeError, ValueError, OSError):
        total = 2**47
    return min([total, *(limit for limit, _ in _containers())])


MACHINE = _machine()  # or its container
# The most that large workspaces may hold between calls.
KEPT = int(os.environ.get("ENZPY_KEPT_BYTES") or MACHINE // 8)


def available() -> int:
    import psutil  # a small call never needs it

    free = min([psutil.virtual_memory().available, *(most - used for most, used in _containers())])
    return int(free) - min(MACHINE // _RESERVE, free // 4)


def resident() -> int:
    import psutil

    return int(psutil.Process().memory_info().rss)


class Gauge:
    """Follows one call. The system counts no memory as taken until it is written."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._resident = 0
        self._spans: dict[int, tuple[int, int]] = {}  # for each part: held at first, and allowed

    def allow(self, part: int, held: int, wanted: int) -> int:
        """How much `part` may hold before it asks again."""
        self._resident = self._resident or resident()
        first, _ = self._spans.get(part, (held, held))
        self._spans[part] = first, held
        promised = sum(now - then for then, now in list(self._spans.values()))
        unwritten = max(promised - max(resident() - self._resident, 0), 0)
        most = held + available() - unwritten
        if most < wanted and (freed := spares.release_memory()):
            self._resident -= freed
            most = held + available() - unwritten
        allowed = min(most, 2 * wanted, (most + wanted) // 2)
        self._spans[part] = first, max(allowed, held)
        return allowed


def describe_shortage(
    held: Iterable[Held], sizes: dict[int, int], allowed: int | None, is_budget: bool
) -> str:
    """`sizes` are the bytes that each slot needs. `allowed` is None if the system has refused."""
    if allowed is None:
        limit = "the system has refused that"
    elif is_budget:
        limit = f"`memory` allows {in_bytes(allowed)}"
    else:
        limit = f"only {in_bytes(max(allowed, 0))} can be had"
    needed = in_bytes(sum(sizes.values()))
    looks_enough = allowed is not None and needed == in_bytes(allowed)
    amount = f"this call needs {'over' if looks_enough else 'at least'} {needed}, and {limit}"
    largest = max(held, key=lambda each: sizes[each.slot], default=None)
    if largest is None:
        return f"{amount}.\n  {_CHECKPOINT}"
    is_for_a_loop = largest.kind != "array" and largest.loop is not None
    place = largest.loop if is_for_a_loop and largest.loop else largest.position
    what = f"the {largest.kind}{'s' * (largest.kind == 'snapshot')} of this "
    what += "loop" if is_for_a_loop else "line"
    cure = _CURES.get(largest.kind, _CHECKPOINT if is_for_a_loop else _CURES["array"])
    if largest.kind == "tape" and largest.is_checkpointed:
        cure = "That is the tape of one step. Mark the loop inside it with `enzpy.checkpoint` too."
    if is_budget:
        cure = _MARK if cure is _CHECKPOINT else cure
        cure = (
            "Allow more memory." if largest.kind == "snapshot" else f"{cure} Or allow more memory."
        )
    name = f"`{largest.name}`, " * bool(largest.name)
    return (
        f"{place.file}:{place.line}: there is no room for {what}: {amount}\n"
        f"    {place.text.strip()}\n"
        f"  The largest part is {name}{in_bytes(sizes[largest.slot])}, from "
        f"{largest.position.brief}.\n  {cure}"
    )
