"""Sums products without testing each for zero times infinity, and again only if that gave NaN."""

from enzpy.analysis.reductions import sums_in
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import FALSE, For, Function, Op, Value
from enzpy.ir.traverse import blocks_in, clone
from enzpy.ir.types import holds_floats
from enzpy.optimize.algebra.terms import is_innermost_array_loop, only_summed

_LONGEST_RECURRENCE = 400  # it is compiled twice
_SPREAD_NAN = frozenset("times mul div plus add sub neg".split())


def sum_optimistically(function: Function) -> None:
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            if isinstance(op, For) and (
                (is_innermost_array_loop(op) and _can_repeat(op)) or _is_a_recurrence(op)
            ):
                _write_twice(op, Builder(block, op.position))
            else:
                block.ops.append(op)


def _can_repeat(loop: For) -> bool:
    """Whether the loop only sums, and a NaN among its products would show in a total."""
    ops = loop.body.ops
    guarded = {op.result for op in ops if op.code == "times"}
    if not guarded or any(op.code not in opcodes.PURE and op.code != "load" for op in ops):
        return False
    is_cheap = all(opcodes.cost(op) == 1 for op in ops)
    totals = all(op.result in loop.body.yields for op in ops if op.code == "plus")
    return (
        is_cheap
        and totals
        and guarded <= only_summed(loop)
        and sums_in(loop, "plus") == set(loop.carried)
    )


def _is_a_recurrence(loop: For) -> bool:
    """Whether adjoints go round in registers alone, so that each test would delay the next step."""
    ops, tainted = loop.body.ops, set(loop.carried)
    if len(ops) > _LONGEST_RECURRENCE or any(op.code not in opcodes.PURE | {"load"} for op in ops):
        return False
    if not all(holds_floats(x.type) and not x.is_buffer for x in tainted):
        return False
    circulating = set(loop.carried)
    for op in ops:
        circulating.update(() if circulating.isdisjoint(op.args) else op.results)
        if op.code == "times" or not tainted.isdisjoint(op.args):
            if op.code not in _SPREAD_NAN:
                return False
            tainted.add(op.result)
    return any(op.code == "times" and op.result in circulating for op in ops)


def _write_twice(loop: For, b: Builder) -> None:
    hopeful = clone(loop, {})
    for op in hopeful.blocks[0].ops:
        op.code = "mul" if op.code == "times" else op.code
    b.append(hopeful)
    failed: Value = FALSE
    for total in hopeful.results:
        failed = b("or", failed, b("ne", total, total))
    again: Op = b.branch(failed)
    again.results, loop.results = loop.results, []
    for result in again.results:
        result.op = again
    loop.attrs["rare"] = True
    again.blocks[0].ops = [loop]
    again.blocks[0].yields = [loop.add_result(result.type, result.name) for result in again.results]
    again.blocks[1].yields = list(hopeful.results)
