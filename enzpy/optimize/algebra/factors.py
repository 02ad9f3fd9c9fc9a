"""Takes a factor that does not change out of a loop's sum of derivatives."""

from enzpy.analysis.reductions import sums_in
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Const, For, Function, Value, const
from enzpy.ir.traverse import blocks_in, defined_in
from enzpy.optimize.algebra.terms import (
    factors_of,
    is_derivative,
    is_innermost_array_loop,
    multiplied,
)


def factor_sums(function: Function) -> None:
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            block.ops.append(op)
            if isinstance(op, For) and is_innermost_array_loop(op):
                _factor(op, Builder(block, op.position))


def _factor(loop: For, after: Builder) -> None:
    varying, sums, b = defined_in([loop]), sums_in(loop, "plus"), Builder(loop.body, loop.position)
    for number, (init, param, following, result) in enumerate(list(loop.lanes())):
        update = following.made_by("plus")
        if param not in sums or update is None or update.args[0] is not param:
            continue
        if not is_derivative(update.args[1]):
            continue
        factors = factors_of(update.args[1], varying)
        moving = [factor for factor in factors if factor in varying]
        fixed = [factor for factor in factors if factor not in varying]
        if moving and not all(isinstance(factor, Const) for factor in fixed):
            term = multiplied(b, moving)
            loop.body.yields[number] = b("plus", param, term)
            loop.args[2 + number] = const(0, param.scalar_type)
            total = loop.results[number] = Value(result.type, result.name, loop)
            scaled = multiplied(after, [total, *fixed])
            result.op = after.effect("plus", init, scaled)
            result.op.results.append(result)
