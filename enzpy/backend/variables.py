"""Decides which values become Python variables, and which of those can share one.

Sharing is what turns a chain of immutable values back into `total = total + x`.
"""

from collections import defaultdict

from enzpy.backend.outline import is_offset
from enzpy.ir import opcodes
from enzpy.ir.nodes import Block, Const, Function, If, Loop, Op, Value, While
from enzpy.ir.traverse import blocks_in, captured, use_counts, walk

_LARGEST_EXPRESSION = 16


class Variables:
    def __init__(self, function: Function) -> None:
        self.inlined: dict[Value, Op] = {}  # values that are written where they are used
        self._parent: dict[Value, Value] = {}
        self._conflicts: dict[Value, set[Value]] = defaultdict(set)
        self._parameters = set(function.params)
        self.uses = use_counts(function.body)
        copies = self._copies(function)
        self._copied = {value for pair in copies for value in pair}
        for block in blocks_in(function.body):
            self._choose_inlined(block)
        self._live_before(function.body, set(), [])
        for param in function.params:
            self._define(param, set(function.params))
        for target, source in copies:
            if self.inlined.keys().isdisjoint([target, source]) and not isinstance(source, Const):
                self._share(target, source)

    def variable(self, value: Value) -> Value:
        """The value that stands for all those in the same variable."""
        while value in self._parent:
            value = self._parent[value]
        return value

    def _copies(self, function: Function) -> list[tuple[Value, Value]]:
        """Pairs that would like to share, best first."""
        sums, merges, entries = [], [], []
        for op in walk(function.body.ops):
            if isinstance(op, Loop):
                for init, param, following, result in op.lanes():
                    self._parent[result] = param
                    merges.append((param, following))
                    entries.append((param, init))
                if isinstance(op, While):
                    self._parent[op.end] = op.counter
            elif isinstance(op, If):
                merges += [
                    pair
                    for block in op.blocks
                    for pair in zip(op.results, block.yields, strict=True)
                ]
            elif op.code == "plus":
                sums.append((op.result, op.args[0]))
        return [(self.variable(a), self.variable(b)) for a, b in (*sums, *merges, *entries)]

    def _choose_inlined(self, block: Block) -> None:
        waiting: dict[Value, tuple[Op, int, bool]] = {}  # its size, and whether it reads memory

        def consume(values: list[Value]) -> tuple[int, bool]:
            size, reads = 1, False
            for value in values:
                if value in waiting and size + waiting[value][1] <= _LARGEST_EXPRESSION:
                    self.inlined[value], more, also_reads = waiting.pop(value)
                    size, reads = size + more, reads or also_reads
            return size, reads

        for op in block.ops:
            if is_offset(op):
                self.inlined[op.result] = op
                continue
            size, reads = consume(op.args[2:] if isinstance(op, While) else op.args)
            if op.code in opcodes.PURE or (op.code == "load" and "exchange" not in op.attrs):
                result = op.result
                if (
                    self.uses[result] == 1
                    and not result.name
                    and not result.is_buffer
                    and not self.is_update(op)
                ):
                    waiting[result] = op, size, reads or op.code == "load"
            elif op.code == "barrier" or op.code not in (*opcodes.OBSERVABLE, "push", "pop"):
                waiting = {value: entry for value, entry in waiting.items() if not entry[2]}
        for value in block.yields:
            consume([value])

    def is_update(self, op: Op) -> bool:
        """Whether this is written with `+=`, so that the sum around a loop may be reordered."""
        source = op.args[0].op if op.code == "plus" else None
        return source is not None and bool(
            source.blocks or source.code == "call" or self.is_update(source)
        )

    def _reads(self, values: list[Value]) -> set[Value]:
        found: set[Value] = set()
        pending = list(values)
        while pending:
            value = pending.pop()
            if value in self.inlined:
                pending += self.inlined[value].args
            elif self.variable(value) in self._copied:
                found.add(self.variable(value))
        return found

    def _define(self, value: Value, live: set[Value]) -> None:
        if value in self._copied:
            for other in live - {value}:
                self._conflicts[value].add(other)
                self._conflicts[other].add(value)

    def _live_before(self, block: Block, after: set[Value], targets: list[Value]) -> set[Value]:
        for target in targets:
            self._define(target, after | set(targets))
        live = (after - set(targets)) | self._reads(block.yields)
        for op in reversed(block.ops):
            if op.results and op.result in self.inlined:
                continue
            results = [self.variable(result) for result in op.results]
            if isinstance(op, If):
                live = self._live_before(op.blocks[0], live, results) | self._live_before(
                    op.blocks[1], live, results
                )
            elif isinstance(op, Loop):
                live = (live - set(results)) | self._reads([*captured(op.body), op.start, op.stop])
                self._live_before(op.body, live | {op.counter}, op.carried)
            else:
                for result in results:
                    self._define(
                        result,
                        live
                        | set(results)
                        | self._reads(op.args[1:] if self.is_update(op) else []),
                    )
                live -= set(results)
            live |= self._reads(op.args)
        return live

    def _share(self, a: Value, b: Value) -> None:
        a, b = self.variable(a), self.variable(b)
        if a is b or any(isinstance(v.op, Loop) and v is v.op.counter for v in (a, b)):
            return
        if any(self.variable(other) is b for other in self._conflicts[a]):
            return
        if b in self._parameters and a.name != b.name:
            return  # it would mislead to reuse a parameter's name
        if not a.name:
            a, b = b, a
        self._parent[b] = a
        self._conflicts[a] |= self._conflicts.pop(b, set())
