"""Finds the copies that cannot stand in for views, because a write would show the difference."""

from collections.abc import Hashable

from enzpy.analysis.aliases import Aliases
from enzpy.errors import Position
from enzpy.frontend.python.audit import meddling
from enzpy.ir import opcodes
from enzpy.ir.nodes import Function, Op, Value
from enzpy.ir.traverse import Nesting, blocks_in, walk
from enzpy.library.context import CopiedIn, StandIn


class NeedsViews(Exception):
    """Holds the positions at which a copy cannot stand in for a view."""


def require_hidden(function: Function, stand_ins: list[StandIn]) -> None:
    if stand_ins and (positions := _exposed(function, stand_ins)):
        raise NeedsViews(positions)


def exposed_copies(
    function: Function, copies: list[CopiedIn], written: set[Hashable]
) -> list[CopiedIn]:
    """The front end knows which are written themselves. The source's writes are found here."""
    uses = _Uses(function) if copies else None
    return [
        copy
        for copy in copies
        if uses and copy.stand_in.made in uses.nesting.order
        if copy.labels & written
        or uses.shows(copy.stand_in, copy.stand_in.source, copy.stand_in.copy)  # type: ignore[arg-type]
    ]


def _exposed(function: Function, stand_ins: list[StandIn]) -> set[Position | None]:
    uses = _Uses(function)
    return {
        each.position
        for each in stand_ins
        if each.made in uses.nesting.order  # it may be from an abandoned try at a loop
        and uses.expose(each)
    }


class _Uses:
    def __init__(self, function: Function) -> None:
        self.function, self.aliases = function, Aliases(function)
        self.nesting = Nesting(function.body)
        self.accesses = [op for op in self.nesting.order if op.code in opcodes.ACCESSES]
        yielded = (value for block in blocks_in(function.body)[1:] for value in block.yields)
        self.escaping = {root for v in yielded if v.is_buffer for root in self.aliases.roots(v)}

    def expose(self, stand_in: StandIn) -> bool:
        source, copy = stand_in.source, stand_in.copy
        if stand_in.from_python:
            return self.outlives_a_call(stand_in)
        if source is not None:
            return self.shows(stand_in, source, copy) or self.shows(stand_in, copy, source)
        writes = (op for op in self.accesses if op.code in opcodes.WRITES)
        return any(
            op is not stand_in.made and self.aliases.may_alias(op.args[0], copy) for op in writes
        )

    def outlives_a_call(self, stand_in: StandIn) -> bool:
        copy = stand_in.copy
        calls = [op for op in meddling(self.function) if self.may_follow(stand_in.made, op, [copy])]
        return self.is_read_after(calls, copy, self.accessing(opcodes.READS, copy))

    def accessing(self, codes: frozenset[str], buffer: Value) -> list[Op]:
        found = (op for op in self.accesses if op.code in codes)
        return [op for op in found if self.aliases.may_alias(op.args[0], buffer)]

    def shows(self, stand_in: StandIn, written: Value, read: Value) -> bool:
        """Whether, after the copy is made, one array may be written and the other then be read."""
        made = stand_in.made
        copying = {op for op in walk([made]) if op.code in opcodes.ACCESSES}
        writes, reads = (
            [op for op in self.accessing(codes, buffer) if op not in copying]
            for codes, buffer in ((opcodes.WRITES, written), (opcodes.READS, read))
        )
        if read is stand_in.source:  # the next time round, it is copied again
            reads += copying
        writes = [op for op in writes if self.may_follow(made, op, [written, read])]
        writes = [op for op in writes if not self.is_made_between(made, op)]
        return self.is_read_after(writes, read, reads)

    def is_read_after(self, writes: list[Op], read: Value, reads: list[Op]) -> bool:
        aliases, roots = self.aliases, self.aliases.roots(read)
        applied = (arg for op in self.nesting.order if op.code == "apply" for arg in op.args)
        is_seen_outside = any(root.op is None for root in roots) or any(
            value.is_buffer and aliases.may_alias(value, read)
            for value in (*self.function.body.yields, *applied)
        )
        return any(
            is_seen_outside or any(self.may_follow(write, op, [read]) for op in reads)
            for write in writes
        )

    def may_follow(self, first: Op, second: Op, buffers: list[Value]) -> bool:
        """Whether `second` may run later while all of `buffers` are still the same arrays."""
        if self.nesting.order[second] > self.nesting.order[first]:
            return True
        return any(
            loop in self.nesting.loops(second)
            and not any(self.is_new_in(loop, buffer) for buffer in buffers)
            for loop in self.nesting.loops(first)
        )

    def is_made_between(self, first: Op, write: Op) -> bool:
        """Whether `write` goes to an array that is allocated after `first` has run."""
        allocation, order = write.args[0].made_by("alloc"), self.nesting.order
        if allocation is None:
            return False
        same_loops = set(self.nesting.loops(first)) & set(self.nesting.loops(write))
        comes_round = order[write] < order[first] and same_loops <= set(
            self.nesting.loops(allocation)
        )
        return order[allocation] > order[first] or comes_round

    def is_new_in(self, loop: Op, buffer: Value) -> bool:
        return all(
            root not in self.escaping and loop in self.nesting.loops_of(root)
            for root in self.aliases.roots(buffer)
        )
