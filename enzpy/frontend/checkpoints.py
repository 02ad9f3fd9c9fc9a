"""Finds the loop that a call of `checkpoint` marks, and leaves a marker in its body."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from enzpy.errors import ArgumentError
from enzpy.frontend.lowering import Lowering
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, Block, Loop, Op, Value, const
from enzpy.ir.traverse import blocks_in
from enzpy.ir.types import INT
from enzpy.library.convert import as_float, as_index
from enzpy.library.registry import TAKE_OBJECTS, implements
from enzpy.library.values import NONE, Raises, Refusal, Sequence, Static, Symbol, is_none
from enzpy.marks import checkpoints

T = TypeVar("T")


@implements(checkpoints.checkpoint)
def _checkpoint(
    c: Lowering, steps: Symbol, snapshots: Symbol = NONE, memory: Symbol = NONE
) -> Symbol:
    options = _count(c, snapshots), _budget(c, memory)
    if c.loop_marks is not None:
        c.loop_marks.append(options)
    elif not isinstance(steps, Sequence):
        raise Refusal(
            "`checkpoint` marks a loop, and this call is not in a `for` or a `while` statement",
            "Write `for x in checkpoint(items):` or `while checkpoint(condition):`.",
        )
    return replace(steps, checkpoint=options) if isinstance(steps, Sequence) else steps


TAKE_OBJECTS.add(_checkpoint)


def _count(c: Lowering, snapshots: Symbol) -> Value:
    if is_none(snapshots):
        return ZERO
    count = as_index(c, snapshots)
    c.raise_unless(c("ge", count, 1), ArgumentError, checkpoints.TOO_FEW_SNAPSHOTS)
    return count


def _budget(c: Lowering, memory: Symbol) -> Value:
    if is_none(memory):
        return ZERO
    if isinstance(memory, Static):
        try:
            return const(checkpoints.bytes_in(memory.object))
        except ArgumentError as error:
            raise Raises(ArgumentError, str(error)) from None
    size = as_float(c, memory)
    c.raise_unless(c("ge", size, 1), ArgumentError, checkpoints.TOO_LITTLE_MEMORY)
    return c.cast(c("min", size, checkpoints.LARGEST_BUDGET), INT)


def within_budget(
    c: Lowering, f: Symbol, others: list[Symbol], _: Any, args: list[Symbol], named: dict[str, Any]
) -> Symbol:
    if c.target != "cpu":
        raise Refusal("`memory=` is not supported on a GPU", "Leave it out.")
    c.effect("budget", as_index(c, others[0]))
    return c.invoke(f, *args, **named)


class Marking:
    """Watches while one `for` or `while` statement is lowered, in whatever way."""

    def __init__(self, c: Lowering) -> None:
        self.c, self.first = c, len(c.block.ops)
        self.marks: list[tuple[Value, ...]] = []
        self.bodies: set[Block] = set()

    def header(self, lower: Callable[[], T]) -> T:
        with self.c.setting(loop_marks=self.marks):
            found = lower()
        if isinstance(found, Sequence) and found.checkpoint:
            self.marks.append(found.checkpoint)
        return found

    def note_an_iteration(self) -> None:
        self.bodies.add(self.c.block)

    def finish(self) -> None:
        if self.marks and self.c.target == "cpu":
            self._mark_among(self.c.block.ops[self.first :])

    def _mark_among(self, ops: list[Op]) -> None:
        for op in ops:
            if not isinstance(op, Loop):
                for block in op.blocks:
                    self._mark_among(block.ops)
            elif not self.bodies.isdisjoint(blocks_in(op.body)):
                b = Builder(position=self.c.position)
                op.body.ops.insert(0, b.effect("checkpoint", op.counter, *self.marks[0]))
