"""Between batches and planes, which are what callers have: a number or an array for each lane."""

from enzpy.analysis.aliases import Aliases
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder, memory_order
from enzpy.ir.nodes import Function, Loop, Op, Value, const
from enzpy.ir.traverse import Nesting, blocks_in, operands, substitute_in
from enzpy.ir.types import BufferType, ScalarType, element_of, with_element

_MOST_DIRECT_ACCESSES = 6


def from_planes(b: Builder, planes: list[Value], to: ScalarType) -> Value:
    if not planes[0].is_buffer:
        return b.effect("pack", *planes).add_result(to)
    type_, shape = planes[0].buffer_type, b.shape(planes[0])
    layout = type_.layout.replace("A", "C")
    batch = b.alloc(BufferType(to, type_.rank, layout), shape, zeroed=False)
    with b.nest(shape, memory_order(batch)) as index:
        b.store(batch, index, from_planes(b, [b.load(plane, index) for plane in planes], to))
    return b("relayout", batch, to=type_._replace(element=to))


def to_planes(b: Builder, batch: Value, width: int, layout: str = "C") -> list[Value]:
    """New arrays, for an array. A value that does not vary stands for itself in each lane."""
    single = element_of(batch.type)._replace(width=0)
    if not batch.is_buffer:
        if batch.type == single:
            return [batch] * width
        return [b.effect("lane", batch, const(k)).add_result(single) for k in range(width)]
    type_ = BufferType(single, batch.buffer_type.rank, layout.replace("A", "C"))
    planes = [b.alloc(type_, b.shape(batch), zeroed=False) for _ in range(width)]
    _write_planes(b, batch, planes)
    return [b("relayout", plane, to=type_._replace(layout=layout)) for plane in planes]


def _write_planes(b: Builder, batch: Value, planes: list[Value]) -> None:
    with b.nest(b.shape(batch), memory_order(batch)) as index:
        values = to_planes(b, b.load(batch, index), len(planes))
        for plane, value in zip(planes, values, strict=True):
            b.store(plane, index, value)


def take_planes(function: Function, params: list[Value], width: int) -> None:
    """Replace each of these batched parameters by one for each lane."""
    body, ahead, behind = function.body, Builder(), Builder()
    aliases, nesting = Aliases(function), Nesting(body)
    written = {root for buffer in aliases.written(body.ops) for root in aliases.roots(buffer)}
    direct = {param for param in params if param.is_buffer and _is_streamed(param, nesting)}
    packed: dict[Value, Value] = {}
    for param in params:
        element = element_of(param.type)
        type_ = with_element(param.type, element._replace(width=0))
        planes = [Value(type_, f"{param.name}{lane}") for lane in range(width)]
        place = body.params.index(param)
        body.params[place : place + 1] = planes
        if param in direct:
            _access_directly(function, param, planes)
            continue
        packed[param] = from_planes(ahead, planes, element)
        packed[param].name = param.name
        if param in written:
            _write_planes(behind, packed[param], planes)
    substitute_in(body, packed)
    body.ops = ahead.block.ops + body.ops + behind.block.ops


def take_lanes(function: Function, params: list[Value]) -> None:
    """Replace each of these batched parameters by an array whose last axis is the lanes."""
    b, batches, given = Builder(), {}, {}
    for param in params:
        element, rank, layout = param.buffer_type
        given[param] = Value(BufferType(element._replace(width=0), rank + 1, "A"), param.name)
        batches[param] = b.effect("batched", given[param]).add_result(param.type, param.name)
    substitute_in(function.body, batches)
    function.body.ops[:0] = b.block.ops
    function.body.params = [given.get(param, param) for param in function.params]
    function.overlaps = tuple(tuple(given.get(p, p) for p in group) for group in function.overlaps)


def give_planes(function: Function, first: int, width: int) -> None:
    """Replace each yield from `first` on by one for each lane."""
    b, yields = Builder(function.body), function.body.yields
    yields[first:] = [plane for value in yields[first:] for plane in to_planes(b, value, width)]


def _is_streamed(buffer: Value, nesting: Nesting) -> bool:
    """Whether each element is used so few times that copying the planes together would not pay."""
    users = [op for op in nesting.order if buffer in operands(op) and op.code != "dim"]
    return (
        buffer not in nesting.root.yields
        and len(users) <= _MOST_DIRECT_ACCESSES
        and all(op.code in opcodes.ACCESSES and _moves_in_every_loop(op, nesting) for op in users)
    )


def _moves_in_every_loop(access: Op, nesting: Nesting) -> bool:
    pending, loops = list(opcodes.indices(access)), set()
    for value in pending:
        if value.op is not None and nesting.loops_of(value):
            is_counter = isinstance(value.op, Loop) and value is value.op.counter
            loops.update([value.op] * is_counter)
            sources = value.op.args[:1] if is_counter else value.op.args
            pending += [source for source in sources if source not in pending]
    return loops.issuperset(nesting.loops(access))


def _access_directly(function: Function, buffer: Value, planes: list[Value]) -> None:
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            b = Builder(block, op.position)
            if not op.args or op.args[0] is not buffer:
                b.append(op)
            elif op.code in opcodes.WRITES:
                values = to_planes(b, op.args[-1], len(planes))
                for plane, value in zip(planes, values, strict=True):
                    b.effect(op.code, plane, *op.args[1:-1], value, **op.attrs)
            else:
                if op.code == "load":
                    op.code, op.args = "pack", [b.load(plane, op.args[1:]) for plane in planes]
                else:
                    op.args = planes[:1]
                b.append(op)
