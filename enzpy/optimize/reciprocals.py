"""Multiplies by a reciprocal where an array loop divides by one number and only sums the results.

That moves each term by an ulp, which is less than the sum's free order does.
"""

from collections import defaultdict

import numpy as np

from enzpy.ir.builder import Builder
from enzpy.ir.nodes import For, Function, Loop, Op, Value, const
from enzpy.ir.traverse import blocks_in, defined_in, operands, substitute_in, walk

_SMOOTH = ("add", "sub", "neg", "mul", "times", "powi")


def is_innermost_array_loop(op: Op) -> bool:
    is_marked = isinstance(op, For) and bool(op.attrs.keys() & {"array", "lanes"})
    return is_marked and not any(isinstance(inner, Loop) for inner in walk(op.blocks[0].ops))


def use_reciprocals(function: Function) -> None:
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            if isinstance(op, For) and is_innermost_array_loop(op):
                _rewrite(op, Builder(block, op.position))
            block.ops.append(op)


def _only_summed(loop: For) -> set[Value]:
    users: dict[Value, list[Op]] = defaultdict(list)
    for op in walk([loop]):
        for value in operands(op):
            users[value].append(op)
    found: set[Value] = set()

    def sums(user: Op) -> bool:
        if user.code in ("plus", "accumulate"):
            return not user.attrs.get("ordered")
        return user.code in _SMOOTH and user.result in found

    for op in reversed(loop.body.ops):
        found.update(result for result in op.results if all(map(sums, users[result])))
    return found


def _rewrite(loop: For, ahead: Builder) -> None:
    varying, summed = defined_in([loop]), _only_summed(loop)
    ops, loop.body.ops = loop.body.ops, []
    b, products = Builder(loop.body), {}
    for op in ops:
        if op.code != "div" or op.result not in summed or op.args[1] in varying:
            b.append(op)
            continue
        (x, y), type_, b.position = op.args, op.result.scalar_type, op.position
        # The reciprocal of a subnormal number would overflow.
        is_tiny = ahead("lt", ahead("abs", y), float(np.finfo(type_.numpy).tiny))
        scale = ahead("select", is_tiny, const(2.0**64, type_), 1)
        products[op.result] = b("mul", b("mul", x, scale), ahead("div", 1, ahead("mul", y, scale)))
    substitute_in(loop.body, products)
