"""What changes from one row of a loop nest to the next, and what only changes along a row."""

from collections.abc import Iterable
from functools import cached_property

from enzpy.analysis.aliases import Aliases
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, For, Op, Value
from enzpy.ir.traverse import Nesting, clone, defined_in


class Variation:
    def __init__(self, loop: For, aliases: Aliases) -> None:
        self.loop, self.aliases = loop, aliases
        self.nesting = Nesting(loop.body)
        self.ops, self.inside = list(self.nesting.order), defined_in([loop])
        self.private = {op.result for op in self.ops if op.code in opcodes.MAKES_BUFFER}
        self.outside_accesses = [
            op for op in self.ops if op.code in opcodes.ACCESSES and op.args[0] not in self.private
        ]

    @cached_property
    def varying(self) -> set[Value]:
        """The values that may differ from row to row."""
        written = self.aliases.written([self.loop])
        found = {*self.loop.body.params, *self.private}
        for op in self.ops:
            if isinstance(op, For):
                found.update(op.carried, op.results)
                found.update([] if self.inside.isdisjoint(op.args[:2]) else [op.counter])
            elif op.blocks:
                found.update(defined_in([op]))
            elif not found.isdisjoint(op.args) or not (
                op.code in opcodes.PURE
                or (
                    op.code == "load"
                    and not any(self.aliases.may_alias(op.args[0], x) for x in written)
                )
            ):
                found.update(op.results)
        return found

    def counters_in(self, values: Iterable[Value], through_loads: bool = False) -> list[For] | None:
        """The loops from whose counters these are computed, or None if they need more than that."""
        found: list[For] = []
        pending = [value for value in dict.fromkeys(values) if value in self.inside]
        for value in pending:
            op = value.op
            assert op is not None
            if isinstance(op, For) and value is op.counter:
                found.append(op)
            elif op.code in opcodes.PURE or (through_loads and op.code == "load"):
                pending += [arg for arg in op.args if arg in self.inside and arg not in pending]
            else:
                return None
        return sorted(set(found), key=lambda loop: self.nesting.order.get(loop, -1))

    def is_unguarded(self, op: Op) -> bool:
        """Whether only loops over whole axes surround `op`, so that its indices are in range."""
        parent = self.nesting.parent(op)
        return parent is None or (
            isinstance(parent, For)
            and bool(parent.attrs.keys() & {"array", "serial"})
            and parent.start is ZERO
            and parent.stop not in self.inside
            and self.is_unguarded(parent)
        )

    def recomputed(self, b: Builder, value: Value, known: dict[Value, Value]) -> Value:
        """`value`, worked out elsewhere from the counters in `known`."""
        if value in self.inside and value not in known:
            assert value.op is not None
            for arg in value.op.args:
                self.recomputed(b, arg, known)
            b.append(clone(value.op, known))
        return known.get(value, value)
