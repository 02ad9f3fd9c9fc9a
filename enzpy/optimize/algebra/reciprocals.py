"""Multiplies by a reciprocal where an array loop divides by one number and only sums the results.

That moves each term by an ulp, which is less than the sum's free order does.
"""

import numpy as np

from enzpy.ir.builder import Builder
from enzpy.ir.nodes import For, Function, const
from enzpy.ir.traverse import blocks_in, defined_in, substitute_in
from enzpy.optimize.algebra.terms import is_innermost_array_loop, only_summed


def use_reciprocals(function: Function) -> None:
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            if isinstance(op, For) and is_innermost_array_loop(op):
                _rewrite(op, Builder(block, op.position))
            block.ops.append(op)


def _rewrite(loop: For, ahead: Builder) -> None:
    varying, summed = defined_in([loop]), only_summed(loop)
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
