"""Checks a seed's shape as soon as the result's is known, which is mostly before any write."""

from enzpy.ir import opcodes
from enzpy.ir.nodes import Function, Op


def check_seeds_early(function: Function) -> None:
    ops = function.body.ops
    for check in [op for op in ops if op.attrs.get("error") == "ArgumentError"]:
        place, needed = ops.index(check), set(check.args)
        moving: list[Op] = [check]
        staying: list[Op] = []
        for op in reversed(ops[:place]):
            if needed.isdisjoint(op.results):
                staying.insert(0, op)
            elif opcodes.can_speculate(op):
                moving.insert(0, op)
                needed.update(op.args)
            else:
                break
        ops[place + 1 - len(moving) - len(staying) : place + 1] = moving + staying
