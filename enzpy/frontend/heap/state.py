"""The variables and fields of the program, at the point that is being lowered.

Every write goes on a trail, so a branch or a loop can see what its body changed, and undo it.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, MutableMapping
from contextlib import contextmanager
from typing import Any

from enzpy.library.references import Fixed, Ref
from enzpy.library.values import Symbol

Location = tuple[Ref, Any]
Changes = dict[Location, Symbol]
ALIVE = "%alive"  # which an object loses when its birth is undone
ITEMS, LENGTH, KEYS = "%items", "%length", "%keys"  # of lists and dicts


class Heap:
    def __init__(self) -> None:
        self.fields: dict[Ref, dict[Any, Symbol]] = defaultdict(dict)
        self.serial = 0
        self.births: Counter[Hashable] = Counter()  # by site
        self.tagged: dict[Hashable, list[Ref]] = defaultdict(list)
        self._trail: list[tuple[Ref, Any, Symbol | None]] = []

    def new(self, kind: str, **facts: Any) -> Ref:
        self.serial += 1
        ref = Ref(kind, serial=self.serial, **facts)
        self.put(ref, ALIVE, Fixed(True))
        for tag in ref.tags:
            self.tagged[tag].append(ref)
        return ref

    def born_at(self, site: Hashable, kind: str, **facts: Any) -> Ref:
        """Its tag is the same each time that a loop's body is lowered."""
        self.births[site] += 1
        tag = site, self.births[site]
        return self.new(kind, sites=frozenset([site]), tags=frozenset([tag]), **facts)

    def peek(self, ref: Ref, key: Any) -> Symbol | None:
        return self.fields[ref].get(key)

    def put(self, ref: Ref, key: Any, value: Symbol) -> None:
        fields = self.fields[ref]
        if fields.get(key) is not value:
            self._trail.append((ref, key, fields.get(key)))
            fields[key] = value

    def relatives(self, ref: Ref) -> list[Ref]:
        """The others that may be the same object at run time."""
        found = {x for tag in ref.tags for x in self.tagged[tag] if x is not ref}
        living = (x for x in found if x.path or ALIVE in self.fields[x])
        related = (x for x in living if (x if x.serial > ref.serial else ref).is_copy)
        return sorted(related, key=lambda x: x.serial)

    def mark(self) -> int:
        return len(self._trail)

    def changes(self, mark: int) -> Changes:
        return {(ref, key): self.fields[ref][key] for ref, key, _ in self._trail[mark:]}

    def undo(self, mark: int) -> None:
        while len(self._trail) > mark:
            ref, key, old = self._trail.pop()
            if old is None:
                del self.fields[ref][key]
            else:
                self.fields[ref][key] = old

    def apply(self, changes: Changes) -> None:
        for (ref, key), value in changes.items():
            self.put(ref, key, value)

    @contextmanager
    def as_at_first(self) -> Iterator[None]:
        changes = self.changes(0)
        self.undo(0)
        try:
            yield
        finally:
            self.apply(changes)

    @contextmanager
    def after(self, changes: Changes) -> Iterator[None]:
        """What happens in the block is added to `changes`."""
        mark = self.mark()
        self.apply(changes)
        try:
            yield
        finally:
            changes.update(self.changes(mark))
            self.undo(mark)


class Variables(MutableMapping[str, Symbol]):
    """Those of one frame."""

    def __init__(self, heap: Heap, ref: Ref) -> None:
        self._heap, self._ref, self._fields = heap, ref, heap.fields[ref]

    def __getitem__(self, name: str) -> Symbol:
        return self._fields[name]

    def __setitem__(self, name: str, value: Symbol) -> None:
        self._heap.put(self._ref, name, value)

    def __delitem__(self, name: str) -> None:
        raise TypeError("a variable is unbound by a write, which can be undone")

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)
