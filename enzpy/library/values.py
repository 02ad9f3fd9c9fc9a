"""Python values as the compiler sees them: structure is known, numbers are IR values."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from enzpy.data.kinds import DTYPES, PYTHON_SCALARS, Absent, Path, library_name
from enzpy.errors import Position
from enzpy.ir.nodes import TRUE, Value, const
from enzpy.ir.types import SCALAR_TYPES, ScalarType

Fact = tuple[str, Any]  # something for the next lowering to do differently
Cure = frozenset[Fact]


S = TypeVar("S", bound="Symbol")


class Refusal(Exception):
    """The construct being lowered cannot be compiled. Any one of `cures` might change that."""

    def __init__(self, problem: str, advice: str, *cures: Cure) -> None:
        self.problem, self.advice, self.cures = problem, advice, cures


class DeadEnd(Refusal):
    """The library's code after it would make no sense, so its path is followed no further."""


class Undecided(Refusal):
    """A refusal that unrolling a loop may cure: a type or a constant varies."""


class Raises(Exception):
    """Python would raise `error` here, if it got here."""

    def __init__(self, error: type[Exception], message: str) -> None:
        self.error, self.message = error, message


class Symbol:
    """Base class of the values below."""

    def describe(self) -> str:
        return f"a {type(self).__name__.lower()}"


@dataclass(frozen=True)
class Scalar(Symbol):
    value: Value
    weak: bool = True
    unsure: bool = False  # NumPy's here, but Python's own on some of the paths that lead here
    # It may stand in for the 0-d array that is made at one of these places. None: it may not.
    boxes: frozenset[Position | None] = frozenset({None})
    maybe_int: bool = False  # a float here, but an integer on some of those paths

    @property
    def type(self) -> ScalarType:
        return self.value.scalar_type

    @property
    def places(self) -> frozenset[Position | None]:
        return self.boxes - {None}

    @property
    def is_boxed(self) -> bool:
        return None not in self.boxes

    def describe(self) -> str:
        python = {"bool": "a bool", "int64": "an int", "float64": "a float"}
        python["complex128"] = "a complex number"
        return python[self.type.name] if self.weak else f"a NumPy {self.type}"


@dataclass(frozen=True)
class Number(Symbol):
    """A Python int or float, such as `2**k`. `real` is its value as a float in both cases."""

    is_int: Value
    integer: Value
    real: Value


@dataclass(frozen=True)
class Array(Symbol):
    """A buffer, or a view of one.

    Index `i` of a view is the buffer's `starts[a] + sum(steps[a][v] * i[v])` on each axis `a`.
    """

    buffer: Value
    shape: tuple[Value, ...]
    starts: tuple[Value, ...] | None = None
    steps: tuple[tuple[Value, ...], ...] = ()
    writable: Value = TRUE
    frozen: bool = False  # read through `stop_gradient`
    order_known: bool = True  # NumPy would keep the axes in memory in the same order
    origins: frozenset[Hashable] = frozenset()  # if it lies in the arena: how it got there
    home: Hashable = None  # names its buffer, on its way into memory that cannot hold one

    @property
    def element(self) -> ScalarType:
        return self.buffer.buffer_type.element

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_in_arena(self) -> bool:
        """The parts of a complex array that is there are not: they have a buffer of their own."""
        return bool(self.origins) and self.buffer.buffer_type.rank == 1

    def describe(self) -> str:
        return f"a {self.rank}-D array of {self.element}"


@dataclass(frozen=True)
class Tuple(Symbol):
    """A tuple or a named tuple, or what a "list", a "dict" or an "object" holds at one moment."""

    items: tuple[Symbol, ...]
    container: str = "tuple"
    fields: tuple[str, ...] = ()
    cls: Static | None = None
    keys: tuple[Symbol, ...] = ()

    def describe(self) -> str:
        return f"a {self.container} of {len(self.items)}"


@dataclass(frozen=True, eq=False)
class Static(Symbol):
    """A Python object that is known now. `path` leads to it, if it is the user's."""

    object: Any
    path: Path | None = None
    origin: Path | None = None  # leads to it even if it is a library's

    def _identity(self) -> Hashable:
        return self.object if type(self.object) is str else (id(self.object), self.path)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def describe(self) -> str:
        if self.object is None or type(self.object) is str:
            return "None" if self.object is None else "a string"
        name = library_name(self.object) or getattr(self.object, "__name__", None)
        return f"`{name.removeprefix('builtins.')}`" if name else f"a {type(self.object).__name__}"


@dataclass(frozen=True)
class Optional(Symbol):
    """`value` if `present`, else None."""

    value: Symbol
    present: Value


@dataclass(frozen=True, eq=False)
class Sequence(Symbol):
    """Something to iterate over: `item(k)` for each `k` in `range(start, stop)`."""

    start: Value
    stop: Value
    item: Callable[[Value], Symbol]
    descending: bool = False
    unrolled: int | None = None  # a bound on the length, if items may differ in type
    name: str = "range"  # any other can be consumed only once
    parallel: bool = False  # a `prange`
    # That an iteration has left the length alone, given whether another is to follow.
    checks: tuple[Callable[[Value], None], ...] = ()
    cures: tuple[Cure, ...] = ()  # for a length that has to be known
    checkpoint: tuple[Value, ...] = ()  # the operands of that marker, for a loop over it

    def describe(self) -> str:
        return f"a `{self.name}` object"


@dataclass(frozen=True, eq=False)
class Text(Symbol):
    """A string with run-time values in it, for `print` or an exception."""

    kind: str
    parts: tuple[Symbol, ...]

    def describe(self) -> str:
        return "a formatted string"


@dataclass(frozen=True, eq=False)
class Method(Symbol):
    receiver: Symbol
    function: Callable[..., Symbol]
    name: str
    takes_objects: bool = False  # as themselves, and not what they hold

    def describe(self) -> str:
        return self.name


@dataclass(frozen=True)
class Opaque(Symbol):
    """A Python object that only Python can use. `sample` is what `path` leads to in this call."""

    description: str
    path: Path
    sample: Any = field(compare=False)

    def describe(self) -> str:
        return self.description


class Maker(NamedTuple):
    """What is known of the call that made an object."""

    name: str
    position: Position | None
    cls: type | None = None
    item: Any = "object"  # the form of its items
    reason: str = ""  # why the function is not compiled, if enzpy tried


@dataclass(frozen=True)
class Handle(Symbol):
    """What a call of Python gave, which stays in Python under this number."""

    value: Value
    maker: Maker

    def describe(self) -> str:
        return f"the result of `{self.maker.name}`"


class Untyped(Refusal):
    """The result of a call of Python is used as a number or an array."""

    def __init__(self, handle: Handle) -> None:
        self.maker = handle.maker
        name = handle.maker.name
        alias, advice = name.rpartition(".")[2], "Convert it with `float(...)` or `int(...)`."
        if all(part.isidentifier() for part in name.split(".")):
            advice = (
                f"Add the line `{alias} = enzpy.inactive({name}, returns=float)` and call "
                f"`{alias}`, with `int`, an example such as `np.empty(0)` or a tuple in place of "
                "`float` if that fits. `float(...)` or `int(...)` around the call works too."
            )
        super().__init__(
            f"enzpy cannot tell the type of {handle.describe()}, which runs in Python"
            + f" ({handle.maker.reason})" * bool(handle.maker.reason),
            advice,
        )


@dataclass(frozen=True, eq=False)
class Slice(Symbol):
    start: Symbol
    stop: Symbol
    step: Symbol


NONE = Static(None)
EVERYTHING = Slice(NONE, NONE, NONE)


def is_none(value: Symbol) -> bool:
    return isinstance(value, Static) and value.object is None


def is_absent(value: Symbol) -> bool:
    return isinstance(value, Static) and value.object is Absent


def found_in(value: Symbol, cls: type[S]) -> Iterator[S]:
    """The value, and the items of tuples at any depth, that are of this class."""
    if isinstance(value, cls):
        yield value
    for item in value.items if isinstance(value, Tuple) else ():
        yield from found_in(item, cls)


def literal(value: Any) -> Symbol:
    """A Python value as a symbol. It may hold symbols, and IR values, which are weak."""
    if type(value) in PYTHON_SCALARS and (type(value) is not int or -(2**63) <= value < 2**63):
        return Scalar(const(value, SCALAR_TYPES[PYTHON_SCALARS[type(value)]]))
    if isinstance(value, np.generic) and value.dtype in DTYPES:
        return Scalar(const(value, SCALAR_TYPES[DTYPES[value.dtype]]), weak=False)
    if type(value) is tuple:
        return Tuple(tuple(map(literal, value)))
    if type(value) is slice:
        return Slice(*map(literal, (value.start, value.stop, value.step)))
    if isinstance(value, Symbol):
        return value
    return Scalar(value) if isinstance(value, Value) else NONE if value is None else Static(value)


def scalar_type(dtype: Any) -> ScalarType:
    if np.dtype(dtype) not in DTYPES:
        raise Refusal(
            f"values of dtype {np.dtype(dtype)} are not supported",
            "Use float64, float32, complex128, complex64, an integer type or bool.",
        )
    return SCALAR_TYPES[DTYPES[np.dtype(dtype)]]
