"""The built-in iterators, for what has no length: generators, and what filters them."""

import operator
from collections.abc import Iterator
from typing import Any

from enzpy.library.algorithms.lists import certain


def nth(sequence: Any, place: int) -> Any:
    """Of something whose length is known."""
    return sequence[place]


def mapped(function: Any, items: Any) -> Iterator[Any]:
    for item in items:
        yield function(item)


def starred(function: Any, groups: Any) -> Iterator[Any]:
    for group in groups:
        yield function(*group)


def filtered(function: Any, items: Any) -> Iterator[Any]:
    for item in items:
        if item if function is None else function(item):
            yield item


def enumerated(items: Any, place: int) -> Iterator[Any]:
    for item in items:
        yield place, item
        place += 1


def zipped(before: Any, items: Any, after: Any, count: int, is_first: bool) -> Iterator[Any]:
    """The others have `count` items. Like Python, it asks a first iterator for one too many."""
    place = 0
    if is_first or count > 0:
        for item in items:
            if place == count:
                return
            yield (*nth(before, place), item, *nth(after, place))
            place += 1
            if not is_first and place == count:
                return


def has_more(iterator: Any) -> bool:
    return operator.length_hint(iterator) > 0


def stepped(iterators: tuple[Any, ...], strict: bool) -> Iterator[Any]:
    """`zip`, one `next` at a time."""
    is_running = True
    while is_running:
        is_running = False
        for row in _completed(iterators, (), strict):
            is_running = True
            yield row


def _completed(iterators: tuple[Any, ...], row: tuple[Any, ...], strict: bool) -> Iterator[Any]:
    """The whole row, unless an iterator has ended. No path has a row whose length varies."""
    if len(row) == len(iterators):
        yield row
    elif has_more(iterators[len(row)]):
        yield from _completed(iterators, (*row, next(iterators[len(row)])), strict)
    elif strict and (row or any(map(has_more, iterators))):
        raise ValueError("zip() arguments differ in length")


def transposed(rows: list[Any]) -> Any:
    """`zip(*rows)`, for any number of rows. Each column is a list."""
    return iter([[row[place] for row in rows] for place in places_in(rows[0])])


def places_in(row: Any) -> tuple[int, ...]:
    return tuple(range(len(row)))


def first(items: Any, *default: Any) -> Any:
    for item in items:
        return item
    if not default:
        raise StopIteration
    return default[0]


def reduce(function: Any, items: Any, *initial: Any) -> Any:
    if initial:
        result = initial[0]
        for item in items:
            result = function(result, item)
        return result
    return _reduce_all(function, iter(items if has_length(items) else list(items)))


def _reduce_all(function: Any, items: Any) -> Any:
    result = next(items, None)
    if result is None:
        raise TypeError("reduce() of empty iterable with no initial value")
    result = certain(result)
    for item in items:
        result = function(result, item)
    return result


def has_length(items: Any) -> bool:
    """Whether the compiler knows how many items there will be."""
    return hasattr(items, "__len__")
