"""Gives each varying value the type of a batch."""

from enzpy.derive.batching.planes import from_planes, to_planes
from enzpy.derive.routines import apply
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ONE, ZERO, Function, If, Loop, Op, Value, const
from enzpy.ir.traverse import blocks_in, substitute_in, walk
from enzpy.ir.types import BufferType, element_of, with_element
from enzpy.ir.verifier import InvalidIR

_SCALING = ("mul", "times", "div")
_LINEAR = ("add", "sub", "plus", "neg", "select", "eq", "ne")
_AS_THEY_ARE = ("load", "cast", "push", "dim", "relayout", "reshaped", "distinct", "native")


def widen(function: Function, varying: set[Value], width: int, lanes: int) -> None:
    """`lanes` is `width` with padding."""
    for value in varying:
        value.type = with_element(value.type, element_of(value.type)._replace(width=lanes))
    single: dict[Value, Value] = {}
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        b = Builder(block)
        for op in ops:
            b.position = op.position
            if op.blocks:
                _widen_merges(b, op, varying)
            elif op.code == "lane" and not element_of(op.args[0].type).width:
                single[op.result] = op.args[0]
            elif varying.isdisjoint(op.args):
                b.append(op)
            elif op.code == "add_product":
                _product_by_lanes(b, op, width)
            elif op.code == "apply":
                single.update(_apply_by_lanes(b, op, width))
            else:
                _widen_operands(b, op)
    substitute_in(function.body, single)


def as_batch(b: Builder, value: Value, like: Value) -> Value:
    to = element_of(like.type)
    return value if value.is_buffer or value.type == to else b("splat", value, to=to)


def _widen_merges(b: Builder, op: Op, varying: set[Value]) -> None:
    if isinstance(op, Loop):
        for number, (init, param, following, _) in enumerate(list(op.lanes())):
            op.args[2 + number] = as_batch(b, init, param)
            op.body.yields[number] = as_batch(Builder(op.body), following, param)
        if any(not varying.isdisjoint(inner.results) for inner in walk([op])):
            op.attrs.pop("simd", None)
    for block in op.blocks if isinstance(op, If) else ():
        pairs = zip(block.yields, op.results, strict=True)
        block.yields = [as_batch(Builder(block), value, result) for value, result in pairs]
    b.append(op)


def _widen_operands(b: Builder, op: Op) -> None:
    if op.code in opcodes.WRITES:
        op.args[-1] = as_batch(b, op.args[-1], op.args[0])
    elif op.code in _LINEAR:
        first = op.code == "select"
        model = next(arg for arg in op.args if element_of(arg.type).width)
        op.args[first:] = [as_batch(b, arg, model) for arg in op.args[first:]]
    elif op.code not in (*_SCALING, *_AS_THEY_ARE, *opcodes.ON_BATCHES):
        raise InvalidIR(f"a derivative goes into an operation that is not linear: {op}")
    b.append(op)


def _apply_by_lanes(b: Builder, op: Op, width: int) -> dict[Value, Value]:
    """A routine may branch on what it is given, so it runs for each lane. Returns the results."""
    planes = [
        to_planes(b, arg, width, getattr(arg.type, "layout", "C"))
        if element_of(arg.type).width
        else [arg] * width
        for arg in op.args
    ]
    types = [with_element(x.type, element_of(x.type)._replace(width=0)) for x in op.results]
    runs = [apply(b, op.attrs["routine"], args, types) for args in zip(*planes, strict=True)]
    return {
        result: from_planes(b, list(lanes), to)
        if (to := element_of(result.type)).width
        else lanes[0]
        for result, lanes in zip(op.results, zip(*runs, strict=True), strict=True)
    }


def _product_by_lanes(b: Builder, op: Op, width: int) -> None:
    """BLAS needs unit strides, so the lanes of each matrix are copied apart."""
    m, n, k = op.args[:3]
    places = [place for place, arg in enumerate(op.args) if arg.is_buffer]
    matrices = [op.args[p : p + 1 + 3 * op.args[p].buffer_type.rank] for p in places]
    sides = [(m, n), (m, k), (k, n)]
    stacks: dict[int, Value] = {}
    for number, (matrix, shape) in enumerate(zip(matrices, sides, strict=True)):
        element = matrix[0].buffer_type.element
        if element.width:
            type_ = BufferType(element._replace(width=0), 3)
            stacks[number] = b.alloc(type_, [const(width), *shape], zeroed=not number, name="lanes")
        if element.width and number:
            with b.nest(shape) as index:
                batch = b.load(matrix[0], _cell(b, matrix, index))
                for lane, value in enumerate(to_planes(b, batch, width)):
                    b.store(stacks[number], [const(lane), *index], value)
    loop = b.for_loop(ZERO, const(width), name="k")
    args = [m, n, k]
    for number, matrix in enumerate(matrices):
        first, down, across = (loop.counter, ZERO, ZERO), (ZERO, ONE, ZERO), (ZERO, ZERO, ONE)
        args += [stacks[number], *first, *down, *across] if number in stacks else matrix
    with b.inside(loop.body):
        b.effect("add_product", *args, **op.attrs)
    with b.nest(sides[0]) as index:
        parts = [b.load(stacks[0], [const(lane), *index]) for lane in range(width)]
        total = from_planes(b, parts, matrices[0][0].buffer_type.element)
        b.effect("accumulate", matrices[0][0], *_cell(b, matrices[0], index), total)


def _cell(b: Builder, matrix: list[Value], index: list[Value]) -> list[Value]:
    rank = matrix[0].buffer_type.rank
    first, down, across = (matrix[1 + part * rank :][:rank] for part in range(3))
    return [
        b("add", b("add", start, b("mul", index[0], i)), b("mul", index[1], j))
        for start, i, j in zip(first, down, across, strict=True)
    ]
