"""Lets a loop's heavy arithmetic vectorise even though part of the loop cannot.

The user's sums must keep their order, and scattered updates may collide. So the loop runs block
by block: first the arithmetic, into small buffers, and then the serial part, from those.
"""

from collections.abc import Set

from enzpy.analysis.dependence import Dependence, commute
from enzpy.analysis.reductions import unordered_in
from enzpy.analysis.strides import is_contiguous
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, Const, For, Function, Loop, Op, Value, const
from enzpy.ir.traverse import (
    blocks_in,
    captured,
    clone,
    defined_in,
    free_values,
    substitute_in,
    walk,
)
from enzpy.ir.types import INT, BufferType

_BLOCK = 64
_LEAST_GAIN = 8  # in the units of `opcodes.cost`
_LARGEST_BODY = 400


def split_serial_parts(function: Function, batched: Set[Value] = frozenset()) -> None:
    """The values that will be `batched` are vectors already, so they count as serial."""
    dependence = Dependence(function)
    loops = [op for op in walk(function.body.ops) if isinstance(op, For)]
    tails: dict[Op, list[Op] | None] = {
        loop: _serial_part(loop, dependence, batched) for loop in loops
    }
    buffers = Builder()
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            if isinstance(op, For) and (tail := tails.get(op)):
                _Fission(op, tail, buffers).write(Builder(block, op.position))
            else:
                block.ops.append(op)
    function.body.ops[:0] = buffers.block.ops


def _serial_part(loop: For, dependence: Dependence, batched: Set[Value]) -> list[Op] | None:
    """The operations that keep `loop` from vectorising, if splitting them off is worthwhile."""
    inside = list(walk(loop.body.ops))
    is_short = loop.attrs.keys() & {"edges", "lanes", "rare"} or (
        isinstance(loop.stop, Const) and loop.stop.value < 16
    )
    if (
        is_short
        or len(inside) > _LARGEST_BODY
        or any(op.code not in opcodes.IN_FLAT_LOOP for op in inside)
    ):
        return None
    varying = defined_in([loop])
    if any(value.is_buffer for value in varying):
        return None
    serial = set(loop.carried) - unordered_in(loop)
    tail: set[Op] = set()
    while True:
        before = len(serial), len(tail)
        ordered = [op for op in walk(tail) if op.code in opcodes.ACCESSES]
        for op in loop.body.ops:
            scatters = op.code in opcodes.WRITES and not is_contiguous(op, loop, varying)
            clashes = op.code in opcodes.ACCESSES and any(
                not commute(op, other)
                and not dependence.aliases.distinct(op.args[0], other.args[0])
                and not _reads_ahead_of(op, other, loop, dependence)
                for other in ordered
            )
            if (
                not (opcodes.vectorises(op) or op.code in opcodes.ACCESSES)
                or scatters
                or clashes
                or not serial.isdisjoint(op.args)
                or not batched.isdisjoint([*op.args, *op.results])
            ):
                tail.add(op)
                serial.update(op.results)
        serial.update(param for _, param, following, _ in loop.lanes() if following in serial)
        if (len(serial), len(tail)) == before:
            break
    gain = sum(cost for op in loop.body.ops if op not in tail and (cost := opcodes.cost(op)) > 1)
    if not tail or gain < _LEAST_GAIN or not dependence.is_independent(loop, frozenset(walk(tail))):
        return None
    wanted = {value for op in loop.body.ops if op not in tail for value in op.args} | set(
        loop.body.yields
    )
    for op in reversed(loop.body.ops):  # a negation is free where it is used
        if op.code == "neg" and op.result not in wanted:
            tail.add(op)
    return [op for op in loop.body.ops if op in tail]


def _reads_ahead_of(load: Op, store: Op, loop: For, dependence: Dependence) -> bool:
    """Whether the cell is this iteration's own, and is read before it is overwritten."""
    ops = loop.body.ops
    return (
        (load.code, store.code) == ("load", "store")
        and load.args == store.args[:-1]
        and loop.counter in load.args
        and dependence.aliases.index_alike(load.args[0], store.args[0])
        and store in ops[ops.index(load) :]
    )


class _Fission:
    def __init__(self, loop: For, tail: list[Op], buffers: Builder) -> None:
        self.loop, self.tail, self.buffers = loop, tail, buffers
        self.head = [op for op in loop.body.ops if op not in tail]
        self.early = {result for op in self.head for result in op.results}
        late = {*free_values(tail), *(result for op in tail for result in op.results)}
        in_order = set(loop.carried) - unordered_in(loop)
        self.is_late = [
            p in in_order or p in late or (y in late and y not in self.early)
            for _, p, y, _ in loop.lanes()
        ]

    def write(self, b: Builder) -> None:
        loop = self.loop
        count = b("floordiv", b("add", b("sub", loop.stop, loop.start), _BLOCK - 1), _BLOCK)
        outer = b.for_loop(ZERO, count, loop.descending, "block")
        outer.attrs.update(loop.attrs)
        params = [outer.carry(init, param.name)[0] for init, param, _, _ in loop.lanes()]
        outer.results = loop.results
        for result in outer.results:
            result.op = outer
        b.block = outer.body
        first = b("add", b("mul", outer.counter, _BLOCK, exact=True), loop.start)
        first.name = "first"
        stop = b("min", b("add", first, _BLOCK), loop.stop)
        vector, serial = (
            b.for_loop(first, stop, down, loop.counter.name) for down in (False, loop.descending)
        )
        vector.body.ops, serial.body.ops = self.head, self.tail
        renamed: dict[Loop, dict[Value, Value]] = {
            each: {loop.counter: each.counter} for each in (vector, serial)
        }
        for number, (param, following) in enumerate(
            zip(loop.carried, loop.body.yields, strict=True)
        ):
            part = serial if self.is_late[number] else vector
            renamed[part][param], outer.body.yields[number] = part.carry(params[number], param.name)
            part.body.yields[-1] = following
        self.hand_over(vector, serial, first, renamed[serial])
        for each, mapping in renamed.items():
            substitute_in(each.body, mapping)

    def hand_over(
        self, vector: For, serial: For, first: Value, mapping: dict[Value, Value]
    ) -> None:
        saving, loading = Builder(vector.body, vector.position), Builder(position=serial.position)

        def fetch(value: Value) -> None:
            op = value.op
            if value not in self.early or value in mapping or op is None:
                return
            if value.type == INT and op.code in ("add", "sub", "mul", "wrap"):
                for arg in op.args:
                    fetch(arg)
                loading.append(clone(op, mapping))
                return
            name = f"{value.name or 'term'}_block"
            buffer = self.buffers.alloc(
                BufferType(value.scalar_type, 1), [const(_BLOCK)], False, name
            )
            self.buffers.block.ops[-1].attrs["scratch"] = True
            saving.store(buffer, [saving("sub", vector.counter, first)], value)
            mapping[value] = loading.load(buffer, [loading("sub", serial.counter, first)])

        for value in captured(serial.body):
            fetch(value)
        serial.body.ops[:0] = loading.block.ops
