"""Combines what many threads add to one cell, before it reaches memory."""

from collections.abc import Callable

from enzpy.analysis.aliases import Aliases
from enzpy.gpu.uniformity import varying_in_block
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Function, Op, Value, const
from enzpy.ir.traverse import Nesting
from enzpy.ir.types import INT, BufferType, ScalarType
from enzpy.optimize.registers import Cell, sum_in

_MOST_CELLS, _LARGEST_BLOCK = 16, 1024


def is_atomic_sum(op: Op) -> bool:
    return op.code == "accumulate" and not op.attrs.keys() & {"owned", "how"}


def sum_common_cells(kernel: Function) -> dict[Cell, Value]:
    """Each thread's total for the cells that its whole block adds to. Those updates are gone."""
    aliases, nesting, varying = Aliases(kernel), Nesting(kernel.body), varying_in_block(kernel)
    accesses = [op for op in nesting.order if op.code in opcodes.ACCESSES]
    common = [op for op in accesses if is_atomic_sum(op) and varying.isdisjoint(op.args[:-1])]
    for op in common:
        op.attrs["common"] = True  # if it stays, a warp adds up first
    cells = dict.fromkeys(
        tuple(op.args[:-1])
        for op in common
        if op.args[0].op is None
        and not op.attrs.get("ordered")
        and all(nesting.home(x) in (None, kernel.body) for x in op.args[:-1])
        and all(is_atomic_sum(x) for x in accesses if aliases.may_alias(x.args[0], op.args[0]))
    )
    sums: dict[Cell, Value] = {
        cell: const(0, cell[0].buffer_type.element) for cell in list(cells)[:_MOST_CELLS]
    }
    sum_in(kernel.body, sums)
    return sums


class BlockTotals:
    """Appends reductions over a block to a kernel. No pass may run on it afterwards."""

    def __init__(self, kernel: Function) -> None:
        self.b, self._cells = Builder(kernel.body), dict[ScalarType, Value]()

    def position(self, kind: str) -> Value:
        return self.b.effect("position", kind=kind).add_result(INT)

    def finish(self, value: Value, how: str, use: Callable[[Value], None]) -> None:
        """`use` builds what the block's first thread does with the total."""
        b, type_ = self.b, value.scalar_type
        if type_ not in self._cells:
            shape, kind = [const(_LARGEST_BLOCK)], BufferType(type_, 1)
            self._cells[type_] = b.alloc(kind, shape, False, "cells", space="shared")
        total = b.effect("across_block", self._cells[type_], value, how=how).add_result(
            type_, "total"
        )
        with b.inside(b.branch(b("eq", self.position("thread_in_block"), 0)).blocks[0]):
            use(total)

    def add_to(self, cell: Cell, value: Value) -> None:
        def add(total: Value) -> None:
            # If no thread added anything, the index may be out of range.
            with self.b.inside(self.b.branch(self.b("ne", total, 0)).blocks[0]):
                self.b.effect("accumulate", *cell, total)

        self.finish(value, "add", add)
