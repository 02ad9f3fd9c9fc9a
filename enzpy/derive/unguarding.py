"""Multiplies derivatives without testing for zero times infinity, for a caller who can start again.

Each value then either is what the guarded code computes or is NaN, as long as derivatives are only
moved, added and scaled. So a result without NaN is right.
"""

from collections.abc import Iterable

from enzpy.derive.batching.varying import varying_values
from enzpy.errors import NeedsGuards
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Function, Op, Value
from enzpy.ir.traverse import Nesting, walk
from enzpy.ir.types import holds_floats

_KEEP_NAN = opcodes.ACCESSES | frozenset(
    """add plus sub neg mul times select push if for while dim stride reshaped relayout
    distinct""".split()
)


def can_drop_guards(function: Function) -> bool:
    """Whether a NaN in place of a guarded product could only spread, to shadows and to numbers.

    Ask before the optimiser adds its tests for zero, which skip work and change no result.
    """
    ops = list(walk(function.body.ops))
    reached = varying_values(function, (op.result for op in ops if op.code == "times"))
    arrays = (x for x in function.body.yields if x.is_buffer)
    return reached.isdisjoint(arrays) and all(_keeps_nan(op, reached) for op in ops)


def _keeps_nan(op: Op, reached: set[Value]) -> bool:
    if op.code == "cast" and holds_floats(op.result.type):
        return True
    return op.code in _KEEP_NAN or reached.isdisjoint(op.args[op.code == "div" :])


def drop_guards(function: Function) -> bool:
    """Returns whether it did. Reading the results again costs about one guard for each element."""
    nesting = Nesting(function.body)
    products = [op for op in nesting.order if op.code == "times"]
    nests = [loops for op in products if (loops := nesting.loops(op))]
    if all(len(loops) == 1 for loops in nests) and len({x[0] for x in nests}) == len(nests):
        return False
    for op in products:
        op.code = "mul"
    return True


def require_no_nan(function: Function, shadows: Iterable[Value]) -> None:
    """The shadows are new, and so packed whatever their types say."""
    b = Builder(function.body)
    numbers = [x for x in function.body.yields if holds_floats(x.type) and not x.is_buffer]
    clean = [b("eq", x, x) for x in numbers]
    clean += [b("eq", b.integer("holds_nan", shadow), 0) for shadow in shadows]
    for each in clean:
        b.check(each, NeedsGuards.__name__, None)
