"""Moves pure operations out of the loops in which they do not change."""

from enzpy.ir import opcodes
from enzpy.ir.nodes import Function, Loop, Op, Value


def hoist_invariants(function: Function) -> None:
    depth_of: dict[Value, int] = {}  # how many loops a value's definition is in

    def visit(ops: list[Op], before: list[list[Op]]) -> list[Op]:
        """`before[d]` collects what goes ahead of the enclosing loop number `d`."""
        kept: list[Op] = []
        for op in ops:
            depth = len(before)
            if opcodes.can_speculate(op):
                depth = max(depth_of.get(arg, 0) for arg in op.args)
            for block in op.blocks:
                depth_of.update(dict.fromkeys(block.params, len(before) + 1))
                block.ops = visit(block.ops, [*before, kept] if isinstance(op, Loop) else before)
            depth_of.update(dict.fromkeys(op.results, depth))
            (before[depth] if depth < len(before) else kept).append(op)
        return kept

    function.body.ops = visit(function.body.ops, [])
