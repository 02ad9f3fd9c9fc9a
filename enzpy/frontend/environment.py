"""Values from outside the function: arguments, globals, closure cells and defaults.

Numbers and arrays become inputs of the compiled code. Whatever else is looked at becomes an
assumption, which each call checks.
"""

from dataclasses import replace
from types import ModuleType
from typing import Any

from enzpy import kinds
from enzpy.interface import Assumption, Input, Pinned, SameAs
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Value, const
from enzpy.ir.types import BOOL, SCALAR_TYPES, BufferType
from enzpy.kinds import ArrayKind, Kind, OpaqueKind, Path, ScalarKind, StaticKind, TupleKind
from enzpy.library import cuda
from enzpy.library.complexes import splitting as complexes
from enzpy.library.values import NONE, Array, Opaque, Scalar, Static, Symbol, Tuple, literal

_LOOKED_INTO = ("module", "exception", "vectorize")
_INTO = ("item", "attribute", "entry")


def _fixed(value: Any, origin: Path | None) -> Symbol:
    found = literal(value)
    return (
        replace(found, origin=origin) if isinstance(found, Static) and found is not NONE else found
    )


class Environment:
    def __init__(self, pin_flags: bool, pin_sizes: bool = False) -> None:
        """The value of each Python bool may be assumed too, or that of each global int."""
        self._pin_flags, self._pin_sizes = pin_flags, pin_sizes
        self.made: dict[object, Value] = {}  # in the prologue
        self.prologue = Builder()
        self.assumptions: dict[Path, Assumption] = {}
        self.inputs: list[Input] = []
        self.parameters: list[Value] = []
        self.samples: dict[Value, tuple[Input, Any]] = {}  # what this call gives each parameter
        self._symbols: dict[Path, Symbol] = {}
        self._namespaces: dict[int, Path] = {}
        self.objects: dict[Path, int] = {}
        self.lists_as_objects = False  # while a list is read only to be changed by Python

    def mark(self) -> list[int]:
        return list(map(len, self._records()))

    def forget_since(self, mark: list[int]) -> None:
        for record, length in zip(self._records(), mark, strict=True):
            while len(record) > length:
                record.popitem() if isinstance(record, dict) else record.pop()

    def _records(self) -> list[Any]:
        return [
            *(self.prologue.block.ops, self.assumptions, self.inputs, self.parameters),
            *(self.samples, self._symbols, self._namespaces, self.objects, self.made),
        ]

    def read(self, path: Path, value: Any, name: str, active: bool = False) -> Symbol:
        if self.lists_as_objects and type(value) is list:
            self.assumptions.setdefault(path, None)
            return Opaque("a list", path, value)
        if path not in self._symbols:
            kind = self.assumptions[path] = kinds.kind_of(value)
            self._symbols[path] = self._symbol(path, value, kind, name, active)
        return self._symbols[path]

    def read_from(self, holder: Static, action: str, key: Any, name: str) -> Symbol:
        value = kinds.step(holder.object, action, key)
        if holder.path is None and isinstance(holder.object, ModuleType):
            return _fixed(value, (("library", f"{holder.object.__name__}:{key}"),))
        if holder.path is None:  # a library's own, which does not change
            return _fixed(value, holder.origin and (*holder.origin, (action, key)))
        return self.read((*holder.path, (action, key)), value, name)

    def read_global(self, function: Static, name: str) -> Symbol:
        namespace = kinds.step(function.object, "globals", None)
        if function.path is None:
            return self.read_from(Static(namespace), "global", name, name)
        path = (*function.path, ("globals", None))
        first = self._namespaces.setdefault(id(namespace), path)
        self.assumptions[path] = None if first == path else SameAs(first)
        return self.read_from(Static(namespace, first), "global", name, name)

    def _symbol(self, path: Path, value: Any, kind: Kind, name: str, active: bool) -> Symbol:
        if isinstance(kind, TupleKind):
            items = tuple(
                self._symbol((*path, ("item", i)), value[i], item, f"{name}_{field}", active)
                for i, (item, field) in enumerate(
                    zip(kind.items, kind.fields or range(len(value)), strict=True)
                )
            )
            return Tuple(items, kind.container, kind.fields)
        if isinstance(kind, OpaqueKind):
            return Opaque(kind.description, path, value)
        if isinstance(kind, StaticKind) and kind.category == "cuda":
            return Static(cuda.Name(kind.text))
        if not isinstance(kind, ScalarKind | ArrayKind):
            fixed = isinstance(kind, StaticKind) and kind.category not in _LOOKED_INTO
            return _fixed(value, path) if fixed else Static(value, path)
        is_size = self._pin_sizes and type(value) is int and path[0][0] != "argument"
        if is_size or (self._pin_flags and type(value) is bool):
            self.assumptions[*path, ("value", None)] = Pinned(value)
            return literal(value)
        in_argument = path[0][0] == "argument" and all(action in _INTO for action, _ in path[1:])
        argument = path[0][1] if in_argument else None
        given = Input(name, path, kind, argument, active and kinds.is_float(kind))
        element = SCALAR_TYPES[kind.dtype]
        if isinstance(kind, ScalarKind) and element.is_complex:
            parts = [self._part(given, value, "attribute", part) for part in ("real", "imag")]
            return Scalar(self.prologue("complex", *parts, to=element), kind.weak)
        if isinstance(kind, ScalarKind):
            return Scalar(self._parameter(given, value), kind.weak)
        if element.is_complex:
            param = self._part(given, value, "parts", None)
            buffer = complexes.paired(self.prologue, param)
        else:
            buffer = param = self._parameter(given, value)
        shape = tuple(self.prologue.shape(param)[: kind.rank])
        return Array(buffer, shape, writable=const(kind.writable, BOOL))

    def _part(self, whole: Input, value: Any, action: str, key: str | None) -> Value:
        path, part = (*whole.path, (action, key)), kinds.step(value, action, key)
        kind = self.assumptions[path] = kinds.kind_of(part)
        assert isinstance(kind, ScalarKind | ArrayKind)
        name = f"{whole.name}_{key}" if key else whole.name
        return self._parameter(whole._replace(name=name, path=path, kind=kind), part)

    def _parameter(self, given: Input, sample: Any) -> Value:
        kind, element = given.kind, SCALAR_TYPES[given.kind.dtype]
        type_ = BufferType(element, kind.rank, kind.layout) if isinstance(kind, ArrayKind) else None
        param = Value(type_ or element, given.name)
        self.inputs.append(given)
        self.parameters.append(param)
        self.samples[param] = given, sample
        return param
