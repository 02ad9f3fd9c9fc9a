"""Keeps a long float32 sum accurate, as NumPy does by adding in pairs.

Only a block of terms is added in float32, at full vector width. The blocks add up in float64.
"""

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.reductions import sums_in
from enzpy.analysis.rows import is_array_loop
from enzpy.analysis.variation import Variation
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, For, Function, Loop, const
from enzpy.ir.traverse import blocks_in, substitute_in, walk
from enzpy.ir.types import FLOAT, FLOAT32
from enzpy.optimize.strips import enclose

_BLOCK = 4096


def widen_long_sums(function: Function) -> None:
    for block in reversed(blocks_in(function.body)):
        ops, block.ops = block.ops, []
        for op in ops:
            if isinstance(op, For) and op.attrs.keys() & {"array", "serial"}:
                _widen(op, Builder(block, op.position))
            else:
                block.ops.append(op)


def block_column_sums(function: Function) -> None:
    """Cuts a loop over rows into blocks, if it adds to the same float32 cells in every row."""
    aliases, pending = Aliases(function), [function.body]
    for block in pending:
        ops, block.ops = block.ops, []
        for op in ops:
            if not isinstance(op, For) or not is_array_loop(op):
                pending += op.blocks
            elif any(map(is_array_loop, op.body.ops)) and _sums_columns(Variation(op, aliases)):
                op = _in_row_blocks(op, Builder(block, op.position))
            block.ops.append(op)


def _sums_columns(nest: Variation) -> bool:
    return any(
        op.code == "accumulate"
        and op.args[-1].type == FLOAT32
        and nest.varying.isdisjoint(op.args[:-1])
        and nest.is_unguarded(op)
        for op in nest.outside_accesses
    )


def _in_row_blocks(loop: For, b: Builder) -> For:
    outer = in_blocks(loop, b)
    first, stop = loop.args[:2]
    ahead, inside = Builder(position=loop.position), Builder(position=loop.position)
    loop.args[:2] = ZERO, ahead("sub", stop, first)
    outer.body.ops[-1:-1] = ahead.block.ops
    row = inside("add", loop.counter, first)
    substitute_in(loop.body, {loop.counter: row})
    loop.body.ops[:0] = inside.block.ops
    outer.attrs["serial"] = loop.attrs["blocked"] = True
    return outer


def _is_innermost(loop: Loop) -> bool:
    return not any(isinstance(op, Loop) for op in walk(loop.body.ops))


def _widen(loop: For, b: Builder) -> None:
    sums = sums_in(loop, "plus")
    narrow = [n for n, param in enumerate(loop.carried) if param in sums and param.type == FLOAT32]
    if narrow and _is_innermost(loop) and not loop.descending:
        loop = in_blocks(loop, b)
    b.append(loop)
    for number in reversed(narrow) if not _is_innermost(loop) else ():
        _carry_in_double(loop, number, b)


def in_blocks(loop: For, b: Builder, size: int = _BLOCK) -> For:
    """A loop over blocks, for the caller to append. It holds `loop`, which runs over one."""
    count = b("floordiv", b("add", b("sub", loop.stop, loop.start), size - 1), size)
    outer = Builder(position=loop.position).for_loop(ZERO, count, name="block")
    inside = Builder(outer.body, loop.position)
    first = inside("add", inside("mul", outer.counter, size, exact=True), loop.start)
    loop.args[:2] = first, inside("min", inside("add", first, size), loop.stop)
    outer.attrs["parallel" if "parallel" in loop.attrs else "blocks"] = True
    enclose(loop, outer)
    return outer


def _carry_in_double(loop: For, number: int, after: Builder) -> None:
    """Each iteration now sums from zero, and adds that to a float64 total."""
    init, param, _, result = list(loop.lanes())[number]
    total, final = loop.carry(const(0, FLOAT), param.name)
    substitute_in(loop.body, {param: const(0, FLOAT32)})
    b = Builder(loop.body, loop.position)
    loop.set_next(total, b("plus", total, b.cast(loop.body.yields[number], FLOAT)))
    loop.drop_lane(number)
    result.op = after.effect("plus", init, after.cast(final, FLOAT32))
    result.op.results.append(result)
