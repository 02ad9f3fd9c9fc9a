"""What the API asks of the compiler, and what the compiler tells the API about its code."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from enzpy.data.kinds import ArrayKind, Kind, Leaf, Path, ScalarKind, is_complex, is_float
from enzpy.data.separation import Separate
from enzpy.reporting.notes import NO_NOTES, Notes


class Role(NamedTuple):
    """The part that one argument plays."""

    active: bool
    kept: bool = True  # the caller needs its final contents
    overwritten: bool = True  # in split mode, the caller may change it between the passes
    seeded: bool = False  # its shadow may hold a cotangent of its final contents


class Request(NamedTuple):
    roles: tuple[Role, ...]
    keywords: tuple[str, ...] = ()  # the names of the last arguments
    with_primal: bool = False
    split: bool = False
    seeded: str = "all"  # which of the result has a seed: "all", "first" or "none"
    method: str = "reverse"  # or "forward", or "hvp", which is reverse mode over forward mode
    width: int = 0  # how many derivatives one pass carries; 0 for one that is not in a batch
    matrix: bool = False  # a loop over unit seeds, `width` at a time, fills a Jacobian
    # Or, on a GPU: a whole "kernel", a function that one "thread" calls, or one to "offload".
    target: str = "cpu"
    rank: int = 0  # the axes of a kernel's launch; 0 for all that it reads
    new_shadows: bool = False  # no shadow is the caller's, so none need start at zero
    guarded: bool = True  # or else the caller starts again on `NeedsGuards`


class Input(NamedTuple):
    """A real scalar or array that compiled code takes. It may be part of a complex one."""

    name: str
    path: Path
    kind: Leaf
    argument: int | None  # the argument that holds it, if it is not a global or the like
    active: bool

    @property
    def is_array(self) -> bool:
        return isinstance(self.kind, ArrayKind)


@dataclass(frozen=True)
class SameAs:
    """In place of a kind: the value is the very object that another path leads to."""

    path: Path


@dataclass(frozen=True)
class Pinned:
    """In place of a kind: the value itself decides a type, as an axis or a dict's keys do."""

    value: Any


Assumption = Kind | SameAs | Pinned | Separate | None  # None: the path is only a step to others


@dataclass(frozen=True)
class NumberKind:
    """A result that is a Python int or a Python float, as decided at run time."""


@dataclass(frozen=True)
class Constant:
    """A result that is None or a string, or the key of a dict."""

    value: Any


@dataclass(frozen=True)
class Named:
    """One of the user's classes, or a member of an enum. The API finds its `value`."""

    path: Path
    value: Any = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Either:
    """A result that an integer picks among these."""

    options: tuple[Constant | Named, ...]


@dataclass(frozen=True)
class Sequence:
    """A "tuple", "list", "dict" or "object".

    A "dict table" or a "set table" has its keys and its values as two lists. A "structured" array
    has its fields, and its dtype and rank for `keys`. A "sparse" matrix has its data, its shape and
    its pattern, and the name of its class for `keys`.
    """

    items: tuple[Result, ...]
    container: str
    keys: tuple[Constant | Named, ...] = ()
    cls: Named | None = None


@dataclass(frozen=True)
class Rows:
    """A list of any length. Each leaf of `item` comes as one array, with the list's axis first."""

    item: Result


Result = Leaf | NumberKind | Constant | Named | Either | Sequence | Rows


def result_leaves(result: Result) -> list[Leaf | NumberKind]:
    if isinstance(result, Sequence):
        return [leaf for item in result.items for leaf in result_leaves(item)]
    if isinstance(result, Rows):
        inner: list[Any] = result_leaves(result.item)
        return [ArrayKind(leaf.dtype, 1 + getattr(leaf, "rank", 0)) for leaf in inner]
    if isinstance(result, Either):
        return [ScalarKind("int64", weak=True)]
    return [] if isinstance(result, Constant | Named) else [result]


def has_seeds(result: Result) -> bool:
    return any(map(takes_seed, result_leaves(result)))


def is_plain(result: Result) -> bool:
    """Whether it is made of numbers, arrays, constants and bare tuples or lists."""
    if isinstance(result, Sequence):
        is_bare = result.container in ("tuple", "list") and result.cls is None
        return is_bare and all(map(is_plain, result.items))
    return not isinstance(result, Named | Either | Rows)


def with_values(part: Any, follow: Callable[[Path], Any]) -> Any:
    """A result, or a tuple of them, in which each `Named` has its value."""
    if isinstance(part, Named):
        return Named(part.path, follow(part.path))
    if isinstance(part, tuple):
        return tuple(with_values(each, follow) for each in part)
    if isinstance(part, Sequence | Rows | Either):
        return replace(part, **{name: with_values(x, follow) for name, x in vars(part).items()})
    return part


def flat_count(leaf: Leaf | NumberKind) -> int:
    """How many values stand for this leaf in compiled code."""
    if isinstance(leaf, NumberKind):
        return 3
    return 2 if isinstance(leaf, ScalarKind) and is_complex(leaf) else 1


def takes_seed(leaf: Leaf | NumberKind) -> bool:
    return isinstance(leaf, NumberKind) or is_float(leaf)


def seeded_part(result: Result, seeded: str) -> Result:
    if seeded == "first" and isinstance(result, Sequence) and result.items and not result.keys:
        return result.items[0]
    return Constant(None) if seeded == "none" else result


@dataclass(frozen=True)
class Interface:
    """A function as traced for one request. It holds as long as its assumptions do."""

    assumptions: tuple[tuple[Path, Assumption], ...]
    inputs: tuple[Input, ...]
    written: frozenset[int]  # the inputs that the function may write
    result: Result
    returns: bool  # false if every path raises
    has_effects: bool  # whether running it twice could show
    objects: tuple[Path, ...]  # Python objects that it calls, or passes to Python
    meddles: bool  # whether the Python that it calls could change what it has read

    @property
    def repeatable(self) -> bool:
        """Whether a call on copies of the arguments leaves no trace."""
        written = (self.inputs[number] for number in self.written)
        return not self.has_effects and all(given.argument is not None for given in written)

    @cached_property
    def arrays(self) -> list[int]:
        return [number for number, given in enumerate(self.inputs) if given.is_array]

    @cached_property
    def active_arrays(self) -> list[int]:
        return [number for number in self.arrays if self.inputs[number].active]


Overlaps = tuple[tuple[int, ...], ...]


class Shadow(NamedTuple):
    """An array that compiled code takes, shaped like an input."""

    number: int  # of the input
    level: int = 0  # under "hvp": 0 is the tangent, 1 the input's shadow and 2 the tangent's
    form: str = "plain"  # or "planes", an array for each lane, or "lanes", as a last axis


def padded(width: int) -> int:
    """The lanes of the vector that holds a batch."""
    return 1 << (width - 1).bit_length()


@dataclass(frozen=True)
class Generated:
    """A generated module. Each of its entry points takes a workspace first.

    One entry takes the inputs, the shadows and the seeds. It returns the leaves of the result, if
    asked for, then the active scalars' derivatives. Of two entries, the first takes the inputs and
    returns the leaves; the second takes the `reloaded` inputs, the shadows and the seeds.

    In forward mode the seeds are the active scalars' tangents, and the tangents of the result's
    floats follow its leaves. In a batch, each seed and each derivative comes once for each lane.
    A matrix takes no seeds, and is returned in place of the derivatives.
    """

    text: str
    entries: tuple[str, ...]
    shadows: tuple[Shadow, ...]  # the caller's and hidden ones
    reloaded: tuple[int, ...]
    calls_python: bool
    slots: int
    tape_slots: tuple[int, ...]
    classes: tuple[tuple[str, Path], ...]  # names in the module for the user's exceptions
    saved: int = 0  # for one thread in split mode: how many values go from pass to pass
    on_gpu: bool = False
    notes: Notes = NO_NOTES
    uncleared: tuple[int, ...] = ()  # the inputs whose shadows need not start at zero

    @cached_property
    def shadowed(self) -> tuple[int, ...]:
        return tuple(shadow.number for shadow in self.shadows if not shadow.level)
