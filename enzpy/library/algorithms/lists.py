"""What lists do, for those whose length is known only at run time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from enzpy.library import composites


def growing() -> list[Any]:
    """An empty list that is in memory from the start."""
    return []


def truncate(items: list[Any], count: int) -> None:
    del items[count:]


def live(items: list[Any]) -> Iterator[Any]:
    place = 0
    while place < len(items):
        yield items[place]
        place += 1


def extend(items: list[Any], source: Any) -> None:
    for item in source:
        items.append(item)


def extend_by_list(items: list[Any], source: list[Any]) -> None:
    for place in range(len(source)):
        items.append(source[place])


def copied(items: list[Any]) -> list[Any]:
    return list(items)


def sliced(items: list[Any], first: int, step: int, count: int) -> list[Any]:
    made = growing()
    for k in range(count):
        made.append(items[first + k * step])
    return made


def repeated(items: list[Any], times: int) -> list[Any]:
    made = growing()
    for _ in range(times):
        made.extend(items)
    return made


def repeat_in_place(items: list[Any], times: int) -> None:
    items[:] = items * times


def close_gap(items: list[Any], first: int, count: int) -> None:
    for k in range(first, len(items) - count):
        items[k] = items[k + count]
    truncate(items, len(items) - count)


def delete_slice(items: list[Any], first: int, step: int, count: int) -> None:
    if step == 1:
        close_gap(items, first, count)
    else:
        for k in range(count):
            close_gap(items, first + step * (count - 1 - k if step > 0 else k), 1)


def assign_slice(items: list[Any], first: int, step: int, count: int, new: list[Any]) -> None:
    if len(new) == count:
        for k in range(count):
            items[first + k * step] = new[k]
    elif step != 1:
        raise ValueError("attempt to assign a sequence to an extended slice of another size")
    else:
        rest = sliced(items, first + count, 1, len(items) - first - count)
        truncate(items, first)
        items.extend(new)
        items.extend(rest)


def insert(items: list[Any], place: int, value: Any) -> None:
    place = min(max(place + len(items) if place < 0 else place, 0), len(items))
    items.append(value)
    for k in range(len(items) - 1, place, -1):
        items[k] = items[k - 1]
    items[place] = value


def reverse(items: list[Any]) -> None:
    for k in range(len(items) // 2):
        items[k], items[-1 - k] = items[-1 - k], items[k]


def alike(a: Any, b: Any) -> bool:
    return bool(a == b)


def index(items: Any, value: Any, start: int = 0, stop: int = 2**62) -> int:
    start = start + len(items) if start < 0 else start
    stop = stop + len(items) if stop < 0 else stop
    for place, item in enumerate(items):
        if start <= place < stop and alike(item, value):
            return place
    raise ValueError("the value is not in the list")


def count(items: Any, value: Any) -> int:
    return sum(int(alike(item, value)) for item in items)


def remove(items: list[Any], value: Any) -> None:
    del items[index(items, value)]


def contains(items: Any, value: Any) -> bool:
    return any(alike(item, value) for item in items)


def equal(first: Any, second: Any) -> bool:
    return len(first) == len(second) and all(map(alike, first, second))


def precedes(first: Any, second: Any, or_equal: bool) -> Any:
    for a, b in zip(first, second):  # noqa: B905
        if not alike(a, b):
            return bool(a <= b) if or_equal else bool(a < b)
    return len(first) <= len(second) if or_equal else len(first) < len(second)


def sort(items: list[Any], key: Any, reverse: bool) -> None:
    for place, item in enumerate(sorted(items, key=key, reverse=reverse)):
        items[place] = item


def ordered(items: list[Any], keys: list[Any], reverse: bool) -> list[Any]:
    """A stable merge sort of the places, so that no item moves more than once."""
    size, width = len(keys), 1
    places, merged = np.arange(size), np.empty(size, np.int64)
    while width < size:
        for low in range(0, size, 2 * width):
            middle, high = min(low + width, size), min(low + 2 * width, size)
            left, right = low, middle
            for k in range(low, high):
                takes_right = left == middle
                if left < middle and right < high:
                    a, b = (left, right) if reverse else (right, left)
                    takes_right = bool(keys[places[a]] < keys[places[b]])
                merged[k] = places[right if takes_right else left]
                left, right = left + (not takes_right), right + takes_right
        places[:] = merged
        width *= 2
    return [items[places[k]] for k in range(size)]


def best(items: Any, key: Any, lowest: bool, *default: Any) -> Any:
    """`min` or `max`. Of equals, the first wins."""
    chosen = score = None
    is_first = True
    for item in items:
        new = item if key is None else key(item)
        if is_first or (new < certain(score) if lowest else new > certain(score)):
            chosen, score, is_first = item, new, False
    if is_first:
        if not default:
            raise ValueError("the iterable is empty")
        return default[0]
    return certain(chosen)


def extreme(numbers: Any, lowest: bool, *default: Any) -> Any:
    if default and len(numbers) == 0:
        return default[0]
    return composites.extreme(numbers, lowest)


def certain(value: Any) -> Any:
    """`value`, which is not None."""
    return value


def stacked(items: list[Any]) -> Any:
    """`np.array(items)`, for at least one."""
    first = np.asarray(items[0])
    made = np.empty((len(items), *first.shape), first.dtype)
    for k in range(len(items)):
        row = np.asarray(items[k])
        if row.shape != first.shape:
            raise ValueError("setting an array element with a sequence: the shape is inhomogeneous")
        made[k] = row
    return made


def concatenate(items: list[Any], axis: int = 0) -> Any:
    if len(items) == 0:
        raise ValueError("need at least one array to concatenate")
    first, total = np.moveaxis(np.asarray(items[0]), axis, 0), 0
    for item in items:
        total += np.shape(item)[axis]
    made, start = np.empty((total, *first.shape[1:]), first.dtype), 0
    for item in items:
        piece = np.moveaxis(np.asarray(item), axis, 0)
        if piece.shape[1:] != first.shape[1:]:
            raise ValueError("the arrays' dimensions must match, except along the joined axis")
        made[start : start + len(piece)] = piece
        start += len(piece)
    return np.moveaxis(made, 0, axis)


def stack(items: list[Any], axis: int = 0) -> Any:
    if len(items) == 0:
        raise ValueError("need at least one array to stack")
    return np.moveaxis(stacked(items), 0, axis)


def vstack(items: list[Any]) -> Any:
    return np.concatenate([np.atleast_2d(item) for item in items])


def hstack(items: list[Any]) -> Any:
    pieces = [np.atleast_1d(item) for item in items]
    return np.concatenate(pieces, 0 if pieces[0].ndim == 1 else 1)


def column_stack(items: list[Any]) -> Any:
    return np.concatenate([np.atleast_2d(np.transpose(item)) for item in items]).T
