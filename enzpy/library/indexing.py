"""Subscripts of arrays and tuples, for reading and for assignment."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from enzpy.ir.nodes import ONE, ZERO, Const, Value, const
from enzpy.ir.types import BOOL, ScalarType
from enzpy.library import views
from enzpy.library.convert import as_index, present, stored_as
from enzpy.library.merge import select
from enzpy.library.values import (
    NONE,
    Array,
    Context,
    Optional,
    Raises,
    Refusal,
    Scalar,
    Sequence,
    Static,
    Symbol,
    Tuple,
    is_none,
    known,
    literal,
)


@dataclass(frozen=True, eq=False)
class Slice(Symbol):
    start: Symbol = NONE
    stop: Symbol = NONE
    step: Symbol = NONE


def _checked(c: Context, index: Symbol, length: Value) -> Value:
    position = c("wrap", as_index(c, index), length)
    c.raise_unless(c("within", position, length), IndexError, "index out of range")
    return position


def _slice_axis(c: Context, cut: Slice, length: Value) -> tuple[Value, Value, Value]:
    """The first index, the step and the length of a slice, clipped as Python clips them."""
    step = _slice_part(c, cut.step, ONE, lambda given: c("max", given, 1 - 2**63))
    c.raise_unless(c("ne", step, 0), ValueError, "slice step cannot be zero")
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


def _is_ellipsis(part: Symbol) -> bool:
    return isinstance(part, Static) and part.object is Ellipsis


def _locate(c: Context, array: Array, subscript: Symbol) -> Array | list[Value]:
    """The view that a subscript selects, or the index of its one element."""
    is_tuple = isinstance(subscript, Tuple) and subscript.container != "list"
    parts = list(subscript.items) if isinstance(subscript, Tuple) and is_tuple else [subscript]
    for part in parts:
        is_mask = isinstance(part, Scalar) and part.type == BOOL
        if is_mask or isinstance(part, Tuple) or (isinstance(part, Array) and part.rank):
            raise Refusal(
                "indexing with an array, a list or a bool is not supported",
                "Loop over the indices, and use one integer for each axis.",
            )
    missing = array.rank - sum(not is_none(p) and not _is_ellipsis(p) for p in parts)
    dots = [place for place, part in enumerate(parts) if _is_ellipsis(part)]
    if missing < 0 or len(dots) > 1:
        raise Raises(IndexError, f"too many indices for a {array.rank}-dimensional array")
    place = dots[0] if dots else len(parts)
    parts[place : place + 1] = [Slice()] * missing
    origin: list[Value] = []
    axes: list[tuple[int | None, Value, Value]] = []
    for part in parts:
        axis = len(origin)
        if is_none(part):
            axes.append((None, ZERO, ONE))
        elif isinstance(part, Slice):
            first, step, count = _slice_axis(c, part, array.shape[axis])
            origin.append(first)
            axes.append((axis, step, count))
        else:
            origin.append(_checked(c, part, array.shape[axis]))
    return views.view(c, array, origin, axes) if axes or dots else origin


def get_item(c: Context, container: Symbol, subscript: Symbol) -> Symbol:
    container = present(c, container)
    if isinstance(container, Array):
        found = _locate(c, container, subscript)
        return found if isinstance(found, Array) else views.read(c, container, found)
    if isinstance(container, Tuple):
        return _tuple_item(c, container, subscript)
    if isinstance(container, Sequence) and container.name == "range" and _reverses(subscript):
        return replace(container, descending=not container.descending)
    if is_none(container):
        raise Raises(TypeError, "None is not subscriptable")
    raise Refusal(f"{container.describe()} cannot be indexed", "Use an array or a tuple.")


def _reverses(cut: Symbol) -> bool:
    return isinstance(cut, Slice) and (cut.start, cut.stop, cut.step) == (NONE, NONE, literal(-1))


def _tuple_item(c: Context, container: Tuple, subscript: Symbol) -> Symbol:
    if isinstance(subscript, Slice):
        bounds = (subscript.start, subscript.stop, subscript.step)
        cut = slice(*(known(bound, "a bound in a slice of a tuple") for bound in bounds))
        return Tuple(container.items[cut], "list" if container.container == "list" else "tuple")
    position = _checked(c, subscript, const(len(container.items)))
    if isinstance(position, Const) or not container.items:
        if not isinstance(position, Const) or not 0 <= position.value < len(container.items):
            raise Raises(IndexError, "index out of range")
        return container.items[position.value]
    chosen = container.items[0]
    for number, item in enumerate(container.items[1:], start=1):
        chosen = select(c, c("eq", position, number), item, chosen)
    return chosen


def set_item(c: Context, container: Symbol, subscript: Symbol, value: Symbol) -> None:
    container = present(c, container)
    if isinstance(container, Tuple) and container.container == "list":
        raise Refusal(
            "changing a list is not supported", "Use a NumPy array, such as `np.zeros(n)`."
        )
    if isinstance(container, Tuple) or is_none(container):
        raise Raises(TypeError, f"{container.describe()} does not support item assignment")
    if not isinstance(container, Array):
        raise Refusal(f"{container.describe()} cannot be assigned to", "Use a NumPy array.")
    views.require_writable(c, container)
    found = _locate(c, container, subscript)
    if isinstance(found, Array):
        assign(c, found, value)
    else:
        views.write(c, container, found, _element_from(c, value, container.element))


def _element_from(c: Context, value: Symbol, to: ScalarType) -> Value:
    if isinstance(value, Array) and not value.rank:  # cast as an array is, with no range check
        return views.converted(c, views.read(c, value, ()).value, to)
    return stored_as(c, value, to)


def assign(c: Context, target: Array, value: Symbol, fresh: bool = False) -> None:
    """`target[...] = value`. `fresh` promises that the two do not overlap."""
    value = present(c, value)
    if isinstance(value, Tuple):
        value, fresh = from_nested(c, value, target.element), True
        if value.rank > target.rank:
            raise Raises(ValueError, "setting an array element with a sequence")
    if not isinstance(value, Array):
        element = stored_as(c, value, target.element)
        with c.nest(target.shape) as index:
            views.write(c, target, index, element)
        return
    source = _broadcast(c, value if fresh else views.copied(c, value), target.shape)
    with c.nest(target.shape) as index:
        item = views.read(c, source, index).value
        views.write(c, target, index, views.converted(c, item, target.element))


def _broadcast(c: Context, array: Array, shape: tuple[Value, ...]) -> Array:
    problem = "could not broadcast the value into the shape of the target"
    extra = array.rank - len(shape)
    for length in array.shape[: max(extra, 0)]:
        c.raise_unless(c("eq", length, 1), ValueError, problem)
    axes: list[tuple[int | None, Value, Value]] = []
    for axis, length in enumerate(shape, start=extra):
        if axis < 0:
            axes.append((None, ZERO, length))
            continue
        same = c("eq", array.shape[axis], length)
        c.raise_unless(c("or", same, c("eq", array.shape[axis], 1)), ValueError, problem)
        axes.append((axis, c("select", same, ONE, ZERO), length))
    return views.view(c, array, [ZERO] * array.rank, axes)


def _nested_shape(c: Context, value: Symbol) -> tuple[Value, ...]:
    if isinstance(value, Array):
        return value.shape
    if not isinstance(value, Tuple):
        return ()
    first, *others = [_nested_shape(c, item) for item in value.items] or [()]
    problem = "setting an array element with a sequence: the shape is inhomogeneous"
    for other in others:
        if len(other) != len(first):
            raise Raises(ValueError, problem)
        same = [c("eq", a, b) for a, b in zip(first, other, strict=True)]
        c.raise_unless(c.all(same), ValueError, problem)
    return (const(len(value.items)), *first)


def from_nested(c: Context, value: Symbol, element: ScalarType, layout: str = "C") -> Array:
    """A new array of nested tuples, lists, arrays and scalars."""
    result = views.allocate(c, element, _nested_shape(c, value), layout=layout)
    _fill_nested(c, result, value)
    return result


def _fill_nested(c: Context, target: Array, value: Symbol) -> None:
    if not isinstance(value, Tuple):
        assign(
            c,
            replace(target, shape=value.shape) if isinstance(value, Array) else target,
            value,
            True,
        )
        return
    rest = [(axis, ONE, target.shape[axis]) for axis in range(1, target.rank)]
    for number, item in enumerate(value.items):
        _fill_nested(c, views.view(c, target, [const(number), *[ZERO] * len(rest)], rest), item)
