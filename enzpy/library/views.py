"""Arrays as views of buffers. A view is index arithmetic, and costs nothing at run time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

from enzpy.ir.nodes import ONE, TRUE, ZERO, Block, Value, const
from enzpy.ir.types import INT, BufferType, ScalarType
from enzpy.library import lengths, ordering
from enzpy.library.context import Context
from enzpy.library.lengths import Shape
from enzpy.library.ordering import Order
from enzpy.library.values import Array, Scalar


def allocate(
    c: Context,
    element: ScalarType,
    shape: Sequence[Value],
    zeroed: bool = False,
    order: Order | None = None,
) -> Array:
    """A new array, whose axes lie in memory in `order`."""
    moving = [axis for axis in order or () if shape[axis] is not ONE]
    is_fortran = moving == sorted(moving, reverse=True) and not element.is_complex
    if order is None or moving == sorted(moving) or is_fortran:
        type_ = BufferType(element, len(shape), "C" if moving == sorted(moving) else "F")
        return Array(c.alloc(type_, shape, zeroed), tuple(shape))
    packed = allocate(c, element, [shape[axis] for axis in order], zeroed)
    return permuted(c, packed, [order.index(axis) for axis in range(len(shape))])


def mapping(array: Array) -> tuple[tuple[Value, ...], tuple[tuple[Value, ...], ...]]:
    """The starts and steps of `array`, spelled out even if it is a whole buffer."""
    if array.starts is not None:
        return array.starts, array.steps
    axes = range(array.rank)
    return (ZERO,) * array.rank, tuple(tuple(ONE if a == v else ZERO for v in axes) for a in axes)


def buffer_index(c: Context, array: Array, index: Sequence[Value]) -> list[Value]:
    if array.starts is None:
        return list(index)
    result = []
    for position, steps in zip(array.starts, array.steps, strict=True):
        for step, i in zip(steps, index, strict=True):
            position = c("add", c("mul", i, step, exact=True), position)
        result.append(position)
    return result


def read(c: Context, array: Array, index: Sequence[Value]) -> Scalar:
    """The element at an index that is known to be in range."""
    value = c.load(array.buffer, buffer_index(c, array, index))
    return Scalar(
        c("stop", value) if array.frozen and array.element.is_float else value, weak=False
    )


def write(c: Context, array: Array, index: Sequence[Value], value: Value) -> None:
    c.written |= array.origins
    c.store(array.buffer, buffer_index(c, array, index), value)


def require_writable(c: Context, array: Array) -> None:
    c.written |= array.origins
    c.raise_unless(array.writable, ValueError, "assignment destination is read-only")


def view(
    c: Context,
    array: Array,
    origin: Sequence[Value],
    axes: Sequence[tuple[int | None, Value, Value]],
) -> Array:
    """A view from index `origin`. Each new axis names an old one or None, a step and a length."""
    steps = tuple(
        tuple(
            ZERO if old is None else c("mul", row[old], step, exact=True) for old, step, _ in axes
        )
        for row in mapping(array)[1]
    )
    starts = tuple(buffer_index(c, array, origin))
    return replace(array, shape=tuple(length for *_, length in axes), starts=starts, steps=steps)


def row(c: Context, array: Array, first: Value) -> Array | Scalar:
    """`array[first]`, for an index that is known to be in range."""
    if array.rank == 1:
        return read(c, array, [first])
    rest = [(axis, ONE, array.shape[axis]) for axis in range(1, array.rank)]
    return view(c, array, [first, *[ZERO] * len(rest)], rest)


def permuted(c: Context, array: Array, axes: Sequence[int | None]) -> Array:
    """A view with these axes of `array`. None adds one of length 1; any other is taken at 0."""
    if list(axes) == list(range(array.rank)):
        return array
    new = [(axis, ONE, ONE if axis is None else array.shape[axis]) for axis in axes]
    return view(c, array, [ZERO] * array.rank, new)


def transposed(c: Context, array: Array) -> Array:
    return permuted(c, array, range(array.rank)[::-1])


def section(c: Context, array: Array, axis: int, first: Value, length: Value) -> Array:
    """`array[..., first : first + length]` on `axis`, for bounds that are known to be in range."""
    origin = [first if a == axis else ZERO for a in range(array.rank)]
    axes = [(a, ONE, length if a == axis else n) for a, n in enumerate(array.shape)]
    return view(c, array, origin, axes)


def flipped(c: Context, array: Array, axes: Sequence[int]) -> Array:
    origin = [c("sub", n, 1) if a in axes else ZERO for a, n in enumerate(array.shape)]
    new = [(a, const(-1 if a in axes else 1), n) for a, n in enumerate(array.shape)]
    return view(c, array, origin, new)


def line(c: Context, array: Array, index: Sequence[Value], axis: int) -> Array:
    """The 1-D view along `axis` through an index that is 0 on it."""
    return view(c, array, index, [(axis, ONE, array.shape[axis])])


def combined(c: Context, array: Array, axes: Sequence[tuple[Sequence[int], Value]]) -> Array:
    """A view in which each axis, of a given length, steps along several of the old ones at once."""

    def total(steps: list[Value]) -> Value:
        return reduce(lambda a, b: c("add", a, b), steps)

    starts, rows = mapping(array)
    steps = tuple(tuple(total([row[a] for a in old]) for old, _ in axes) for row in rows)
    return replace(array, shape=tuple(n for _, n in axes), starts=starts, steps=steps)


def size(c: Context, array: Array) -> Value:
    return lengths.product(c, array.shape)


def strides(c: Context, array: Array) -> list[Value]:
    """In bytes."""
    found: list[Value] = [ZERO] * array.rank
    for axis, steps in enumerate(mapping(array)[1]):
        unit = c("stride", array.buffer, to=INT, axis=axis)
        found = [c("add", s, c("mul", step, unit)) for s, step in zip(found, steps, strict=True)]
    return found


def is_contiguous(c: Context, array: Array) -> Value:
    """NumPy's `flags.c_contiguous`."""
    if array.starts is None and array.buffer.buffer_type.layout == "C":
        return TRUE
    packed: list[Value] = []
    unit: Value = const(array.element.size)
    for stride, length in zip(strides(c, array)[::-1], array.shape[::-1], strict=True):
        packed.append(c("or", c("eq", stride, unit), c("eq", length, 1)))
        unit = c("mul", unit, length)
    return c("or", c.all(packed), c("eq", unit, 0))


def converted(c: Context, value: Value, to: ScalarType) -> Value:
    """As by `astype`. Beyond these limits, what a float becomes depends on the processor."""
    if value.scalar_type.is_float and to.is_integer and not c.wrapping:
        value = c.cast(value, value.scalar_type.part)
        limit = 2.0**63 if to.size == INT.size else 2.0**32 if to.name == "uint32" else 2.0**31
        lowest = -(2.0**31) if to.kind == "u" else -limit
        c.refuse_unless(
            c("and", c("ge", value, lowest), c("lt", value, limit)),
            f"a float here is NaN or too large to convert to {to}",
            "Test it or clip it first.",
        )
    return c.cast(value, to)


def tabulate_all(
    c: Context,
    shape: Sequence[Value],
    items: Callable[[list[Value]], Sequence[Value]],
    order: Order | None = None,
) -> list[Array]:
    """New arrays whose elements at each index are `items(index)`."""
    block, mark, ahead = c.block, len(c.block.ops), Block()
    with c.nest(shape, order) as index:
        values = items(index)
        with c.inside(ahead):  # only now are the types known
            results = [allocate(c, value.scalar_type, shape, order=order) for value in values]
        for result, value in zip(results, values, strict=True):
            write(c, result, index, value)
    block.ops[mark:mark] = ahead.ops
    return results


def tabulate(
    c: Context,
    shape: Sequence[Value],
    item: Callable[[list[Value]], Value],
    order: Order | None = None,
) -> Array:
    """A new array whose element at each index is `item(index)`. It fuses into what reads it."""
    return tabulate_all(c, shape, lambda index: [item(index)], order)[0]


def copied(
    c: Context, array: Array, element: ScalarType | None = None, order: Order | None = None
) -> Array:
    """A copy, converted as by `astype`. It is in C order unless told otherwise."""
    to = element or array.element
    return tabulate(c, array.shape, lambda i: converted(c, read(c, array, i).value, to), order)


def copied_alike(c: Context, array: Array, element: ScalarType | None = None) -> Array:
    """A copy in the same order."""
    copy = copied(c, array, element, ordering.order_of(array))
    return replace(copy, order_known=ordering.is_known(array))


def read_broadcast(c: Context, array: Array, index: Sequence[Value], shape: Shape) -> Scalar:
    """The element that goes with an index into `shape`, to which `array` broadcasts."""
    return read(c, array, lengths.spread(c, index, shape, array.shape))


def scalar_if_0d(c: Context, array: Array) -> Array | Scalar:
    return array if array.rank else read(c, array, ())
