"""Arrays as views of buffers. A view is index arithmetic, and costs nothing at run time."""

from collections.abc import Sequence
from dataclasses import replace

from enzpy.ir.nodes import ONE, ZERO, Value
from enzpy.ir.types import INT, BufferType, ScalarType
from enzpy.library.values import Array, Context, Scalar


def allocate(
    c: Context, element: ScalarType, shape: Sequence[Value], zeroed: bool = False, layout: str = "C"
) -> Array:
    type_ = BufferType(element, len(shape), layout if len(shape) > 1 else "C")
    return Array(c.alloc(type_, shape, zeroed), tuple(shape))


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
    c.store(array.buffer, buffer_index(c, array, index), value)


def require_writable(c: Context, array: Array) -> None:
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


def transposed(c: Context, array: Array) -> Array:
    axes = [(axis, ONE, array.shape[axis]) for axis in reversed(range(array.rank))]
    return view(c, array, [ZERO] * array.rank, axes)


def size(c: Context, array: Array) -> Value:
    total: Value = ONE
    for length in array.shape:
        total = c("mul", total, length, exact=True)
    return total


def layout_like(array: Array) -> str:
    """The layout that NumPy's order "K" keeps, as far as it is known at compile time."""
    layout = array.buffer.buffer_type.layout
    steps = mapping(array)[1]
    slowest_first = steps[::-1] if layout == "F" else steps
    moved = [axis for row in slowest_first for axis, step in enumerate(row) if step is not ZERO]
    return "F" if layout != "A" and moved == list(reversed(range(array.rank))) else "C"


def is_contiguous(c: Context, array: Array) -> Value | None:
    """NumPy's `flags.c_contiguous`, or None if the strides are not known."""
    buffer = array.buffer
    if buffer.buffer_type.layout == "A":
        return None
    strides: list[Value] = [ZERO] * array.rank
    unit: Value = ONE
    rows = list(zip(mapping(array)[1], c.shape(buffer), strict=True))
    for steps, length in rows[:: -1 if buffer.buffer_type.layout == "C" else 1]:
        strides = [c("add", s, c("mul", t, unit)) for s, t in zip(strides, steps, strict=True)]
        unit = c("mul", unit, length)
    packed: list[Value] = []
    unit = ONE
    for stride, length in zip(strides[::-1], array.shape[::-1], strict=True):
        packed.append(c("or", c("eq", stride, unit), c("eq", length, 1)))
        unit = c("mul", unit, length)
    return c("or", c.all(packed), c("eq", unit, 0))


def converted(c: Context, value: Value, to: ScalarType) -> Value:
    """As by `astype`. Beyond these limits, what a float becomes depends on the processor."""
    if value.scalar_type.is_float and to.is_integer and not c.wrapping:
        limit = 2.0**63 if to.size == INT.size else 2.0**32 if to.name == "uint32" else 2.0**31
        lowest = -(2.0**31) if to.kind == "u" else -limit
        c.refuse_unless(
            c("and", c("ge", value, lowest), c("lt", value, limit)),
            f"a float here is NaN or too large to convert to {to}",
            "Test it or clip it first.",
        )
    return c.cast(value, to)


def copied(c: Context, array: Array, element: ScalarType | None = None, layout: str = "C") -> Array:
    """A copy, converted as by `astype`."""
    element = element or array.element
    result = allocate(c, element, array.shape, layout=layout)
    flip = -1 if layout == "F" else 1
    with c.nest(array.shape[::flip]) as counters:
        index = counters[::flip]
        write(c, result, index, converted(c, read(c, array, index).value, element))
    return result
