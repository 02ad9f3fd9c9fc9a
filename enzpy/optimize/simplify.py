"""Folds, shares subexpressions, forwards stores to loads and flattens branches, in one pass."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from enzpy.analysis.aliases import Aliases
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.fold import fold
from enzpy.ir.nodes import FALSE, TRUE, Block, Const, For, Function, If, Loop, Op, Value
from enzpy.ir.traverse import walk
from enzpy.optimize.peephole import offset_of, rewrite

_SPECULATION_BUDGET = 8
_CELLS_REMEMBERED = 64


@dataclass
class _Known:
    """What holds at a point."""

    expressions: dict[Hashable, Value] = field(default_factory=dict)
    conditions: dict[Value, Value] = field(default_factory=dict)
    cells: dict[tuple[Value, ...], Value] = field(default_factory=dict)

    def assume(self, condition: Value, truth: bool) -> None:
        if isinstance(condition, Const) or condition in self.conditions:
            return
        self.conditions[condition] = TRUE if truth else FALSE
        if op := condition.made_by("not", "and" if truth else "or"):
            for arg in op.args:
                self.assume(arg, truth != (op.code == "not"))

    def unify(self, checked: Value) -> None:
        """After a check that two lengths are equal, one stands for both."""
        if (equal := checked.made_by("eq")) and equal.attrs.get("lengths"):
            kept, other = sorted(equal.args, key=_is_derived)
            if not isinstance(other, Const):
                self.conditions.setdefault(other, kept)


def _is_derived(length: Value) -> tuple[bool, bool]:
    return not isinstance(length, Const), not length.made_by("dim")


def simplify(function: Function, memory: bool = True, structure: bool = True) -> None:
    """Without `structure`, every branch and loop stays; without `memory`, every load."""
    _Simplifier(function, memory, structure).block(function.body)


class _Simplifier:
    def __init__(self, function: Function, memory: bool, structure: bool) -> None:
        self.memory, self.structure = memory, structure
        self.aliases = Aliases(function)
        self.replaced: dict[Value, Value] = {}
        self.known = _Known()
        self.out: list[Op] = []

    def get(self, value: Value) -> Value:
        value = self.replaced.get(value, value)
        while value in self.known.conditions:
            value = self.known.conditions[value]
        return value

    def replace(self, old: list[Value], new: list[Value]) -> None:
        for value, replacement in zip(old, new, strict=False):
            self.replaced[value] = replacement
            if value.name and not replacement.name and not isinstance(replacement, Const):
                replacement.name = value.name

    def block(self, block: Block, assuming: tuple[Value, bool] | None = None) -> None:
        known, outer = self.known, self.out
        marks, cells = (len(known.expressions), len(known.conditions)), dict(known.cells)
        self.out = []
        if assuming:
            known.assume(*assuming)
        for op in block.ops:
            self.op(op)
        block.ops, block.yields = self.out, list(map(self.get, block.yields))
        while len(known.expressions) > marks[0]:
            known.expressions.popitem()
        while len(known.conditions) > marks[1]:
            known.conditions.popitem()
        self.out, known.cells = outer, cells

    def op(self, op: Op) -> None:
        op.args = list(map(self.get, op.args))
        if op.code in opcodes.PURE:
            self.pure(op)
        elif isinstance(op, If):
            self.branch(op)
        elif isinstance(op, Loop):
            self.loop(op)
        elif op.code in opcodes.ACCESSES and self.memory:
            self.access(op)
        elif op.code != "check" or op.args[0] is not TRUE:
            self.out.append(op)
            if op.code == "check":
                self.known.assume(op.args[0], True)
                self.known.unify(op.args[0])
            elif op.code in ("turn", "barrier"):
                self.known.cells.clear()

    def pure(self, op: Op) -> None:
        result = fold(op.code, op.args, op.result.type, op.attrs.get("axis", 0))
        if result is None:
            extra = Builder(position=op.position)
            result = rewrite(extra, op)
            for added in extra.block.ops:
                self.op(added)
        if result is None:
            args = frozenset(op.args) if op.code in opcodes.COMMUTATIVE else tuple(op.args)
            result = self.known.expressions.setdefault(
                (op.code, args, op.result.type, *op.attrs.items()), op.result
            )
        if result is op.result:
            self.out.append(op)
        else:
            self.replace(op.results, [self.get(result)])

    def access(self, op: Op) -> None:
        cells, cell = self.known.cells, (op.args[0], *opcodes.indices(op))
        if op.code == "load" and cell in cells:
            self.replace(op.results, [cells[cell]])
            return
        self.out.append(op)
        if op.code != "load":
            for other in [other for other in cells if self.may_overlap(cell, other)]:
                del cells[other]
        if op.code != "accumulate":
            cells[cell] = op.result if op.code == "load" else op.args[-1]
            if len(cells) > _CELLS_REMEMBERED:
                del cells[next(iter(cells))]

    def may_overlap(self, a: tuple[Value, ...], b: tuple[Value, ...]) -> bool:
        if not self.aliases.may_alias(a[0], b[0]):
            return False
        if not self.aliases.index_alike(a[0], b[0]):
            return True
        pairs = zip(map(offset_of, a[:0:-1]), map(offset_of, b[:0:-1]), strict=False)
        return not any(x[0] is y[0] and x[1] != y[1] for x, y in pairs)

    def forget_written(self, op: Op) -> None:
        if self.known.cells and any(inner.code == "barrier" for inner in walk([op])):
            self.known.cells = {}
        if self.known.cells:
            written = self.aliases.written([op])
            self.known.cells = {
                cell: value
                for cell, value in self.known.cells.items()
                if not any(self.aliases.may_alias(cell[0], buffer) for buffer in written)
            }

    def branch(self, op: If) -> None:
        if self.structure and isinstance(op.condition, Const):
            taken = op.blocks[op.condition is FALSE]
            for inner in taken.ops:
                self.op(inner)
            self.replace(op.results, list(map(self.get, taken.yields)))
            return
        for block, truth in zip(op.blocks, (True, False), strict=True):
            self.block(block, (op.condition, truth))
        if not self.structure or not self.flatten(op):
            self.out.append(op)
            self.forget_written(op)

    def flatten(self, op: If) -> bool:
        """Turn a branch that only raises into a check, and a cheap pure one into selects."""
        inner, extra = [*op.blocks[0].ops, *op.blocks[1].ops], Builder(position=op.position)
        if (
            len(inner) == 1
            and inner[0].code == "check"
            and inner[0].args[0] is FALSE
            and not op.results
        ):
            inner[0].args[0] = extra("not", op.condition) if op.blocks[0].ops else op.condition
            ops, merged = extra.block.ops + inner, []
        elif (
            all(map(opcodes.can_speculate, inner))
            and sum(map(opcodes.cost, inner)) <= _SPECULATION_BUDGET
        ):
            pairs = zip(op.blocks[0].yields, op.blocks[1].yields, strict=True)
            merged = [extra("select", op.condition, a, b) for a, b in pairs]
            ops = inner + extra.block.ops
        else:
            return False
        for moved in ops:
            self.op(moved)
        self.replace(op.results, list(map(self.get, merged)))
        return True

    def loop(self, op: Loop) -> None:
        start, stop = op.start, op.stop
        is_empty = (
            isinstance(start, Const) and isinstance(stop, Const) and start.value >= stop.value
        )
        if self.structure and isinstance(op, For) and (is_empty or start is stop):
            self.replace(op.results, op.inits)
            return
        self.forget_written(op)
        self.block(op.body)
        self.out.append(op)
