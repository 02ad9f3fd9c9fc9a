"""Keeps a long run in hand: its loops look for Ctrl-C, and it asks for memory ahead of need."""

from collections.abc import Iterator

from enzpy.analysis.dependence import Dependence
from enzpy.analysis.reductions import sums_in
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ENDLESS, Block, For, Function, Loop, Op, Slot, Value, While, const
from enzpy.ir.traverse import Nesting, defined_in, walk
from enzpy.ir.types import holds_floats
from enzpy.optimize.threads.work import Work
from enzpy.reporting.notes import LEVELS, Held, Polled, of_line

_OF_ARRAYS = frozenset("array product stack entries serial blocks simd lanes".split())
_WRAPPERS = frozenset(["strips", "flattened", "edges", "rare"])
_DEEPEST = 1
_LONG_CALL = 2**12  # nothing tells what a library's routine costs


def _call(b: Builder, function: str, *args: Value) -> None:
    b.effect("native", *args, function=function, writes=(), texts=(), workspace=True)


def enforce_budget(entry: Function, budget: Value) -> None:
    b = Builder()
    _call(b, "keep_within", budget)
    entry.body.ops[:0] = b.block.ops


def add_polls(entries: list[Function], callees: list[Function]) -> tuple[Polled, ...]:
    """Returns the loops, in the order of their numbers. A second entry is a reverse sweep."""
    sites: dict[Polled, int] = {}
    for function in (*entries, *callees):
        dependence, sweep = (
            Dependence(function),
            "reverse" if function in entries[1:] else "forward",
        )
        found = list(_long_loops(function.body, sweep, ()))
        polls = []
        for loop, around, sweep in found:
            level = min(len(around), LEVELS - 1) if function in entries else LEVELS - 1
            level = LEVELS - 1 if "again" in loop.attrs else level
            peers = [x for x, others, _ in found if others == around and "again" not in x.attrs]
            share = (peers.index(loop) / len(peers), 1 / len(peers)) if level == 1 else (0.0, 1.0)
            sweep = "forward and reverse" if "fused" in loop.attrs else sweep
            assert loop.position is not None
            site = Polled(of_line(loop.position), sweep, loop.descending, share)
            number = LEVELS * sites.setdefault(site, len(sites) + 1) + level
            before, inside = Builder(position=loop.position), Builder(position=loop.position)
            cost = Work(loop, dependence).per_iteration(before, 1)
            cost = before("max", cost, _LONG_CALL) if _calls(loop) else cost
            stop = loop.start if loop.stop == ENDLESS else loop.stop
            _call(inside, "poll", const(number), loop.counter, loop.start, stop, cost)
            polls.append((loop, dependence.nesting.block_of[loop].ops, before, inside))
        for loop, ops, before, inside in polls:
            ops[ops.index(loop) : ops.index(loop)] = before.block.ops
            loop.body.ops[:0] = inside.block.ops
    return tuple(sites)


def _long_loops(
    block: Block, sweep: str, around: tuple[Loop, ...]
) -> Iterator[tuple[Loop, tuple[Loop, ...], str]]:
    for op in block.ops:
        sweep, inner = "reverse" if op.code == "turn" else sweep, around
        if isinstance(op, Loop) and not op.attrs.keys() & _WRAPPERS:
            inner = (*around, op)
            if op.position and _may_be_long(op, len(around)):
                yield op, around, sweep
        for each in () if op.attrs.keys() & _OF_ARRAYS else op.blocks:
            yield from _long_loops(each, sweep, inner)


def _calls(loop: Loop) -> bool:
    inside = walk(loop.body.ops)
    return any(op.code == "call" or (op.code == "native" and op.attrs["writes"]) for op in inside)


def _may_be_long(loop: Loop, depth: int) -> bool:
    """A flat loop is left alone if it may vectorise, or if it is inside one that is not."""
    if loop.attrs.keys() & _OF_ARRAYS or (depth > _DEEPEST and "again" not in loop.attrs):
        return False
    inside = walk(loop.body.ops)
    if any(isinstance(op, Loop) or op.code in ("call", "native", "add_product") for op in inside):
        return True
    chained = set(loop.carried) - sums_in(loop, "plus")
    return not depth and (isinstance(loop, While) or any(holds_floats(x.type) for x in chained))


def reserve_tapes(function: Function) -> None:
    """Ask ahead of a counted loop for all the frames that it will push, so as to fail at once."""
    nesting = Nesting(function.body)
    users: dict[Slot, list[Op]] = {}
    for op in nesting.order:
        if op.code in (*opcodes.PUSHES, *opcodes.POPS):
            users.setdefault(op.attrs["slot"], []).append(op)
    for push in (op for op in nesting.order if op.code == "push_frame"):
        loops: list[For] = []
        fixed, parent = list(push.args), nesting.parent(push)
        while (
            isinstance(parent, For)
            and "threads" not in parent.attrs
            and not any(parent in nesting.loops_of(value) for value in fixed)
            and not any(parent in nesting.loops(x) for x in users[push.attrs["slot"]] if x != push)
        ):
            loops.insert(0, parent)
            fixed, parent = [*fixed, *parent.args[:2]], nesting.parent(parent)
        if loops and not any("threads" in loop.attrs for loop in nesting.loops(push)):
            b, ops = Builder(position=loops[0].position), nesting.block_of[loops[0]].ops
            trips = [b("sub", loop.stop, loop.start) for loop in loops]
            element = push.result.buffer_type.element
            b.effect("reserve", *trips, *push.args, slot=push.attrs["slot"], element=element)
            ops[ops.index(loops[0]) : ops.index(loops[0])] = b.block.ops
    _reserve_tables(function.body.ops)


def _reserve_tables(ops: list[Op]) -> None:
    """So that the first of a loop's large tapes to be refused can tell of the others."""
    tables = [x for x in ops if x.code == "alloc" and x.attrs.get("tape") is True and x.args[1:]]
    if not tables:
        return
    place, b = ops.index(tables[0]), Builder(position=tables[0].position)
    later = defined_in(ops[place:])
    for table in (x for x in tables[1:] if later.isdisjoint(x.args)):
        element = table.result.buffer_type.element
        b.effect("reserve", *table.args, slot=table.attrs["slot"], element=element)
    ops[place:place] = b.block.ops


def what_is_held(functions: list[Function]) -> dict[Slot, Held]:
    """The numbers of the slots are not known yet."""
    found: dict[Slot, Held] = {}
    for function in functions:
        nesting = Nesting(function.body)
        marked = {x.position for x in nesting.order if "checkpointed" in x.attrs}
        starts = {x.position for x in nesting.order if _is_the_users(x)}
        for op in nesting.order:
            slot = (
                op.attrs.get("slot") if op.code in (*opcodes.PUSHES, "alloc", "pool_now") else None
            )
            if slot is None or op.position is None:
                continue
            around = [x.position for x in nesting.loops(op) if _is_the_users(x)]
            loop = next(filter(None, (*around, *{op.position} & starts)), None)
            value = op.args[0] if op.code == "push" else op.result
            where = of_line(op.position), loop and of_line(loop)
            what = _kind_of(op), value.name, _form_of(value)
            found.setdefault(slot, Held(0, *what, *where, loop in marked))
    return found


def _form_of(value: Value) -> str:
    if not value.is_buffer:
        return str(value.type)
    return f"{value.buffer_type.element}[{','.join(':' * value.buffer_type.rank)}]"


def _is_the_users(op: Op) -> bool:
    return isinstance(op, Loop) and not op.attrs.keys() & (_OF_ARRAYS - {"simd"} | _WRAPPERS)


def _kind_of(op: Op) -> str:
    if "journal" in op.attrs or op.attrs.get("tape") == "snapshot":
        return "journal" if "journal" in op.attrs else "snapshot"
    return "tape" if op.code in opcodes.PUSHES or op.attrs.get("tape") else "array"
