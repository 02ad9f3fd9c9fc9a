"""The methods, subscripts and operators of lists.

Where the items and the indices are known, Python's own list does the work, on symbols. Otherwise
it is done by code from `algorithms/lists.py`.
"""

from collections.abc import Callable
from typing import Any

from enzpy.frontend.branches import each_case
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import iteration, lists
from enzpy.frontend.objects.meanings import compiled, intrinsic, method_of
from enzpy.ir.nodes import ZERO, Const, Value
from enzpy.library import sequences, slicing
from enzpy.library.algorithms import lists as algorithms
from enzpy.library.context import known
from enzpy.library.convert import as_index
from enzpy.library.references import OneOf, Row
from enzpy.library.values import NONE, Raises, Scalar, Sequence, Slice, Symbol, Undecided, literal

_LAST, _NO = literal(-1), literal(False)
_LONGEST_REPEATED = 64  # a longer `[x] * n` starts out in memory
method = method_of("list")


def _constant(c: Lowering, index: Symbol) -> Any:
    """An integer or a slice, or None if it varies."""
    try:
        if isinstance(index, Slice):
            return slice(*(known(c, x, "") for x in (index.start, index.stop, index.step)))
        return known(c, Scalar(as_index(c, index)), "")
    except Undecided:
        return None


def _edited(
    c: Lowering, items: Symbol, index: Symbol, edit: Callable[[list[Symbol], Any], Symbol | None]
) -> Symbol | None:
    """The result of `edit` on Python's list of the items, or None if they are not known."""
    if isinstance(items, OneOf):
        return None
    found = lists.fixed_items(c, items)
    if found is None or (fixed := _constant(c, index)) is None:
        return None
    new = list(found)
    try:
        result = edit(new, fixed)
    except (IndexError, ValueError) as error:
        raise Raises(type(error), str(error)) from None
    if len(new) != len(found) or any(a is not b for a, b in zip(new, found, strict=True)):
        lists.set_items(c, items, new)
    return result or NONE


def _position(c: Lowering, items: Symbol, index: Symbol) -> Value:
    count = lists.length(c, items)
    position = slicing.checked_index(c, index, count)
    if (
        isinstance(position, Const)
        and isinstance(count, Const)
        and not 0 <= position.value < count.value
    ):
        raise Raises(IndexError, "list index out of range")
    return position


def _bounds(c: Lowering, items: Symbol, cut: Slice) -> list[Scalar]:
    return list(map(Scalar, slicing.slice_axis(c, cut, lists.length(c, items))))


def get_item(c: Lowering, items: Symbol, index: Symbol) -> Symbol:
    if not isinstance(index, Slice):
        return lists.get(c, items, _position(c, items, index))
    found = _edited(c, items, index, lambda new, cut: lists.new(c, new[cut]))
    return found or c.run(algorithms.sliced, items, *_bounds(c, items, index))


def set_item(c: Lowering, items: Symbol, index: Symbol, value: Symbol) -> None:
    if not isinstance(index, Slice):
        lists.put(c, items, _position(c, items, index), value)
        return
    copy = made_from(c, value)
    given = lists.fixed_items(c, copy)
    if given is None or not _edited(c, items, index, lambda x, cut: x.__setitem__(cut, given)):
        c.run(algorithms.assign_slice, items, *_bounds(c, items, index), copy)


def delete_item(c: Lowering, items: Symbol, index: Symbol) -> None:
    if not isinstance(index, Slice):
        _pop(c, items, index)
    elif not _edited(c, items, index, lambda new, cut: new.__delitem__(cut)):
        c.run(algorithms.delete_slice, items, *_bounds(c, items, index))


def made_from(c: Lowering, iterable: Symbol | None = None, /) -> Symbol:
    made = lists.new(c)
    if iterable is not None:
        extend(c, made, iterable)
    return made


def concatenated(c: Lowering, left: Symbol, right: Symbol) -> Symbol:
    made = made_from(c, left)
    extend(c, made, right)
    return made


def repeated(c: Lowering, items: Symbol, times: Symbol) -> Symbol:
    count, found = (
        as_index(c, times),
        None if isinstance(items, OneOf) else lists.fixed_items(c, items),
    )
    if (
        found is not None
        and isinstance(count, Const)
        and count.value * len(found) <= _LONGEST_REPEATED
    ):
        return lists.new(c, found * count.value)
    return c.run(algorithms.repeated, items, Scalar(count))


@method("extend")
def extend(c: Lowering, items: Symbol, iterable: Symbol, /) -> Symbol:
    if isinstance(iterable, Row | OneOf) and lists.is_list(iterable):  # it may be this very list
        return c.run(algorithms.extend_by_list, items, iterable)
    if iterable is items:
        iterable = c.run(algorithms.copied, items)
    source = iteration.source_of(c, iterable)
    if isinstance(source, Sequence) and source.name == "range" and source.unrolled is not None:
        count = sequences.length(c, source)
        if isinstance(count, Const):
            for item in sequences.items_of(c, source):
                lists.append(c, items, item)
            return NONE
    return c.run(algorithms.extend, items, source)


@method("append")
def _append(c: Lowering, items: Symbol, value: Symbol, /) -> Symbol:
    lists.append(c, items, iteration.storable(c, value))
    return NONE


@method("pop")
def _pop(c: Lowering, items: Symbol, index: Symbol = _LAST, /) -> Symbol:
    if isinstance(items, OneOf):
        return each_case(c, items, lambda option: _pop(c, option, index))
    if found := _edited(c, items, index, lambda new, place: new.pop(place)):
        return found
    position = _position(c, items, index)
    found = lists.get(c, items, position)
    if index != _LAST:
        c.run(algorithms.close_gap, items, Scalar(position), 1)
    else:
        lists.resize(c, items, position, grows=False)
    return found


@method("insert")
def _insert(c: Lowering, items: Symbol, index: Symbol, value: Symbol, /) -> Symbol:
    found = _edited(c, items, index, lambda new, place: new.insert(place, value))
    return found or c.run(algorithms.insert, items, Scalar(as_index(c, index)), value)


@method("reverse")
def _reverse(c: Lowering, items: Symbol, /) -> Symbol:
    found = _edited(c, items, _LAST, lambda new, _: new.reverse())
    return found or c.run(algorithms.reverse, items)


@method("clear")
def _clear(c: Lowering, items: Symbol, /) -> Symbol:
    lists.resize(c, items, ZERO, grows=False)
    return NONE


@method("sort")
def _sort(c: Lowering, items: Symbol, /, *, key: Symbol = NONE, reverse: Symbol = _NO) -> Symbol:
    return c.run(algorithms.sort, items, key, reverse)


method("copy")(lambda c, items, /: made_from(c, items))
method("remove")(compiled(algorithms.remove))
for _name in ("index", "count"):
    method_of("list", "tuple")(_name)(compiled(getattr(algorithms, _name)))


@intrinsic(algorithms.growing)
def _growing(c: Lowering) -> Symbol:
    return lists.new(c, growing=True)


@intrinsic(algorithms.truncate)
def _truncate(c: Lowering, items: Symbol, count: Symbol) -> Symbol:
    lists.resize(c, items, as_index(c, count), grows=False)
    return NONE
