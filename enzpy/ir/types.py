"""The types of IR values: scalars, and references to buffers of scalars."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np


class ScalarType(NamedTuple):
    name: str
    kind: str  # as NumPy's: b, i, u, f or c
    size: int
    width: int = 0  # the lanes of a batch of derivatives; 0 for a single number

    @property
    def numpy(self) -> np.dtype[Any]:
        return np.dtype(self.name)

    @property
    def is_float(self) -> bool:
        """Real or complex. Only the front end meets the latter."""
        return self.kind in "fc"

    @property
    def is_complex(self) -> bool:
        return self.kind == "c"

    @property
    def part(self) -> ScalarType:
        """The type of the real part."""
        return SCALAR_TYPES[f"float{4 * self.size}"] if self.is_complex else self

    @property
    def is_integer(self) -> bool:
        return self.kind in "iu"

    def __str__(self) -> str:
        return f"{self.name}x{self.width}" if self.width else self.name


class BufferType(NamedTuple):
    element: ScalarType
    rank: int
    layout: str = "C"  # C, F, or A for any strides

    def __str__(self) -> str:
        return f"{self.element}[{self.rank}{self.layout}]"


Type = ScalarType | BufferType

_NAMES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64"
_NAMES += " complex64 complex128"
SCALAR_TYPES = {
    name: ScalarType(name, np.dtype(name).kind, np.dtype(name).itemsize) for name in _NAMES.split()
}
BOOL, INT, FLOAT32, FLOAT = (SCALAR_TYPES[n] for n in ("bool", "int64", "float32", "float64"))
COMPLEX = SCALAR_TYPES["complex128"]


def complex_of(part: ScalarType) -> ScalarType:
    return SCALAR_TYPES[f"complex{16 * part.size}"]


def element_of(type_: Type) -> ScalarType:
    return type_.element if isinstance(type_, BufferType) else type_


def with_element(type_: Type, element: ScalarType) -> Type:
    return type_._replace(element=element) if isinstance(type_, BufferType) else element


def holds_floats(type_: Type) -> bool:
    return element_of(type_).is_float
