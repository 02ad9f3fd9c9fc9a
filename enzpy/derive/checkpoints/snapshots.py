"""Writes the code that saves a loop's state, and that brings it back in memory of its own.

Snapshots form a stack. The numbers of each are a row of a table, and its arrays are frames on a
tape for each. The arrays of the first are apart, so that a tape can be reversed again.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial, reduce
from itertools import combinations

from enzpy.derive.checkpoints.state import Memory
from enzpy.errors import describe_refusal, unsupported
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, Const, Slot, Value, const
from enzpy.ir.types import INT, BufferType, ScalarType

State = dict[Value, Value]  # for each part, what stands for it now
Table = tuple[ScalarType, Hashable]
POSITION = "position"  # how many steps come before a snapshot


def shape_now(b: Builder, buffer: Value) -> list[Value]:
    if pool := buffer.made_by("pool"):
        return [b.effect("tape_top", slot=pool.attrs["family"]).add_result(INT), *pool.args]
    return b.shape(buffer)


def frame(
    b: Builder, code: str, like: Value, shape: Sequence[Value], slot: Slot, use: str
) -> Value:
    """Room for a copy. `use` ends its name."""
    type_ = like.buffer_type._replace(layout=like.buffer_type.layout.replace("A", "C"))
    op = b.effect(code, *shape, slot=slot, zeroed=False, tape="snapshot")
    return op.add_result(type_, f"{like.name or 'array'}_{use}")


def copy_of(b: Builder, code: str, buffer: Value, slot: Slot, use: str, like: Value) -> Value:
    shape = shape_now(b, buffer)
    copy = frame(b, code, like, shape, slot, use)
    b.copy(buffer, copy, shape)
    return copy


class Snapshots:
    def __init__(self, memory: Memory, parts: list[Value], lasting: str) -> None:
        """`lasting` is the code that makes a buffer which the reverse sweep can use."""
        self.memory, self.parts, self.lasting = memory, parts, lasting
        self.buffers = sorted(filter(lambda x: x.is_buffer, parts), key=_how_general)
        self.slots = {buffer: Slot() for buffer in self.buffers}
        self.twins = [pair for pair in combinations(self.buffers, 2) if self._may_be_one(*pair)]
        self._tables: dict[Table, Value] = {}
        self._columns: dict[Hashable, tuple[Table, Const]] = {}
        self._initial: State = {}
        self._shapes: dict[Value, list[Value]] = {}  # of the arrays that the loop does not carry

    def _may_be_one(self, a: Value, b: Value) -> bool:
        """Whether they may be one array, and a write through some reference could show it."""
        aliases = self.memory.aliases
        written = filter(self.memory.is_written, self.buffers)
        if aliases.distinct(a, b) or not any(aliases.may_alias(x, a) for x in written):
            return False
        if not aliases.index_alike(a, a) or not aliases.index_alike(b, b):
            raise self.refusal("arguments that overlap", "Pass arrays that share no memory.")
        return True

    def refusal(self, what: str, advice: str) -> Exception:
        position = self.memory.loop.position
        assert position is not None
        problem = f"checkpointing a loop that writes to {what} is not supported"
        return unsupported([describe_refusal(position, problem, advice)])

    def _numbers(self, b: Builder, state: State, position: Value) -> dict[Hashable, Value]:
        numbers: dict[Hashable, Value] = {POSITION: position}
        numbers.update({part: state[part] for part in self.parts if not part.is_buffer})
        for buffer in (x for x in self.buffers if x not in self._shapes):
            shape = shape_now(b, state[buffer])
            numbers.update({(buffer, axis): length for axis, length in enumerate(shape)})
        for pair in self.twins:
            sides = ([b.integer(f, state[x]) for x in pair] for f in ("address_of", "bytes_of"))
            numbers[pair] = b.all([b("eq", *side) for side in sides])
        return numbers

    def size(self, b: Builder, state: State) -> Value:
        total: Value = const(8 * (1 + len(self.parts)))
        for buffer in self.buffers:
            if opcodes.is_pool(buffer):
                lengths = const(buffer.buffer_type.element.size), *shape_now(b, buffer)
                total = b("add", total, reduce(partial(b, "mul"), lengths))
            else:
                total = b("add", total, b.integer("bytes_of", state[buffer]))
        return total

    def take_first(self, b: Builder, state: State) -> dict[Hashable, Value]:
        """Gives its numbers, as there is no table for them yet."""
        for buffer in self.buffers:
            if buffer not in self.memory.inside and not opcodes.is_pool(buffer):
                self._shapes[buffer] = b.shape(buffer)
            self._initial[buffer] = copy_of(b, self.lasting, state[buffer], Slot(), "first", buffer)
        return self._numbers(b, state, ZERO)

    def make_tables(self, b: Builder, numbers: dict[Hashable, Value], count: Value) -> None:
        widths = defaultdict[Table, int](int)
        for key, value in numbers.items():
            type_ = value.scalar_type
            table = (type_, key if type_.is_float else None)  # some floats may become batches
            self._columns[key] = table, const(widths[table])
            widths[table] += 1
        for table, width in widths.items():
            like = Value(BufferType(table[0], 2), getattr(table[1], "name", "") or "numbers")
            shape = [b("add", count, 1), const(width)]
            self._tables[table] = frame(b, self.lasting, like, shape, Slot(), "snapshot")
        self._write(b, numbers, ZERO)

    def _write(self, b: Builder, numbers: dict[Hashable, Value], depth: Value) -> None:
        for key, value in numbers.items():
            table, column = self._columns[key]
            b.store(self._tables[table], [depth, column], value)

    def number(self, b: Builder, key: Hashable, depth: Value) -> Value:
        table, column = self._columns[key]
        value = b.load(self._tables[table], [depth, column])
        value.name = key if isinstance(key, str) else getattr(key, "name", "")
        return value

    def push(self, b: Builder, state: State, position: Value, depth: Value) -> None:
        self._write(b, self._numbers(b, state, position), depth)
        for buffer in self.buffers:
            copy_of(b, "push_frame", state[buffer], self.slots[buffer], "snapshot", buffer)

    def tops(self, b: Builder) -> list[Value]:
        return [b.effect("tape_top", slot=x).add_result(INT, "top") for x in self.slots.values()]

    def rewind(self, b: Builder, tops: list[Value]) -> None:
        for slot, top in zip(self.slots.values(), tops, strict=True):
            b.effect("rewind", top, slot=slot)

    def shape(self, b: Builder, buffer: Value, depth: Value) -> list[Value]:
        axes = range(buffer.buffer_type.rank)
        return self._shapes.get(buffer) or [self.number(b, (buffer, axis), depth) for axis in axes]

    def pop(self, b: Builder, shapes: dict[Value, list[Value]], depth: Value) -> State:
        """The arrays of the snapshot at `depth`, which is the last."""
        choice = b.branch(b("gt", depth, 0))
        with b.inside(choice.blocks[0]):
            popped = {
                x: frame(b, "pop_frame", x, shapes[x], self.slots[x], "snapshot") for x in shapes
            }
        return {x: choice.merge(popped[x], self._initial[x], popped[x].name) for x in shapes}

    def as_references(
        self, b: Builder, copies: State, shapes: dict[Value, list[Value]], depth: Value
    ) -> State:
        """With the types of the originals. Those that were one array are so again."""
        chosen = {x: b("relayout", copy, to=x.type) for x, copy in copies.items()}
        for first, second in reversed(self.twins):
            view = self._viewed_as(b, copies[first], second, shapes[second])
            chosen[second] = b(
                "select", self.number(b, (first, second), depth), view, chosen[second]
            )
        return chosen

    def _viewed_as(self, b: Builder, copy: Value, like: Value, shape: list[Value]) -> Value:
        own, wanted = copy.buffer_type, like.buffer_type
        if own.layout == "C" and wanted.layout != "F":
            copy = b("reshaped", copy, *shape, to=wanted._replace(layout="C"))
        elif own.layout != "F" or wanted.layout == "C" or wanted.rank < own.rank:
            raise self.refusal("an array that it may hold in two layouts", "Use C order for all.")
        return b("relayout", copy, to=wanted)


def _how_general(buffer: Value) -> int:
    return "FCA".index(buffer.buffer_type.layout)
