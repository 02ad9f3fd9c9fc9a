"""Symbols for what has an identity, for what is chosen at run time, and for what is missing."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from enzpy.data.kinds import Path
from enzpy.data.packing import Layout, Route
from enzpy.ir.nodes import FALSE, Value
from enzpy.library.values import Array, Cure, Scalar, Static, Symbol


@dataclass(frozen=True)
class Unbound(Symbol):
    """A variable or a field that has no value."""


@dataclass(frozen=True)
class MaybeUnbound(Symbol):
    value: Symbol
    bound: Value


@dataclass(frozen=True)
class Mixed(Symbol):
    """A variable that holds a number until a loop makes an array of it."""

    number: Scalar
    array: Array | None = None
    is_array: Value = FALSE

    def describe(self) -> str:
        return "a number or an array"


@dataclass(frozen=True)
class Conflict(Symbol):
    """A variable or a field whose values cannot be joined. It is an error only to read it."""

    reason: str
    cures: tuple[Cure, ...] = field(default=(), compare=False)


UNBOUND = Unbound()


@dataclass(frozen=True)
class Fixed(Symbol):
    """Plain data that the compiler keeps in the heap."""

    data: Hashable


def describe_object(kind: str, cls: Static | None) -> str:
    shown = getattr(cls.object, "__imitates__", cls.object) if cls else None
    name = shown.__name__ if shown and kind == "object" else kind
    return f"{'an' if name[0].lower() in 'aeiou' else 'a'} {name}"


@dataclass(frozen=True, eq=False)
class Ref(Symbol):
    """One object, whose fields are symbols in the compiler's heap. It costs nothing at run time.

    `sites` are the places that may have made it. It has several if it stands for whichever of
    several objects control flow chose, and then `tags` names those.
    """

    kind: str  # "object", "list", "dict", "set", "frame", "iterator", "generator", ...
    cls: Static | None = None
    sites: frozenset[Hashable] = frozenset()
    tags: frozenset[Hashable] = frozenset()
    serial: int = -1  # the order of birth
    path: Path | None = None  # if it is from outside the function
    sample: Any = None
    captured: frozenset[str] = frozenset()  # the variables of a frame that closures can see
    is_copy: bool = False
    growing: bool = False  # a list whose items are in pools of its own
    sealed: bool = False  # a copy whose original would not see a change

    def describe(self) -> str:
        return describe_object(self.kind, self.cls)


@dataclass(frozen=True)
class Compound(Symbol):
    """A value made of `parts`. Its other fields are the same wherever it can be joined."""

    parts: tuple[Symbol, ...]


@dataclass(frozen=True)
class Row(Compound):
    """An object whose fields are in memory. Its one part is its place in its family's pools."""

    kind: str
    cls: Static | None
    family: Hashable

    @property
    def place(self) -> Value:
        assert isinstance(self.parts[0], Scalar)
        return self.parts[0].value

    def describe(self) -> str:
        return describe_object(self.kind, self.cls)


@dataclass(frozen=True)
class Copy(Symbol):
    """What a `Ref` holds, on its way out of the branch or the iteration that made it."""

    kind: str
    cls: Static | None
    fields: tuple[tuple[Hashable, Any], ...]  # as a form, it has forms for symbols
    sites: frozenset[Hashable]
    tags: frozenset[Hashable]
    captured: frozenset[str] = frozenset()
    sealed: bool = False

    def describe(self) -> str:
        return describe_object(self.kind, self.cls)


@dataclass(frozen=True)
class OneOf(Symbol):
    """`options[index]`. They are strings, functions, objects and the like."""

    options: tuple[Symbol, ...]
    index: Value

    def describe(self) -> str:
        return " or ".join(dict.fromkeys(option.describe() for option in self.options))


@dataclass(frozen=True)
class Partial(Compound):
    """A function and some of its arguments, the last of them by `keywords`. Or a bound method."""

    keywords: tuple[str, ...] = ()
    path: Path | None = field(default=None, compare=False)  # if it is from outside

    def describe(self) -> str:
        return "a function"


@dataclass(frozen=True)
class Packed(Compound):
    """Part of a long list from outside: the items at `route`, between its two parts.

    With one part it is instead the dict or the object at that place.
    """

    path: Path
    route: Route
    layout: Layout
    name: str

    def describe(self) -> str:
        return "a list" if len(self.parts) == 2 else "an item of a long list"


@dataclass(frozen=True)
class Structured(Compound):
    """An array with named fields, as one array for each. Of rank 0, it is a record."""

    dtype: Any
    rank: int
    has_attributes: bool

    def describe(self) -> str:
        return "a structured array"
