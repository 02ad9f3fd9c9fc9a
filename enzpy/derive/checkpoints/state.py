"""Sorts the arrays that a loop takes from outside by what must be kept to run a step again."""

from collections.abc import Hashable
from functools import cached_property

from enzpy.analysis.dependence import Dependence
from enzpy.analysis.linear import unknowns
from enzpy.ir import opcodes
from enzpy.ir.nodes import ZERO, For, Loop, Op, Value
from enzpy.ir.traverse import captured, defined_in, walk

_MOST_PAIRS = 400


def source_of(reference: Value, inside: set[Value]) -> Value:
    """What a reference from outside is a view of."""
    while reference not in inside and (view := reference.made_by("reshaped", "relayout")):
        reference = view.args[0]
    return reference


class Memory:
    """An array is *settled* if no step changes a cell that an earlier one has read, so its final
    contents serve every step. It is *scratch* if each step writes anew whatever it reads of other
    steps' writes. Any other is *changing*.
    """

    def __init__(self, loop: Loop, dependence: Dependence) -> None:
        self.loop, self.dependence, self.aliases = loop, dependence, dependence.aliases
        self.inside, ops = defined_in([loop]), list(walk(loop.body.ops))
        self.writes = [op for op in ops if op.code in opcodes.WRITES]
        self.reads = [
            (op, buffer)
            for op in ops
            if op.code == "load" or op.code in opcodes.OPAQUE
            for buffer in op.args
            if buffer.is_buffer
        ]
        self.targets = list(dict.fromkeys(op.args[0] for op in self.writes))
        sources = (source_of(x, self.inside) for x in captured(loop.body) if x.is_buffer)
        self.outer = list(dict.fromkeys(sources))

    def is_written(self, reference: Value) -> bool:
        return not all(self.aliases.distinct(target, reference) for target in self.targets)

    def reads_of(self, buffer: Value) -> list[Op]:
        return [op for op, read in self.reads if self.aliases.may_alias(read, buffer)]

    def writes_of(self, buffer: Value) -> list[Op]:
        return [op for op in self.writes if self.aliases.may_alias(op.args[0], buffer)]

    def _is_only_indexed(self, buffer: Value) -> bool:
        uses = (*self.reads_of(buffer), *self.writes_of(buffer))
        return all(op.code in opcodes.ACCESSES and op.args[0] is buffer for op in uses)

    @cached_property
    def settled(self) -> set[Value]:
        return set(filter(self._is_settled, self.outer))

    def _is_settled(self, buffer: Value) -> bool:
        reads, writes = self.reads_of(buffer), self.writes_of(buffer)
        if not reads or not self.is_written(buffer) or is_journal(buffer):
            return True
        fixed = len(self.dependence.nesting.loops(self.loop))
        return (
            self._is_only_indexed(buffer)
            and len(reads) * len(writes) <= _MOST_PAIRS
            and not any(self.dependence.may_run_after(a, b, fixed) for a in reads for b in writes)
        )

    @cached_property
    def scratch(self) -> set[Value]:
        return set(filter(self._is_scratch, set(self.outer) - self.settled))

    @cached_property
    def changing(self) -> list[Value]:
        return [x for x in self.outer if x not in self.settled and x not in self.scratch]

    def _is_scratch(self, buffer: Value) -> bool:
        if opcodes.is_pool(buffer) or not self._is_only_indexed(buffer):
            return False
        filled: set[Hashable] = set()
        is_read = False
        for statement in self.loop.body.ops:
            uses = [
                op for op in walk([statement]) if op.code in opcodes.ACCESSES and buffer in op.args
            ]
            is_read |= any(op.code != "store" for op in uses)
            written = {self._footprint(op) for op in uses if op.code != "load"}
            if not is_read and _WHOLE in written:
                return True
            if None in written or (is_read and not written <= filled):
                return False
            filled |= written
        return True

    def _footprint(self, write: Op) -> Hashable:
        """Names the cells that it writes, if they are the same in every step. Otherwise None."""
        nesting, loops = self.dependence.nesting, list[For]()
        parent = nesting.parent(write)
        while parent is not self.loop:
            if not isinstance(parent, For):
                return None
            loops.insert(0, parent)
            parent = nesting.parent(parent)
        counters = [loop.counter for loop in loops]
        if opcodes.indices(write) == counters and all(
            loop.start is ZERO and _is_length(loop.stop, write.args[0], axis)
            for axis, loop in enumerate(loops)
        ):
            return _WHOLE

        def formula(values: list[Value], depth: int) -> Hashable:
            parts: list[Hashable] = []
            for value in values:
                op = value.made_by(*opcodes.PURE) if depth else None
                if value in counters or value not in self.inside:
                    parts.append(counters.index(value) if value in counters else value)
                elif op and (args := formula(op.args, depth - 1)):
                    parts.append((op.code, op.attrs.get("axis"), args))
                else:
                    return None
            return tuple(parts)

        bounds = [bound for loop in loops for bound in (loop.start, loop.stop)]
        return formula([ZERO, *bounds, *opcodes.indices(write)], 6)

    @cached_property
    def sweeps_an_array(self) -> bool:
        """Whether the counter picks all the cells of an array that change, as in space."""
        return any(all(map(self._follows_counter, self.writes_of(x))) for x in self.changing)

    def _follows_counter(self, write: Op) -> bool:
        linear = self.dependence.ranges.linear
        return any(self.loop.counter in unknowns(linear(i)) for i in opcodes.indices(write))


_WHOLE = "every cell"


def is_journal(buffer: Value) -> bool:
    return buffer.op is not None and "journal" in buffer.op.attrs


def _is_length(value: Value, buffer: Value, axis: int) -> bool:
    if made := buffer.made_by("alloc"):
        return value is made.args[axis]
    length = value.made_by("dim")
    return length is not None and length.args[0] is buffer and length.attrs["axis"] == axis
