"""`x[i]`, for every kind of container."""

from enzpy.data import structures
from enzpy.frontend.branches import each_case
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import (
    dicts,
    instances,
    keys,
    list_methods,
    lists,
    snapshots,
    structured,
)
from enzpy.frontend.python import objects
from enzpy.library import indexing, sequences, slicing
from enzpy.library.algorithms import objects as algorithms
from enzpy.library.context import known
from enzpy.library.convert import present
from enzpy.library.references import OneOf, Structured
from enzpy.library.values import Array, Refusal, Sequence, Slice, Static, Symbol, Tuple


def _index(c: Lowering, index: Symbol) -> Symbol:
    """For a sequence or an array."""
    if isinstance(index, OneOf) and not lists.is_list(index):
        return each_case(c, index, lambda option: _index(c, option))
    if isinstance(index, Tuple):
        return Tuple(tuple(_index(c, part) for part in index.items), index.container)
    return snapshots.plain(c, index)


def get_item(c: Lowering, container: Symbol, index: Symbol) -> Symbol:
    if objects.is_object(container):
        return objects.get_item(c, container, index)
    container = present(c, container)
    if isinstance(container, Array):
        return indexing.get_item(c, container, _index(c, index))
    if lists.is_list(container):
        return list_methods.get_item(c, container, _index(c, index))
    if dicts.kind_of(container) == "dict":
        return dicts.get(c, container, index)
    if method := instances.special(c, container, "__getitem__"):
        return c.invoke(method, index)
    if isinstance(container, OneOf):
        return each_case(c, container, lambda option: get_item(c, option, index))
    if isinstance(container, Structured):
        if isinstance(index, OneOf):
            return each_case(c, index, lambda option: get_item(c, container, option))
        return structured.get_item(c, container, _index(c, keys.as_string(c, index)))
    if isinstance(container, Static) and instances.is_class(container):
        is_enum = structures.is_enum(container.object)
        return c.run(algorithms.member_named, container, index) if is_enum else container
    container = keys.as_string(c, container)
    if isinstance(container, Static) and type(container.object) is str:
        letters = Tuple(tuple(map(Static, container.object)))
        found = indexing.get_item(c, letters, index)
        return Static("".join(known(c, found, ""))) if isinstance(found, Tuple) else found
    if isinstance(container, Sequence) and container.name == "range":
        return _of_a_range(c, container, index)
    return indexing.get_item(c, container, _index(c, index))


def _of_a_range(c: Lowering, numbers: Sequence, index: Symbol) -> Symbol:
    count = sequences.length(c, numbers)
    if not isinstance(index, Slice):
        return sequences.nth(c, numbers, slicing.checked_index(c, index, count))
    if indexing.reverses(index):
        return indexing.get_item(c, numbers, index)
    first, step, count = slicing.slice_axis(c, index, count)
    item = lambda k: sequences.nth(c, numbers, c("add", first, c("mul", k, step, exact=True)))  # noqa: E731
    return sequences.derived(count, item, "range", numbers)


def set_item(c: Lowering, container: Symbol, index: Symbol, value: Symbol) -> None:
    if objects.is_object(container):
        return objects.set_item(c, container, index, value)
    container = present(c, container)
    if lists.is_list(container):
        list_methods.set_item(c, container, _index(c, index), value)
    elif dicts.kind_of(container) == "dict":
        dicts.put(c, container, index, value)
    elif method := instances.special(c, container, "__setitem__"):
        c.invoke(method, index, value)
    elif isinstance(container, OneOf):
        each_case(c, container, lambda option: set_item(c, option, index, value))
    elif isinstance(container, Structured):
        structured.set_item(c, container, _index(c, index), snapshots.plain(c, value))
    else:
        indexing.set_item(c, container, _index(c, index), snapshots.plain(c, value))
    return None


def delete_item(c: Lowering, container: Symbol, index: Symbol) -> None:
    container = present(c, container)
    if lists.is_list(container):
        list_methods.delete_item(c, container, _index(c, index))
    elif dicts.kind_of(container) == "dict":
        dicts.delete(c, container, index)
    elif method := instances.special(c, container, "__delitem__"):
        c.invoke(method, index)
    else:
        raise Refusal(f"`del` of part of {container.describe()} is not supported", "Use a list.")
