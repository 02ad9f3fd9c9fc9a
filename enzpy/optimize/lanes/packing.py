"""Turns a block of an array's rows on its side, so that the lanes lie next to each other."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from enzpy.analysis.dependence import commute
from enzpy.analysis.strides import follows_counter, is_contiguous
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import For, Op, Value, const
from enzpy.ir.types import BufferType
from enzpy.optimize.lanes.survey import Survey


@dataclass(eq=False)
class Pack:
    """Accesses of one array that reach the same cells, each from its own inner loops."""

    accesses: dict[Op, list[For]]

    @property
    def first(self) -> Op:
        return next(iter(self.accesses))

    @property
    def only_adds(self) -> bool:
        return all(op.code == "accumulate" and commute(op, op) for op in self.accesses)


def plan_packs(plan: Survey) -> list[Pack]:
    groups: dict[Hashable, Pack] = defaultdict(lambda: Pack({}))
    for access in plan.outside_accesses:
        index = opcodes.indices(access)
        counters = plan.counters_in(index) or []
        is_strided = plan.loop in counters and not is_contiguous(access, plan.loop, plan.varying)
        if is_strided and plan.is_unguarded(access):
            loops = counters[1:]
            key = (
                access.args[0],
                *(_pattern(plan, i, loops) for i in index),
                *(x.stop for x in loops),
            )
            groups[key].accesses[access] = loops
    return [pack for pack in groups.values() if _is_safe(plan, pack)]


def _pattern(plan: Survey, value: Value, loops: list[For]) -> Hashable:
    if value not in plan.inside or value is plan.loop.counter:
        return value
    assert value.op is not None
    if isinstance(value.op, For):
        return loops.index(value.op)
    return value.op.code, *(_pattern(plan, arg, loops) for arg in value.op.args)


def _is_safe(plan: Survey, pack: Pack) -> bool:
    """Other accesses must not notice the delay, and a cell that is stored must have one copy."""
    buffer = pack.first.args[0]
    related = [op for op in plan.outside_accesses if not plan.aliases.distinct(op.args[0], buffer)]
    if all(commute(op, other) for op in pack.accesses for other in related):
        return True
    index = opcodes.indices(pack.first)
    return (
        len(related) == len(pack.accesses)
        and plan.aliases.index_alike(buffer, buffer)
        and all(
            any(follows_counter(i, loop, plan.inside) for i in index)
            for loop in (plan.loop, *pack.accesses[pack.first])
        )
    )


class Packer:
    """Writes one pack's array, and the copies in and out of it."""

    def __init__(self, b: Builder, plan: Survey, pack: Pack, first: Value, width: Value) -> None:
        self.plan, self.pack, self.first, self.width = plan, pack, first, width
        self.source, self.loops = pack.first.args[0], pack.accesses[pack.first]
        shape = [*(loop.stop for loop in self.loops), const(plan.lanes)]
        type_ = BufferType(self.source.buffer_type.element, len(shape))
        self.buffer = b.alloc(type_, shape, pack.only_adds, f"{self.source.name or 'array'}_lanes")
        fills = pack.first.code == "store" and len(plan.nesting.loops(pack.first)) == len(
            self.loops
        )
        if not pack.only_adds and not fills:
            self._copy(b, inward=True)

    def finish(self, b: Builder) -> None:
        if any(op.code != "load" for op in self.pack.accesses):
            self._copy(b, inward=False)

    def _copy(self, b: Builder, inward: bool) -> None:
        with b.nest([*(loop.stop for loop in self.loops), self.width], mark="lanes") as place:
            known = dict(zip((loop.counter for loop in self.loops), place, strict=False))
            known[self.plan.loop.counter] = b("add", place[-1], self.first)
            index = [self.plan.recomputed(b, i, known) for i in opcodes.indices(self.pack.first)]
            if inward:
                b.store(self.buffer, place, b.load(self.source, index))
            else:
                code = "accumulate" if self.pack.only_adds else "store"
                b.effect(code, self.source, *index, b.load(self.buffer, place))
