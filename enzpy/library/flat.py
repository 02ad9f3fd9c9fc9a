"""An array's elements by their positions in C order, as `.flat` and `np.put` count them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from enzpy.ir.nodes import ONE, ZERO, Value
from enzpy.ir.types import BOOL, ScalarType
from enzpy.library import gathering, sharing, slicing, storing, views
from enzpy.library.context import Context
from enzpy.library.convert import as_scalar, present
from enzpy.library.lengths import Shape
from enzpy.library.values import (
    EVERYTHING,
    Array,
    Raises,
    Refusal,
    Scalar,
    Sequence,
    Slice,
    Symbol,
    Tuple,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Flat(Sequence):
    """`array.flat`."""

    array: Array


def unravelled(c: Context, position: Value, shape: Shape) -> list[Value]:
    """The index of a position that is known to be in range."""
    index: list[Value] = []
    for length in shape[:0:-1]:
        divisor = c("max", length, 1)
        index.insert(0, c("mod", position, divisor))
        position = c("floordiv", position, divisor)
    return [position, *index] if shape else []


def _on_fewest_axes(c: Context, array: Array) -> Array:
    """A view with the same positions. One axis needs no divisions."""
    array = replace(array, order_known=True)
    return sharing.flat(c, array) if array.rank > 1 and sharing.is_packed(c, array) else array


def iterator(c: Context, array: Array) -> Flat:
    array = _on_fewest_axes(c, array)

    def item(position: Value) -> Scalar:
        return views.read(c, array, unravelled(c, position, array.shape))

    return Flat(ZERO, views.size(c, array), item, name="flatiter", array=array)


def as_values(c: Context, values: Symbol, element: ScalarType, private: bool = False) -> Flat:
    """What is to be stored. Mostly NumPy makes no copy, so that one store may feed a later one."""
    values = sharing.flat(c, values.array) if isinstance(values, Flat) else present(c, values)
    if private or not isinstance(values, Array) or values.element != element:
        values = storing.from_nested(c, values, element)
    return iterator(c, values)


def cycled(c: Context, values: Flat, k: Value) -> Value:
    """Item `k` of endless repeats of `values`, which must not be empty."""
    position = ZERO if values.stop is ONE else c("mod", k, c("max", values.stop, 1))
    return as_scalar(c, values.item(position)).value


def unless_empty(c: Context, values: Flat, count: Value) -> Value:
    """How many stores to make: none, if there are no values."""
    return c("select", c("gt", values.stop, 0), count, 0)


def store_cycled(
    c: Context, array: Array, count: Value, index_of: Callable[[Value], list[Value]], values: Symbol
) -> None:
    """Store at `count` places in turn."""
    source = as_values(c, values, array.element)
    with c.nest([unless_empty(c, source, count)], mark="serial") as (k,):
        views.write(c, array, index_of(k), cycled(c, source, k))


def put(c: Context, target: Flat, positions: Array, values: Symbol) -> None:
    """Store at positions that are known to be in range."""
    listed, shape = sharing.flat(c, positions), target.array.shape

    def index_of(k: Value) -> list[Value]:
        return unravelled(c, views.read(c, listed, [k]).value, shape)

    store_cycled(c, target.array, listed.shape[0], index_of, values)


def _positions(c: Context, flat: Flat, subscript: Symbol) -> Array | Scalar:
    if isinstance(subscript, Tuple) and subscript.container != "list":
        if len(subscript.items) != 1:
            raise Refusal("`.flat` takes only one index", "Index the array itself.")
        subscript = subscript.items[0]
    subscript = EVERYTHING if slicing.is_ellipsis(subscript) else present(c, subscript)
    if isinstance(subscript, Slice):
        first, step, count = slicing.slice_axis(c, subscript, flat.stop)
        return views.tabulate(c, [count], lambda k: c("add", c("mul", k[0], step), first))
    indices = gathering.index_array(c, subscript)
    if not isinstance(indices, Array) or not indices.rank:
        return Scalar(slicing.checked_index(c, indices, flat.stop))
    if indices.element != BOOL:
        return gathering.checked_indices(c, indices, flat.stop)
    if indices.rank > 1:
        raise Raises(IndexError, "too many indices for a flat iterator")
    problem = "a mask for `.flat` must have an item for each element"
    c.refuse_unless(c("eq", indices.shape[0], flat.stop), problem, "Pass `np.flatnonzero(mask)`.")
    return gathering.nonzero(c, indices)[0]


def get_item(c: Context, flat: Flat, subscript: Symbol) -> Symbol:
    positions = _positions(c, flat, subscript)
    if isinstance(positions, Scalar):
        return flat.item(positions.value)

    def item(index: list[Value]) -> Value:
        return as_scalar(c, flat.item(views.read(c, positions, index).value)).value

    return views.tabulate(c, positions.shape, item)


def set_item(c: Context, flat: Flat, subscript: Symbol, value: Symbol) -> None:
    array = flat.array
    views.require_writable(c, array)
    positions = _positions(c, flat, subscript)
    if isinstance(positions, Array):
        put(c, flat, positions, value)
    else:
        index = unravelled(c, positions.value, array.shape)
        views.write(c, array, index, storing.to_element(c, value, array.element))
