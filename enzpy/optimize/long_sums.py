"""Keeps a long float32 sum accurate, as NumPy does by adding in pairs.

Only a block of terms is added in float32, at full vector width. The blocks add up in float64.
"""

from enzpy.analysis.reductions import sums_in
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, For, Function, Loop, Value, const
from enzpy.ir.traverse import substitute_in, walk
from enzpy.ir.types import FLOAT, FLOAT32
from enzpy.optimize.strips import enclose

_BLOCK = 4096


def widen_long_sums(function: Function) -> None:
    pending = [function.body]
    for block in pending:
        ops, block.ops = block.ops, []
        for op in ops:
            if isinstance(op, For) and "array" in op.attrs:  # a row's own sums stay as they are
                _widen(op, Builder(block, op.position))
            else:
                block.ops.append(op)
                pending += op.blocks


def _is_innermost(loop: Loop) -> bool:
    return not any(isinstance(op, Loop) for op in walk(loop.body.ops))


def _widen(loop: For, b: Builder) -> None:
    sums = sums_in(loop, "plus")
    narrow = [n for n, param in enumerate(loop.carried) if param in sums and param.type == FLOAT32]
    if narrow and _is_innermost(loop) and not loop.descending:
        loop = _in_blocks(loop, b)
    elif narrow:
        inner, loop.body.ops = loop.body.ops, []
        for op in inner:
            if isinstance(op, For) and any(init in sums for init in op.inits):
                _widen(op, Builder(loop.body, op.position))
            else:
                loop.body.ops.append(op)
    b.append(loop)
    for number in narrow if not _is_innermost(loop) else ():
        _carry_in_double(loop, number, b)


def _in_blocks(loop: For, b: Builder) -> For:
    count = b("floordiv", b("add", b("sub", loop.stop, loop.start), _BLOCK - 1), _BLOCK)
    outer = Builder(position=loop.position).for_loop(ZERO, count, name="block")
    inside = Builder(outer.body, loop.position)
    first = inside("add", inside("mul", outer.counter, _BLOCK, exact=True), loop.start)
    loop.args[:2] = first, inside("min", inside("add", first, _BLOCK), loop.stop)
    enclose(loop, outer)
    return outer


def _carry_in_double(loop: For, number: int, after: Builder) -> None:
    """Each iteration now sums from zero, and adds that to a float64 total."""
    init, param, _, result = list(loop.lanes())[number]
    total, final = loop.carry(const(0, FLOAT), param.name)
    substitute_in(loop.body, {param: const(0, FLOAT32)})
    b = Builder(loop.body, loop.position)
    loop.set_next(total, b("plus", total, b.cast(loop.body.yields[number], FLOAT)))
    loop.results[number] = Value(FLOAT32, "", loop)
    result.op = after.effect("plus", init, after.cast(final, FLOAT32))
    result.op.results.append(result)
