"""Gives an inner loop packed copies of the columns that it runs down again and again.

In a sum over pairs, `x[j, 0]` costs a gather, and `d_x[j, 0] +=` a scatter that stays serial.
"""

from collections import defaultdict

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.strides import is_contiguous
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, Const, For, Function, Op, Value, const
from enzpy.ir.traverse import blocks_in, defined_in, operands, walk
from enzpy.ir.types import INT, BufferType
from enzpy.optimize.peephole import offset_of, shifted

_SHORTEST = 16
_TUNED_ELSEWHERE = frozenset("array product lanes edges rare entries".split())
Column = tuple[Value | None, ...]  # an index, with None for the axis that the loop runs along


def pack_columns(function: Function) -> None:
    aliases = Aliases(function)
    plans = {
        outer: [
            (inner, accesses)
            for inner in outer.body.ops
            if isinstance(inner, For) and _sweeps_again(inner, outer)
            for accesses in _strided(inner, outer, aliases)
        ]
        for outer in walk(function.body.ops)
        if isinstance(outer, For) and not _TUNED_ELSEWHERE & outer.attrs.keys()
    }
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            before, after = Builder(block, op.position), Builder(position=op.position)
            if isinstance(op, For):
                for inner, accesses in plans.get(op, ()):
                    _pack(accesses, inner, op, before, after)
            block.ops += [op, *after.block.ops]


def _sweeps_again(inner: For, outer: For) -> bool:
    """Whether the nest is a square or a triangle, so that a copy of its side costs little."""
    if _TUNED_ELSEWHERE & inner.attrs.keys():
        return False
    if any(op.code not in opcodes.IN_FLAT_LOOP for op in walk(inner.body.ops)):
        return False
    if any(isinstance(x.stop, Const) and x.stop.value < _SHORTEST for x in (inner, outer)):
        return False
    follows = [offset_of(end)[0] is outer.counter for end in (inner.start, inner.stop)]
    starts_low = isinstance(outer.start if follows[0] else inner.start, Const)
    return starts_low and (not follows[0] if follows[1] else inner.stop not in defined_in([outer]))


def _column(access: Op, inner: For) -> Column:
    return tuple(None if i is inner.counter else i for i in opcodes.indices(access))


def _strided(inner: For, outer: For, aliases: Aliases) -> list[list[Op]]:
    """For each buffer that the nest only reads or only adds to, the accesses that skip cells."""
    varying, found = defined_in([outer]), defaultdict(list)
    for op in walk(inner.body.ops):
        if op.code in ("load", "accumulate") and op.args[0] not in varying:
            column = _column(op, inner)
            is_fixed = len(column) > 1 and column.count(None) == 1 and varying.isdisjoint(column)
            if is_fixed and not is_contiguous(op, inner, {inner.counter}):
                found[op.args[0], column.index(None)].append(op)
    return [ops for ops in found.values() if _is_all_that_happens(ops[0], outer, aliases)]


def _is_all_that_happens(access: Op, outer: For, aliases: Aliases) -> bool:
    buffer = access.args[0]
    if not all(root.op is None or root.made_by("alloc") for root in aliases.roots(buffer)):
        return False
    return all(
        op.code in (access.code, "dim") and not op.attrs.get("ordered")
        for op in walk(outer.body.ops)
        if op.code in (*opcodes.OPAQUE, "call")
        or any(x.is_buffer and aliases.may_alias(x, buffer) for x in operands(op))
    )


def _pack(accesses: list[Op], inner: For, outer: For, before: Builder, after: Builder) -> None:
    buffer, is_sum = accesses[0].args[0], accesses[0].code == "accumulate"
    columns = list(dict.fromkeys(_column(op, inner) for op in accesses))
    base, offset = offset_of(inner.stop)
    stop = shifted(before, outer.stop, offset - 1) if base is outer.counter else inner.stop
    length = before("max", before("min", stop, before.dim(buffer, columns[0].index(None))), 0)
    length = before("select", before("lt", outer.start, outer.stop), length, 0)
    type_ = BufferType(buffer.buffer_type.element, 2, "C")
    shape = [const(len(columns), INT), length]
    packed = before.alloc(type_, shape, is_sum, f"{buffer.name}_columns")
    b = after if is_sum else before
    # The nest may be about to raise for a column that does not exist.
    exists = [
        b.all([b("within", i, b.dim(buffer, axis)) for axis, i in enumerate(column) if i])
        for column in columns
    ]
    copy = b.for_loop(ZERO, length, name="row")
    copy.attrs["rare"] = True
    for number, column in enumerate(columns):
        there, here = [i or copy.counter for i in column], [const(number, INT), copy.counter]
        with b.inside(copy.body), b.inside(b.branch(exists[number]).blocks[0]):
            if is_sum:
                b.effect("accumulate", buffer, *there, b.load(packed, here))
            else:
                b.store(packed, here, b.load(buffer, there))
    for op in accesses:
        row = const(columns.index(_column(op, inner)), INT)
        op.args = [packed, row, inner.counter, *op.args[-1:] * is_sum]
