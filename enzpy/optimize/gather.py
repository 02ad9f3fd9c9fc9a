"""Turns a stencil's scatter into one update per cell, which vectorises.

`d[j - 1] += a; d[j] += b; d[j + 1] += c` makes each iteration wait for the last one's stores.
Instead, the sums for the cells ahead travel with the loop, and only `d[j - 1]` is updated.
"""

from collections import defaultdict

from enzpy.analysis.dependence import Dependence, commute
from enzpy.analysis.strides import at_counter, follows_counter
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Const, For, Function, Loop, Op, Value, const
from enzpy.ir.traverse import blocks_in, defined_in, walk
from enzpy.optimize.long_sums import in_blocks
from enzpy.optimize.peephole import offset_of, shifted
from enzpy.optimize.threads import is_worth_sharing

_WIDEST, _BLOCK = 8, 1024
# A buffer, the axis that moves, the other indices, and what the moving one is near.
Row = tuple[Value, int, tuple[Value, ...], Value]


def gather_stencils(function: Function) -> None:
    dependence = Dependence(function)
    loops = [op for op in walk(function.body.ops) if isinstance(op, For) and not op.descending]
    plans: dict[Op, dict[Row, list[Op]]] = {loop: _scatters(loop, dependence) for loop in loops}
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            block.ops.append(op)
            for row, updates in plans.get(op, {}).items():
                assert isinstance(op, For)
                _gather(op, row, updates, Builder(block, op.position))


def block_scatters(function: Function) -> None:
    """Threads cannot share a loop whose sums travel with it, but they can share blocks of it."""
    dependence = Dependence(function)
    chosen = [
        loop
        for loop in dependence.nesting.order
        if isinstance(loop, For)
        and not loop.descending
        and is_worth_sharing(loop, dependence.nesting)
        and not any(is_worth_sharing(x, dependence.nesting) for x in dependence.nesting.loops(loop))
        and all(op.code in opcodes.IN_FLAT_LOOP for op in walk(loop.body.ops))
        and _scatters(loop, dependence)
    ]
    for loop in chosen:
        b, ops = Builder(position=loop.position), dependence.nesting.block_of[loop].ops
        outer = in_blocks(loop, b, _BLOCK)
        ops[ops.index(loop) : ops.index(loop) + 1] = [*b.block.ops, outer]


def _offset(update: Op, axis: int) -> int:
    return offset_of(update.args[1 + axis])[1]


def _scatters(loop: For, dependence: Dependence) -> dict[Row, list[Op]]:
    inside = list(walk(loop.body.ops))
    if any(isinstance(op, Loop) for op in inside):
        return {}
    varying = defined_in([loop])
    rows: dict[Row, list[Op]] = defaultdict(list)
    for op in loop.body.ops:
        if op.code == "accumulate" and not op.attrs.get("ordered") and op.args[0] not in varying:
            index = opcodes.indices(op)
            moving = [axis for axis, i in enumerate(index) if i in varying]
            if len(moving) == 1 and follows_counter(index[moving[0]], loop, varying):
                others, base = (
                    tuple(i for i in index if i not in varying),
                    offset_of(index[moving[0]])[0],
                )
                assert base is not None
                rows[op.args[0], moving[0], others, base].append(op)
    accesses, outer = [op for op in inside if op.code in opcodes.ACCESSES], dependence.loops(loop)
    return {
        row: updates
        for row, updates in rows.items()
        if len(updates) > 1
        and max(_offset(op, row[1]) for op in updates) - min(_offset(op, row[1]) for op in updates)
        <= _WIDEST
        and not any(
            not commute(op, other) and dependence.may_collide(op, other, outer)
            for op in updates
            for other in accesses
        )
    }


def _sum(b: Builder, carried: Value, term: Value) -> Value:
    """Not a `plus`: LLVM would take that for a reduction."""
    if negated := term.made_by("neg"):
        return b("sub", carried, negated.args[0])
    return carried if isinstance(term, Const) and term.value == 0 else b("add", carried, term)


def _gather(loop: For, row: Row, updates: list[Op], after: Builder) -> None:
    buffer, axis, others, base = row
    zero = const(0, buffer.buffer_type.element)
    loop.body.ops = [op for op in loop.body.ops if op not in updates]
    b = Builder(loop.body, updates[0].position)
    added: dict[int, Value] = defaultdict(lambda: zero)
    for op in updates:
        added[_offset(op, axis)] = b("plus", added[_offset(op, axis)], op.args[-1])
    low, high = min(added), max(added)
    ahead = [loop.carry(zero, f"{buffer.name}_ahead") for _ in range(low, high)]
    sums = [_sum(b, param, added[low + n]) for n, (param, _) in enumerate(ahead)] + [added[high]]
    for (param, _), following in zip(ahead, sums[1:], strict=True):
        loop.set_next(param, following)
        # Named, so that it is computed ahead of the store, as LLVM's vectoriser requires.
        following.name = following.name or f"{buffer.name}_next"
    b.effect("accumulate", buffer, *others[:axis], shifted(b, base, low), *others[axis:], sums[0])
    if ahead:
        ran = after.branch(after("lt", loop.start, loop.stop))
        with after.inside(ran.blocks[0]):
            end = at_counter(after, base, loop, loop.stop)
            for n, (_, rest) in enumerate(ahead):
                place = shifted(after, end, low + n)
                after.effect("accumulate", buffer, *others[:axis], place, *others[axis:], rest)
