"""Fills a Jacobian: a loop gives a derivative each unit seed in turn, one batch at a time.

The matrix has a row for each float of the outputs and a column for each float of the inputs, both
in C order.
"""

from collections.abc import Iterator, Sequence
from functools import partial, reduce

from enzpy.analysis.aliases import Aliases
from enzpy.derive.routines import apply
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder, memory_order
from enzpy.ir.nodes import ONE, ZERO, Block, For, Function, Value, const
from enzpy.ir.traverse import blocks_in, clone, substitute_in, walk
from enzpy.ir.types import FLOAT, FLOAT32, INT, BufferType, Type, element_of


def by_columns(
    function: Function, shadows: list[Value], seeded: list[Value], outputs: list[Value], width: int
) -> None:
    """Run the whole function for each batch. `seeded` are the tangents of the inputs."""
    body, aliases, b = function.body, Aliases(function), Builder()
    targets = {root for buffer in aliases.written(body.ops) for root in aliases.roots(buffer)}
    saved = {
        param: b.copied(param, f"{param.name}_initial")
        for param in body.params
        if param in targets and param not in shadows
    }
    shapes = [_shape(b, value) for value in seeded]
    columns = _count(b, shapes)
    inits = [
        _placeholder(b, type_)
        for type_ in (_matrix_type(outputs), *(value.type for value in body.yields))
    ]
    loop, first = _over_batches(b, b("max", columns, 1), width)
    matrix, *values = [loop.carry(init)[1] for init in inits]
    loop.body.yields[1:] = body.yields
    with b.inside(loop.body):
        again = b.branch(b("gt", loop.counter, 0))
        with b.inside(again.blocks[0]):
            for param, copy in saved.items():
                b.copy(copy, param, b.shape(param))
        _clear(b, shadows)
        scalars = _seed(b, seeded, shapes, first, width)
        _have_effects_once(body, loop.counter, b("eq", loop.counter, 0))
        loop.body.ops += body.ops
        filling = _matrix_once(b, loop, outputs, columns)
        _record(b, filling, outputs, first, columns, width, transposed=False)
    body.ops, body.yields = b.block.ops, [*values, matrix]
    substitute_in(body, scalars)
    body.params = [param for param in body.params if param not in scalars]


def by_rows(function: Function, results: list[Value], outputs: list[Value], width: int) -> None:
    """Run the reverse sweep for each batch, on one tape. `results` are what the seeds belong to."""
    body, b = function.body, Builder()
    turn = 1 + next(place for place, op in enumerate(body.ops) if op.code == "turn")
    shapes = [_shape(b, value) for value in results]
    rows = _count(b, shapes)
    columns = _count(b, [_shape(b, value) for value in outputs])
    matrix = b.alloc(_matrix_type(outputs), [rows, columns], zeroed=False, name="jacobian")
    seeds = {
        seed: b.alloc(seed.buffer_type, shape, zeroed=False, name="seed")
        for seed, shape in zip(function.seeds, shapes, strict=True)
        if seed.is_buffer
    }
    slots = (op.attrs["slot"] for op in walk(body.ops[turn:]) if op.code in opcodes.POPS)
    tops = {
        slot: b.effect("tape_top", slot=slot).add_result(INT, "top")
        for slot in dict.fromkeys(slots)
    }
    loop, first = _over_batches(b, b("max", rows, 1), width)
    with b.inside(loop.body):
        for slot, top in tops.items():
            b.effect("rewind", top, slot=slot)
        _clear(b, [*function.shadows.values(), *seeds.values()])
        seeds |= _seed(b, [seeds.get(seed, seed) for seed in function.seeds], shapes, first, width)
        loop.body.ops += body.ops[turn:]
        _record(b, matrix, outputs, first, rows, width, transposed=True)
    body.ops[turn:] = b.block.ops
    body.yields.append(matrix)
    substitute_in(body, seeds)
    body.params = [param for param in body.params if param not in seeds]


def _have_effects_once(body: Block, run: Value, is_first: Value) -> None:
    for block in blocks_in(body):
        ops, block.ops = block.ops, []
        for op in ops:
            b = Builder(block, op.position)
            if op.code == "python" and opcodes.has_effects(op):
                op.args.append(run)
                op.attrs["call"] = op.attrs["call"]._replace(replayed=True)
            elif opcodes.has_effects(op):
                choice = b.branch(is_first)
                first, later = (Builder(arm, op.position) for arm in choice.blocks)
                first.append(twin := clone(op, {}))
                first.block.yields, choice.results = list(twin.results), op.results
                if op.code == "apply":
                    types = [result.type for result in op.results]
                    later.block.yields = apply(later, op.attrs["routine"].quiet(), op.args, types)
                for result in choice.results:
                    result.op = choice
                continue
            b.append(op)


def _shape(b: Builder, value: Value) -> list[Value]:
    return b.shape(value) if value.is_buffer else []


def _size(b: Builder, shape: Sequence[Value]) -> Value:
    return reduce(partial(b, "mul"), [ONE, *shape])


def _count(b: Builder, shapes: list[list[Value]]) -> Value:
    return reduce(partial(b, "add"), [ZERO, *(_size(b, shape) for shape in shapes)])


def _over_batches(b: Builder, count: Value, width: int) -> tuple[For, Value]:
    loop = b.for_loop(ZERO, b("floordiv", b("add", count, width - 1), width), name="batch")
    first = Builder(loop.body)("mul", loop.counter, width)
    first.name = first.name or "first"
    return loop, first


def _clear(b: Builder, buffers: list[Value]) -> None:
    for buffer in buffers:
        with b.nest(b.shape(buffer), memory_order(buffer)) as index:
            b.store(buffer, index, const(0, buffer.buffer_type.element))


def _elements(b: Builder, shapes: list[list[Value]]) -> Iterator[tuple[list[Value], Value]]:
    """Builds inside a nest over each shape in turn. Gives the index, and its place among all."""
    start: Value = ZERO
    for shape in shapes:
        with b.nest(shape) as index:
            place: Value = ZERO
            for i, length in zip(index, shape, strict=True):
                place = b("add", b("mul", place, length), i)
            yield index, b("add", start, place)
        start = b("add", start, _size(b, shape))


def _seed(
    b: Builder, seeds: list[Value], shapes: list[list[Value]], first: Value, width: int
) -> dict[Value, Value]:
    """Fills the buffers, which may overlap. Returns the values of the scalars."""
    scalars = {}
    for (index, place), seed in zip(_elements(b, shapes), seeds, strict=True):
        lane, type_ = b("sub", place, first), element_of(seed.type)
        if not seed.is_buffer:
            scalars[seed] = b.effect("unit", lane).add_result(type_, seed.name)
            continue
        with b.inside(b.branch(b("within", lane, width)).blocks[0]):
            b.effect("accumulate", seed, *index, b.effect("unit", lane).add_result(type_))
    return scalars


def _matrix_type(outputs: list[Value]) -> BufferType:
    is_single = all(element_of(value.type) == FLOAT32 for value in outputs)
    return BufferType(FLOAT32 if is_single else FLOAT, 2)


def _placeholder(b: Builder, type_: Type) -> Value:
    if not isinstance(type_, BufferType):
        return const(0, type_)
    return b("relayout", b.alloc(type_._replace(layout="C"), [ZERO] * type_.rank, False), to=type_)


def _matrix_once(b: Builder, loop: For, outputs: list[Value], columns: Value) -> Value:
    """Only the first batch shows how many rows there are."""
    type_, earlier = _matrix_type(outputs), loop.carried[0]
    choice = b.branch(b("eq", loop.counter, 0))
    with b.inside(choice.blocks[0]):
        rows = _count(b, [_shape(b, value) for value in outputs])
        fresh = b.alloc(type_, [rows, columns], zeroed=False)
    matrix = choice.merge(fresh, earlier, "jacobian")
    loop.set_next(earlier, matrix)
    return matrix


def _record(
    b: Builder,
    matrix: Value,
    outputs: list[Value],
    first: Value,
    count: Value,
    width: int,
    transposed: bool,
) -> None:
    filled = b("min", b("sub", count, first), width)
    shapes = [_shape(b, value) for value in outputs]
    for (index, place), output in zip(_elements(b, shapes), outputs, strict=True):
        batch = b.load(output, index) if output.is_buffer else output
        lanes = b.for_loop(ZERO, const(width), name="k")
        with b.inside(lanes.body), b.inside(b.branch(b("lt", lanes.counter, filled)).blocks[0]):
            value = b.effect("lane", batch, lanes.counter).add_result(batch.type)
            cell = [place, b("add", first, lanes.counter)][:: -1 if transposed else 1]
            b.store(matrix, cell, b.cast(value, matrix.buffer_type.element))
