"""Removes whatever no result, kept buffer, check or output depends on. Stores included."""

from collections import defaultdict
from collections.abc import Hashable

from enzpy.analysis.aliases import Aliases
from enzpy.ir import opcodes
from enzpy.ir.nodes import Function, If, Loop, Op, Value, While
from enzpy.ir.traverse import Nesting, blocks_in, merge_inputs

_END = float("inf")


def _loops_around_allocations(
    function: Function, aliases: Aliases, nesting: Nesting
) -> dict[Hashable, int]:
    """For each array that never leaves its block, how many loops make it anew."""
    yielded = (v for block in blocks_in(function.body) for v in block.yields if v.is_buffer)
    escaping = {region for value in yielded for region in aliases.regions(value)}
    return {
        region: len(nesting.loops(op))
        for op in nesting.order
        if op.code == "alloc"
        for region in aliases.regions(op.result) - escaping
    }


class _Liveness:
    def __init__(self, function: Function) -> None:
        self.aliases, self.nesting = Aliases(function), Nesting(function.body)
        self.ops: set[Op] = set()
        self.values: set[Value] = set()
        self.pending: list[Op | Value] = list(function.body.yields)
        self.stores: dict[Hashable, list[Op]] = defaultdict(list)  # not yet live, latest first
        self.partners: dict[Hashable, list[Op]] = defaultdict(list)
        self.renewed_by = _loops_around_allocations(function, self.aliases, self.nesting)
        for op in reversed(self.nesting.order):
            if op.attrs.keys() & {"exchange", "restores"}:
                self.pending.append(op)
            elif op.code in opcodes.WRITES:
                for region in self.aliases.regions(op.args[0]):
                    self.stores[region].append(op)
            elif op.code in (*opcodes.PUSHES, "release", "rewind"):
                self.partners[op.attrs["slot"]].append(op)
            elif op.code in ("python", "apply"):
                self.pending += [op] * (opcodes.has_effects(op) or "checked" in op.attrs)
            elif op.code in (*opcodes.OBSERVABLE, "turn", "settle"):
                self.pending.append(op)
        for buffer in (*function.kept, *(v for v in function.body.yields if v.is_buffer)):
            self.read(buffer, None)
        while self.pending:
            item = self.pending.pop()
            if isinstance(item, Op):
                self.mark_op(item)
            else:
                self.mark_value(item)

    def time(self, op: Op, region: Hashable) -> int:
        """Everything in one loop may run before everything else in it, unless memory is new."""
        loops = self.nesting.loops(op)[self.renewed_by.get(region, 0) :]
        return self.nesting.order[loops[0] if loops else op]

    def read(self, buffer: Value, reader: Op | None) -> None:
        for region in self.aliases.regions(buffer):
            stores, time = self.stores[region], self.time(reader, region) if reader else _END
            while stores and self.time(stores[-1], region) <= time:
                self.pending.append(stores.pop())

    def mark_value(self, value: Value) -> None:
        if value in self.values or value.op is None:
            self.values.add(value)
            return
        self.values.add(value)
        self.pending.append(value.op)
        if value.op.blocks:
            self.pending += merge_inputs(value) or ()

    def mark_op(self, op: Op) -> None:
        if op in self.ops:
            return
        self.ops.add(op)
        if parent := self.nesting.parent(op):
            self.pending.append(parent)
        self.pending += op.args[:2] if op.blocks else op.args
        if isinstance(op, While):
            self.pending.append(op.carried[0])
        elif op.code in opcodes.POPS or op.code == "shadow_of":
            self.pending += self.partners.pop(op.attrs["slot"], ())
        elif (op.code in opcodes.READS and op.results) or op.code in opcodes.OPAQUE:
            for buffer in (arg for arg in op.args if arg.is_buffer):
                self.read(buffer, op)


def remove_dead_code(function: Function) -> None:
    live = _Liveness(function)
    for block in blocks_in(function.body):
        block.ops = [
            op
            for op in block.ops
            if op in live.ops or (op.code == "distinct" and live.values.issuperset(op.args))
        ]
        for op in block.ops:
            if isinstance(op, If):
                for index in reversed(range(len(op.results))):
                    if op.results[index] not in live.values:
                        del (
                            op.results[index],
                            op.blocks[0].yields[index],
                            op.blocks[1].yields[index],
                        )
            elif isinstance(op, Loop):
                for index, (_, param, _, result) in reversed(list(enumerate(op.lanes()))):
                    if param not in live.values and result not in live.values:
                        op.drop_lane(index)
