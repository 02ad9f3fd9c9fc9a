"""Writes the code that brings forward values into the reverse sweep.

A value in counted loops goes in a frame: an array with an axis for each loop, taken off its tape
before the loops start. So the loops themselves only index, and may run in either direction.
"""

from functools import partial

from enzpy.ir.builder import Builder
from enzpy.ir.naming import name_for
from enzpy.ir.nodes import Block, For, Function, If, Op, Slot, Value
from enzpy.ir.traverse import Nesting, free_values, substitute_in
from enzpy.ir.types import BufferType


def restore_values(function: Function, joint: set[Block], recipes: dict[Value, Op]) -> None:
    """Repeat the operation in `recipes` for a value that has one, and tape any other."""
    _Restorer(function, joint, recipes).run()


class _Restorer:
    def __init__(self, function: Function, joint: set[Block], recipes: dict[Value, Op]) -> None:
        self.nesting, self.joint, self.recipes = Nesting(function.body), joint, recipes
        self.mirrors = {
            op.attrs.pop("mirror"): op for op in self.nesting.order if "mirror" in op.attrs
        }
        self.restored: dict[Value, Value] = {}
        self.ahead_of: dict[Op, list[Op]] = {}
        self.behind: dict[Op | Block, list[Op]] = {}  # after an operation, or first in a block

    def run(self) -> None:
        pairs = []
        # Inner blocks first: what they recompute adds to what the outer ones must restore.
        for forward, reverse in reversed(self.mirrors.items()):
            for home, block in zip(forward.blocks, reverse.blocks, strict=True):
                self.restored = dict(zip(home.params[:1], block.params[:1], strict=True))
                self.fill(home, block)
                pairs.append((block, self.restored))
        for block in (self.nesting.root, *self.nesting.owner):
            ops = list(self.behind.get(block, ()))
            for op in block.ops:
                ops += [*self.ahead_of.get(op, ()), op, *self.behind.get(op, ())]
            block.ops = ops
        for block, restored in pairs:
            substitute_in(block, restored)

    def fill(self, home: Block, block: Block) -> None:
        """Restore the values of `home` in its mirror, each just before its first use."""
        ops, block.ops = block.ops, []
        b = Builder(block)
        for original in ops:
            for op in (*self.ahead_of.pop(original, ()), original):
                for value in free_values([op]):
                    self.restore(b, home, value)
                block.ops.append(op)
        for value in block.yields:  # under a constant seed, an adjoint may be a forward value
            self.restore(b, home, value)

    def restore(self, b: Builder, home: Block, value: Value) -> None:
        stack = [value]
        while stack:
            value = stack[-1]
            recipe = self.recipes.get(value) or value.made_by("push_frame")
            if value in self.restored or self.nesting.home(value) is not home:
                stack.pop()
                continue
            missing = [
                x
                for x in (recipe.args if recipe else ())
                if x not in self.restored and self.nesting.home(x) is home
            ]
            if missing:
                stack += missing
                continue
            b.position = value.op.position if value.op else None
            if recipe is None:
                self.restored[value] = self.tape(b, home, value)
            else:
                code = "pop_frame" if recipe.code == "push_frame" else recipe.code
                self.restored[value] = b.effect(code, *recipe.args, **recipe.attrs).add_result(
                    value.type
                )
            self.restored[value].name = value.name if recipe else name_for(value)

    def tape(self, b: Builder, home: Block, value: Value) -> Value:
        assert value.op is not None
        saving, slot, loops = Builder(position=b.position), Slot(), self.counted_loops(home)
        if not loops:
            saving.effect("push", value, slot=slot)
            restored = b.effect("pop", slot=slot).add_result(value.type)
        else:
            name = f"{name_for(value)}_tape".lstrip("_")
            frame = partial(
                self.frame, loops, BufferType(value.scalar_type, len(loops)), slot, name
            )
            if self.nesting.block_of[loops[0]] in self.joint:  # one frame is alive at a time
                pushed = popped = frame("alloc", loops[0])
            else:
                pushed = frame("push_frame", loops[0])
                popped = frame("pop_frame", self.mirrors[loops[0]])
            saving.store(pushed, [saving("sub", loop.counter, loop.start) for loop in loops], value)
            restored = b.load(popped, [b("sub", loop.counter, loop.start) for loop in loops])
        self.behind.setdefault(home if value in home.params else value.op, []).extend(
            saving.block.ops
        )
        return restored

    def frame(
        self, loops: list[For], type_: BufferType, slot: Slot, name: str, code: str, before: Op
    ) -> Value:
        b = Builder(position=before.position)
        shape = [b("sub", loop.stop, loop.start) for loop in loops]
        frame = b.effect(code, *shape, slot=slot, zeroed=False, tape=True).add_result(type_, name)
        self.ahead_of.setdefault(before, []).extend(b.block.ops)
        return frame

    def counted_loops(self, home: Block) -> list[For]:
        """The rectangular nest of `for` loops around `home`, outermost first."""
        loops: list[For] = []
        block = home
        while block not in self.joint:
            owner = self.nesting.owner[block]
            bounds = [bound for loop in loops for bound in (loop.start, loop.stop)]
            if isinstance(owner, For) and not any(
                owner in self.nesting.loops_of(bound) for bound in bounds
            ):
                loops.insert(0, owner)
            elif loops or not isinstance(owner, If):
                break
            block = self.nesting.block_of[owner]
        return loops
