"""Subscripts of arrays and tuples, for reading and for assignment."""

from dataclasses import replace

from enzpy.devices import driver
from enzpy.ir.nodes import Const, const
from enzpy.library import flat, gathering, sequences, slicing, storing, views
from enzpy.library.context import Context, known
from enzpy.library.convert import present
from enzpy.library.registry import SUBSCRIPTS
from enzpy.library.values import (
    NONE,
    Array,
    Raises,
    Refusal,
    Scalar,
    Sequence,
    Slice,
    Static,
    Symbol,
    Tuple,
    is_none,
    literal,
)


def parts_of(subscript: Symbol) -> list[Symbol]:
    is_tuple = isinstance(subscript, Tuple) and subscript.container != "list"
    return list(subscript.items) if isinstance(subscript, Tuple) and is_tuple else [subscript]


def copies(parts: list[Symbol]) -> bool:
    """A 0-d array picks what an integer does, but as a copy."""
    is_array = (isinstance(x, Array) or (isinstance(x, Scalar) and x.is_boxed) for x in parts)
    return any(is_array) or gathering.is_advanced(parts)


def get_item(c: Context, container: Symbol, subscript: Symbol) -> Symbol:
    container, parts = present(c, container), parts_of(subscript)
    if isinstance(container, Scalar) and not container.weak:
        container = storing.to_array(c, container)
    if isinstance(container, Array):
        if gathering.is_advanced(parts):
            return gathering.gather(c, container, parts)
        found = slicing.locate(c, container, parts)
        if not isinstance(found, Array):
            return views.read(c, container, found)
        return views.copied_alike(c, found) if copies(parts) else found
    if isinstance(container, flat.Flat):
        return flat.get_item(c, container, subscript)
    if isinstance(container, Tuple):
        return _tuple_item(c, container, subscript)
    if isinstance(container, Sequence) and container.name == "range" and reverses(subscript):
        return replace(container, descending=not container.descending)
    if isinstance(container, Static) and id(container.object) in SUBSCRIPTS:
        return SUBSCRIPTS[id(container.object)](c, subscript)
    if is_none(container):
        raise Raises(TypeError, "None is not subscriptable")
    if isinstance(container, Static) and driver.is_kernel(container.object):
        raise Refusal(
            "launching a kernel inside the function is not supported",
            "Differentiate each launch: `autodiff(mode, kernel[blocks, threads], ...)`.",
        )
    raise Refusal(f"{container.describe()} cannot be indexed", "Use an array or a tuple.")


def reverses(cut: Symbol) -> bool:
    return isinstance(cut, Slice) and (cut.start, cut.stop, cut.step) == (NONE, NONE, literal(-1))


def _tuple_item(c: Context, container: Tuple, subscript: Symbol) -> Symbol:
    if isinstance(subscript, Slice):
        bounds = (subscript.start, subscript.stop, subscript.step)
        cut = slice(*(known(c, bound, "a bound in a slice of a tuple") for bound in bounds))
        return Tuple(container.items[cut], "list" if container.container == "list" else "tuple")
    position = slicing.checked_index(c, subscript, const(len(container.items)))
    if isinstance(position, Const) or not container.items:
        if not isinstance(position, Const) or not 0 <= position.value < len(container.items):
            raise Raises(IndexError, "index out of range")
        return container.items[position.value]
    return sequences.item_at(c, container.items, position)


def set_item(c: Context, container: Symbol, subscript: Symbol, value: Symbol) -> None:
    container = storing.unboxed(c, container)
    if isinstance(container, flat.Flat):
        flat.set_item(c, container, subscript, value)
        return
    if isinstance(container, Tuple) or is_none(container):
        raise Raises(TypeError, f"{container.describe()} does not support item assignment")
    if not isinstance(container, Array):
        raise Refusal(f"{container.describe()} cannot be assigned to", "Use a NumPy array.")
    views.require_writable(c, container)
    parts = parts_of(subscript)
    if gathering.is_advanced(parts):
        gathering.scatter(c, container, parts, value)
    elif isinstance(found := slicing.locate(c, container, parts), Array):
        storing.assign(c, found, value)
    else:
        views.write(c, container, found, storing.to_element(c, value, container.element))
