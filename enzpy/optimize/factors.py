"""Takes a factor that does not change out of a loop's sum of derivatives."""

from functools import reduce

from enzpy.analysis.reductions import sums_in
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Const, For, Function, Value, const
from enzpy.ir.traverse import blocks_in, defined_in
from enzpy.optimize.reciprocals import is_innermost_array_loop


def factor_sums(function: Function) -> None:
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            block.ops.append(op)
            if isinstance(op, For) and is_innermost_array_loop(op):
                _factor(op, Builder(block, op.position))


def _factors(value: Value, varying: set[Value]) -> list[Value]:
    op = value.made_by("times", "neg", "mul") if value in varying else None
    if op is None or (op.code == "mul" and varying.issuperset(op.args)):
        return [value]
    sign = [const(-1, value.scalar_type)] * (op.code == "neg")
    return [*sign, *(factor for arg in op.args for factor in _factors(arg, varying))]


def _is_derivative(term: Value) -> bool:
    """The user's own products must give NaN for zero times infinity."""
    op = term.made_by("times", "neg", "mul")
    if op is None or op.code == "times":
        return op is not None
    others = [arg for arg in op.args if not isinstance(arg, Const)]
    return len(others) == 1 and _is_derivative(others[0])


def _factor(loop: For, after: Builder) -> None:
    varying, sums, b = defined_in([loop]), sums_in(loop, "plus"), Builder(loop.body, loop.position)
    for number, (init, param, following, result) in enumerate(list(loop.lanes())):
        update = following.made_by("plus")
        if param not in sums or update is None or update.args[0] is not param:
            continue
        if not _is_derivative(update.args[1]):
            continue
        factors = _factors(update.args[1], varying)
        moving = [factor for factor in factors if factor in varying]
        fixed = [factor for factor in factors if factor not in varying]
        if moving and not all(isinstance(factor, Const) for factor in fixed):
            term = reduce(lambda x, y: b("times", x, y), moving)
            loop.body.yields[number] = b("plus", param, term)
            loop.args[2 + number] = const(0, param.scalar_type)
            total = loop.results[number] = Value(result.type, result.name, loop)
            scaled = reduce(lambda x, y: after("times", x, y), fixed, total)
            result.op = after.effect("plus", init, scaled)
            result.op.results.append(result)
