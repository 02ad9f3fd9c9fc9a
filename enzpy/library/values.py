"""Python values as the compiler sees them: structure is known, numbers are IR values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from enzpy.ir.builder import Builder
from enzpy.ir.nodes import TRUE, Const, Value, const
from enzpy.ir.types import SCALAR_TYPES, ScalarType
from enzpy.kinds import DTYPES, PYTHON_SCALARS, Path, library_name


class Refusal(Exception):
    """The construct being lowered cannot be compiled."""

    def __init__(self, problem: str, advice: str) -> None:
        self.problem, self.advice = problem, advice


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

    @property
    def type(self) -> ScalarType:
        return self.value.scalar_type

    def describe(self) -> str:
        python = {"bool": "a bool", "int64": "an int", "float64": "a float"}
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

    @property
    def element(self) -> ScalarType:
        return self.buffer.buffer_type.element

    @property
    def rank(self) -> int:
        return len(self.shape)

    def describe(self) -> str:
        return f"a {self.rank}-D array of {self.element}"


@dataclass(frozen=True)
class Tuple(Symbol):
    """A tuple, a named tuple, or a list that is only read."""

    items: tuple[Symbol, ...]
    container: str = "tuple"
    fields: tuple[str, ...] = ()

    def describe(self) -> str:
        return f"a {self.container} of {len(self.items)}"


@dataclass(frozen=True, eq=False)
class Static(Symbol):
    """A Python object that is known now. `path` leads to it, if it is the user's."""

    object: Any
    path: Path | None = None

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
    unrolled: int | None = None  # a bound on the length, if items must be taken one by one
    name: str = "range"  # any other can be consumed only once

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


@dataclass(frozen=True)
class Opaque(Symbol):
    description: str

    def describe(self) -> str:
        return self.description


NONE = Static(None)


class Context(Builder):
    """A builder, with what library functions need to know about their caller."""

    wrapping = False  # integers wrap, as in `@njit` code

    def inline(self, function: Callable[..., Any], *args: Symbol) -> Symbol:
        """Compile a call of one of enzpy's own Python functions."""
        raise NotImplementedError

    def raise_unless(self, ok: Value, error: type[Exception], message: str) -> None:
        where = f" ({self.position.brief}: {self.position.text.strip()})" if self.position else ""
        self.check(ok, error.__name__, message + where)

    def refuse_unless(self, ok: Value, problem: str, advice: str) -> None:
        """A refusal that can be decided only at run time."""
        raise NotImplementedError


def is_none(value: Symbol) -> bool:
    return isinstance(value, Static) and value.object is None


def literal(value: Any) -> Symbol:
    if type(value) in PYTHON_SCALARS and (type(value) is not int or -(2**63) <= value < 2**63):
        return Scalar(const(value, SCALAR_TYPES[PYTHON_SCALARS[type(value)]]))
    if isinstance(value, np.generic) and value.dtype in DTYPES:
        return Scalar(const(value, SCALAR_TYPES[DTYPES[value.dtype]]), weak=False)
    if type(value) is tuple:
        return Tuple(tuple(map(literal, value)))
    return NONE if value is None else Static(value)


def known(value: Symbol, what: str) -> Any:
    """The Python value of something that must be fixed at compile time."""
    if isinstance(value, Static):
        return value.object
    if isinstance(value, Scalar) and isinstance(value.value, Const):
        return value.value.value
    raise Refusal(f"{what} must be known when the function is compiled", "Write it as a literal.")


def scalar_type(dtype: Any) -> ScalarType:
    if np.dtype(dtype) not in DTYPES:
        raise Refusal(
            f"values of dtype {np.dtype(dtype)} are not supported",
            "Use float64, float32, an integer type or bool.",
        )
    return SCALAR_TYPES[DTYPES[np.dtype(dtype)]]
