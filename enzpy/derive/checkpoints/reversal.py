"""Rewrites both sweeps of a marked loop.

The forward loop takes snapshots as it goes. Each iteration of the reverse loop brings the state up
to its step from the last snapshot, taking others on the way. Then it runs that step once more, so
its body holds both sweeps. Steps that run again write only to copies.
"""

from collections.abc import Iterator

from enzpy.analysis.dependence import Dependence
from enzpy.derive.checkpoints.journal import keep_journal
from enzpy.derive.checkpoints.marks import mark_of
from enzpy.derive.checkpoints.slices import Slice, happens_once
from enzpy.derive.checkpoints.snapshots import POSITION, Snapshots, State, copy_of, frame
from enzpy.derive.checkpoints.state import Memory, is_journal, source_of
from enzpy.derive.fusion import fuse_sweeps
from enzpy.derive.reloading import Reloading
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ONE, ZERO, Block, For, Function, Loop, Op, Slot, Value, While
from enzpy.ir.traverse import captured, substitute_in, walk
from enzpy.ir.types import INT
from enzpy.optimize.dead_code import remove_dead_code
from enzpy.optimize.invariants import hoist_invariants


def reverse_from_snapshots(
    function: Function,
    joint: set[Block],
    partials: set[Op],
    at_risk: set[Value] | None,
    optimize: bool,
) -> None:
    """Outer loops come first. The arguments are as for `plan_tape`."""
    while pair := next(_marked_pairs(function), None):
        forward, reverse = pair
        hoist_invariants(function)  # so that the body asks no array from outside for its shape
        needed = Slice(Memory(forward, Dependence(function)), captured(reverse.body), True)
        if unique := [x for x in needed.values if x.op in needed.ops and happens_once(x.op)]:
            keep_journal(function, unique)
        copies = _Reversal(forward, reverse, Reloading(Dependence(function), joint, at_risk)).run()
        partials.update(copies[op] for op in [*partials] if op in copies)
        joint.add(reverse.body)
        remove_dead_code(function)
        if optimize:
            fuse_sweeps(reverse.body, Dependence(function), joint)


def _marked_pairs(function: Function) -> Iterator[tuple[Loop, For]]:
    ops = dict.fromkeys(walk(function.body.ops))
    for op in ops:
        if isinstance(op, For) and (forward := op.attrs.get("mirror")) in ops and mark_of(forward):
            yield forward, op


class _Reversal:
    def __init__(self, forward: Loop, reverse: For, reloading: Reloading) -> None:
        self.forward, self.reverse, self.reloading = forward, reverse, reloading
        self.nesting, self.memory = reloading.nesting, Memory(forward, reloading.dependence)
        wanted = captured(reverse.body)
        self.advancing = Slice(self.memory, wanted, every_step=True)
        self.taping = Slice(self.memory, wanted, every_step=False)
        used = (*self.advancing.outer_buffers, *self.taping.outer_buffers)
        self.outer = list(dict.fromkeys(source_of(x, self.memory.inside) for x in used))
        changing = [x for x in self.outer if x in self.memory.changing]
        is_joint = self.nesting.block_of[forward] in reloading.joint
        self.lasting = "alloc" if is_joint else "push_frame"
        self.snapshots = Snapshots(self.memory, [*self.advancing.carried, *changing], self.lasting)
        self.fixed: State = {}  # what every copy of the body has in place of an array from outside
        self.families: dict[Slot, Slot] = {}
        # What goes ahead of each loop and behind it.
        self.before, self.after, self.before_reverse = (
            Builder(position=forward.position) for _ in range(3)
        )

    def run(self) -> dict[Op, Op]:
        """Returns the copies in the taped step."""
        forward, reverse, mark = self.forward, self.reverse, mark_of(self.forward)
        assert mark is not None
        forward.body.ops.remove(mark)
        for op in (op for op in self.advancing.ops if op.code == "stride"):
            if op.args[0].buffer_type.layout == "A":  # a copy has other strides
                what = "a strided array whose layout it depends on"
                raise self.snapshots.refusal(what, "Use `np.ascontiguousarray` ahead of the loop.")
        for buffer in self.outer:
            self._stand_in_for(buffer)
        b, state = Builder(position=forward.position), State()
        taking = Builder(position=forward.position)
        if self.snapshots.parts:
            state = self._restore(b, *self._take_snapshots(taking, mark))
        mapping = {forward.counter: reverse.counter, **self.fixed, **state}
        first = len(b.block.ops)
        copies = self.taping.emit(b, mapping, self.families)
        for op in b.block.ops[first:]:
            if op.code in ("alloc", "push_frame"):  # nothing outlives this step
                op.code, op.attrs["slot"] = "alloc", Slot()
        substitute_in(reverse.body, {x: y for x, y in mapping.items() if x in self.memory.inside})
        for op in walk(reverse.body.ops):
            if op.attrs.get("mirror") in copies:
                op.attrs["mirror"] = copies[op.attrs["mirror"]]
        del reverse.attrs["mirror"]
        forward.attrs["checkpointed"] = reverse.attrs["checkpointed"] = True
        reverse.body.ops[:0], forward.body.ops[:0] = b.block.ops, taking.block.ops
        self._surround(forward, self.before.block.ops, self.after.block.ops)
        self._surround(reverse, self.before_reverse.block.ops, [])
        return copies

    def _surround(self, op: Op, before: list[Op], after: list[Op]) -> None:
        ops = self.nesting.block_of[op].ops
        ops[ops.index(op) : ops.index(op) + 1] = [*before, op, *after]

    def _stand_in_for(self, buffer: Value) -> None:
        if buffer in self.memory.scratch or (
            buffer in self.memory.settled and not self._lasts(buffer)
        ):
            kept, b = copy_of(self.after, self.lasting, buffer, Slot(), "saved", buffer), self.after
            if buffer in self.memory.scratch:
                b, shape = self.before_reverse, self.after.shape(buffer)
                kept, saved = frame(b, "alloc", buffer, shape, Slot(), "again"), kept
                b.copy(saved, kept, shape)
            self.fixed[buffer] = self.before_reverse("relayout", kept, to=buffer.type)
        elif buffer in self.memory.changing and (pool := buffer.made_by("pool")):
            b, family = Builder(position=pool.position), pool.attrs["family"]
            own = self.families.setdefault(family, Slot())
            self.fixed[buffer] = b.new_pool(buffer.buffer_type, pool.args, own, zeroed=False)
            self._surround(pool, [], b.block.ops)

    def _lasts(self, buffer: Value) -> bool:
        """Whether the reverse sweep will find a settled array as the loop left it."""
        reads = [op for op in self.memory.reads_of(buffer) if op in self.advancing.ops]
        return is_journal(buffer) or (
            self.reloading.outlasts(buffer, self.forward)
            or (
                bool(reads)
                and all(op.code == "load" and op.args[0] is buffer for op in reads)
                and all(map(self.reloading.is_intact, reads))
            )
        )

    def _position(self, b: Builder, counter: Value) -> Value:
        loop = self.forward
        if loop.descending:
            return b("sub", b("sub", loop.stop, 1), counter)
        return b("sub", counter, loop.start)

    def _take_snapshots(self, b: Builder, mark: Op) -> tuple[Value, Value]:
        """Gives how many there may be, and the depth of the last as the reverse sweep finds it."""
        forward, snapshots, before, after = self.forward, self.snapshots, self.before, self.after
        inits = dict(zip(forward.carried, forward.inits, strict=True))
        initial = {part: inits.get(part, part) for part in snapshots.parts}
        # A loop of unknown length keeps its first state alone, and the reverse sweep starts there.
        is_counted = not isinstance(forward, While)
        counting, stop = (before, forward.stop) if is_counted else (after, forward.results[-1])
        steps, size = counting("sub", stop, forward.start), snapshots.size(before, initial)
        count = counting.integer("snapshot_count", steps, *mark.args[1:], size, workspace=True)
        count.name = "snapshots"
        snapshots.make_tables(counting, snapshots.take_first(before, initial), count)
        if not is_counted:
            return count, ZERO
        tops, slot = snapshots.tops(before), Slot()
        state = {part: part for part in snapshots.parts}
        last = self._snapshot_when_due(before, b, forward, state, (ZERO, ZERO, steps, count))
        after.effect("push", last, slot=slot)
        b = self.before_reverse
        depth = b.effect("pop", slot=slot, once=True).add_result(INT, "depth")
        with b.inside(b.branch(b("eq", depth, 0)).blocks[0]):  # as when they have been used up
            snapshots.rewind(b, tops)
        return count, depth

    def _snapshot_when_due(
        self, ahead: Builder, b: Builder, loop: Loop, state: State, plan: tuple[Value, ...]
    ) -> Value:
        """The `plan` is the last snapshot's depth and position, the steps to reverse and the count.

        Gives the last depth after `loop`, which begins at that position.
        """
        first, start, steps, count = plan

        def following(b: Builder, position: Value, depth: Value) -> Value:
            left = b("sub", steps, position), b("sub", count, depth)
            return b("add", position, b.integer("next_snapshot", *left))

        depth, last = loop.carry(first, "depth")
        due, _ = loop.carry(following(ahead, start, first), "due")
        choice = b.branch(b("eq", self._position(b, loop.counter), due))
        with b.inside(choice.blocks[0]):
            deeper = b("add", depth, 1)
            self.snapshots.push(b, state, due, deeper)
            later = following(b, due, deeper)
        loop.set_next(depth, choice.merge(deeper, depth, "depth"))
        loop.set_next(due, choice.merge(later, due, "due"))
        return last

    def _restore(self, b: Builder, count: Value, last: Value) -> State:
        """The state at the start of the step that is about to be reversed."""
        snapshots, (depth, _) = self.snapshots, self.reverse.carry(last, "depth")
        position, start = (
            self._position(b, self.reverse.counter),
            snapshots.number(b, POSITION, depth),
        )
        shapes = {x: snapshots.shape(b, x, depth) for x in snapshots.buffers}
        tops, arrays = snapshots.tops(b), snapshots.pop(b, shapes, depth)
        for pool in filter(opcodes.is_pool, shapes):
            own = self.fixed[pool]
            assert own.op is not None
            b.effect("claim", shapes[pool][0], family=own.op.attrs["family"])
            b.copy(arrays.pop(pool), own, shapes[pool])
        numbers = {x: snapshots.number(b, x, depth) for x in snapshots.parts if not x.is_buffer}
        working = {x: frame(b, "alloc", x, shapes[x], Slot(), "again") for x in arrays}
        choice = b.branch(b("and", b("eq", start, position), b("gt", depth, 0)))
        with b.inside(choice.blocks[0]):  # its last use, so the step may overwrite it
            at_hand = numbers | snapshots.as_references(b, arrays, shapes, depth)
            shallower = b("sub", depth, 1)
        with b.inside(choice.blocks[1]):
            snapshots.rewind(b, tops)
            for buffer, copy in working.items():
                b.copy(arrays[buffer], copy, shapes[buffer])
            state = numbers | snapshots.as_references(b, working, shapes, depth)
            state, deeper = self._advance(b, state, (depth, start, b("add", position, ONE), count))
        self.reverse.set_next(depth, choice.merge(shallower, deeper, "depth"))
        return {x: choice.merge(at_hand[x], state[x], x.name) for x in state}

    def _advance(self, b: Builder, state: State, plan: tuple[Value, ...]) -> tuple[State, Value]:
        forward, target = self.forward, self.reverse.counter
        if forward.descending:
            bounds = b("add", target, 1), b("sub", forward.stop, plan[1])
        else:
            bounds = b("add", forward.start, plan[1]), target
        loop = Builder(position=b.position).for_loop(*bounds, forward.descending, target.name)
        loop.attrs["again"] = True
        lanes = {x: loop.carry(state[x], x.name) for x in self.advancing.carried}
        mapping = self.fixed | state | {x: param for x, (param, _) in lanes.items()}
        body = Builder(loop.body, b.position)
        depth = self._snapshot_when_due(b, body, loop, mapping, plan)
        mapping[forward.counter] = loop.counter
        self.advancing.emit(body, mapping, self.families)
        for original, (param, _) in lanes.items():
            following = forward.body.yields[forward.carried.index(original)]
            loop.set_next(param, mapping.get(following, following))
        b.append(loop)
        return state | {x: result for x, (_, result) in lanes.items()}, depth
