"""Gives a thread's tapes and temporary arrays a place: variables, local arrays or device memory.

In device memory a slot is a matrix with a column for each thread, so a warp's accesses coalesce.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from math import prod

from enzpy.errors import describe_refusal
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder, memory_order
from enzpy.ir.nodes import ONE, ZERO, Const, For, Function, Loop, Op, Slot, Value
from enzpy.ir.traverse import Nesting, blocks_in, substitute_in
from enzpy.ir.types import INT, BufferType, ScalarType, element_of

MOST_LOCAL = 128  # elements of one slot in a thread's own memory
_STORAGE = opcodes.PUSHES | opcodes.POPS | {"alloc"}


@dataclass(eq=False)
class Room:
    """What one slot needs."""

    slot: Slot
    ops: list[Op]
    scope: tuple[Loop, ...]  # the slot is empty at the start of each of their iterations
    repeats: dict[Op, tuple[Loop, ...]]  # what fills the slot, and the other loops around that

    @property
    def sample(self) -> Value:
        return next(op.args[0] if op.code == "push" else op.result for op in self.ops)

    @property
    def element(self) -> ScalarType:
        return element_of(self.sample.type)

    @property
    def name(self) -> str:
        name = self.sample.name
        return name or "array" if self.sample.is_buffer else f"{name}_tape".lstrip("_")

    @property
    def is_stack(self) -> bool:
        return len(self.repeats) > 1 or any(self.repeats.values())

    def height(self, b: Builder, known: Callable[[Value], Value | None]) -> Value | None:
        """The most that it can hold, if that follows from values that are `known`."""
        total: Value = ZERO
        for op, loops in self.repeats.items():
            if any(not isinstance(x, For) and not _is_short(x) for x in loops):
                return None
            spans = [(x.start, x.stop) for x in loops] + [(ZERO, n) for n in _shape(op)]
            size: Value = ONE
            for start, stop in ((known(start), known(stop)) for start, stop in spans):
                if start is None or stop is None:
                    return None
                size = b("mul", size, b("max", b("sub", stop, start), 0))
            total = b("add", total, size)
        return total


def _is_short(loop: Loop) -> bool:
    return isinstance(loop.stop, Const) and loop.stop.value <= MOST_LOCAL


def _shape(op: Op) -> list[Value]:
    return [] if op.code in ("push", "pop") else op.args


def rooms_in(function: Function, outliving: frozenset[Slot] = frozenset()) -> Iterator[Room]:
    """All but the arrays that can stay as they are. Another kernel uses the `outliving` slots."""
    nesting, by_slot = Nesting(function.body), defaultdict[Slot, list[Op]](list)
    for op in (op for op in nesting.order if op.code in _STORAGE and "space" not in op.attrs):
        by_slot[op.attrs["slot"]].append(op)
    for slot, ops in by_slot.items():
        lengths = [n.value if isinstance(n, Const) else MOST_LOCAL + 1 for n in ops[0].args]
        if ops[0].code == "alloc" and slot not in outliving and prod(lengths) <= MOST_LOCAL:
            continue
        levels = zip(*map(nesting.loops, ops), strict=False) if slot not in outliving else ()
        scope = tuple(level[0] for level in levels if len(set(level)) == 1)
        fills = (op for op in ops if op.code not in opcodes.POPS)
        yield Room(slot, ops, scope, {op: nesting.loops(op)[len(scope) :] for op in fills})


@dataclass
class Place:
    """Where a slot is. With no `cells`, only its `peak` is kept."""

    cells: Value | None
    column: tuple[Value, ...] = ()
    top: Value | None = None  # a 0-d array, for a stack
    may_overflow: bool = False
    peak: Value | None = None


def counter(b: Builder, start: Value, name: str) -> Value:
    """A 0-d array, which the optimiser makes a variable of."""
    cell = b.alloc(BufferType(INT, 0), [], False, name, space="local")
    b.store(cell, (), start)
    return cell


def place_slots(function: Function, places: Mapping[Slot, Place], too_long: str = "") -> None:
    """Rewrite the operations on these slots as loads and stores."""
    frames: dict[Value, tuple[Place, Value, list[Value]]] = {}
    replaced: dict[Value, Value] = {}

    def cell(b: Builder, frame: Value, index: list[Value]) -> list[Value]:
        place, base, shape = frames[frame]
        offset: Value = ZERO
        for axis in memory_order(frame):
            offset = b("add", b("mul", offset, shape[axis], exact=True), index[axis])
        assert place.cells is not None
        return [place.cells, b("add", base, offset), *place.column]

    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            b, first = Builder(block, op.position), op.args[0] if op.args else None
            if op.code in opcodes.ACCESSES and first in frames:
                rest = op.args[1 + len(opcodes.indices(op)) :]
                op.args = [*cell(b, op.args[0], opcodes.indices(op)), *rest]
                op.attrs.update({"owned": True} if op.code == "accumulate" else {})
            elif op.code == "dim" and first in frames:
                replaced[op.result] = frames[op.args[0]][2][op.attrs["axis"]]
            elif op.code == "distinct":
                continue
            if op.code not in _STORAGE or (place := places.get(op.attrs["slot"])) is None:
                block.ops.append(op)
                continue
            base = _move_top(b, op, place, too_long)
            if place.cells is None:
                block.ops.append(op)
            elif op.code == "push":
                b.store(place.cells, [base, *place.column], op.args[0])
            elif op.code == "pop":
                replaced[op.result] = b.load(place.cells, [base, *place.column])
                replaced[op.result].name = op.result.name
            else:
                frames[op.result] = place, base, op.args
                if op.attrs.get("zeroed"):
                    with b.nest(op.args) as index:
                        cells, *row = cell(b, op.result, index)
                        b.store(cells, row, b.zeros_like(Value(element_of(op.result.type))))
    substitute_in(function.body, replaced)


def _move_top(b: Builder, op: Op, place: Place, too_long: str) -> Value:
    """Returns the row where the item or the frame starts."""
    size: Value = ONE
    for length in _shape(op):
        size = b("mul", size, b("max", length, 0))
    before = b.load(place.top, ()) if place.top else ZERO
    if op.code in opcodes.POPS:
        if place.top is None or place.cells is None:
            return ZERO
        b.store(place.top, (), after := b("sub", before, size))
        return after
    after = b("add", before, size)
    if place.top:
        b.store(place.top, (), after)
    if place.peak:
        b.store(place.peak, (), b("max", b.load(place.peak, ()), after))
    if place.may_overflow and place.cells:
        problem, _, advice = too_long.partition("\n")
        message = describe_refusal(op.position, problem, advice) if op.position else too_long
        b.check(b("le", after, b.dim(place.cells, 0)), "MemoryError", message)
    return before
