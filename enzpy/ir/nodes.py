"""Values, operations, blocks and functions.

Values are immutable and defined once. Control flow nests: a branch or a loop owns its blocks, and
hands values on through their parameters and yields.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from enzpy.errors import Position
from enzpy.ir.types import BOOL, INT, BufferType, ScalarType, Type
from enzpy.reporting.notes import Note, of_line


class Value:
    """`op` is the operation that defines it, as a result or as a parameter of its block."""

    __slots__ = ("__weakref__", "name", "op", "type")

    def __init__(self, type_: Type, name: str = "", op: Op | None = None) -> None:
        self.type, self.name, self.op = type_, name, op

    @property
    def is_buffer(self) -> bool:
        return isinstance(self.type, BufferType)

    @property
    def scalar_type(self) -> ScalarType:
        assert isinstance(self.type, ScalarType)
        return self.type

    @property
    def buffer_type(self) -> BufferType:
        assert isinstance(self.type, BufferType)
        return self.type

    def made_by(self, *codes: str) -> Op | None:
        return self.op if self.op is not None and self.op.code in codes else None

    def __repr__(self) -> str:
        return f"<{self.name or (self.op.code if self.op else 'value')}: {self.type}>"


class Const(Value):
    """Made only by `const`, so that equal constants are one object."""

    __slots__ = ("value",)
    value: Any

    def __repr__(self) -> str:
        return repr(self.value)


_CONSTANTS: WeakValueDictionary[tuple[ScalarType, str], Const] = WeakValueDictionary()


def const(value: Any, type_: ScalarType = INT) -> Const:
    with np.errstate(all="ignore"):
        value = type_.numpy.type(value).item()
    found = _CONSTANTS.get((type_, repr(value)))
    if found is None:
        found = _CONSTANTS[type_, repr(value)] = Const(type_)
        found.value = value
    return found


ZERO, ONE, TRUE, FALSE = const(0), const(1), const(True, BOOL), const(False, BOOL)
ENDLESS = const(2**63 - 1)  # the stop of a `while` loop


class Block:
    __slots__ = ("ops", "params", "yields")

    def __init__(self, params: Iterable[Value] = ()) -> None:
        self.params = list(params)
        self.ops: list[Op] = []
        self.yields: list[Value] = []


class Op:
    """One operation. `enzpy.ir.opcodes` says what each code means."""

    __slots__ = ("args", "attrs", "blocks", "code", "position", "results")

    def __init__(
        self,
        code: str,
        args: Iterable[Value],
        position: Position | None = None,
        attrs: Mapping[str, Any] | None = None,
        blocks: Sequence[Block] = (),
    ) -> None:
        self.code, self.args, self.position = code, list(args), position
        self.attrs = dict(attrs or {})
        self.results: list[Value] = []
        self.blocks = tuple(blocks)
        for block in blocks:
            for param in block.params:
                param.op = self

    @property
    def result(self) -> Value:
        return self.results[0]

    def add_result(self, type_: Type, name: str = "") -> Value:
        self.results.append(Value(type_, name, self))
        return self.results[-1]

    def __repr__(self) -> str:
        return f"<{self.code} {self.args}>"


class If(Op):
    """Runs the first block if the condition holds, else the second. Its yields are the results."""

    __slots__ = ()

    @property
    def condition(self) -> Value:
        return self.args[0]

    def merge(self, then: Value, otherwise: Value, name: str = "") -> Value:
        self.blocks[0].yields.append(then)
        self.blocks[1].yields.append(otherwise)
        return self.add_result(then.type, name)


class Loop(Op):
    """Counts through `range(start, stop)`.

    The body's parameters are the counter and the carried values, which end as the results.
    """

    __slots__ = ()

    @property
    def start(self) -> Value:
        return self.args[0]

    @property
    def stop(self) -> Value:
        return self.args[1]

    @property
    def descending(self) -> bool:
        return bool(self.attrs.get("descending"))

    @property
    def body(self) -> Block:
        return self.blocks[0]

    @property
    def counter(self) -> Value:
        return self.body.params[0]

    @property
    def carried(self) -> list[Value]:
        return self.body.params[1:]

    @property
    def inits(self) -> list[Value]:
        return self.args[2:]

    def lanes(self) -> Iterator[tuple[Value, Value, Value, Value]]:
        """For each carried value: its initial value, parameter, next value and result."""
        return zip(self.inits, self.carried, self.body.yields, self.results, strict=False)

    def carry(self, init: Value, name: str = "") -> tuple[Value, Value]:
        """Add a carried value, which stays as it is until its yield is replaced."""
        param, result = Value(init.type, name, self), Value(init.type, name, self)
        self.results.insert(len(self.body.yields), result)
        self.args.append(init)
        self.body.params.append(param)
        self.body.yields.append(param)
        return param, result

    def set_next(self, param: Value, value: Value) -> None:
        self.body.yields[self.carried.index(param)] = value

    def drop_lane(self, index: int) -> None:
        del self.args[2 + index], self.body.params[1 + index]
        del self.body.yields[index], self.results[index]


class For(Loop):
    """Runs every iteration, from the top if `descending`."""

    __slots__ = ()


class While(Loop):
    """Runs upwards while the first carried value is true."""

    __slots__ = ()

    @property
    def end(self) -> Value:
        """A last result, such that `range(start, end)` are the iterations that ran."""
        return self.results[-1]


class Slot:
    """The identity of one piece of workspace. The back end numbers them."""

    __slots__ = ()


@dataclass(eq=False)
class Function:
    name: str
    body: Block
    overlaps: tuple[tuple[Value, ...], ...] = ()
    """Groups of buffer parameters that may share memory. A group of one overlaps itself."""
    kept: set[Value] = field(default_factory=set)
    """Buffer parameters whose final contents the caller needs."""

    shadows: dict[Value, Value] = field(default_factory=dict)
    """After differentiation: for each buffer parameter that needs one, the shadow parameter."""
    seeds: list[Value] = field(default_factory=list)
    """The parameters that hold the results' cotangents, or the scalar inputs' tangents."""

    target: str = "cpu"
    """As in a `Request`."""
    threads: dict[str, Any] | None = None
    """For an outlined loop that threads may share, the options of `in_threads`."""

    notes: dict[Note, None] = field(default_factory=dict)

    def note(self, op: Op | None, kind: str, name: str = "") -> None:
        if op is not None and op.position is not None:
            self.notes[Note(of_line(op.position), kind, name)] = None

    @property
    def params(self) -> list[Value]:
        return self.body.params

    def mirror_overlaps(self) -> None:
        """Shadows share memory as their primals do."""
        groups = (tuple(self.shadows[p] for p in g if p in self.shadows) for g in self.overlaps)
        self.overlaps += tuple(group for group in groups if group)
