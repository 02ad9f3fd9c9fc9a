"""Readies the marks of checkpointed loops, before the reverse sweep is written.

Under a budget it adds marks of its own. A loop of short steps is cut into blocks of steps, so that
no snapshot costs more than the work that it saves.
"""

from collections.abc import Iterator
from functools import partial, reduce

from enzpy.analysis.dependence import Dependence
from enzpy.analysis.reductions import sums_in
from enzpy.derive.checkpoints.state import Memory
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ENDLESS, ZERO, Block, Const, Function, Loop, Op, Value, While, const
from enzpy.ir.traverse import blocks_in, substitute_in, walk
from enzpy.ir.types import holds_floats

_SHORTEST_BLOCK = 64
_BYTES_PER_STEP = 32  # that a block may copy
_SHORT_LOOP = 16
_OF_ARRAYS = frozenset(["array", "product", "stack", "entries"])


def mark_of(loop: Op) -> Op | None:
    """An unrolled loop leaves marks that name no counter."""
    if not isinstance(loop, Loop):
        return None
    marks = (op for op in loop.body.ops if op.code == "checkpoint")
    return next((op for op in marks if op.args[0] is loop.counter), None)


def drop_marks(function: Function) -> None:
    for block in blocks_in(function.body):
        block.ops = [op for op in block.ops if op.code not in ("checkpoint", "budget")]


def prepare_marks(function: Function) -> None:
    ops = list(walk(function.body.ops))
    budget = next((op.args[0] for op in ops if op.code == "budget"), None)
    if budget is None and not any(map(mark_of, ops)):
        return
    dependence = Dependence(function)
    if budget is not None:
        _fit(function, budget, dependence)
    short = [x for x in ops if isinstance(x, Loop) and mark_of(x) and not _has_long_steps(x)]
    # Last first: a cut replaces the loop's results, which may be the arrays of a later loop.
    for loop, changing in [(x, _rewritten(Memory(x, dependence))) for x in reversed(short)]:
        _cut_into_blocks(function, loop, changing, dependence.nesting.block_of[loop])


def _has_long_steps(loop: Loop) -> bool:
    def is_long(op: Op) -> bool:
        if not isinstance(op, Loop):
            return op.code == "apply"
        return not isinstance(op.stop, Const) or op.stop.value > _SHORT_LOOP

    return any(map(is_long, walk(loop.body.ops)))


def _rewritten(memory: Memory) -> list[Value]:
    """In blocks, even an array that is written only once may have to go in each snapshot."""
    inits = (x for x in memory.loop.inits if x.is_buffer)
    outer = (x for x in memory.outer if memory.is_written(x) and memory.reads_of(x))
    return [x for x in (*inits, *outer) if not opcodes.is_pool(x)]


def _fit(function: Function, budget: Value, dependence: Dependence) -> None:
    """Half the budget is for snapshots, and the rest for one step's tape and for shadows."""
    chosen = list(_time_loops(function.body, dependence, is_outermost=True))
    for loop in chosen:
        if not mark_of(loop):
            loop.body.ops.insert(0, Op("checkpoint", [loop.counter, ZERO, ZERO], loop.position))
    marks = [mark for op in walk(function.body.ops) if (mark := mark_of(op))]
    b = Builder()
    share = b("max", b("floordiv", budget, 2 * max(len(marks), 1)), 1)
    for mark in marks:
        if mark.args[1:] == [ZERO, ZERO]:
            mark.args[2] = share
    place = function.body.ops.index(budget.op) + 1 if budget.op in function.body.ops else 0
    function.body.ops[place:place] = b.block.ops


def _time_loops(block: Block, dependence: Dependence, is_outermost: bool) -> Iterator[Loop]:
    """The loops whose steps change the same memory again and again, and those around them."""
    for op in block.ops:
        if not isinstance(op, Loop):
            for arm in op.blocks:
                yield from _time_loops(arm, dependence, is_outermost)
            continue
        if op.attrs.keys() & _OF_ARRAYS:
            continue
        memory, is_long = Memory(op, dependence), _has_long_steps(op)
        carried = set(op.carried) - sums_in(op, "add", "sub", "plus")
        state = [x for x in (*carried, *memory.changing) if holds_floats(x.type)]
        inner = list(_time_loops(op.body, dependence, is_outermost=False))
        is_time = is_long and any(x.is_buffer for x in state)
        if not memory.sweeps_an_array and (
            inner or is_time or (is_outermost and (is_long or state))
        ):
            yield op
        yield from inner


def _cut_into_blocks(function: Function, loop: Loop, arrays: list[Value], home: Block) -> None:
    b, mark = Builder(position=loop.position), mark_of(loop)
    assert mark is not None
    size = reduce(partial(b, "add"), [ZERO, *(b.integer("bytes_of", x) for x in arrays)])
    length = b("add", b("floordiv", size, _BYTES_PER_STEP), const(_SHORTEST_BLOCK))
    start, stop = loop.start, loop.stop
    if isinstance(loop, While):
        outer: Loop = b.while_loop(loop.inits[0], ZERO, ENDLESS, "block")
    else:
        count = b("floordiv", b("add", b("sub", stop, start), b("sub", length, 1)), length)
        outer = b.for_loop(ZERO, count, loop.descending, "block")
        outer.attrs.update({"parallel": True} if "parallel" in loop.attrs else {})
    lanes = [outer.carry(init, param.name) for init, param, *_ in loop.lanes()]
    results = dict(zip(loop.results, (result for _, result in lanes), strict=False))
    body = Builder(outer.body, loop.position)
    if isinstance(loop, While):
        first, results[loop.end] = outer.carry(start, "first")
    else:
        first = body("add", start, body("mul", outer.counter, length, exact=True))
    substitute_in(function.body, results)
    loop.args = [first, body("min", body("add", first, length), stop), *(x for x, _ in lanes)]
    loop.body.ops.remove(mark)
    mark.args[0] = outer.counter
    outer.body.ops += [mark, loop]
    for (param, _), result in zip(lanes, loop.results, strict=False):
        outer.set_next(param, result)
    if isinstance(loop, While):
        outer.set_next(first, loop.end)
        outer.body.yields[0] = body("and", loop.results[0], body("lt", loop.end, stop))
    home.ops[home.ops.index(loop) : home.ops.index(loop) + 1] = b.block.ops
