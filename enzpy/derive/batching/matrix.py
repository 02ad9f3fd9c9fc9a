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
    function: Function,
    shadows: list[Value],
    seeded: list[Value],
    outputs: list[Value],
    first: Value,
    width: int,
    name: str,
) -> None:
    """Run the whole function for each batch. `seeded` are the tangents of the inputs.

    The parameter `first` stands for the first column of the batch.
    """
    body, aliases, b = function.body, Aliases(function), Builder()
    targets = {root for buffer in aliases.written(body.ops) for root in aliases.roots(buffer)}
    saved = {
        param: b.copied(param, f"{param.name}_initial")
        for param in body.params
        if param in targets and param not in shadows
    }
    columns = _count(b, [_shape(b, value) for value in seeded])
    inits = [
        _placeholder(b, type_)
        for type_ in (_matrix_type(outputs), *(value.type for value in body.yields))
    ]
    loop, column = _over_batches(b, b("max", columns, 1), width, "columns")
    matrix, *values = [loop.carry(init)[1] for init in inits]
    loop.body.yields[1:] = body.yields
    with b.inside(loop.body):
        for param, copy in saved.items():
            with b.inside(b.branch(b("gt", loop.counter, 0)).blocks[0]):
                b.copy(copy, param, b.shape(param))
        _clear(b, shadows)
        scalars = _seed(b, seeded, column, width) | {first: column}
        _have_effects_once(body, loop.counter)
        loop.body.ops += body.ops
        filling = _matrix_once(b, loop, outputs, columns, name)
        _record(b, filling, outputs, column, columns, width, transposed=False)
    body.ops, body.yields = b.block.ops, [*values, matrix]
    substitute_in(body, scalars)
    body.params = [param for param in body.params if param not in scalars]


def by_rows(
    function: Function, results: list[Value], outputs: list[Value], first: Value, width: int
) -> None:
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
    loop, row = _over_batches(b, b("max", rows, 1), width, "rows")
    with b.inside(loop.body):
        for slot, top in tops.items():
            b.effect("rewind", top, slot=slot)
        _clear(b, [*function.shadows.values(), *seeds.values()])
        seeds |= _seed(b, [seeds.get(seed, seed) for seed in function.seeds], row, width)
        seeds[first] = row
        loop.body.ops += body.ops[turn:]
        _record(b, matrix, outputs, row, rows, width, transposed=True)
    body.ops[turn:] = b.block.ops
    body.yields.append(matrix)
    substitute_in(body, seeds)
    body.params = [param for param in body.params if param not in seeds]


def allocate_within(function: Function, primals: dict[Value, Value]) -> None:
    """Puts these shadows in the workspace, where a batch lies within one line of the cache."""
    body, b = function.body, Builder()
    made = {shadow: b.alloc_like(primal, zeroed=False) for shadow, primal in primals.items()}
    for shadow, buffer in made.items():
        buffer.name = shadow.name
    body.ops[:0] = b.block.ops
    substitute_in(body, made)
    body.params = [param for param in body.params if param not in made]


def _have_effects_once(body: Block, run: Value) -> None:
    for block in blocks_in(body):
        ops, block.ops = block.ops, []
        for op in ops:
            b = Builder(block, op.position)
            if op.code == "python" and opcodes.has_effects(op):
                op.args.append(run)
                op.attrs["call"] = op.attrs["call"]._replace(replayed=True)
            elif opcodes.has_effects(op):
                choice = b.branch(b("eq", run, 0))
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


def _over_batches(b: Builder, count: Value, width: int, filled: str) -> tuple[For, Value]:
    loop = b.for_loop(ZERO, b("floordiv", b("add", count, width - 1), width), name="batch")
    loop.attrs["title"] = f"fill_{filled}"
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


def _first_within(b: Builder, seeds: list[Value], seed: Value, first: Value) -> Value:
    return b("sub", first, _count(b, [_shape(b, each) for each in seeds[: seeds.index(seed)]]))


def seeded_rows(
    b: Builder, seeds: list[Value], seed: Value, first: Value, width: int
) -> tuple[Value, Value]:
    """The range of the first axis of `seed`, outside which it is zero. It may pass either end."""
    place = _first_within(b, seeds, seed, first)
    row = b("max", _size(b, _shape(b, seed)[1:]), 1)
    last = b("floordiv", b("add", place, width - 1), row)
    return b("floordiv", place, row), b("add", last, 1)


def _seed(b: Builder, seeds: list[Value], first: Value, width: int) -> dict[Value, Value]:
    """Fills the buffers, which may overlap. Returns the values of the scalars."""
    scalars = {}
    for seed in seeds:
        type_, shape = element_of(seed.type), _shape(b, seed)
        offset = _first_within(b, seeds, seed, first)
        if not seed.is_buffer:
            scalars[seed] = b.effect("unit", b("neg", offset)).add_result(type_, seed.name)
            continue
        stop = b("min", b("add", offset, width), _size(b, shape))
        loop = b.for_loop(b("max", offset, 0), stop, name="place")
        with b.inside(loop.body):
            unit = b.effect("unit", b("sub", loop.counter, offset)).add_result(type_)
            b.effect("accumulate", seed, *_unravel(b, loop.counter, shape), unit)
    return scalars


def _unravel(b: Builder, place: Value, shape: list[Value]) -> list[Value]:
    index: list[Value] = []
    for length in shape[:0:-1]:
        index.insert(0, b("mod", place, length))
        place = b("floordiv", place, length)
    return [place, *index][: len(shape)]


def _matrix_type(outputs: list[Value]) -> BufferType:
    is_single = all(element_of(value.type) == FLOAT32 for value in outputs)
    return BufferType(FLOAT32 if is_single else FLOAT, 2)


def _placeholder(b: Builder, type_: Type) -> Value:
    if not isinstance(type_, BufferType):
        return const(0, type_)
    return b("relayout", b.alloc(type_._replace(layout="C"), [ZERO] * type_.rank, False), to=type_)


def _matrix_once(b: Builder, loop: For, outputs: list[Value], columns: Value, name: str) -> Value:
    """Only the first batch shows how many rows there are."""
    type_, earlier = _matrix_type(outputs), loop.carried[0]
    choice = b.branch(b("eq", loop.counter, 0))
    with b.inside(choice.blocks[0]):
        rows = _count(b, [_shape(b, value) for value in outputs])
        fresh = b.alloc(type_, [rows, columns], zeroed=False)
    matrix = choice.merge(fresh, earlier, name)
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
    shapes, emitted = [_shape(b, value) for value in outputs], len(b.block.ops)
    for (index, place), output in zip(_elements(b, shapes), outputs, strict=True):
        batch = b.load(output, index) if output.is_buffer else output
        whole = b.branch(b("eq", filled, width))  # a fixed count becomes one vector store
        for block, stop in zip(whole.blocks, (const(width), filled), strict=True):
            with b.inside(block):
                lanes = b.for_loop(ZERO, stop, name="k")
            with b.inside(lanes.body):
                value = b.effect("lane", batch, lanes.counter).add_result(batch.type)
                cell = [place, b("add", first, lanes.counter)][:: -1 if transposed else 1]
                b.store(matrix, cell, b.cast(value, matrix.buffer_type.element))
    for op in b.block.ops[emitted:]:
        if op.blocks:
            op.attrs["title"] = "record"
