"""`collections.deque`, and the methods of a `Counter`."""

import collections
from typing import Any

import numpy as np

from enzpy.library.algorithms import lists


def items_of(queue: "Deque", backwards: bool) -> Any:
    """An iterator, which requires that `queue._changes` stay as it is."""
    return iter([queue._item(k) for k in range(len(queue))][:: -1 if backwards else 1])


class Deque:
    """A ring of `_size` items, which starts at `_slots[_head]`."""

    __imitates__ = collections.deque
    __slots__ = ("_changes", "_head", "_limit", "_size", "_slots")
    __array_priority__ = 0  # a NumPy scalar repeats a deque, rather than multiply its items
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, iterable: Any = None, maxlen: int | None = None) -> None:
        if maxlen is not None and maxlen < 0:
            raise ValueError("maxlen must be non-negative")
        self._slots, self._limit = lists.growing(), maxlen
        self._head = self._size = self._changes = 0
        if iterable is not None:
            self.extend(iterable)

    @property
    def maxlen(self) -> int | None:
        return self._limit

    def _slot(self, place: int) -> int:
        found = self._head + place
        return found - len(self._slots) if found >= len(self._slots) else found

    def _item(self, place: int) -> Any:
        return self._slots[self._slot(place)]

    def _checked(self, index: int) -> int:
        if not -self._size <= index < self._size:
            raise IndexError("deque index out of range")
        return index + self._size if index < 0 else index

    def _add(self, value: Any, is_left: bool) -> None:
        # A full ring that is followed by a copy of itself no longer wraps around.
        for k in range(self._size + 1 if self._size == len(self._slots) else 0):
            self._slots.append(self._slots[k] if k < self._size else value)
        if is_left:
            self._head = self._slot(len(self._slots) - 1)
        self._slots[self._head if is_left else self._slot(self._size)] = value
        self._changes += 1
        if self._limit is None or self._size < self._limit:
            self._size += 1
        elif not is_left:
            self._head = self._slot(1)

    def append(self, value: Any, /) -> None:
        self._add(value, False)

    def appendleft(self, value: Any, /) -> None:
        self._add(value, True)

    def extend(self, iterable: Any, /) -> None:
        for value in list(iterable) if iterable is self else iterable:
            self._add(value, False)

    def extendleft(self, iterable: Any, /) -> None:
        for value in list(iterable) if iterable is self else iterable:
            self._add(value, True)

    def pop(self) -> Any:
        if self._size == 0:
            raise IndexError("pop from an empty deque")
        self._size, self._changes = self._size - 1, self._changes + 1
        return self._item(self._size)

    def popleft(self) -> Any:
        if self._size == 0:
            raise IndexError("pop from an empty deque")
        value = self._slots[self._head]
        self._head, self._size, self._changes = self._slot(1), self._size - 1, self._changes + 1
        return value

    def rotate(self, steps: int = 1, /) -> None:
        """The shorter way round."""
        if self._size > 1:
            right, self._changes = steps % self._size, self._changes + 1
            is_right = 2 * right <= self._size
            for _ in range(right if is_right else self._size - right):
                value = self._item(self._size - 1 if is_right else 0)
                self._head = self._slot(len(self._slots) - 1 if is_right else 1)
                self._slots[self._slot(0 if is_right else self._size - 1)] = value

    def clear(self) -> None:
        self._size, self._changes = 0, self._changes + 1

    def copy(self) -> "Deque":
        return Deque(self, self._limit)

    def count(self, value: Any, /) -> int:
        return lists.count(self, value)

    def index(self, value: Any, /, *bounds: int) -> int:
        return lists.index(self, value, *bounds)

    def insert(self, index: int, value: Any, /) -> None:
        if self._limit is not None and self._size == self._limit:
            raise IndexError("deque already at its maximum size")
        place = min(max(index + self._size if index < 0 else index, 0), self._size)
        self._add(value, False)
        for k in range(self._size - 1, place, -1):
            self._slots[self._slot(k)] = self._item(k - 1)
        self._slots[self._slot(place)] = value

    def remove(self, value: Any, /) -> None:
        del self[self.index(value)]

    def reverse(self) -> None:
        lists.reverse(self)  # type: ignore[arg-type]
        self._changes += 1

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int) -> Any:
        return self._item(self._checked(index))

    def __setitem__(self, index: int, value: Any) -> None:
        self._slots[self._slot(self._checked(index))] = value

    def __delitem__(self, index: int) -> None:
        for k in range(self._checked(index), self._size - 1):
            self._slots[self._slot(k)] = self._item(k + 1)
        self.pop()

    def __iter__(self) -> Any:
        return items_of(self, False)

    def __reversed__(self) -> Any:
        return items_of(self, True)

    def __eq__(self, other: Any) -> Any:
        return lists.equal(self, other) if isinstance(other, collections.deque) else NotImplemented

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, collections.deque):
            raise TypeError("can only concatenate deque to deque")
        return self.copy().__iadd__(other)

    def __mul__(self, times: Any) -> Any:
        if isinstance(times, np.ndarray):
            return NotImplemented
        return Deque([value for _ in range(times) for value in self], self._limit)

    __rmul__ = __mul__

    def __imul__(self, times: Any) -> Any:
        items = [value for _ in range(times) for value in self]
        self.clear()
        return self.__iadd__(items)

    def __iadd__(self, other: Any) -> "Deque":
        self.extend(other)
        return self

    def __copy__(self) -> "Deque":
        return self.copy()

    def __array__(self) -> Any:
        return np.asarray([self._item(k) for k in range(self._size)])


def most_common(counts: dict[Any, Any], n: int | None) -> list[Any]:
    pairs = sorted(counts.items(), key=lambda pair: pair[1], reverse=True)
    return pairs if n is None else pairs[: max(n, 0)]


def total(counts: dict[Any, Any]) -> Any:
    return sum(counts.values())
