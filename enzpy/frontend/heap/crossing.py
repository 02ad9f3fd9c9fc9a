"""Takes objects out of a branch, round a loop, into a recursion or into memory.

An object that is older than the boundary crosses as itself. A newer one crosses as a `Copy` of its
fields, and becomes a new object on the other side. A write to either then spoils that field of the
other, so a program that could tell them apart is lowered again, with the object in memory.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

from enzpy.data import structures
from enzpy.frontend.heap.lessons import cure, pooling
from enzpy.frontend.heap.state import ALIVE
from enzpy.frontend.lowering import REFUSED, Lowering
from enzpy.ir.nodes import Value
from enzpy.library import forms
from enzpy.library.forms import ArrayForm, Form, OneOfForm, TupleForm
from enzpy.library.references import Compound, Conflict, Copy, MaybeUnbound, OneOf, Ref, Row
from enzpy.library.values import Array, Optional, Symbol, Tuple

_DEEPEST_CHAIN = 3  # of objects that hold others of their class


def rewritten(value: Symbol, convert: Callable[[Symbol], Symbol]) -> Symbol:
    """With `convert` of each symbol that holds no other. What does not change is kept."""
    if isinstance(value, Tuple | Compound | OneOf):
        old = value.options if isinstance(value, OneOf) else forms.contents_of(value)
        new = tuple(rewritten(part, convert) for part in old)
        if all(a is b for a, b in zip(new, old, strict=True)):
            return value
        if isinstance(value, OneOf):
            return OneOf(new, value.index)
        return forms.with_contents(value, new)
    if isinstance(value, Optional | MaybeUnbound):
        inner = rewritten(value.value, convert)
        return value if inner is value.value else replace(value, value=inner)
    return convert(value)


def is_immutable(ref: Ref) -> bool:
    return ref.cls is not None and structures.is_frozen(ref.cls.object)


class Crossing:
    """Each value crosses under a key, such as the variable that holds it."""

    def __init__(self, c: Lowering) -> None:
        self.c, self.serial = c, c.heap.serial
        self._copied: dict[Hashable, set[Ref]] = defaultdict(set)  # old ones that meet new ones

    def is_old(self, ref: Ref) -> bool:
        return ref.serial <= self.serial

    def can_copy(self, ref: Ref) -> bool:
        is_long = (
            ref.path
            and ref.kind == "list"
            and self.c.environment.counts_as_long(ref.path, ref.sample)
        )
        return not ref.growing and not is_long

    def array(self, array: Array) -> Array:
        return array

    def frozen(self, key: Hashable, value: Symbol, around: tuple[Ref, ...] = ()) -> Symbol:
        """`value`, with no reference to anything that stays behind."""

        def convert(part: Symbol) -> Symbol:
            if isinstance(part, Array):
                return self.array(part)
            if not isinstance(part, Ref) or (self.is_old(part) and part not in self._copied[key]):
                return part
            alike = sum(x.cls == part.cls and x.sites == part.sites for x in around)
            if not self.can_copy(part) or part in around or alike >= _DEEPEST_CHAIN:
                cures = [pooling(part.sites)] if part.kind in POOLABLE else []
                return Conflict(f"{part.describe()} that is made anew each time", tuple(cures))
            fields = tuple(
                (name, self.frozen(key, x, (*around, part)))
                for name, x in self.c.everything_in(part).items()
                if name in part.captured or (part.kind != "frame" and name != ALIVE)
            )
            facts = part.sites, part.tags, part.captured, part.sealed
            return Copy(part.kind, part.cls, fields, *facts)

        return rewritten(value, convert)

    def form(self, key: Hashable, frozen: Symbol) -> Form:
        return forms.form_of(frozen)

    def reconsider(self, key: Hashable, form: Form) -> bool:
        """Objects of one class are better joined than chosen. Returns whether to freeze again."""
        before = len(self._copied[key])
        for choice in (x for x in forms.within(form) if isinstance(x, OneOfForm)):
            options = [x.shell if isinstance(x, TupleForm) else x for x in choice.items]
            objects = [x for x in options if isinstance(x, Ref | Row | Copy)]
            for one, other in ((a, b) for a in objects for b in objects if a is not b):
                if (one.kind, one.cls) == (other.kind, other.cls):
                    self._unite(key, one, other)
        return len(self._copied[key]) > before

    def _unite(self, key: Hashable, one: Ref | Row | Copy, other: Ref | Row | Copy) -> None:
        if isinstance(one, Row):
            sites = [other.family] if isinstance(other, Row) else other.sites
            self.c.lessons.learn(pooling([one.family, *sites]))
        elif isinstance(one, Copy) and isinstance(other, Ref) and self.can_copy(other):
            is_apart = any(self.c.lessons.has("apart", site) for site in other.sites)
            if other.captured == one.captured and not is_apart:
                self._copied[key].add(other)

    def thawed(self, value: Symbol) -> Symbol:
        def convert(part: Symbol) -> Symbol:
            if not isinstance(part, Copy):
                return part
            facts: dict[str, Any] = {**vars(part), "is_copy": True}
            ref = self.c.heap.new(
                facts.pop("kind"), **{k: facts[k] for k in facts.keys() - {"fields"}}
            )
            for name, held in part.fields:
                self.c.heap.put(ref, name, self.thawed(held))
            return ref

        return rewritten(value, convert)


POOLABLE = frozenset(["object", "list", "dict", "set"])


class IntoMemory(Crossing):
    """Only numbers can be stored, and no write could find a stored copy to spoil it."""

    def is_old(self, ref: Ref) -> bool:
        return ref.path is not None and not is_immutable(ref)

    def can_copy(self, ref: Ref) -> bool:
        return is_immutable(ref)

    def array(self, array: Array) -> Array:
        return replace(array, home=self.c.environment.homes.get(array.buffer))

    def frozen(self, key: Hashable, value: Symbol, around: tuple[Ref, ...] = ()) -> Symbol:
        def sealed(part: Symbol) -> Symbol:
            return replace(part, sealed=True, tags=frozenset()) if isinstance(part, Copy) else part

        return rewritten(super().frozen(key, value, around), sealed)

    def form(self, key: Hashable, frozen: Symbol) -> Form:
        def stored(part: Form) -> Form:
            is_loose = isinstance(part, ArrayForm) and part.home is None
            return forms.in_the_arena(part, key) if is_loose else part  # type: ignore[arg-type]

        return forms.only_on_one_path(forms.mapped(forms.form_of(frozen), stored))


class IntoRecursion(IntoMemory):
    """What was there before the outermost call is there in all of them."""

    def __init__(self, c: Lowering, is_outer: Callable[[Value], bool]) -> None:
        super().__init__(c)
        self._is_outer = is_outer

    def is_old(self, ref: Ref) -> bool:
        return ref.serial <= self.serial

    def can_copy(self, ref: Ref) -> bool:
        return is_immutable(ref) or ref.kind == "frame"

    def array(self, array: Array) -> Array:
        is_outer = not array.origins and self._is_outer(array.buffer)
        home = self.c.environment.homes.get(array.buffer, array.buffer)
        return replace(array, home=home) if is_outer else super().array(array)


def holds_addresses(form: Form) -> bool:
    return any(
        (isinstance(x, ArrayForm) and bool(x.origins))
        or (isinstance(x, TupleForm) and isinstance(x.shell, Row))
        for x in forms.within(form)
    )


def blamed(form: Form, key: Hashable) -> Form:
    """`form`, whose conflicts might also be cured by unrolling the loop that `key` names."""
    remedy = cure("unrolled", key)

    def convert(part: Form) -> Form:
        if not isinstance(part, Conflict) or remedy in part.cures or part is REFUSED:
            return part
        return replace(part, cures=(*part.cures, remedy))

    return forms.mapped(form, convert)
