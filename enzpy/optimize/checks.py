"""Drops the checks that cannot fail, and makes the others once, ahead of their loop."""

from enzpy.analysis.ranges import Ranges
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, For, Function, Op, Value
from enzpy.ir.traverse import blocks_in, defined_in, substitute_in, walk


def remove_proved_checks(function: Function) -> None:
    ranges = Ranges(function.body)
    for block in blocks_in(function.body):
        block.ops = [
            op
            for op in block.ops
            if op.code != "check" or not ranges.holds(op.args[0], ranges.facts_at[op])
        ]
    same: dict[Value, Value] = {}
    for value, operand in ranges.equal_to.items():
        same[value] = same.get(operand, operand)
    substitute_in(function.body, same)


def hoist_checks(function: Function) -> None:
    for block in reversed(blocks_in(function.body)):
        ops, block.ops = block.ops, []
        for op in ops:
            if isinstance(op, For) and _may_fail_early(op):
                _Hoister(op, Builder(block)).run()
            block.ops.append(op)


def _may_fail_early(loop: For) -> bool:
    """Raising early must lose no output, and must not change which exception is raised."""
    effects = [op for op in walk(loop.body.ops) if op.code in opcodes.OBSERVABLE]
    errors = {op.attrs.get("error") for op in effects} - {"UnsupportedError"}
    return bool(effects) and None not in errors and len(errors) <= 1


class _Hoister:
    """A convex condition on the counter holds throughout if it holds at both ends."""

    def __init__(self, loop: For, before: Builder) -> None:
        self.loop, self.b = loop, before
        self.inside = defined_in([loop])
        self._fixed: dict[Value, bool] = {}

    def run(self) -> None:
        kept, b, loop = [], self.b, self.loop
        for op in loop.body.ops:
            if op.code == "check" and self.is_convex(op.args[0]):
                b.position = op.position
                ends = [{loop.counter: loop.start}, {loop.counter: b("sub", loop.stop, 1)}]
                ok = self.at_both_ends(op.args[0], ends)
                b.check(b("or", b("ge", loop.start, loop.stop), ok), **op.attrs)
            else:
                kept.append(op)
        loop.body.ops = kept

    def is_fixed(self, value: Value) -> bool:
        if value not in self._fixed:
            op = value.op
            self._fixed[value] = value not in self.inside or (
                op is not None and opcodes.can_speculate(op) and all(map(self.is_fixed, op.args))
            )
        return self._fixed[value]

    def is_affine(self, value: Value, depth: int = 12) -> bool:
        if value is self.loop.counter or self.is_fixed(value):
            return True
        op = value.made_by("add", "sub", "neg", "mul")
        if op is None or not depth or (op.code == "mul" and not any(map(self.is_fixed, op.args))):
            return False
        return all(self.is_affine(arg, depth - 1) for arg in op.args)

    def goes_round(self, index: Value) -> bool:
        """Whether `index` is like `(i + 1) % n` for `i` in `range(n)`, and so is all of those."""
        op, loop = index.made_by("mod"), self.loop
        if op is None or op.args[1] is not loop.stop or loop.start is not ZERO:
            return False
        shift = op.args[0].made_by("add", "sub")
        return shift is not None and shift.args[0] is loop.counter and self.is_fixed(shift.args[1])

    def is_convex(self, condition: Value) -> bool:
        if self.is_fixed(condition):
            return True
        op = condition.op
        assert op is not None
        if op.code in ("and", "or"):
            return all(map(self.is_convex, op.args)) and (
                op.code == "and" or any(map(self.is_fixed, op.args))
            )
        if op.code == "within":
            index, length = op.args
            wrapped = index.made_by("wrap")
            if wrapped and wrapped.args[1] is length:
                return self.is_fixed(length) and self.is_affine(wrapped.args[0])
            return self.is_fixed(length) and (self.is_affine(index) or self.goes_round(index))
        if op.code == "mul_fits" and not any(map(self.is_fixed, op.args)):
            return False
        return op.code in (*opcodes.FITS, "lt", "le", "gt", "ge") and all(
            map(self.is_affine, op.args)
        )

    def at_both_ends(self, condition: Value, ends: list[dict[Value, Value]]) -> Value:
        if self.is_fixed(condition):
            return self.copy(condition, {})
        if both := condition.made_by("and", "or"):
            return self.b(both.code, *(self.at_both_ends(arg, ends) for arg in both.args))
        if (within := condition.made_by("within")) and self.goes_round(within.args[0]):
            return self.b("le", self.loop.stop, self.copy(within.args[1], {}))
        return self.b.all([self.copy(condition, end) for end in ends])

    def copy(self, value: Value, known: dict[Value, Value]) -> Value:
        if value in self.inside and value not in known:
            op: Op = value.op  # type: ignore[assignment]
            known[value] = self.b(
                op.code, *(self.copy(arg, known) for arg in op.args), to=value.type, **op.attrs
            )
        return known.get(value, value)
