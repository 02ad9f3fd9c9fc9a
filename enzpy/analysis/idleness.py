"""What a loop's iteration still does when some of its derivatives are zero."""

import math
from collections.abc import Iterable

from enzpy.ir import opcodes
from enzpy.ir.nodes import Const, For, If, Op, Value, const


def is_zero(value: Value) -> bool:
    return isinstance(value, Const) and value.value == 0


def vanishes(op: Op, zero: list[bool]) -> bool:
    """Whether a pure operation gives zero, given which of its operands are."""
    if op.code == "mul":
        return any(zero) and any(isinstance(x, Const) and math.isfinite(x.value) for x in op.args)
    if op.code == "times":
        return any(zero)
    return op.code in ("plus", "add", "sub", "neg", "cast") and all(zero)


class Idleness:
    """One iteration of `loop`, if the float values `zeros` are zero."""

    def __init__(self, loop: For, zeros: Iterable[Value]) -> None:
        self._given = set(zeros)
        self._equal: dict[Value, Value] = {value: _zero_like(value) for value in self._given}
        self._changing: set[Value] = set()  # values that inner loops carry, and do change
        self.has_effects = not self._visit(loop.body.ops)
        lanes = zip(loop.carried, loop.body.yields, strict=True)
        self.unchanged = [param for param, following in lanes if self._same(following) is param]
        self.is_idle = not self.has_effects and len(self.unchanged) == len(loop.carried)

    def _same(self, value: Value) -> Value:
        return self._equal.get(value, value)

    def _note(self, value: Value, options: Iterable[Value]) -> None:
        first, *others = map(self._same, options)
        self._equal[value] = first if all(other is first for other in others) else value

    def _visit(self, ops: list[Op]) -> bool:
        return False not in [self._is_quiet(op) for op in ops]  # each one adds to what is known

    def _is_quiet(self, op: Op) -> bool:
        if isinstance(op, For):
            return self._visit_loop(op)
        if isinstance(op, If):
            is_quiet = self._visit([inner for block in op.blocks for inner in block.ops])
            for result, *arms in zip(op.results, *(arm.yields for arm in op.blocks), strict=True):
                self._note(result, arms)
            return is_quiet
        zero = [is_zero(self._same(arg)) for arg in op.args]
        if op.code in opcodes.PURE and op.result not in self._given:
            self._note(op.result, _equals(op, zero))
        return (
            op.code in opcodes.PURE or op.code == "load" or (op.code == "accumulate" and zero[-1])
        )

    def _visit_loop(self, loop: For) -> bool:
        while True:
            for init, param, _, result in loop.lanes():
                self._equal[param] = param if param in self._changing else self._same(init)
                self._equal[result] = result if param in self._changing else self._same(init)
            is_quiet = self._visit(loop.body.ops)
            lanes = zip(loop.carried, loop.body.yields, strict=True)
            changing = {p for p, following in lanes if self._same(following) is not self._same(p)}
            if changing <= self._changing:
                return is_quiet
            self._changing |= changing


def _zero_like(value: Value) -> Value:
    return const(0, value.scalar_type)


def _equals(op: Op, zero: list[bool]) -> list[Value]:
    """The values that the result is one of."""
    if op.code == "select":
        return op.args[1:]
    if vanishes(op, zero):
        return [_zero_like(op.result)]
    if op.code in ("plus", "add", "sub") and zero[1]:
        return op.args[:1]
    return op.args[1:] if op.code in ("plus", "add") and zero[0] else op.results
