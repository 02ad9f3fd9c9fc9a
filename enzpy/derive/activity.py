"""Finds what is active: varied by a differentiated input, and useful to a seeded output.

Scalars are followed one by one. Memory is followed by alias class, whatever the order of events.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from enzpy.analysis.aliases import Aliases
from enzpy.derive.partials import differentiable_operands
from enzpy.errors import MissingRuleError, UnsupportedError, unsupported
from enzpy.ir import opcodes
from enzpy.ir.nodes import Const, Function, Op, Value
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

        received: list[Value] = []
        sent: list[Value] = []
        for op in walk(function.body.ops):
            if op.code == "apply" and op.attrs["routine"].crosses_ranks:
                received += filter(_holds_floats, op.results)
                sent += filter(_holds_floats, op.args)
                continue
            if op.code in opcodes.WRITES and _holds_floats(op.args[0]):
                flows(op.args[-1:], op.args[0])
            is_opaque = op.code in ("python", "apply")
            if op.code == "apply" or (is_opaque and op.attrs["call"].effect == "pure"):
                routine = op.attrs.get("routine")
                given = [op.args[n] for n in routine.carriers(op)] if routine else op.args
                for result in filter(_holds_floats, op.results):
                    flows(filter(_holds_floats, given), result)
            for value in () if is_opaque else definitions(op):
                if value.is_buffer or not _holds_floats(value):
                    continue
                if op.blocks:
                    flows(merge_inputs(value) or (), value)
                elif op.code in opcodes.READS:
                    flows(op.args[:1], value)
                else:
                    flows((op.args[place] for place in differentiable_operands(op)), value)
        seeded = [*outputs, *(value for value in inputs if value.is_buffer)]  # shadows hold seeds
        self._varied = self._reach([*inputs, *received], onward)
        self._active = self._varied & self._reach([*seeded, *sent], backward)
        self._function = function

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

    def is_varied(self, value: Value) -> bool:
        return _holds_floats(value) and self._node(value) in self._varied

    def trespassing(self) -> list[Op]:
        """The calls of Python and the markers that a derivative reaches, though it must not."""
        return [op for op in walk(self._function.body.ops) if self._trespasses(op)]

    def _trespasses(self, op: Op) -> bool:
        call = op.attrs["call"] if op.code == "python" else None
        if call is None or call.effect == "pure":
            return op.code in ("python", "barred") and any(x in self for x in op.results)
        guarded = range(len(op.args)) if call.effect in ("unmarked", "random") else call.mutable
        return any(self.is_varied(op.args[place]) for place in guarded)

    def require_no_trespass(self) -> None:
        if found := self.trespassing():
            refusals = (op.attrs.get("refusal") or op.attrs["call"].refusal for op in found)
            is_rule = all(op.code == "barred" or op.attrs["call"].effect == "pure" for op in found)
            raise (MissingRuleError if is_rule else UnsupportedError)(*unsupported(refusals).args)

    def note_what_is_active(self) -> None:
        for op in walk(self._function.body.ops):
            if op.code in opcodes.WRITES and op.args[0] in self and op.args[-1] in self:
                self._function.note(op, "active", op.args[0].name)
            for result in () if op.blocks else op.results:
                if result in self and (not result.is_buffer or op.code == "apply"):
                    self._function.note(op, "active", result.name)

    def __contains__(self, value: Value) -> bool:
        return _holds_floats(value) and self._node(value) in self._active


def _holds_floats(value: Value) -> bool:
    return element_of(value.type).is_float
