"""Gives a local array new memory when it is overwritten whole, as by `y /= total`.

Each of the two is then written once, and so can be fused.
"""

from collections import defaultdict

from enzpy.analysis.first_writes import covering_nest
from enzpy.ir import opcodes
from enzpy.ir.nodes import Function, Op, Value
from enzpy.ir.traverse import Nesting, clone, operands, substitute


def rename_overwritten(function: Function) -> None:
    nesting = Nesting(function.body)
    users: dict[Value, list[Op]] = defaultdict(list)
    for op in nesting.order:
        for value in dict.fromkeys(operands(op)):
            if value.made_by("alloc"):
                users[value].append(op)
    for buffer, ops in users.items():
        allocation, current = buffer.op, buffer
        assert allocation is not None
        block = nesting.block_of[allocation]
        for place, op in enumerate(ops):
            if op.code not in opcodes.ACCESSES:
                break  # from here on it may have other names
            nest = covering_nest(op, allocation, nesting) if op.code == "store" and place else None
            beside = ops[place - 1 : place + 2 : 2]
            if nest and "array" in nest.attrs and not any(nest in nesting.loops(x) for x in beside):
                fresh, start = clone(allocation, {}), block.ops.index(nest)
                fresh.attrs["zeroed"] = False
                substitute(block.ops[start:], {current: fresh.result})
                block.yields = [
                    fresh.result if value is current else value for value in block.yields
                ]
                block.ops.insert(start, fresh)
                current = fresh.result
