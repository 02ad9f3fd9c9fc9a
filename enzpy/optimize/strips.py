"""Gives unit strides to an innermost loop whose operands might be broadcast at run time.

The loop goes inside another. Usually that runs once. If an operand does have length 1, it is the
inner loop that runs once for each element. Either way there is one copy of the body.
"""

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.dependence import commute
from enzpy.ir import opcodes
from enzpy.ir.broadcasting import unspread
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import FALSE, ZERO, For, Function, Loop, Op, Value, const
from enzpy.ir.traverse import blocks_in, defined_in, substitute_in, walk
from enzpy.ir.types import FLOAT, FLOAT32


def remove_inner_broadcasts(function: Function) -> None:
    aliases = Aliases(function)
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            if isinstance(op, For) and op.start is ZERO and (spreads := _spreads(op)):
                _wrap(op, spreads, Builder(block, op.position), aliases)
            else:
                block.ops.append(op)


def _spreads(loop: For) -> list[Op]:
    inside = list(walk(loop.body.ops))
    found = [op for op in inside if op.code == "spread" and unspread(op.result) is loop.counter]
    varying = defined_in([loop]) if found else set()
    is_fit = not any(isinstance(op, Loop) for op in inside)
    return found if is_fit and varying.isdisjoint(op.args[1] for op in found) else []


def enclose(loop: For, outer: For) -> None:
    """Let `outer` carry the values of `loop`, which is to be the last thing in it."""
    inits, results = loop.inits, loop.results
    loop.args[2:] = [
        outer.carry(init, p.name)[0] for init, p in zip(inits, loop.carried, strict=True)
    ]
    outer.results, loop.results = results, []
    for result in results:
        result.op = outer
    outer.body.yields = [loop.add_result(result.type, result.name) for result in results]
    outer.body.ops.append(loop)


def _wrap(loop: For, spreads: list[Op], b: Builder, aliases: Aliases) -> None:
    is_broadcast: Value = FALSE
    for length in dict.fromkeys(op.args[1] for op in spreads):
        is_broadcast = b("or", is_broadcast, b("eq", length, 1))
    is_broadcast.name = "is_broadcast"
    outer = b.for_loop(ZERO, b("select", is_broadcast, loop.stop, 1), loop.descending, "first")
    outer.attrs = {**loop.attrs, **outer.attrs}
    block, b.block, at_first = b.block, outer.body, {loop.counter: outer.counter}
    loop.args[:2] = outer.counter, b("select", is_broadcast, b("add", outer.counter, 1), loop.stop)
    narrow = _narrow_sums(loop, spreads, aliases)
    inner, plain = Builder(position=loop.position), {}
    for op in spreads:
        at_first[op.result] = b("spread", at_first[op.args[0]], op.args[1])
        plain[op.result] = inner("sub", loop.counter, b("sub", outer.counter, at_first[op.result]))
    substitute_in(loop.body, plain)
    loop.body.ops[:0] = inner.block.ops
    enclose(loop, outer)
    for cell, length in narrow.items():
        _sum_in_double(outer, cell, length, Builder(block, loop.position))


def _narrow_sums(loop: For, spreads: list[Op], aliases: Aliases) -> dict[tuple[Value, ...], Value]:
    """The float32 cells that get every term if a length is 1, with that length."""
    varying, lengths = defined_in([loop]), {op.result: op.args[1] for op in spreads}
    accesses, found = [op for op in walk([loop]) if op.code in opcodes.ACCESSES], {}
    for op in accesses:
        moving = [value for value in op.args[:-1] if value in varying]
        if (
            op.code == "accumulate"
            and op.args[-1].type == FLOAT32
            and len(moving) == 1
            and op in loop.body.ops
        ):
            related = (x for x in accesses if aliases.may_alias(x.args[0], op.args[0]))
            if moving[0] in lengths and all(commute(op, other) for other in related):
                found[tuple(ZERO if x in moving else x for x in op.args[:-1])] = lengths[moving[0]]
    return found


def _sum_in_double(outer: For, cell: tuple[Value, ...], length: Value, after: Builder) -> None:
    """Empty the cell into a float64 total after each term, so that a long sum stays accurate."""
    total, final = outer.carry(const(0, FLOAT))
    b = Builder(outer.body, outer.position)
    choice = b.branch(b("and", b("eq", length, 1), b("gt", outer.stop, 1)))
    with b.inside(choice.blocks[0]):
        more = b("add", total, b.cast(b.load(cell[0], cell[1:]), FLOAT))
        b.store(cell[0], cell[1:], const(0, FLOAT32))
    outer.set_next(total, choice.merge(more, total))
    with after.inside(after.branch(after("ne", final, 0)).blocks[0]):
        after.effect("accumulate", *cell, after.cast(final, FLOAT32))
