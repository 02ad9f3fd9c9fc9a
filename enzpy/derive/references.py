"""Finds the shadow of each buffer reference in the reverse sweep.

A parameter or an allocation has its own shadow. A reference that control flow chooses, such as
one of two swapped buffers, gets an integer id that travels with it. The id is taped like any
number, and selects the shadow.
"""

from collections import defaultdict
from collections.abc import Hashable

from enzpy.analysis.aliases import Aliases, reference_inputs
from enzpy.derive.activity import Activity
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Block, Function, If, Loop, Op, Slot, Value, const
from enzpy.ir.traverse import Nesting, blocks_in
from enzpy.ir.types import INT, BufferType

_IN_PYTHON = ("host", "python")  # which may keep what they are given


def place_allocations(function: Function) -> None:
    """A buffer that outlives its block goes on the heap. The others reuse workspace."""
    aliases, nesting = Aliases(function), Nesting(function.body)
    for block in blocks_in(function.body):
        handed_over = [arg for op in block.ops if op.code in _IN_PYTHON for arg in op.args]
        for reference in (value for value in (*block.yields, *handed_over) if value.is_buffer):
            for root in aliases.roots(reference):
                if (made := root.made_by("alloc")) and nesting.home(root) is block:
                    made.attrs["slot"] = None


class References:
    def __init__(self, function: Function, aliases: Aliases, activity: Activity) -> None:
        self.aliases = aliases
        self.shadows: dict[Value, Value] = {}
        self.preludes: dict[Block, Builder] = defaultdict(Builder)  # by forward block
        self._ids: dict[Value, Value] = {}
        self._shapes: dict[Value, list[Value]] = {}
        self._pools: dict[Hashable, Slot] = defaultdict(Slot)
        self._chosen: dict[Hashable, list[Value]] = defaultdict(list)
        self._root = function.body
        self._numbered: dict[Hashable, int] = defaultdict(int)
        self._activity = activity
        self._top_level = set(function.body.ops)
        self._number(function.body)
        self._nesting = Nesting(function.body)

    def _id(self, reference: Value) -> Value:
        if reference not in self._ids:
            self._ids[reference] = const(self._numbered[self.aliases.class_of(reference)])
            self._numbered[self.aliases.class_of(reference)] += 1
        return self._ids[reference]

    def _number(self, block: Block) -> None:
        ops, block.ops = block.ops, []
        b = Builder(block)
        for param in block.params:
            self._note_shape(b, param)
        for op in ops:
            b.position = op.position
            block.ops.append(op)
            if isinstance(op, Loop):
                self._number_loop(op)
            for inner in op.blocks if isinstance(op, If) else ():
                self._number(inner)
            for place, result in enumerate(list(op.results)):
                if not result.is_buffer or result not in self._activity:
                    continue
                if isinstance(op, If):
                    then, otherwise = (self._id(arm.yields[place]) for arm in op.blocks)
                    self._ids[result] = op.merge(then, otherwise, _id_name(result))
                elif op.code == "select":
                    self._ids[result] = b("select", op.args[0], *map(self._id, op.args[1:]))
                elif op.code in ("relayout", "reshaped"):
                    self._ids[result] = self._id(op.args[0])
                elif op.code == "alloc" and op.attrs["slot"] is None and block is not self._root:
                    self._ids[result] = b.effect("new_id").add_result(INT, _id_name(result))
                self._note_shape(b, result)

    def _number_loop(self, loop: Loop) -> None:
        lanes = [lane for lane in loop.lanes() if lane[1].is_buffer and lane[1] in self._activity]
        for init, param, _, result in lanes:
            self._ids[param], self._ids[result] = loop.carry(self._id(init), _id_name(param))
        self._number(loop.body)
        for _, param, following, _ in lanes:
            loop.set_next(self._ids[param], self._id(following))

    def _note_shape(self, b: Builder, reference: Value) -> None:
        if reference.made_by("apply") or (
            reference.is_buffer
            and reference in self._ids
            and (
                self.aliases.reshapes(reference)
                or any(map(self._is_pooled, self.aliases.roots(reference)))
            )
        ):
            self._shapes[reference] = b.shape(reference)

    def _is_pooled(self, root: Value) -> bool:
        """Whether this allocation's shadows are looked up by id, as many may be alive."""
        made = root.made_by("alloc")
        return made is not None and made.attrs["slot"] is None and made not in self._top_level

    def shadow(self, reference: Value) -> Value:
        """Defined at the start of the reverse of the block that defines `reference`."""
        if reference not in self.shadows:
            b = self.preludes[self._nesting.home(reference) or self._root]
            b.position = reference.op.position if reference.op else None
            if (op := reference.made_by("reshaped")) is not None:
                shadow = b("reshaped", self.shadow(op.args[0]), *op.args[1:], to=reference.type)
            elif (op := reference.made_by("pool")) is not None:
                shadow = b.pool_like(op, zeroed=True)
            elif reference_inputs(reference) is None and not self._is_pooled(reference):
                assert reference.op is not None
                shape = self._shapes.get(reference, reference.op.args)
                shadow = b.alloc(
                    reference.buffer_type, shape, True, **opcodes.placement(reference.op)
                )
            else:
                shadow = self._choose(b, reference)
            shadow.name = shadow.name or f"d_{reference.name or 'array'}"
            self.shadows[reference] = shadow
        return self.shadows[reference]

    def _choose(self, b: Builder, reference: Value) -> Value:
        type_, number = reference.buffer_type, self._id(reference)
        roots = self.aliases.roots(reference)
        chosen = None
        if any(map(self._is_pooled, roots)):
            pool = self._pools[self.aliases.class_of(reference)]
            found = b.effect("shadow_of", number, *self._shapes[reference], slot=pool)
            type_ = type_._replace(layout=type_.layout.replace("F", "A"))  # pooled shadows are C
            chosen = b(
                "relayout", found.add_result(BufferType(type_.element, type_.rank)), to=type_
            )
        reshaped = {r for via in self.aliases.reshapes(reference) for r in self.aliases.roots(via)}
        for root in (root for root in roots if not self._is_pooled(root)):
            candidate = self.shadow(root)
            if root in reshaped:
                packed = type_._replace(layout="C")
                candidate = b("reshaped", candidate, *self._shapes[reference], to=packed)
            candidate = b("relayout", candidate, to=type_)
            chosen = (
                b("select", b("eq", number, self._id(root)), candidate, chosen)
                if chosen
                else candidate
            )
        assert chosen is not None
        self._promise_distinct(b, reference, chosen)
        return chosen

    def _promise_distinct(self, b: Builder, reference: Value, shadow: Value) -> None:
        """Shadows are apart when their primals are, which the ids no longer show."""
        earlier = self._chosen[self._nesting.home(reference)]
        for other in earlier:
            if self.aliases.may_alias(reference, other) and self.aliases.distinct(reference, other):
                b.effect("distinct", shadow, self.shadows[other])
        earlier.append(reference)

    def release(self, b: Builder, allocation: Op) -> None:
        if self._is_pooled(allocation.result):
            pool = self._pools[self.aliases.class_of(allocation.result)]
            b.effect("release", self._id(allocation.result), slot=pool)


def _id_name(reference: Value) -> str:
    return f"{reference.name or 'array'}_id"
