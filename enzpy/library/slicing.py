"""Basic subscripts: integers, slices, None and `...`. They select views."""

from collections.abc import Callable

from enzpy.ir.nodes import ONE, ZERO, Const, Value, const
from enzpy.library import lengths, views
from enzpy.library.context import Context
from enzpy.library.convert import as_index
from enzpy.library.values import (
    EVERYTHING,
    Array,
    Optional,
    Raises,
    Scalar,
    Slice,
    Static,
    Symbol,
    is_none,
)

_LARGEST_TRIM = 2**20


def checked_index(c: Context, index: Symbol, length: Value) -> Value:
    if c.trusts_indices and isinstance(index, Scalar) and not isinstance(index.value, Const):
        return as_index(c, index)
    position = c("wrap", as_index(c, index), length)
    c.raise_unless(c("within", position, length), IndexError, "index out of range")
    return position


def _trimmed(bound: Symbol, length: Value, at_end: bool) -> int | None:
    """How many elements a bound cuts off its own end, if that is a constant."""
    if is_none(bound):
        return 0
    if not isinstance(bound, Scalar) or not bound.type.is_integer:
        return None
    value = bound.value
    if isinstance(value, Const):
        fits = abs(value.value) < _LARGEST_TRIM and (value.value < 0) == at_end
        return abs(value.value) if fits else None
    less = value.made_by("sub")  # `n - 3` may be negative, and then is not `-3`
    if at_end and less and lengths.same(less.args[0], length) and less.args[1] in (ONE, const(2)):
        return 1 if less.args[1] is ONE else 2
    return 0 if at_end and lengths.same(value, length) else None


def slice_axis(c: Context, cut: Slice, length: Value) -> tuple[Value, Value, Value]:
    """The first index, the step and the length of a slice, clipped as Python clips them."""
    step = _slice_part(c, cut.step, ONE, lambda given: c("max", given, 1 - 2**63))
    c.raise_unless(c("ne", step, 0), ValueError, "slice step cannot be zero")
    head, tail = _trimmed(cut.start, length, False), _trimmed(cut.stop, length, True)
    if step is ONE and head is not None and tail is not None:
        return const(head), ONE, lengths.shortened(c, length, head + tail)
    if step is const(-1) and is_none(cut.start) and is_none(cut.stop):
        return c("sub", length, 1), step, length
    forward = c("gt", step, 0)
    low, high = c("select", forward, 0, -1), c("sub", length, c("select", forward, 0, 1))

    def clipped(given: Value) -> Value:
        return c("min", c("max", c("wrap", given, length), low), high)

    first = _slice_part(c, cut.start, c("select", forward, low, high), clipped)
    last = _slice_part(c, cut.stop, c("select", forward, high, low), clipped)
    span = c("max", c("select", forward, c("sub", last, first), c("sub", first, last)), 0)
    stride = c("min", c("max", c("abs", step), 1), 2**62)  # no array is longer; the sum must fit
    return first, step, c("floordiv", c("add", span, c("sub", stride, 1)), stride)


def _slice_part(
    c: Context, given: Symbol, default: Value, adjust: Callable[[Value], Value]
) -> Value:
    if isinstance(given, Optional):
        return c("select", given.present, adjust(as_index(c, given.value)), default)
    return default if is_none(given) else adjust(as_index(c, given))


def is_ellipsis(part: Symbol) -> bool:
    return isinstance(part, Static) and part.object is Ellipsis


def for_every_axis(parts: list[Symbol], rank: int) -> list[Symbol]:
    """`parts`, with slices for `...` and for the axes that it leaves out."""
    missing = rank - sum(not is_none(part) and not is_ellipsis(part) for part in parts)
    dots = [place for place, part in enumerate(parts) if is_ellipsis(part)]
    if missing < 0 or len(dots) > 1:
        raise Raises(IndexError, f"too many indices for a {rank}-dimensional array")
    place = dots[0] if dots else len(parts)
    return [*parts[:place], *[EVERYTHING] * missing, *parts[place + 1 :]]


def locate(c: Context, array: Array, parts: list[Symbol]) -> Array | list[Value]:
    """The view that a basic subscript selects, or the index of its one element."""
    origin: list[Value] = []
    axes: list[tuple[int | None, Value, Value]] = []
    for part in for_every_axis(parts, array.rank):
        axis = len(origin)
        if is_none(part):
            axes.append((None, ZERO, ONE))
        elif isinstance(part, Slice):
            first, step, count = slice_axis(c, part, array.shape[axis])
            origin.append(first)
            axes.append((axis, step, count))
        else:
            origin.append(checked_index(c, part, array.shape[axis]))
    if not axes and not any(map(is_ellipsis, parts)):
        return origin
    is_whole = axes == [(axis, ONE, length) for axis, length in enumerate(array.shape)]
    return (
        array
        if is_whole and set(origin) <= {ZERO} and len(axes) == len(origin)
        else views.view(c, array, origin, axes)
    )
