"""Gives unit strides to an innermost loop whose operands might be broadcast at run time.

The loop goes inside another, over strips of it. Usually there is one strip. If an argument has
length 1, the strips are short, and it is read through a window of copies of itself. For any other
operand of length 1, each element is a strip. Either way there is one copy of the body.
"""

from collections.abc import Iterable

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.dependence import commute
from enzpy.ir import opcodes
from enzpy.ir.broadcasting import unspread
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import FALSE, ONE, ZERO, For, Function, Loop, Op, Value, const
from enzpy.ir.traverse import blocks_in, defined_in, operands, substitute_in, walk
from enzpy.ir.types import FLOAT, FLOAT32
from enzpy.runtime.windows import WIDEST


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


def _windowed(loop: For, spreads: list[Op], aliases: Aliases) -> dict[Op, Op]:
    """The accesses that can go through a window, each with the `spread` of its last index."""
    varying, inside = defined_in([loop]), list(walk(loop.body.ops))
    accesses, found = [op for op in inside if op.code in opcodes.ACCESSES], {}
    for spread in (op for op in spreads if op.args[0] is loop.counter):
        users = [op for op in inside if spread.result in operands(op)]
        if spread.result not in loop.body.yields and all(
            op in loop.body.ops
            and op.code in opcodes.READS
            and op.args[0] not in varying
            and all(root.op is None for root in aliases.roots(op.args[0]))
            and op.args[0].buffer_type.layout == "C"
            and [i for i in opcodes.indices(op) if i in varying]
            == opcodes.indices(op)[-1:]
            == spread.results
            and _has_to_itself(op, accesses, aliases)
            for op in users
        ):
            found.update(dict.fromkeys(users, spread))
    return found


def _has_to_itself(access: Op, accesses: list[Op], aliases: Aliases) -> bool:
    related = [op for op in accesses if aliases.may_alias(op.args[0], access.args[0])]
    return all(op.code == "load" for op in related) or (
        related == [access] and commute(access, access)
    )


def _any_is_one(b: Builder, spreads: Iterable[Op]) -> Value:
    found: Value = FALSE
    for length in dict.fromkeys(op.args[1] for op in spreads):
        found = b("or", found, b("eq", length, 1))
    return found


def _wrap(loop: For, spreads: list[Op], b: Builder, aliases: Aliases) -> None:
    windowed, narrow = _windowed(loop, spreads, aliases), _narrow_sums(loop, spreads, aliases)
    shifted = [op for op in spreads if op not in windowed.values()]
    width: Value = loop.stop
    count: Value = ONE
    for group, most in ((windowed.values(), WIDEST), (shifted, 1)):
        is_broadcast = _any_is_one(b, group)
        needed = b("floordiv", b("add", loop.stop, most - 1), most)
        width, count = (
            b("select", is_broadcast, most, width),
            b("select", is_broadcast, needed, count),
        )
    outer = b.for_loop(ZERO, count, loop.descending, "strip")
    outer.attrs = {**loop.attrs, **outer.attrs, "strips": True}
    block, b.block = b.block, outer.body
    first = b("mul", outer.counter, width, exact=True)
    stop = b("min", b("add", first, width), loop.stop)
    width.name, count.name, first.name = "width", "strips", "first"
    loop.args[:2] = first, stop
    inner, after = Builder(position=loop.position), Builder(position=loop.position)
    at_first, plain = {loop.counter: first}, {}
    for op in spreads:
        at_first[op.result] = b("spread", at_first[op.args[0]], op.args[1])
        plain[op.result] = inner("sub", loop.counter, b("sub", first, at_first[op.result]))
    for access, op in windowed.items():
        buffer, *index = access.args[: 1 + access.args[0].buffer_type.rank]
        place = [buffer, *index[:-1], at_first[op.result], op.args[1], b("sub", stop, first)]
        cells = b.effect("window", *place, zeroed=access.code != "load").add_result(
            buffer.buffer_type._replace(rank=1), f"{buffer.name}_row"
        )
        access.args[: 1 + len(index)] = cells, inner("sub", loop.counter, first)
        if access.code != "load":
            after.effect("settle", *place, cells)
    substitute_in(loop.body, plain)
    loop.body.ops[:0] = inner.block.ops
    enclose(loop, outer)
    outer.body.ops += after.block.ops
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
    """Empty the cell into a float64 total after each strip, so that a long sum stays accurate."""
    total, final = outer.carry(const(0, FLOAT))
    b = Builder(outer.body, outer.position)
    choice = b.branch(b("and", b("eq", length, 1), b("gt", outer.stop, 1)))
    with b.inside(choice.blocks[0]):
        more = b("add", total, b.cast(b.load(cell[0], cell[1:]), FLOAT))
        b.store(cell[0], cell[1:], const(0, FLOAT32))
    outer.set_next(total, choice.merge(more, total))
    with after.inside(after.branch(after("ne", final, 0)).blocks[0]):
        after.effect("accumulate", *cell, after.cast(final, FLOAT32))
