"""What a library function can ask of the code that calls it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from enzpy.data.kinds import Path
from enzpy.errors import Position
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Const, For, Op, Value
from enzpy.ir.types import ScalarType
from enzpy.library.values import (
    Array,
    Cure,
    Opaque,
    Scalar,
    Sequence,
    Static,
    Symbol,
    Tuple,
    Undecided,
)


class StandIn(NamedTuple):
    """A copy where NumPy may give a view. That is right unless one of the two is written."""

    position: Position | None
    source: Value | None  # None for a scalar that itself stands in for a 0-d array
    copy: Value
    made: Op  # the last operation of the copying
    from_python: bool = False  # any later call of Python may write the original


class CopiedIn(NamedTuple):
    """A copy in the arena where Python has a reference. It is known by each of its `labels`."""

    stand_in: StandIn
    labels: frozenset[Hashable]
    cures: tuple[Cure, ...]


class Context(Builder):
    """A builder, with what library functions need to know about their caller."""

    wrapping = False  # integers wrap, as in `@njit` code
    is_used = True  # whether anything takes the result of the call being lowered
    trusts_indices = False
    in_routine = False  # which may be differentiated by anything that it takes
    modes: tuple[str, ...] = ()  # those that will differentiate what is being lowered
    target, launch_rank = "cpu", 0  # as in a `Request`

    def __init__(self) -> None:
        super().__init__()
        self.kinds_merged = 0  # how often joining paths has made a float of an int, or the like
        self.stand_ins: list[StandIn] = []
        self.magnitudes: dict[Array, tuple[Array, Op]] = {}  # the source of an `abs`, and its end
        self.needs_view: set[Position | None] = set()  # where a stand-in has proved not to do
        self.copied_in: list[CopiedIn] = []
        self.written: set[Hashable] = set()  # the origins of what is written in the arena
        self.last_resorts: tuple[Cure, ...] = ()  # for whatever goes wrong here

    def for_loop(self, start: Value, stop: Value, descending: bool = False, name: str = "") -> For:
        loop = super().for_loop(start, stop, descending, name)
        if self.trusts_indices:
            loop.attrs["entries"] = True
        return loop

    @property
    def in_kernel(self) -> bool:
        return self.target in ("kernel", "thread")

    def once(self, key: object, make: Callable[[Builder], Value]) -> Value:
        """What `make` builds at the start of the function, when first asked for by `key`."""
        raise NotImplementedError

    def pool(self, family: Hashable, name: Hashable, type_: ScalarType, *row: Value) -> Value:
        """A buffer that grows with its family."""
        raise NotImplementedError

    def buffer_at(self, home: Hashable) -> Value:
        raise NotImplementedError

    def take_from(self, family: Hashable, count: Value) -> Value:
        """The first of `count` rows of a family's pools that nothing else uses."""
        raise NotImplementedError

    def sequence(self, value: Symbol) -> Sequence:
        """The items of a container, an iterator or an object."""
        raise NotImplementedError

    def constant(self, value: Value) -> Const | None:
        """`value` as a constant, if the code can be specialised on it."""
        raise NotImplementedError

    def guess(self, value: Value) -> Const | None:
        """`value` in the call that is being compiled. Later calls may differ."""
        raise NotImplementedError

    def is_one(self, length: Value) -> bool:
        """Whether a length is 1, where that decides a rank."""
        raise NotImplementedError

    def inline(self, function: Callable[..., Any], /, *args: Symbol, **keywords: Symbol) -> Symbol:
        """Compile a call of one of enzpy's own Python functions."""
        raise NotImplementedError

    def call(
        self, function: Symbol, args: list[Symbol], keywords: dict[str, Symbol] | None = None
    ) -> Symbol:
        """Compile a call of a function that the user passed."""
        raise NotImplementedError

    def invoke(self, function: Symbol, *args: Symbol, **keywords: Symbol) -> Symbol:
        """Compile a call that takes and gives lists and objects as themselves."""
        raise NotImplementedError

    def attribute_now(self, owner: Opaque, *names: str) -> Any:
        """What these attributes lead to, on which the code is specialised."""
        raise NotImplementedError

    def outside(self, path: Path) -> int:
        """The number under which Python has the object that `path` leads to."""
        raise NotImplementedError

    def raise_unless(self, ok: Value, error: type[Exception], message: str) -> None:
        where = f" ({self.position.brief}: {self.position.text.strip()})" if self.position else ""
        self.check(ok, error.__name__, message + where)

    def describe(self, problem: str, advice: str) -> str:
        """The text of a refusal of the current line."""
        raise NotImplementedError

    def refuse_unless(self, ok: Value, problem: str, advice: str) -> None:
        """A refusal that can be decided only at run time."""
        raise NotImplementedError


def known(c: Context, value: Symbol, what: str) -> Any:
    """The Python value of something that must be fixed at compile time."""
    if isinstance(value, Static):
        return value.object
    if isinstance(value, Tuple):
        return tuple(known(c, item, what) for item in value.items)
    if isinstance(value, Scalar) and (found := c.constant(value.value)):
        return found.value
    raise Undecided(
        f"{what} must be known when the function is compiled",
        "Write it as a literal, or pass it as an argument.",
    )
