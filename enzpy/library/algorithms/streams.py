"""The iterators of `itertools` that have no length, and the state of those that have one."""

from collections.abc import Iterator
from typing import Any

from enzpy.library.algorithms.iterators import nth
from enzpy.library.algorithms.lists import alike, certain


def current_length(items: Any) -> int:
    """Of a sequence, whose container must not have been resized since it was made."""
    return len(items)


class Counting:
    """Floats are added one at a time, which rounds differently from a product."""

    def __init__(self, start: Any, step: Any) -> None:
        self.value, self.step = start, step

    def item(self, place: int) -> Any:
        value, self.value = self.value, self.value + self.step
        return value


class Pairing:
    """Each item is read once, so that a change to it does not show in the next pair."""

    last: Any

    def __init__(self, items: Any) -> None:
        self.items = items

    def item(self, place: int) -> Any:
        first = nth(self.items, 0) if place == 0 else self.last
        self.last = second = nth(self.items, place + 1)
        return first, second


class Saving:
    """Each item is read when it is first asked for, and kept."""

    def __init__(self, items: Any) -> None:
        self.items = items
        self.saved: list[Any] = []

    def item(self, place: int) -> Any:
        if place == len(self.saved):
            self.saved.append(nth(self.items, place))
        return self.saved[place]


def chained(iterables: Any) -> Iterator[Any]:
    for items in iterables:
        yield from items


def accumulated(items: Any, function: Any, initial: Any) -> Iterator[Any]:
    total, has_total = initial, initial is not None
    if has_total:
        yield certain(total)
    for item in items:
        if not has_total:
            total, has_total = item, True
        else:
            total = certain(total) + item if function is None else function(certain(total), item)
        yield certain(total)


def paired(items: Any) -> Iterator[Any]:
    last, has_last = None, False
    for item in items:
        if has_last:
            yield certain(last), item
        last, has_last = item, True


def cycled(items: Any) -> Iterator[Any]:
    saved = []
    for item in items:
        saved.append(item)
        yield item
    while saved:
        yield from saved


def sliced(items: Any, start: int, stop: int, step: int) -> Iterator[Any]:
    """It takes the items that it skips too, and none after the last that it has to."""
    place, end = 0, max(start, stop)
    if end > 0:
        for item in items:
            if place >= start and (place - start) % step == 0:
                yield item
            place += 1
            if place == end:
                return


def taken_while(test: Any, items: Any) -> Iterator[Any]:
    for item in items:
        if not test(item):
            return
        yield item


def dropped_while(test: Any, items: Any) -> Iterator[Any]:
    is_dropping = True
    for item in items:
        is_dropping = is_dropping and bool(test(item))
        if not is_dropping:
            yield item


def rejected(test: Any, items: Any) -> Iterator[Any]:
    for item in items:
        if not (item if test is None else test(item)):
            yield item


def selected(pairs: Any) -> Iterator[Any]:
    for item, is_wanted in pairs:
        if is_wanted:
            yield item


class Runs:
    """`groupby`. The groups and the loop over them share one place in the items."""

    def __init__(self, items: Any, key: Any) -> None:
        self.items, self.key = items, key
        self.place, self.number, self.is_waiting = 0, 0, False

    def has_item(self) -> bool:
        if not self.is_waiting and self.place < current_length(self.items):
            self.item = item = nth(self.items, self.place)
            self.label = item if self.key is None else self.key(item)
            self.place, self.is_waiting = self.place + 1, True
        return self.is_waiting

    def members(self, label: Any, number: int) -> Iterator[Any]:
        while self.number == number:
            if not self.has_item() or not alike(label, self.label):
                return
            self.is_waiting = False
            yield self.item

    def groups(self) -> Iterator[Any]:
        label = None
        while True:  # a test here would be compiled twice
            if not self.has_item():
                return
            if self.number > 0 and alike(label, self.label):
                self.is_waiting = False
            else:
                label = self.label
                self.number += 1
                yield label, self.members(label, self.number)
