"""Finds what is active: varied by a differentiated input, and useful to a seeded output.

Scalars are followed one by one. Memory is followed by alias class, whatever the order of events.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from enzpy.analysis.aliases import Aliases
from enzpy.derive.partials import differentiable_operands
from enzpy.ir import opcodes
from enzpy.ir.nodes import Const, Function, Value
from enzpy.ir.traverse import definitions, merge_inputs, walk
from enzpy.ir.types import element_of


class Activity:
    def __init__(
        self, function: Function, aliases: Aliases, inputs: list[Value], outputs: list[Value]
    ) -> None:
        self._aliases = aliases
        onward: dict[Hashable, list[Hashable]] = defaultdict(list)
        backward: dict[Hashable, list[Hashable]] = defaultdict(list)

        def flows(sources: Iterable[Value], target: Value) -> None:
            for source in sources:
                if not isinstance(source, Const):
                    onward[self._node(source)].append(self._node(target))
                    backward[self._node(target)].append(self._node(source))

        for op in walk(function.body.ops):
            if op.code in opcodes.WRITES and _holds_floats(op.args[0]):
                flows(op.args[-1:], op.args[0])
            for value in definitions(op):
                if value.is_buffer or not _holds_floats(value):
                    continue
                if op.blocks:
                    flows(merge_inputs(value) or (), value)
                elif op.code == "load":
                    flows(op.args[:1], value)
                else:
                    flows((op.args[place] for place in differentiable_operands(op)), value)
        seeded = [*outputs, *(value for value in inputs if value.is_buffer)]  # shadows hold seeds
        self._active = self._reach(inputs, onward) & self._reach(seeded, backward)

    def _node(self, value: Value) -> Hashable:
        return ("memory", self._aliases.class_of(value)) if value.is_buffer else value

    def _reach(self, values: list[Value], edges: dict[Hashable, list[Hashable]]) -> set[Hashable]:
        pending = list(map(self._node, values))
        reached = set(pending)
        while pending:
            fresh = set(edges[pending.pop()]) - reached
            reached |= fresh
            pending += fresh
        return reached

    def __contains__(self, value: Value) -> bool:
        return _holds_floats(value) and self._node(value) in self._active


def _holds_floats(value: Value) -> bool:
    return element_of(value.type).is_float
