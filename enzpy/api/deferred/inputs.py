"""Finds the compiled code for a call's types, and its inputs among the call's values."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
from numba.core import types
from numba.np.numpy_support import from_dtype

from enzpy import settings
from enzpy.api import arguments
from enzpy.api.deferred import arrays, complexes
from enzpy.api.deferred.frame import Frame, Value
from enzpy.api.deferred.numba_types import AnnotationType
from enzpy.api.deferred.program import Program
from enzpy.api.dispatch import Site, Specialization, code_of
from enzpy.api.gpu.plain import is_of_a_value, require_plain_result
from enzpy.data.kinds import ArrayKind, Leaf, Path
from enzpy.errors import UnsupportedError
from enzpy.interface import Input, Pinned, Request

_NUMBERS = types.Number | types.Boolean
_IN_USE: dict[int, np.ndarray] = {}  # numba refers to a large global array by its address


def element_type(kind: Leaf) -> Any:
    return from_dtype(np.dtype(kind.dtype))


def numba_type(kind: Leaf) -> Any:
    if isinstance(kind, ArrayKind):
        return types.Array(element_type(kind), kind.rank, kind.layout, readonly=not kind.writable)
    return element_type(kind)


def part_of(frame: Frame, value: Value, steps: Path) -> Value | None:
    """Where `steps` lead, or None if they leave what the caller holds at run time."""
    for action, key in steps:
        if action == "item" and isinstance(value.type, types.BaseTuple):
            value = frame.items(value)[key]
        elif action == "parts" and isinstance(value.type, types.Array):
            value = complexes.parts_of(frame, value)
        elif action == "attribute" and isinstance(types.unliteral(value.type), _NUMBERS):
            value = complexes.real_and_imaginary(frame, value)[key == "imag"]
        else:
            return None
    return value


class Call:
    """`f`, as traced for arguments like the samples `args`."""

    def __init__(self, f: Any, request: Request, args: Sequence[Any]) -> None:
        self.f, self.values = f, arguments.values_of(args)
        with nullcontext() if settings.current.jit else settings.override(jit=True):
            site = Site.of(f, request)
        self.code, self._found = site.resolve(f, self.values)
        self.name = code_of(f).co_name
        if self.code.interface.objects:
            raise UnsupportedError(
                f"{self.name} calls Python code that enzpy does not compile, or changes a "
                "variable, a list, a dict or an object that it did not make.\n"
                "  Differentiate it from Python, outside `@njit`."
            )
        require_plain_result(f, self.code.interface, request, "in compiled code")

    @property
    def program(self) -> Program:
        return Program.of(self.code, self.f, self.values)

    def inputs(self, frame: Frame, args: Sequence[Value]) -> list[Value]:
        values = [frame.field(a, "val") if isinstance(a.type, AnnotationType) else a for a in args]

        def held(path: Path) -> Value | None:
            (root, position), steps = path[0], path[1:]
            return part_of(frame, values[position], steps) if root == "argument" else None

        for path, expected in self.code.interface.assumptions:
            if is_of_a_value(path, expected) and (holder := held(path[:-1])):
                assert isinstance(expected, Pinned)
                self._require_pinned(frame, holder, path, expected)
        found = []
        for number, given in enumerate(self.code.inputs):
            value, kind = held(given.path), numba_type(given.kind)
            if value is None or isinstance(value.type, types.Omitted):
                value = _frozen(frame, given, self._found[number], number in self.code.written)
            found.append(Value(kind, value.llvm) if given.is_array else frame.cast(value, kind))
        return found

    def _require_pinned(self, frame: Frame, holder: Value, path: Path, expected: Pinned) -> None:
        (action, axis), name = path[-1], arguments.name_of(self.f, path[0][1])
        if action == "is one long":
            length = arrays.shape(frame, holder)[axis]
            frame.require(
                frame.builder.icmp_signed("==" if expected.value else "!=", length, length.type(1)),
                UnsupportedError,
                f"{self.name} has another type when axis {axis} of {name} has length 1, and "
                "its caller was compiled for any other length.\n  Name the axis in `squeeze`.",
            )
        elif not isinstance(holder.type, types.Literal | types.Omitted):
            what = "value" if action == "value" else "shape"
            raise UnsupportedError(
                f"the {what} of {name} decides a type in {self.name}, such as a rank or an "
                "axis, but is not known when the caller is compiled.\n"
                "  Pass that number as a constant, or through `numba.literally`."
            )


def _frozen(frame: Frame, given: Input, value: Any, is_written: bool) -> Value:
    if is_written:
        raise UnsupportedError(
            f"the function writes to the global array `{given.name}`, which is a constant in "
            "compiled code.\n  Pass it as an argument."
        )
    if given.is_array:
        _IN_USE[id(value)] = value
    return frame.constant(numba_type(given.kind), value)


def read_only(code: Specialization, inputs: Sequence[Value]) -> list[Value]:
    found = [(inputs[number], code.inputs[number].argument) for number in code.arrays]
    return [array for array, argument in found if argument is None or not array.type.mutable]
