"""The part of a loop's body that has to run again, and copies of it that have no effects."""

from collections.abc import Iterable

from enzpy.derive.checkpoints.state import Memory, source_of
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Const, Loop, Op, Slot, Value, While
from enzpy.ir.traverse import clone, merge_inputs, walk


def happens_once(op: Op) -> bool:
    """Whether its results cannot be had again by running it again."""
    if op.code == "apply" and op.attrs["routine"].quiet() is not op.attrs["routine"]:
        return False
    return op.code == "new_id" or opcodes.has_effects(op)


class Slice:
    """What the `wanted` values of one step depend on: within it, or else in `every_step`."""

    def __init__(self, memory: Memory, wanted: Iterable[Value], every_step: bool) -> None:
        self.memory, self.loop, self.every_step = memory, memory.loop, every_step
        self.nesting = memory.dependence.nesting
        self.ops: set[Op] = set()
        self.values: dict[Value, None] = {}
        self._pending: list[Value | Op] = [x for x in wanted if x in memory.inside]
        while self._pending:
            item = self._pending.pop()
            if isinstance(item, Value):
                self._need_value(item)
            elif item is not self.loop and item not in self.ops:
                self._need_op(item)
        self._keep_checks_and_marks()

    def _need_value(self, value: Value) -> None:
        if value in self.values or isinstance(value, Const):
            return
        self.values[value] = None
        if value in self.loop.carried and self.every_step:
            self._pending.append(self.loop.body.yields[self.loop.carried.index(value)])
        elif value.op is not None and value.op is not self.loop and value in self.memory.inside:
            self._pending += [value.op, *(merge_inputs(value) or ())]

    def _need_op(self, op: Op) -> None:
        self.ops.add(op)
        self._pending.append(self.nesting.owner[self.nesting.block_of[op]])
        if happens_once(op):
            return
        self._pending += op.args[: 2 if op.blocks else None]
        if isinstance(op, While):
            self._pending.append(op.carried[0])
        if op.code == "load" or op.code in opcodes.OPAQUE:
            for buffer in (arg for arg in op.args if arg.is_buffer):
                self._pending += (x for x in self.memory.writes_of(buffer) if self._reaches(x, op))
        elif op.code in opcodes.WRITES and (pool := op.args[0].made_by("pool")):
            claims = (x for x in walk(self.loop.body.ops) if x.code == "claim")
            self._pending += (x for x in claims if x.attrs["family"] is pool.attrs["family"])
        elif op.code == "push_frame" or (op.code == "alloc" and "tape" in op.attrs):
            self._pending += self.memory.writes_of(op.result)  # the reverse sweep reads it

    def _reaches(self, write: Op, read: Op) -> bool:
        if source_of(write.args[0], self.memory.inside) in self.memory.settled:
            return False
        if self.every_step:
            return True
        depth, pair = len(self.nesting.loops(self.loop)) + 1, (write.args[0], read.args[0])
        are_fixed = read.code == "load" and all(
            len(self.nesting.loops_of(x)) <= depth for x in pair
        )
        if are_fixed and self.memory.aliases.distinct(*pair):
            return False
        around = self.nesting.loops(write)[depth:]
        shares_a_loop = bool(around) and around[0] in self.nesting.loops(read)
        return shares_a_loop or self.nesting.order[write] < self.nesting.order[read]

    def _keep_checks_and_marks(self) -> None:
        """A sum may round otherwise in a copy of its loop, and an index may follow from it."""
        for op in walk(self.loop.body.ops):
            parent = self.nesting.parent(op)
            is_mark = op.code == "checkpoint" and not self.every_step and parent is not self.loop
            if not is_mark and op.attrs.get("error") != "IndexError":
                continue
            pure: list[Op] = []
            is_run = parent is self.loop or parent in self.ops
            if is_run and all(self._is_at_hand(arg, pure) for arg in op.args):
                self.ops.update([op, *pure])
                self.values.update(dict.fromkeys(x for each in (op, *pure) for x in each.args))

    def _is_at_hand(self, value: Value, pure: list[Op]) -> bool:
        op = value.op
        if value in self.values or op in pure:
            return True
        if op is None or value not in self.memory.inside:
            return not value.is_buffer
        if isinstance(op, Loop) or op.code not in opcodes.PURE:
            return isinstance(op, Loop) and value is op.counter
        pure.append(op)
        return all(self._is_at_hand(arg, pure) for arg in op.args)

    @property
    def carried(self) -> list[Value]:
        return [param for param in self.loop.carried if param in self.values]

    @property
    def outer_buffers(self) -> list[Value]:
        return [x for x in self.values if x.is_buffer and x not in self.memory.inside]

    def emit(
        self, b: Builder, mapping: dict[Value, Value], families: dict[Slot, Slot]
    ) -> dict[Op, Op]:
        """Append a copy. All its loops and branches stay, for the reverse sweep to mirror."""
        for buffer in self.outer_buffers:
            _view_again(b, buffer, mapping)
        copies: dict[Op, Op] = {}
        made = [clone(op, mapping, copies) for op in self.loop.body.ops]
        dropped = {copy for op, copy in copies.items() if op not in self.ops and not op.blocks}
        for op, copy in copies.items():
            for block in copy.blocks:
                block.ops = [inner for inner in block.ops if inner not in dropped]
            if op.code == "push_frame":
                copy.attrs["slot"] = Slot()
            elif op.code == "claim" and op in self.ops:
                copy.attrs["family"] = families[op.attrs["family"]]
            elif op.code == "apply":
                copy.attrs["routine"] = op.attrs["routine"].quiet()
                copy.attrs.pop("checked", None)
        b.block.ops += [op for op in made if op not in dropped]
        return copies


def _view_again(b: Builder, reference: Value, mapping: dict[Value, Value]) -> None:
    if reference not in mapping and (view := reference.made_by("reshaped", "relayout")):
        _view_again(b, view.args[0], mapping)
        b.append(clone(view, mapping))
