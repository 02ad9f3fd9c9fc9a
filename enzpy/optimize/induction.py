"""Computes a carried integer from its loop's counter, so that it needs no tape and has a range.

That works for one that moves by a constant each time, and for several that take turns, as the
ids of swapped buffers do. On a GPU, where a tape is dear, it may also move by any fixed stride, or
halve or double.
"""

from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Function, Loop, Value, While, const
from enzpy.ir.traverse import blocks_in, defined_in, substitute_in
from enzpy.ir.types import INT
from enzpy.optimize.peephole import offset_of

_LARGEST_STEP, _LONGEST_CYCLE = 2**12, 4


def replace_inductions(function: Function) -> None:
    replaced: dict[Value, Value] = {}
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            block.ops.append(op)
            if isinstance(op, Loop):
                _replace_in(op, Builder(block, op.position), replaced)
            if isinstance(op, Loop) and function.target != "cpu" and not op.descending:
                _replace_progressions(op, replaced)
    substitute_in(function.body, replaced)


def _replace_progressions(loop: Loop, replaced: dict[Value, Value]) -> None:
    b, inside = Builder(position=loop.position), defined_in([loop])
    for init, param, following, _ in loop.lanes():
        op = following.made_by("add", "mul", "floordiv", "lshift", "rshift")
        if op is None or param.type != INT or param in replaced or op.args.count(param) != 1:
            continue
        step, trips = op.args[op.args[0] is param], b("sub", loop.counter, loop.start)
        if step in inside or (op.args[0] is step and op.code not in ("add", "mul")):
            continue
        if op.code == "add":
            replaced[param] = b("add", b("mul", trips, step, exact=True), init)
        elif step is const(1 if op.code.endswith("shift") else 2):
            is_halved, count = op.code in ("floordiv", "rshift"), b("min", trips, 63)
            doubled = b("select", b("lt", trips, 64), b("lshift", init, count), 0)
            replaced[param] = b("rshift", init, count) if is_halved else doubled
    loop.body.ops[:0] = b.block.ops


def _replace_in(loop: Loop, after: Builder, replaced: dict[Value, Value]) -> None:
    first = Builder(position=loop.position)
    lanes = {param: (init, following) for init, param, following, _ in loop.lanes()}
    for init, param, following, result in loop.lanes():
        if param.type != INT:
            continue
        base, step = offset_of(following)
        turns = _turns(param, lanes)
        if not turns and (base is not param or not 0 < abs(step) <= _LARGEST_STEP):
            continue
        if loop.descending:
            done = first("sub", first("sub", loop.stop, 1), loop.counter)
        else:
            done = first("sub", loop.counter, loop.start)
        end = loop.end if isinstance(loop, While) else after("max", loop.stop, loop.start)
        for b, value, trips in (
            (first, param, done),
            (after, result, after("sub", end, loop.start)),
        ):
            if turns:
                phase, replaced[value] = b("mod", trips, len(turns)), turns[0]
                for number, start in enumerate(turns[1:], start=1):
                    replaced[value] = b("select", b("eq", phase, number), start, replaced[value])
            else:
                replaced[value] = b("add", b("mul", trips, step, exact=True), init)
    loop.body.ops[:0] = first.block.ops


def _turns(param: Value, lanes: dict[Value, tuple[Value, Value]]) -> list[Value]:
    """The values that `param` cycles through, if it only ever takes those of other lanes."""
    turns: list[Value] = []
    holder = param
    while holder in lanes and len(turns) < _LONGEST_CYCLE:
        init, holder = lanes[holder]
        turns.append(init)
        if holder is param:
            return turns if len(turns) > 1 else []
    return []
