"""Gives unit strides to an innermost loop whose operands might be broadcast at run time.

The loop goes inside another. Usually that runs once. If an operand does have length 1, it is the
inner loop that runs once for each element. Either way there is one copy of the body.
"""

from enzpy.ir.broadcasting import unspread
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import FALSE, ZERO, For, Function, Loop, Op, Value
from enzpy.ir.traverse import blocks_in, defined_in, substitute_in, walk


def remove_inner_broadcasts(function: Function) -> None:
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            if isinstance(op, For) and op.start is ZERO and (spreads := _spreads(op)):
                _wrap(op, spreads, Builder(block, op.position))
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


def _wrap(loop: For, spreads: list[Op], b: Builder) -> None:
    is_broadcast: Value = FALSE
    for length in dict.fromkeys(op.args[1] for op in spreads):
        is_broadcast = b("or", is_broadcast, b("eq", length, 1))
    is_broadcast.name = "is_broadcast"
    outer = b.for_loop(ZERO, b("select", is_broadcast, loop.stop, 1), loop.descending, "first")
    outer.attrs = {**loop.attrs, **outer.attrs}
    b.block, at_first = outer.body, {loop.counter: outer.counter}
    loop.args[:2] = outer.counter, b("select", is_broadcast, b("add", outer.counter, 1), loop.stop)
    inner, plain = Builder(position=loop.position), {}
    for op in spreads:
        at_first[op.result] = b("spread", at_first[op.args[0]], op.args[1])
        plain[op.result] = inner("sub", loop.counter, b("sub", outer.counter, at_first[op.result]))
    substitute_in(loop.body, plain)
    loop.body.ops[:0] = inner.block.ops
    enclose(loop, outer)
