"""Runs an elementwise nest as one long loop, whenever its arrays turn out to have one shape.

The nest stays. Its arrays are reshaped at run time to a single row, or else to what they were.
"""

from itertools import pairwise

from enzpy.analysis.dependence import Dependence
from enzpy.analysis.rows import is_array_loop
from enzpy.ir import opcodes
from enzpy.ir.broadcasting import unspread
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ONE, For, Function, Op, Value
from enzpy.ir.traverse import defined_in, operands, substitute_in, walk
from enzpy.optimize.direction import runs_in_any_order


def flatten_nests(function: Function) -> None:
    dependence, plans = Dependence(function), []
    pending = [function.body]
    for block in pending:
        for op in block.ops:
            if loops := _flat_nest(op, dependence):
                plans.append((block, loops))
            else:
                pending += op.blocks
    for block, loops in plans:
        b, place = Builder(position=loops[0].position), block.ops.index(loops[0])
        _flatten(b, loops)
        block.ops[place:place] = b.block.ops


def _flat_nest(outermost: Op, dependence: Dependence) -> list[For]:
    """The loops, if each access that moves has their counters as the last axes of a C array."""
    loops, inner = [], [outermost]
    while len(inner) == 1 and isinstance(inner[0], For) and is_array_loop(inner[0]):
        loops.append(inner[0])
        inner = [op for op in inner[0].body.ops if op.code not in opcodes.PURE]
    if len(loops) < 2 or any(op.code not in opcodes.IN_FLAT_LOOP for op in walk(inner)):
        return []
    if any(x.carried != y.inits or x.body.yields != y.results for x, y in pairwise(loops)):
        return []  # a row has a result of its own
    varying, counters = defined_in([outermost]), [loop.counter for loop in loops]
    if not varying.isdisjoint(loop.stop for loop in loops):
        return []
    moving = _moving_accesses(outermost)
    for op in walk([outermost]):
        if op in moving:
            buffer, index = op.args[0], opcodes.indices(op)
            if buffer in varying or buffer.buffer_type.layout != "C" or opcodes.is_pool(buffer):
                return []
            if list(map(unspread, index[-len(loops) :])) != counters:
                return []
            if not varying.isdisjoint(index[: -len(loops)]):
                return []
        read = (
            op.args[-1:]
            if op.code in opcodes.WRITES
            else ()
            if op.code in ("load", "spread")
            else operands(op)
        )
        if any(unspread(value) in counters for value in read):
            return []
    accesses = [op for op in walk(inner) if op.code in opcodes.ACCESSES]
    aliases, reshaped = dependence.aliases, {op.args[0] for op in moving}
    if not moving or any(op.args[0] in reshaped for op in accesses if op not in moving):
        return []
    buffers = list(dict.fromkeys(op.args[0] for op in accesses))
    are_apart = all(
        aliases.distinct(x, y) for x in aliases.written(inner) for y in buffers if x is not y
    )
    return loops if are_apart and runs_in_any_order(loops[0], dependence) else []


def _moving_accesses(outermost: Op) -> list[Op]:
    """The others keep to one cell, as the scale of an image's channel does."""
    varying = defined_in([outermost])
    accesses = (op for op in walk([outermost]) if op.code in opcodes.ACCESSES)
    return [op for op in accesses if not varying.isdisjoint([op.args[0], *opcodes.indices(op)])]


def _flatten(b: Builder, loops: list[For]) -> None:
    shapes = {op.args[0]: b.shape(op.args[0]) for op in _moving_accesses(loops[0])}
    lengths = [loop.stop for loop in loops]
    spreads = [
        op
        for op in walk([loops[0]])
        if op.code == "spread" and unspread(op.result) in (x.counter for x in loops)
    ]
    conditions = [
        b("eq", *pair)
        for shape in shapes.values()
        for pair in zip(shape[::-1], lengths[::-1], strict=False)
    ]
    for op in spreads:
        (length,) = (loop.stop for loop in loops if loop.counter is unspread(op.result))
        conditions.append(b("eq", op.args[1], length))
    is_flat, size = b.all(list(dict.fromkeys(conditions))), lengths[0]
    for length in lengths[1:]:
        size = b("mul", size, length, exact=True)
    is_flat.name = is_flat.name or "is_flat" * (is_flat.op is not None)

    def flattened(old: list[Value]) -> list[Value]:
        new = [*[ONE] * (len(old) - 1), size]
        return [b("select", is_flat, *pair) for pair in zip(new, old, strict=True)]

    rows = {}
    for buffer, shape in shapes.items():
        kept = len(shape) - len(loops)
        rows[buffer] = b(
            "reshaped", buffer, *shape[:kept], *flattened(shape[kept:]), to=buffer.type
        )
        rows[buffer].name = buffer.name
    substitute_in(loops[0].body, rows)
    for op in spreads:
        if unspread(op.result) is loops[-1].counter:
            op.args[1] = b("select", is_flat, size, op.args[1])
    for loop, stop in zip(loops, flattened(lengths), strict=True):
        loop.args[1] = stop
    for loop in loops[:-1]:
        loop.attrs["flattened"] = True
