"""Computes a carried integer from the loop's counter, if it moves by a constant each time."""

from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Function, Loop, Value, While
from enzpy.ir.traverse import blocks_in, substitute_in
from enzpy.ir.types import INT
from enzpy.optimize.peephole import offset_of


def replace_inductions(function: Function) -> None:
    replaced: dict[Value, Value] = {}
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            block.ops.append(op)
            if isinstance(op, Loop):
                _replace_in(op, Builder(block, op.position), replaced)
    for value, replacement in replaced.items():
        while replacement in replaced:
            replacement = replaced[value] = replaced[replacement]
    substitute_in(function.body, replaced)


def _replace_in(loop: Loop, after: Builder, replaced: dict[Value, Value]) -> None:
    first = Builder(position=loop.position)
    for init, param, following, result in loop.lanes():
        base, step = offset_of(following) if param.type == INT else (None, 0)
        if base is not param or abs(step) > 2**12:
            continue
        if loop.descending:
            done = first("sub", first("sub", loop.stop, 1), loop.counter)
        else:
            done = first("sub", loop.counter, loop.start)
        replaced[param] = first("add", first("mul", done, step, exact=True), init)
        end = loop.end if isinstance(loop, While) else after("max", loop.stop, loop.start)
        replaced[result] = after(
            "add", after("mul", after("sub", end, loop.start), step, exact=True), init
        )
    loop.body.ops[:0] = first.block.ops
