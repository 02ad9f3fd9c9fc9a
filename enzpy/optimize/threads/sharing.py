"""Whether the parts of one loop can run at once, and what makes their additions safe."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from typing import Any

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.conflicts import Assumption, Conflicts, Touch, touches_in
from enzpy.analysis.dependence import Dependence
from enzpy.analysis.reductions import sums_in
from enzpy.ir import opcodes
from enzpy.ir.nodes import For, Loop, Op, Slot, Value
from enzpy.ir.traverse import Nesting, defined_in, operands, walk
from enzpy.optimize.threads.work import Work

_MOST_PAIRS, _ATOMIC_COST = 2000, 30
_COPY_SLOTS: dict[int, Slot] = defaultdict(Slot)  # one shared loop runs at a time
_SCRATCH_SLOTS: dict[int, Slot] = defaultdict(Slot)
_SERIAL = frozenset("python new_id shadow_of release tape_top rewind turn claim".split())
_EXACT = {"add": ("add", "sub"), **{code: (code,) for code in ("and", "or", "min", "max")}}
_UNORDERED = {"add": ("plus",), "highest": ("highest",), "lowest": ("lowest",)}
_IN_A_PRANGE = {
    "add": ("plus", "add", "sub"),
    **{code: (code,) for code in "mul min max minimum maximum highest lowest and or".split()},
}


@dataclass(eq=False, repr=False)
class Sharing:
    """`enzpy.runtime.threads.plan` says what becomes of these."""

    loop: For
    nesting: Nesting
    work: Work
    reductions: list[str]
    pushed: set[Slot]  # the tapes that outlive the loop
    popped: set[Slot]
    scratch: list[Op]  # allocations from outside that each part needs its own of
    assumed: list[Assumption] = field(default_factory=list)
    seam: int = 0
    copied: list[Value] = field(default_factory=list)
    atomics: dict[Value, list[Op]] = field(default_factory=dict)
    rounds: int = 1
    count_slot: Slot | None = None
    cost: Value | None = None
    flags: dict[Value, Value] = field(default_factory=dict)

    def options(self) -> dict[str, Any]:
        """Those of `in_threads` that are not the default, with values in place of names."""
        heaviest = self.work.innermost[1]
        slowdown = int(_ATOMIC_COST * sum(map(len, self.atomics.values())) / max(heaviest, 1))
        options = {
            "reductions": dict(zip(self.loop.inits, self.reductions, strict=True)),
            "copies": {buffer: _COPY_SLOTS[n] for n, buffer in enumerate(self.copied)},
            "scratch": {op.result: _SCRATCH_SLOTS[n] for n, op in enumerate(self.scratch)},
            "atomic": self.flags,
            "atomic_from": slowdown and 2 + slowdown,
            "seam": self.seam,
            "rounds": self.rounds > 1 and self.rounds,
            "pushes" if self.pushed else "pops": self.count_slot,
            "descending": self.loop.descending,
        }
        return {name: value for name, value in options.items() if value}

    def __repr__(self) -> str:
        return "shared"


def lasting_tapes(loop: Op) -> tuple[set[Slot], set[Slot]]:
    """The slots that `loop` only pushes to, and those that it only pops."""
    pushed, popped = (
        {op.attrs["slot"] for op in walk([loop]) if op.code in codes}
        for codes in (opcodes.PUSHES, opcodes.POPS)
    )
    return pushed - popped, popped - pushed


def are_partners(one: Loop, other: Loop, tape_users: Mapping[Slot, set[Op]]) -> bool:
    """Whether each part of one loop would find its tapes where that part of the other left them."""
    (pushed, popped), inside = lasting_tapes(one), set(walk([one, other]))
    return (
        lasting_tapes(other) == (popped, pushed)
        and not (pushed and popped)
        and one.position == other.position
        and one.descending != other.descending
        and all(tape_users[slot] <= inside for slot in pushed | popped)
    )


def sharing_of(loop: For, dependence: Dependence) -> Sharing | None:
    ops, reductions = list(walk(loop.body.ops)), reductions_in(loop)
    (pushed, popped), is_prange = lasting_tapes(loop), "parallel" in loop.attrs
    if reductions is None or not _allows_threads(ops, is_prange) or (pushed and popped):
        return None
    if (pushed or popped) and not is_prange:
        return None
    work, scratch = Work(loop, dependence), _scratch(ops, dependence.nesting)
    sharing = Sharing(loop, dependence.nesting, work, reductions, pushed, popped, scratch)
    return sharing if _make_safe(sharing, dependence) else None


def reductions_in(loop: For) -> list[str] | None:
    """How the parts' values are combined, for each that the loop carries."""
    found = []
    for param in loop.carried:
        if param.is_buffer:
            return None
        in_order = _UNORDERED if param.scalar_type.is_float else _EXACT
        ways = _IN_A_PRANGE if "parallel" in loop.attrs else in_order
        found += [how for how, codes in ways.items() if param in sums_in(loop, *codes)][:1]
    return found if len(found) == len(loop.carried) else None


def _allows_threads(ops: Iterable[Op], is_prange: bool) -> bool:
    """BLAS has threads of its own for the products of whole arrays."""
    for op in ops:
        if op.code in _SERIAL or (op.code in ("add_product", "native") and not is_prange):
            return False
        if "in_order" in op.attrs:
            return False
        if op.code == "host":
            call = op.attrs["call"]
            if not call.raises or any(
                map(_needs_objects, (*call.args, *dict(call.keywords).values()))
            ):
                return False
        if op.code == "call" and not _allows_threads(walk(op.attrs["callee"].body.ops), is_prange):
            return False
    return True


def _needs_objects(template: opcodes.Template) -> bool:
    if isinstance(template, opcodes.Joined):
        return template.kind.startswith("host.") or any(map(_needs_objects, template.parts))
    return isinstance(template, opcodes.Outside) or template == opcodes.Operand("object")


def _scratch(ops: list[Op], nesting: Nesting) -> list[Op]:
    inside = set(ops)
    made = (x.made_by("alloc") for op in ops for x in op.args if x.is_buffer)
    found = {op.result: op for op in made if op and "scratch" in op.attrs and op not in inside}
    for op in (op for op in nesting.order if op not in inside) if found else ():
        for value in operands(op):
            found.pop(value, None)
    return list(found.values())


def _shared_touches(loop: For, aliases: Aliases, scratch: list[Op]) -> list[Touch]:
    private = defined_in([loop, *scratch])
    return [x for x in touches_in(loop) if not private.issuperset(aliases.roots(x.buffer))]


def contention(
    loop: For, conflicts: Conflicts, scratch: list[Op]
) -> list[tuple[list[Touch], list[Touch], int | None]] | None:
    """The groups of like touches that different iterations may make of one cell, and how far apart.

    None if there are too many to compare.
    """
    alike: dict[object, list[Touch]] = defaultdict(list)
    for x in _shared_touches(loop, conflicts.aliases, scratch):
        alike[x[1:], "ordered" in x.op.attrs, conflicts.nesting.block_of[x.op]].append(x)
    pairs = [
        (a, b)
        for a, b in combinations_with_replacement(alike.values(), 2)
        if not a[0].action == b[0].action == "load"
        and conflicts.aliases.may_alias(a[0].buffer, b[0].buffer)
    ]
    if len(pairs) > _MOST_PAIRS:
        return None
    found = ((a, b, conflicts.distance(a[0], b[0])) for a, b in pairs)
    return [(a, b, distance) for a, b, distance in found if distance != 0]


def _make_safe(sharing: Sharing, dependence: Dependence) -> bool:
    loop, aliases, conflicts = sharing.loop, dependence.aliases, Conflicts(dependence, sharing.loop)
    private = defined_in([loop, *sharing.scratch])
    touches = _shared_touches(loop, aliases, sharing.scratch)
    if (found := contention(loop, conflicts, sharing.scratch)) is None:
        return False
    contended: dict[Value, dict[Op, None]] = defaultdict(dict)
    seams: dict[Value, int] = defaultdict(int)
    for a, b, distance in found:
        if not all(commutes(touch, loop) for touch in (a[0], b[0])):
            return False
        if distance is None or sharing.pushed or sharing.popped:
            for touch in (*a, *b):
                contended[touch.buffer][touch.op] = None
        else:
            seams[a[0].buffer] = max(seams[a[0].buffer], distance)
    sharing.assumed, sharing.seam = list(conflicts.assumptions), max(seams.values(), default=0)
    for buffer, updates in contended.items():
        if buffer in private or buffer.made_by("window"):
            return False
        others = (x for x in touches if x.buffer is not buffer or x.action != "accumulate")
        if all(aliases.distinct(buffer, x.buffer) for x in others):
            sharing.copied.append(buffer)
        if all(_can_be_atomic(update, buffer, sharing.nesting) for update in updates):
            sharing.atomics[buffer] = list(updates)
        elif buffer not in sharing.copied:
            return False
    return True


def commutes(touch: Touch, loop: Op) -> bool:
    keeps_order = touch.op.attrs.get("ordered") and "parallel" not in loop.attrs
    return touch.action == "accumulate" and not keeps_order


def _can_be_atomic(update: Op, buffer: Value, nesting: Nesting) -> bool:
    """Not where that would stop a loop from vectorising, or an element may be unaligned."""
    return (
        update.code == "accumulate"
        and update.args[0] is buffer
        and buffer.buffer_type.layout != "A"
        and not buffer.buffer_type.element.width
        and not nesting.loops(update)[-1].attrs.get("simd")
    )
