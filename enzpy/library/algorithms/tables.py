"""What dicts and sets do, and a hash table for those whose keys are known only at run time."""

from typing import Any

import numpy as np

from enzpy.library.algorithms.lists import alike, growing


def hashed(key: Any) -> int:
    """Not negative, and the same in every process."""
    return abs(hash(key))


class Table:
    """The entries are in the order of insertion. Each bucket is a chain of their places."""

    def __init__(self) -> None:
        self.labels, self.contents, self.links, self.heads = (
            growing(),
            growing(),
            growing(),
            growing(),
        )
        self.heads.append(-1)

    def find(self, key: Any) -> int:
        place = self.heads[hashed(key) % len(self.heads)]
        while place >= 0 and not alike(self.labels[place], key):
            place = self.links[place]
        return int(place)

    def get(self, key: Any) -> Any:
        place = self.find(key)
        if place < 0:
            raise KeyError(key)
        return self.contents[place]

    def put(self, key: Any, value: Any) -> None:
        place = self.find(key)
        if place >= 0:
            self.contents[place] = value
            return
        self.labels.append(key)
        self.contents.append(value)
        self.links.append(-1)
        is_full = len(self.labels) > len(self.heads)
        for _ in range(len(self.labels) if is_full else 0):
            self.heads.append(-1)
        self.link(0 if is_full else len(self.labels) - 1)

    def link(self, first: int) -> None:
        """Put the entries from `first` on in their buckets."""
        for bucket in range(0 if first else len(self.heads)):
            self.heads[bucket] = -1
        for place in range(first, len(self.labels)):
            bucket = hashed(self.labels[place]) % len(self.heads)
            self.links[place], self.heads[bucket] = self.heads[bucket], place

    def delete(self, key: Any) -> None:
        place = self.find(key)
        if place < 0:
            raise KeyError(key)
        del self.labels[place], self.contents[place], self.links[-1]
        self.link(0)


class SetTable(Table):
    pass


def _settle(slots: Any, key: int, place: int) -> None:
    mask, shift = len(slots) - 1, np.uint64(5)
    code = -2 if key == -1 else key
    slot, perturbation = code & mask, np.int64(code).astype(np.uint64)
    while True:
        for near in range(slot, slot + (10 if slot + 9 <= mask else 1)):
            if slots[near] < 0:
                slots[near] = place
                return
        perturbation >>= shift
        slot = (5 * slot + 1 + int(perturbation & np.uint64(mask))) & mask


def in_pythons_order(keys: list[int]) -> Any:
    """The places of these integers as CPython's set has them, if they are added in this order."""
    slots = np.full(8, -1)
    for place in range(len(keys)):
        _settle(slots, int(keys[place]), place)
        if 5 * (place + 1) >= 3 * (len(slots) - 1):
            size = len(slots)
            while size <= (place + 1) * (2 if place >= 50_000 else 4):
                size *= 2
            held, slots = slots[slots >= 0], np.full(size, -1)
            for earlier in held:
                _settle(slots, int(keys[earlier]), earlier)
    return slots[slots >= 0]


def get(table: dict[Any, Any], key: Any, default: Any = None) -> Any:
    return table[key] if key in table else default  # noqa: SIM401


def setdefault(table: dict[Any, Any], key: Any, default: Any = None) -> Any:
    if key not in table:
        table[key] = default
    return table[key]


def pop(table: dict[Any, Any], key: Any, *default: Any) -> Any:
    if default and key not in table:
        return default[0]
    found = stored(table, key)
    del table[key]
    return found


def stored(table: dict[Any, Any], key: Any) -> Any:
    if key not in table:
        raise KeyError(key)
    return table[key]


def popitem(table: dict[Any, Any]) -> Any:
    if not table:
        raise KeyError("popitem(): dictionary is empty")
    key = next(reversed(table))
    return key, table.pop(key)


def clear(table: Any) -> None:
    for key in list(reversed(list(table))):
        discard_entry(table, key)


def discard_entry(table: Any, key: Any) -> None:
    """Of a dict or a set."""
    del table[key]


def put_entry(table: Any, key: Any, value: Any) -> None:
    """Of a dict or a set."""
    table[key] = value


def update(table: dict[Any, Any], pairs: Any) -> None:
    for key, value in pairs:
        table[key] = value


def fromkeys(keys: Any, value: Any = None) -> dict[Any, Any]:
    return {key: value for key in keys}  # noqa: C420


def made_by(table: dict[Any, Any], key: Any, factory: Any) -> Any:
    """An item of a `defaultdict`."""
    if key not in table:
        put_entry(table, key, factory())
    return entry(table, key)


def counted(table: dict[Any, Any], key: Any) -> Any:
    """An item of a `Counter`."""
    return entry(table, key) if key in table else 0


def count_all(table: dict[Any, Any], keys: Any) -> None:
    for key in keys:
        table[key] += 1


def add_counts(table: dict[Any, Any], pairs: Any) -> None:
    for key, count in pairs:
        table[key] += count


def entry(table: dict[Any, Any], key: Any) -> Any:
    """With no default."""
    return table[key]


def equal(first: dict[Any, Any], second: dict[Any, Any]) -> bool:
    pairs = first.items()
    return len(first) == len(second) and all(k in second and alike(x, second[k]) for k, x in pairs)


def add_all(members: set[Any], *others: Any) -> None:
    for other in others:
        for key in other:
            members.add(key)


def discard(members: set[Any], key: Any) -> None:
    if key in members:
        members.remove(key)


def pop_member(members: set[Any]) -> Any:
    if not members:
        raise KeyError("pop from an empty set")
    key = next(iter(members))
    members.remove(key)
    return key


def union(members: set[Any], *others: Any) -> set[Any]:
    made = set(members)
    made.update(*others)
    return made


def intersection(members: set[Any], other: Any) -> set[Any]:
    kept = set(other)
    return {key for key in members if key in kept}


def difference(members: set[Any], other: Any) -> set[Any]:
    lost = set(other)
    return {key for key in members if key not in lost}


def symmetric_difference(members: set[Any], other: Any) -> set[Any]:
    return union(difference(members, other), difference(set(other), members))


def issubset(members: set[Any], other: Any) -> bool:
    return not difference(members, other)


def is_proper_subset(members: set[Any], other: set[Any]) -> bool:
    return len(members) < len(other) and issubset(members, other)


def issuperset(members: set[Any], other: Any) -> bool:
    return all(key in members for key in other)


def isdisjoint(members: set[Any], other: Any) -> bool:
    return not any(key in members for key in other)


def equal_sets(first: set[Any], second: set[Any]) -> bool:
    return len(first) == len(second) and issuperset(first, second)


def replace_members(members: set[Any], new: set[Any]) -> None:
    members.clear()
    members.update(new)
