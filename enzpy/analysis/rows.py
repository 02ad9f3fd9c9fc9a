"""Which row of an array each iteration of a loop touches, for loops that are about to be joined.

An index has a pattern if it follows from the loop's counter and from values outside the loop.
Indices with equal patterns are equal in iterations with equal counters.
"""

from collections.abc import Hashable
from typing import NamedTuple

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.dependence import commute
from enzpy.ir import opcodes
from enzpy.ir.broadcasting import members
from enzpy.ir.nodes import ZERO, Const, For, Op, Value
from enzpy.ir.traverse import defined_in, walk


class Counter(NamedTuple):
    below: frozenset[Value]  # the lengths that were broadcast to give its stop


class Computed(NamedTuple):
    code: str
    operands: tuple[Hashable, ...]


def is_array_loop(op: Op) -> bool:
    return isinstance(op, For) and "array" in op.attrs and op.start is ZERO and not op.descending


def accesses_in(op: Op) -> list[Op]:
    return [inner for inner in walk([op]) if inner.code in opcodes.ACCESSES]


def moves(pattern: Hashable) -> bool:
    if isinstance(pattern, Computed):
        return any(map(moves, pattern.operands))
    return isinstance(pattern, Counter)


def _never_repeats(pattern: Hashable) -> bool:
    if not isinstance(pattern, Computed):
        return isinstance(pattern, Counter)
    moving = [x for x in pattern.operands if moves(x)]
    scaled = pattern.code == "mul" and any(isinstance(x, Const) for x in pattern.operands)
    is_linear = scaled or pattern.code in ("add", "sub")
    return is_linear and len(moving) == 1 and _never_repeats(moving[0])


class Rows:
    def __init__(self, loop: For, counter: Hashable = None) -> None:
        """With `counter`, the loop's own will be replaced by an index with that pattern."""
        self.inside = defined_in([loop])
        self._patterns: dict[Value, Hashable] = {
            loop.counter: counter or Counter(frozenset(members(loop.stop)))
        }

    def pattern(self, index: Value) -> Hashable:
        """None if there is none."""
        if index not in self.inside:
            return index
        if index not in self._patterns:
            self._patterns[index] = self._pattern_of(index)
        return self._patterns[index]

    def _pattern_of(self, index: Value) -> Hashable:
        op = index.op
        if op is None or op.code not in opcodes.PURE or any(arg.is_buffer for arg in op.args):
            return None
        operands = tuple(map(self.pattern, op.args))
        if None in operands:
            return None
        if op.code != "spread":
            return Computed(op.code, operands)
        inner, lengths = operands[0], frozenset(members(op.args[1]))
        if isinstance(inner, Counter) and inner.below <= lengths:
            return inner
        if isinstance(inner, Computed) and inner.code == "spread":
            earlier = inner.operands[1]
            assert isinstance(earlier, frozenset)
            if earlier <= lengths or lengths <= earlier:
                return Computed("spread", (inner.operands[0], earlier & lengths))
        return Computed("spread", (inner, lengths))


def stay_in_step(
    aliases: Aliases, first: Rows, earlier: list[Op], second: Rows, later: list[Op]
) -> bool:
    """Whether accesses of two loops can meet in one cell only at equal counters."""

    def are_apart(a: Op, b: Op) -> bool:
        x, y = a.args[0], b.args[0]
        if commute(a, b) or not aliases.may_alias(x, y):
            return True
        if x in first.inside or y in second.inside:
            return False
        if x is not y or not aliases.index_alike(x, y):
            return aliases.distinct(x, y)
        pairs = zip(opcodes.indices(a), opcodes.indices(b), strict=True)
        return any(
            (i is not j and isinstance(i, Const) and isinstance(j, Const))
            or (_never_repeats(first.pattern(i)) and first.pattern(i) == second.pattern(j))
            for i, j in pairs
        )

    return all(are_apart(a, b) for b in later for a in earlier)
