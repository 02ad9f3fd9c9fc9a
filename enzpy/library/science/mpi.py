"""The meanings of the first functions of `algorithms/mpi.py`."""

from collections.abc import Iterator
from contextlib import contextmanager

from enzpy.derive.messages import Beginning, Collective, Message, Reading, Writing
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ONE, TRUE, ZERO, Value, const
from enzpy.ir.types import FLOAT, FLOAT32, INT, BufferType, ScalarType
from enzpy.library import ordering, views
from enzpy.library.algorithms import mpi
from enzpy.library.complexes.splitting import paired, real_types, to_reals
from enzpy.library.context import Context, known
from enzpy.library.convert import as_index, as_scalar, present
from enzpy.library.science.tools import tool
from enzpy.library.values import (
    NONE,
    Array,
    Raises,
    Refusal,
    Scalar,
    Symbol,
    Tuple,
    is_none,
    literal,
)
from enzpy.runtime.mpi import foreign, messages

LINKS = "the links of messages"


def _run(b: Builder, function: str, *args: Value) -> None:
    b.effect("apply", *args, routine=Message(function))


def _ask(b: Builder, function: str, *args: Value, name: str) -> Value:
    return b.effect("apply", *args, routine=Message(function)).add_result(INT, name)


def _links(c: Context) -> Value:
    def make(b: Builder) -> Value:
        words = b.alloc(BufferType(INT, 1), [const(messages.LINKS)], True, "words")
        links = b.integer("address_of", words)
        links.name = "links"
        b.effect("apply", links, routine=Beginning("begin_messages"))
        return links

    return c.once(LINKS, make)


def end_messages(b: Builder, links: Value) -> None:
    _run(b, "end_messages", links)


def _of(comm: Tuple, field: str) -> Value:
    item = comm.items[comm.fields.index(field)]
    assert isinstance(item, Scalar)
    return item.value


def _as_array(c: Context, value: Symbol) -> Array:
    array = present(c, value)
    if not isinstance(array, Array):
        raise Raises(TypeError, f"a message must be an array, not {array.describe()}")
    return array


def _steps(c: Context, array: Array) -> list[Value]:
    """How far apart the elements of each axis lie."""
    if array.rank > 1 and not ordering.is_known(array):
        raise Refusal(
            "a message follows the order of its array's memory, which is not known for this one",
            "Use `np.ascontiguousarray`.",
        )
    by_rows, by_columns = (views.is_contiguous(c, x) for x in (array, views.transposed(c, array)))
    c.raise_unless(c("or", by_rows, by_columns), BufferError, "a message must be contiguous")
    steps = []
    for axis in range(array.rank):
        sides = (_product(c, part) for part in (array.shape[axis + 1 :], array.shape[:axis]))
        steps.append(c("select", by_rows, *sides))
    return steps


def _product(c: Context, lengths: tuple[Value, ...]) -> Value:
    return c("mul", lengths[0], _product(c, lengths[1:])) if lengths else ONE


@contextmanager
def _in_memory_order(c: Context, array: Array) -> Iterator[tuple[list[Value], Value]]:
    steps = _steps(c, array)
    with c.nest(array.shape) as index:
        place: Value = ZERO
        for i, step in zip(index, steps, strict=True):
            place = c("add", c("mul", i, step), place)
        yield index, place


@tool(mpi.packed)
def _packed(c: Context, given: Symbol) -> Symbol:
    array = _as_array(c, given)
    vector = views.allocate(c, array.element, [views.size(c, array)])
    with _in_memory_order(c, array) as (index, place):
        views.write(c, vector, [place], views.read(c, array, index).value)
    return vector


@tool(mpi.unpack)
def _unpack(c: Context, given: Symbol, vector: Array, count: Symbol) -> Symbol:
    array, filled = _as_array(c, given), as_index(c, count)
    if array.element != vector.element:
        raise Refusal("the two buffers of this call differ in dtype", "Give them the same.")
    views.require_writable(c, array)
    with _in_memory_order(c, array) as (index, place):
        is_filled = TRUE if filled is views.size(c, array) else c("lt", place, filled)
        with c.inside(c.branch(is_filled).blocks[0]):
            views.write(c, array, index, views.read(c, vector, [place]).value)
    return NONE


def _shape(element: ScalarType, length: Value) -> list[Value]:
    return [length, const(2)] if element.is_complex else [length]


def _operand(c: Context, vector: Array) -> list[Value]:
    """Its shape as real numbers, and then a copy of it as those."""
    return [
        *_shape(vector.element, vector.shape[0]),
        to_reals(c, views.copied(c, vector).buffer)[0],
    ]


def _vector(
    c: Context, routine: Message, element: ScalarType, length: Value, *args: Value
) -> Array:
    op = c.effect("apply", *_shape(element, length), *args, routine=routine)
    buffer = op.add_result(real_types(BufferType(element, 1))[0])
    return views.copied(c, Array(paired(c, buffer) if element.is_complex else buffer, (length,)))


def _new_message(c: Context, array: Array) -> Value:
    element = array.element
    size = c("mul", views.size(c, array), element.size)
    planes, kind = (1 + ("forward" in c.modes), element.part.size) if element.is_float else (1, 0)
    return _ask(c, "new_message", _links(c), size, const(planes), const(kind), name="message")


def _about(c: Context, message: Value, place: int, name: str) -> Value:
    return _ask(c, "about_message", message, const(place), name=name)


@tool(mpi.start_send)
def _start_send(c: Context, comm: Tuple, vector: Array, dest: Symbol, tag: Symbol) -> Symbol:
    links, handle, peer, label = _links(c), _of(comm, "handle"), as_index(c, dest), as_index(c, tag)
    message, operand = _new_message(c, vector), _operand(c, vector)
    route = links, handle, peer, _about(c, message, messages.NUMBER, "number")
    routine = (Writing if vector.element.is_float else Message)("write_message")
    routine.unused = len(route) + len(operand) - 1
    c.effect("apply", ZERO, message, *route, *operand, routine=routine)
    _run(c, "start_sending", links, message, handle, peer, label)
    return Scalar(message)


@tool(mpi.finish_send)
def _finish_send(c: Context, message: Symbol) -> Symbol:
    _run(c, "finish_sending", as_index(c, message))
    return NONE


@tool(mpi.start_receive)
def _start_receive(
    c: Context, comm: Tuple, given: Symbol, source: Symbol, tag: Symbol, blocks: Symbol
) -> Symbol:
    array, handle = _as_array(c, given), _of(comm, "handle")
    _steps(c, array)
    views.require_writable(c, array)
    peer, label = (
        c.integer("mpi_constant", const(place)) if is_none(x) else as_index(c, x)
        for x, place in ((source, foreign.ANY_RANK), (tag, foreign.ANY_TAG))
    )
    message = _new_message(c, array)
    if known(c, blocks, "this"):
        peer = _ask(c, "next_sender", message, handle, peer, label, _of(comm, "size"), name="peer")
    _run(c, "start_receiving", _links(c), message, handle, peer, label)
    return Scalar(message)


@tool(mpi.finish_receive)
def _finish_receive(c: Context, comm: Symbol, started: Symbol, given: Symbol) -> Symbol:
    array, message, links = _as_array(c, given), as_index(c, started), _links(c)
    _run(c, "finish_receiving", links, message)
    facts = {"source": messages.SOURCE, "tag": messages.TAG, "number": messages.NUMBER}
    source, tag, number = (_about(c, message, place, name) for name, place in facts.items())
    size, element = _about(c, message, messages.SIZE, "size"), array.element
    route = links, as_index(c, comm), source, number, size
    routine = (Reading if element.is_float else Message)("read_message", 1 + element.is_complex)
    routine.unused = len(route)
    vector = _vector(c, routine, element, views.size(c, array), ZERO, message, *route)
    _run(c, "free_message", message)
    return literal((vector, c("floordiv", size, element.size), source, tag))


@tool(mpi.collective)
def _collective(
    c: Context, name: Symbol, comm: Tuple, root: Symbol, vector: Array, length: Symbol
) -> Symbol:
    element, function = vector.element, f"mpi_{known(c, name, 'a name')}"
    kind = {FLOAT32: foreign.FLOAT, FLOAT: foreign.DOUBLE}.get(element.part, foreign.INT64)
    numbers = _of(comm, "handle"), as_index(c, root), _of(comm, "rank"), const(kind)
    rank = 1 + element.is_complex
    routine = (Collective if element.is_float else Message)(function, rank, unused=rank)
    return _vector(c, routine, element, as_index(c, length), *numbers, *_operand(c, vector))


@tool(mpi.meet)
def _meet(c: Context, comm: Tuple) -> Symbol:
    _run(c, "mpi_barrier", _of(comm, "handle"))
    return NONE


@tool(mpi.travels_as_float)
def _travels_as_float(c: Context, number: Symbol) -> Symbol:
    return literal(as_scalar(c, number).type.is_float)


@tool(mpi.typed_like)
def _typed_like(c: Context, value: Symbol, number: Symbol) -> Symbol:
    model = as_scalar(c, number)
    converted = c.cast(as_scalar(c, value).value, model.type)
    return Scalar(converted, model.weak, model.unsure, maybe_int=model.maybe_int)
