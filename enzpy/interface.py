"""What the API asks of the compiler, and what the compiler tells the API about its code."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from enzpy.kinds import ArrayKind, Kind, Leaf, Path, ScalarKind, is_complex, is_float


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
    """In place of a kind: a number has this value, which decides a type."""

    value: bool | int | float


Assumption = Kind | SameAs | Pinned | None  # None: the path is only a step to others


@dataclass(frozen=True)
class NumberKind:
    """A result that is a Python int or a Python float, as decided at run time."""


@dataclass(frozen=True)
class Constant:
    """A result that is None or a string."""

    value: str | None


@dataclass(frozen=True)
class Sequence:
    items: tuple[Result, ...]
    is_list: bool


Result = Leaf | NumberKind | Constant | Sequence


def result_leaves(result: Result) -> list[Leaf | NumberKind]:
    if isinstance(result, Sequence):
        return [leaf for item in result.items for leaf in result_leaves(item)]
    return [] if isinstance(result, Constant) else [result]


def flat_count(leaf: Leaf | NumberKind) -> int:
    """How many values stand for this leaf in compiled code."""
    if isinstance(leaf, NumberKind):
        return 3
    return 2 if isinstance(leaf, ScalarKind) and is_complex(leaf) else 1


def takes_seed(leaf: Leaf | NumberKind) -> bool:
    return isinstance(leaf, NumberKind) or is_float(leaf)


def seeded_part(result: Result, seeded: str) -> Result:
    if seeded == "first" and isinstance(result, Sequence) and result.items:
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
    calls_blas: bool
    slots: int
    tape_slots: tuple[int, ...]
    classes: tuple[tuple[str, Path], ...]  # names in the module for the user's exceptions
    saved: int = 0  # for one thread in split mode: how many values go from pass to pass
    on_gpu: bool = False

    @cached_property
    def shadowed(self) -> tuple[int, ...]:
        return tuple(shadow.number for shadow in self.shadows if not shadow.level)
