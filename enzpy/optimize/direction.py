"""Runs a downward loop upwards, where the order of its iterations does not matter."""

from enzpy.analysis.dependence import Dependence
from enzpy.analysis.reductions import sums_in
from enzpy.ir import opcodes
from enzpy.ir.nodes import For, Function, Loop
from enzpy.ir.traverse import walk


def run_upwards(function: Function) -> None:
    dependence = Dependence(function)
    loops = [op for op in walk(function.body.ops) if isinstance(op, For) and op.descending]
    for loop in [loop for loop in loops if runs_in_any_order(loop, dependence)]:
        loop.attrs["descending"] = False


def runs_in_any_order(loop: Loop, dependence: Dependence) -> bool:
    inside = list(walk(loop.body.ops))
    if any(
        op.code in opcodes.OBSERVABLE or op.code in ("release", "shadow_of", "new_id")
        for op in inside
    ):
        return False
    pushed, popped = (
        {op.attrs["slot"] for op in inside if op.code in codes}
        for codes in (opcodes.PUSHES, opcodes.POPS)
    )
    return (
        pushed == popped
        and sums_in(loop, "plus") == set(loop.carried)
        and dependence.is_independent(loop)
    )
