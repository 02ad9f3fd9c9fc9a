"""Chooses the loops that threads may share: `prange`s and those of whole-array operations.

It runs last, and proves its own case. A `prange` is a wish, never a promise, so one whose
iterations depend on each other stays serial.
"""

from collections import defaultdict
from collections.abc import Iterator

from enzpy.analysis.conflicts import all_hold
from enzpy.analysis.dependence import Dependence
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import FALSE, Block, For, Function, Loop, Op, Slot, Value
from enzpy.ir.traverse import Nesting, clone, walk
from enzpy.optimize.threads.sharing import Sharing, are_partners, sharing_of

_WORTH_SHARING = frozenset(["parallel", "array", "serial", "blocks"])
_NOT_THE_LONG_LOOP = frozenset(["strips", "flattened", "edges", "rare", "lanes"])
_ROUNDS = 16


def share_loops(entries: list[Function], callees: list[Function]) -> None:
    """Sets the attribute `threads`. `callees` come after the functions that they call."""
    inside_a_part: set[Function] = set()
    for group in (entries, *([callee] for callee in reversed(callees))):
        shared = [] if group[0] in inside_a_part else _Choice(group).apply()
        called = group[0].body.ops if group[0] in inside_a_part else shared
        inside_a_part.update(op.attrs["callee"] for op in walk(called) if op.code == "call")


def _depth(op: Op) -> int:
    inner = (_depth(each) for block in op.blocks for each in block.ops if each.blocks)
    return max(inner, default=0) + (isinstance(op, Loop) and "strips" not in op.attrs)


class _Choice:
    def __init__(self, functions: list[Function]) -> None:
        self.dependences = [Dependence(function) for function in functions]
        self.sharings: dict[For, Sharing | None] = {}
        self.tape_users: dict[Slot, set[Op]] = defaultdict(set)
        for op in (op for each in self.dependences for op in each.nesting.order):
            if op.code in (*opcodes.PUSHES, *opcodes.POPS, "tape_top", "rewind"):
                self.tape_users[op.attrs["slot"]].add(op)

    def apply(self) -> list[Op]:
        while True:
            chosen = [x for each in self.dependences for x in self.within(each.function.body, each)]
            pairs = [
                (a, b)
                for a in chosen
                if a.pushed
                for b in chosen
                if are_partners(a.loop, b.loop, self.tape_users)
            ]
            paired = [each for pair in pairs for each in pair]
            lonely = [x.loop for x in chosen if (x.pushed or x.popped) and x not in paired]
            if not lonely:
                break
            self.sharings.update(dict.fromkeys(lonely))
        for forward, reverse in pairs:
            forward.count_slot = reverse.count_slot = Slot()
        for sharing in chosen:
            pair = next((pair for pair in pairs if sharing in pair), [sharing])
            is_uneven = any(each.work.is_uneven for each in pair) and not sharing.seam
            sharing.rounds = _ROUNDS if is_uneven else 1
            _prepare(sharing, max(x.work.innermost[1] for x in _in_step_with(sharing, chosen)))
        return [sharing.loop for sharing in chosen]

    def within(self, block: Block, dependence: Dependence) -> Iterator[Sharing]:
        for op in block.ops:
            if isinstance(op, For) and op not in self.sharings:
                is_worthy = is_worth_sharing(op, dependence.nesting)
                self.sharings[op] = sharing_of(op, dependence) if is_worthy else None
            if isinstance(op, For) and (found := self.sharings.get(op)):
                yield found
            else:
                for inner in op.blocks:
                    yield from self.within(inner, dependence)


def is_worth_sharing(loop: Loop, nesting: Nesting) -> bool:
    if loop.attrs.keys() & _NOT_THE_LONG_LOOP or not loop.attrs.keys() & _WORTH_SHARING:
        return False
    # An array deep inside other loops is a row or a point, and the test would cost more than it.
    around = [x for x in nesting.loops(loop) if not x.attrs.keys() & {*_NOT_THE_LONG_LOOP, "again"}]
    in_an_array = any(x.attrs.keys() & {"array", "serial"} for x in around[1:])
    return "parallel" in loop.attrs or (len(around) <= _depth(loop) and not in_an_array)


def _in_step_with(sharing: Sharing, chosen: list[Sharing]) -> list[Sharing]:
    """The like nests of one time loop. If only some were shared, data would hop between caches."""

    def family(each: Sharing) -> tuple[object, int]:
        around = (x for x in each.nesting.loops(each.loop) if not x.attrs.keys() & _WORTH_SHARING)
        return next(around, each), each.work.innermost[0]

    return [each for each in chosen if family(each) == family(sharing)]


def _prepare(sharing: Sharing, least_cost: float) -> None:
    """Give the loop operands that stand for nothing else, which each part may then replace."""
    loop, nesting = sharing.loop, sharing.nesting
    b = Builder(position=loop.position)
    cost = sharing.work.per_iteration(b, least_cost)
    cost = b("select", all_hold(b, sharing.assumed), cost, 0)

    def own(value: Value, name: str) -> Value:
        return b.effect("per_part", value).add_result(value.type, name)

    names = ["first", "stop", *(param.name or "total" for param in loop.carried)]
    loop.args = list(map(own, loop.args, names))
    sharing.cost = own(cost, "cost")
    for buffer, updates in sharing.atomics.items():
        sharing.flags[buffer] = own(FALSE, f"{buffer.name}_is_shared")
        for update in updates:
            _add_atomic_form(update, sharing.flags[buffer], nesting)
    ops = nesting.block_of[loop].ops
    ops[ops.index(loop) : ops.index(loop)] = b.block.ops
    loop.attrs["threads"] = sharing


def _add_atomic_form(update: Op, is_shared: Value, nesting: Nesting) -> None:
    choice, atomic = Builder(position=update.position).branch(is_shared), clone(update, {})
    atomic.attrs["atomic"] = True
    choice.blocks[0].ops, choice.blocks[1].ops = [atomic], [update]
    ops = nesting.block_of[update].ops
    ops[ops.index(update)] = choice
