"""Decides which loads the reverse sweep can repeat, and from where.

A load can be repeated if nothing overwrites its cell first. If something does, it may still be
repeated from a snapshot: a copy of the box that its loop nest reads, made before the nest.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import takewhile

from enzpy.analysis.dependence import Dependence
from enzpy.analysis.linear import Linear, combine, constant_of, unknowns
from enzpy.ir import opcodes
from enzpy.ir.broadcasting import unspread
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, Block, For, Loop, Op, Slot, Value, const
from enzpy.ir.traverse import walk

_MOST_WRITES = 60  # with more writes than this to compare, assume the worst
_WIDEST_HALO = 8


@dataclass
class _Extent:
    """The indices that loads take on one axis, both ends included."""

    low: Linear
    high: Linear
    swept: bool  # as opposed to a few fixed indices


@dataclass(eq=False)
class Snapshot:
    nest: For
    buffer: Value
    box: list[_Extent]
    loads: list[Op] = field(default_factory=list)

    @property
    def swept_axes(self) -> int:
        return sum(extent.swept for extent in self.box)

    @property
    def fixed_cells(self) -> int:
        cells = 1
        for extent in self.box:
            cells *= (
                1 if extent.swept else 1 + (constant_of(combine(extent.high, extent.low, -1)) or 0)
            )
        return cells


class Reloading:
    def __init__(
        self, dependence: Dependence, joint: set[Block], at_risk: set[Value] | None
    ) -> None:
        """In split mode, `at_risk` holds the parameters that may change between the passes."""
        self.dependence, self.joint, self.at_risk = dependence, joint, at_risk
        self.nesting, self.aliases = dependence.nesting, dependence.aliases
        self._writes: dict[Hashable, list[Op]] = defaultdict(list)
        for op in self.nesting.order:
            if op.code in opcodes.WRITES:
                for region in self.aliases.regions(op.args[0]):
                    self._writes[region].append(op)
        self._ends: dict[Block, int] = {}
        self._intact: dict[Op, bool] = {}
        self._snapshots: dict[tuple[Loop, Value], list[Snapshot]] = {}

    def path(self, op: Op) -> list[Op]:
        """The operations around `op` that its nearest joint block holds, outermost first."""
        path: list[Op] = []
        while self.nesting.block_of[op] not in self.joint:
            op = self.nesting.owner[self.nesting.block_of[op]]
            path.insert(0, op)
        return path

    def is_intact(self, load: Op) -> bool:
        if load not in self._intact:
            self._intact[load] = self._is_intact(load)
        return self._intact[load]

    def _is_intact(self, load: Op) -> bool:
        buffer, path = load.args[0], self.path(load)
        if buffer.made_by("push_frame") or "restored" in load.attrs:
            return True
        writes = self._writes_until_reversed(buffer, load)
        fixed = len(self.nesting.loops(path[0] if path else load))
        return (
            writes is not None
            and len(writes) <= _MOST_WRITES
            and not any(self.dependence.may_run_after(load, op, fixed) for op in writes)
        )

    def outlasts(self, buffer: Value, loop: Loop) -> bool:
        """Whether the reverse of `loop` will find `buffer` as `loop` leaves it."""
        writes = self._writes_until_reversed(buffer, loop)
        return writes is not None and (
            not writes if self.path(loop) else all(loop in self.nesting.loops(x) for x in writes)
        )

    def _writes_until_reversed(self, buffer: Value, reader: Op) -> list[Op] | None:
        """Those that may come between `reader` and its reverse. None if the array may be gone."""
        path = self.path(reader)
        if any(self.nesting.home(buffer) in op.blocks for op in path):
            return None
        top = path[0] if path else reader
        scope = self.nesting.block_of[top]
        if self.at_risk is not None and scope is self.nesting.root:
            is_ours = buffer.op is not None and buffer.op.attrs.get("slot") is not None
            is_ours &= self.dependence.function.target in ("cpu", "offload")  # or a thread ends
            if buffer in self.at_risk or (buffer.op is not None and not is_ours):
                return None
        order = self.nesting.order
        if scope not in self._ends:
            self._ends[scope] = max(order[op] for op in walk(scope.ops[-1:]))
        writes = dict.fromkeys(
            op
            for region in self.aliases.regions(buffer)
            for op in self._writes[region]
            if order[top] <= order[op] <= self._ends[scope]
        )
        return list(writes)

    def snapshot_for(self, load: Op) -> Snapshot | None:
        buffer = load.args[0]
        if opcodes.is_pool(buffer):
            return None
        for nest in filter(self._can_copy_before, self.path(load)):
            if isinstance(nest, For) and nest not in self.nesting.loops_of(buffer):
                if (nest, buffer) not in self._snapshots:
                    self._snapshots[nest, buffer] = self._plan_snapshots(nest, buffer)
                for snapshot in self._snapshots[nest, buffer]:
                    if load in snapshot.loads:
                        return snapshot
        return None

    def _can_copy_before(self, nest: Op) -> bool:
        """One thread of a GPU has no room for an array."""
        target = self.dependence.function.target
        in_a_thread = any(x.attrs.keys() & {"parallel", "array"} for x in self.nesting.loops(nest))
        return target == "cpu" or (target == "offload" and not in_a_thread)

    def _plan_snapshots(self, nest: For, buffer: Value) -> list[Snapshot]:
        inside = [op for op in walk([nest]) if op.code in opcodes.ACCESSES]
        inside = [op for op in inside if self.aliases.may_alias(op.args[0], buffer)]
        writes, fixed = [op for op in inside if op.code != "load"], len(self.nesting.loops(nest))
        # A copy made ahead of the nest serves the loads that no write in the nest gets to first.
        loads = [
            op
            for op in inside
            if op.code == "load"
            and op.args[0] is buffer
            and len(writes) <= _MOST_WRITES
            and not any(self.dependence.may_run_after(write, op, fixed) for write in writes)
        ]
        snapshots: list[Snapshot] = []

        def depth(load: Op) -> int:
            return len(self.nesting.loops(load)) - fixed

        for load in sorted(loads, key=lambda load: not self._is_dense(load, nest)):
            box = [
                self._extent(self.dependence.ranges.linear(i), nest) for i in opcodes.indices(load)
            ]
            for snapshot in snapshots:
                wider = [_hull(old, new) for old, new in zip(snapshot.box, box, strict=True)]
                if None not in wider:
                    snapshot.box = [extent for extent in wider if extent]
                    snapshot.loads.append(load)
                    break
            else:
                if None not in box and self._is_dense(load, nest):
                    snapshots.append(
                        Snapshot(nest, buffer, [extent for extent in box if extent], [load])
                    )
                elif (depth(load) > len(box) and self._is_affine(load, nest)) or (
                    depth(load) > 1 and "entries" in nest.attrs
                ):
                    whole = [_Extent({}, {_WHOLE: 1}, True) for _ in box]
                    snapshots.append(Snapshot(nest, buffer, whole, [load]))
        return snapshots

    def _varying(self, form: Linear, nest: For) -> list[Value]:
        return [unknown for unknown in unknowns(form) if nest in self.nesting.loops_of(unknown)]

    def _is_affine(self, load: Op, nest: For) -> bool:
        """Whether an array operation makes `load` from counters alone, as a convolution does."""
        pending = [index for index in opcodes.indices(load) if nest in self.nesting.loops_of(index)]
        for value in pending:
            if value.op is not None and value.made_by("add", "sub", "mul", "spread"):
                pending += [arg for arg in value.op.args if nest in self.nesting.loops_of(arg)]
            elif not _is_counter(value):
                return False
        return bool(self.nesting.loops(load)[-1].attrs.keys() & {"array", "serial"})

    def _is_dense(self, load: Op, nest: For) -> bool:
        """Whether the nest visits most of the load's box, so that copying it wastes little."""
        counters: list[Value] = []
        for index in opcodes.indices(load):
            form = self.dependence.ranges.linear(index)
            varying = self._varying(form, nest)
            if len(varying) > 1 or any(not _sweeps(u) or abs(form[u]) > 1 for u in varying):
                return False
            counters += map(unspread, varying)
        return len(counters) == len(set(counters))

    def _extent(self, form: Linear, nest: For) -> _Extent | None:
        low, high = self._bound(form, nest, upper=False), self._bound(form, nest, upper=True)
        return (
            None
            if low is None or high is None
            else _Extent(low, high, bool(self._varying(form, nest)))
        )

    def _bound(self, form: Linear, nest: For, upper: bool) -> Linear | None:
        ranges = self.dependence.ranges
        while varying := self._varying(form, nest):
            unknown = max(varying, key=lambda value: self.nesting.order[value.op])  # type: ignore[index]
            op = unknown.op
            assert op is not None
            if _is_counter(unknown):
                ends = ranges.linear(op.args[0]), combine(ranges.linear(op.args[1]), {}, plus=-1)
            elif op.code == "spread" or (
                op.code == "mod"
                and ranges.proves(
                    combine(ranges.linear(op.args[1]), {}, plus=-1), ranges.facts_at[op]
                )
            ):
                ends = {}, combine(ranges.linear(op.args[1]), {}, plus=-1)
            else:
                return None
            end = ends[upper == (form[unknown] > 0)]
            form = combine(form, combine(end, {unknown: 1}, -1), form[unknown])
        return form

    def _length(self, b: Builder, buffer: Value, axis: int, nest: For) -> Value:
        """Swapped buffers mostly have one shape, which then need not be taped."""
        roots = self.aliases.roots(buffer)
        are_plain = all(r.type == buffer.type and (not r.op or r.made_by("alloc")) for r in roots)
        if are_plain and not self.aliases.reshapes(buffer):
            order = self.nesting.order
            earlier = takewhile(lambda op: order.get(op, -1) < order[nest], self.nesting.root.ops)
            outside = [op for op in earlier if op.code == "dim" and op.attrs["axis"] == axis]
            known = {op.args[0]: op.result for op in outside}
            lengths = {root.op.args[axis] if root.op else known.get(root) for root in roots}
            only = lengths.pop()
            if not lengths and only is not None and only.made_by("dim") and only.op in outside:
                return only
        return b.dim(buffer, axis)

    def take(self, snapshot: Snapshot) -> dict[Op, list[Op]]:
        """Insert the copy. Returns what it adds beside each load: last, a load from the copy."""
        b, buffer = Builder(position=snapshot.nest.position), snapshot.buffer
        origins, shape = [], []
        for axis, extent in enumerate(snapshot.box):
            # Clamped, because a nest may run zero times or skip the loads at its edges.
            near_start = (
                extent.swept
                and (constant_of(extent.low) or 0) <= _WIDEST_HALO
                and not unknowns(extent.low)
            )
            origins.append(ZERO if near_start else b("max", _materialise(b, extent.low), 0))
            end = self._length(b, buffer, axis, snapshot.nest)
            if _WHOLE not in extent.high:
                end = b("min", _materialise(b, combine(extent.high, {}, plus=1)), end)
            shape.append(b("sub", end, origins[-1]))
        block = self.nesting.block_of[snapshot.nest]
        code = "alloc" if block in self.joint else "push_frame"
        type_ = buffer.buffer_type._replace(layout="C")
        copy = b.effect(code, *shape, slot=Slot(), zeroed=False, tape=True).add_result(
            type_, f"{buffer.name}_saved"
        )
        with b.nest(shape) as index:
            b.store(
                copy,
                index,
                b.load(buffer, [b("add", *pair) for pair in zip(index, origins, strict=True)]),
            )
        place = block.ops.index(snapshot.nest)
        block.ops[place:place] = b.block.ops
        twins = {}
        for load in snapshot.loads:
            beside = Builder(position=load.position)
            beside.load(
                copy, [beside("sub", *pair) for pair in zip(load.args[1:], origins, strict=True)]
            )
            twins[load] = beside.block.ops
            ops = self.nesting.block_of[load].ops
            ops[ops.index(load) : ops.index(load)] = beside.block.ops
        return twins


_WHOLE = "the whole axis"


def _is_counter(value: Value) -> bool:
    return isinstance(value.op, For) and value is value.op.counter


def _sweeps(index: Value) -> bool:
    return _is_counter(unspread(index))


def _hull(old: _Extent, new: _Extent | None) -> _Extent | None:
    """The extent that holds both, unless it would be much larger than `old`."""
    if _WHOLE in old.high:
        return old
    if new is not None:
        below, above = (
            constant_of(combine(new.low, old.low, -1)),
            constant_of(combine(new.high, old.high, -1)),
        )
        if below is not None and above is not None and max(abs(below), abs(above)) <= _WIDEST_HALO:
            return _Extent(
                new.low if below < 0 else old.low,
                new.high if above > 0 else old.high,
                old.swept or new.swept,
            )
    ends = unknowns(old.high)
    if old.swept and not unknowns(old.low) and ends and all(end.made_by("dim") for end in ends):
        return _Extent({}, {_WHOLE: 1}, True)
    return None


def _materialise(b: Builder, form: Linear) -> Value:
    total: Value = ZERO
    for unknown, coefficient in form.items():
        if unknown is not None:
            total = b("add", total, b("mul", unknown, coefficient, exact=True))
    return b("add", total, const(form.get(None, 0)))
