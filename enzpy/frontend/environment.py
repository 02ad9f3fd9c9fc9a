"""Values from outside the function: arguments, globals, closure cells and defaults.

Numbers and arrays become inputs of the compiled code. Whatever else is looked at becomes an
assumption, which each call checks.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

from enzpy import limits
from enzpy.data import kinds, packing, paths, structures
from enzpy.data.kinds import (
    ArrayKind,
    ContainerKind,
    Kind,
    OpaqueKind,
    Path,
    ScalarKind,
    StaticKind,
    StructuredKind,
    TupleKind,
)
from enzpy.data.shadows import holds_floats
from enzpy.frontend.heap.lessons import Lessons, outside_site
from enzpy.interface import Assumption, Input, Pinned, Request, SameAs
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, Value, const
from enzpy.ir.types import BOOL, SCALAR_TYPES, BufferType
from enzpy.library import cuda, science
from enzpy.library.complexes import splitting as complexes
from enzpy.library.references import Packed, Partial, Ref, Structured
from enzpy.library.values import NONE, Array, Opaque, Scalar, Static, Symbol, Tuple, literal

_LOOKED_INTO = ("module", "exception", "vectorize", "class", "member", "wrapper")
_TO_CODE = ("globals", "type")
_MOST_WAYS = 64


@dataclass
class Call:
    """The call that is being compiled."""

    f: Any
    args: Sequence[Any]
    request: Request

    def follow(self, path: Path) -> Any:
        return paths.follow(path, self.f, self.args)

    def is_active(self, path: Path) -> bool:
        return paths.is_inward(path) and self.request.roles[path[0][1]].active


def _fixed(value: Any, origin: Path | None) -> Symbol:
    found = literal(value)
    return (
        replace(found, origin=origin) if isinstance(found, Static) and found is not NONE else found
    )


class Environment:
    def __init__(self, call: Call, lessons: Lessons, pin_flags: bool) -> None:
        """The value of each Python bool may be assumed too, and on a GPU that of a global int."""
        self.call, self._lessons, self._pin_flags = call, lessons, pin_flags
        self._pin_sizes = call.request.target in ("kernel", "thread")
        self.made: dict[object, Value] = {}  # in the prologue
        self.prologue = Builder()
        self.assumptions: dict[Path, Assumption] = {}
        self.inputs: list[Input] = []
        self.parameters: list[Value] = []
        self.samples: dict[Value, tuple[Input, Any]] = {}  # what this call gives each parameter
        self._symbols: dict[Path, Symbol] = {}
        self._firsts: dict[int, tuple[Path, Any]] = {}  # by id, where identity matters
        self._ways: Counter[int] = Counter()  # to each container, by id
        self.argument_names: list[str] = []
        self.objects: dict[Path, int] = {}
        self.initial: dict[tuple[Ref, Any], Symbol] = {}
        self.homes: dict[Value, Path] = {}  # of the arrays
        self.refs: dict[Ref, None] = {}
        self.packed: dict[Path, None] = {}
        self.unsupported: dict[Path, str] = {}  # what holds floats that were to be differentiated

    def name_of(self, path: Path) -> str:
        """For the variables of generated code."""
        names = [key for _, key in path[1:] if type(key) is str]
        first = self.argument_names[path[0][1]] if path[0][0] == "argument" else "items"
        return names[-1] if names else first

    def mark(self) -> list[int]:
        return list(map(len, self._records()))

    def forget_since(self, mark: list[int]) -> None:
        for record, length in zip(self._records(), mark, strict=True):
            while len(record) > length:
                record.popitem() if isinstance(record, dict) else record.pop()

    def _records(self) -> list[Any]:
        return [
            *(self.prologue.block.ops, self.assumptions, self.inputs, self.parameters),
            *(self.samples, self._symbols, self._firsts, self.objects, self.made),
            *(self.initial, self.refs, self.packed, self.unsupported),
        ]

    def read(self, path: Path, name: str) -> Symbol:
        if path not in self._symbols:
            self._lead_to(path)
            value = self.call.follow(path)
            kind = self.assumptions[path] = kinds.kind_of(value)
            self._symbols[path] = self._symbol(path, value, kind, name)
        return self._symbols[path]

    def _lead_to(self, path: Path) -> None:
        """A form from an earlier lowering may name what this one has not reached yet."""
        holder = path[:-1]
        if holder and holder not in self.assumptions and holder not in self._symbols:
            self._lead_to(holder)
            is_a_step = holder[-1][0] in ("globals", "cell", "namespace", "first", "declared")
            self.assumptions[holder] = (
                None if is_a_step else kinds.kind_of(self.call.follow(holder))
            )

    def pin(self, path: Path, action: str, key: Any = None) -> Any:
        """What one more step gives, which every later call must give too."""
        path = (*path, (action, key))
        self._lead_to(path)
        found = self.assumptions[path] = Pinned(self.call.follow(path))
        return found.value

    def read_from(self, holder: Static, action: str, key: Any, name: str) -> Symbol:
        if holder.path is not None:
            return self.read((*holder.path, (action, key)), name)
        value = paths.step(holder.object, action, key)
        if isinstance(holder.object, ModuleType):
            return _fixed(value, (("library", f"{holder.object.__name__}:{key}"),))
        return _fixed(value, holder.origin and (*holder.origin, (action, key)))  # it cannot change

    def first_path(self, path: Path, value: Any) -> Path:
        """One path for all that lead to this very object."""
        first, _ = self._firsts.setdefault(id(value), (path, value))
        if first != path:
            self.assumptions[path] = SameAs(first)
        return first

    def variables_at(self, path: Path, kind: str) -> Ref:
        """The globals of a module, or a cell."""
        if path not in self._symbols:
            self._lead_to(path)
            self.assumptions[path], value = None, self.call.follow(path)
            is_shared = kind == "namespace" or self._lessons.has("identity", id(value))
            first = self.first_path(path, value) if is_shared else path
            self._symbols[path] = self._ref(first, value, kind)
        found = self._symbols[path]
        assert isinstance(found, Ref)
        return found

    def class_at(self, path: Path) -> Static:
        found = self.read((*path, ("type", None)), "cls")
        return found if isinstance(found, Static) else Static(self.call.follow(path).__class__)

    def _ref(self, path: Path, value: Any, kind: str) -> Ref:
        cls = self.class_at(path) if kind in ("object", "sparse") else None
        if kind == "sparse":
            kind, cls = "object", Static(science.stand_in_for(type(value)))
        site = outside_site(path)
        growing = kind == "list" and self._lessons.has("growing", site)
        names = frozenset([site])
        made = Ref(kind, cls, names, names, path=path, sample=value, growing=growing)
        ref = self._lessons.outside.setdefault((path, cls, growing), made)
        self.refs[ref] = None
        return ref

    def _container(self, path: Path, value: Any, container: str, name: str) -> Symbol:
        is_large = container in ("dict", "set") and len(value) > limits.LARGEST_TABLE
        if is_left := is_large and not self.call.is_active(path):
            self.pin(path, "is longer than", limits.LARGEST_TABLE)
        if is_left or self._lessons.has("opaque", path):
            return self._opaque(path, value, f"a value of type {type(value).__qualname__}")
        if self._is_one_object(path, value):
            path = self.first_path(path, value)
        if container != "long tuple":
            return self._ref(path, value, container)
        too_long = f"a tuple of more than {kinds.LONGEST_SEQUENCE} unlike items"
        return self.as_packed(path, name) or self._opaque(path, value, too_long)

    def _is_one_object(self, path: Path, value: Any) -> bool:
        """Each way to an object may have partial derivatives of its own, while that is cheap."""
        first, _ = self._firsts.setdefault(id(value), (path, value))
        self._ways[id(value)] += 1
        if self._lessons.has("identity", id(value)):
            return True
        if not self.call.is_active(path) or not self.call.is_active(first):
            return paths.argument_of(path) == paths.argument_of(first)
        is_cycle = path[: len(first)] == first
        return first[0] == path[0] and (is_cycle or self._ways[id(value)] > _MOST_WAYS)

    def counts_as_long(self, path: Path, items: Any) -> bool:
        return len(items) >= packing.SHORTEST or self._lessons.has("packed", path)

    def as_packed(self, path: Path, name: str) -> Packed | None:
        """A long list of like items."""
        is_long = self.counts_as_long(path, self.call.follow(path))
        if not is_long or self._lessons.has("unpacked", path):
            return None
        if self.call.request.target != "cpu" or self.pin(path, "layout") == "varied":
            return None
        self.packed[path] = None
        count = self.read((*path, ("count", None)), f"{name}_count")
        return Packed((Scalar(ZERO), count), path, (), self.pin(path, "layout"), name)

    def _opaque(self, path: Path, value: Any, description: str) -> Opaque:
        if self.call.is_active(path) and holds_floats(value):
            self.unsupported[path] = description
        return Opaque(description, path, value)

    def _wrapper(self, path: Path, value: Any, wrapper: str, name: str) -> Symbol:
        def inner(attribute: str) -> Symbol:
            return self.read((*path, ("inner", attribute)), name)

        if wrapper == "method":
            return Partial((inner("__func__"), inner("__self__")), (), path)
        if wrapper == "partial":
            keywords, given = (*path, ("inner", "keywords")), inner("args")
            self.pin(keywords, "keys")
            named = [self.read((*keywords, ("entry", key)), key) for key in value.keywords]
            assert isinstance(given, Tuple)
            return Partial((inner("func"), *given.items, *named), tuple(value.keywords), path)
        return (
            Opaque("a cached function", path, value)
            if callable(value) and hasattr(value, "cache_info")
            else Static(value, path)
        )

    def _within_its_argument(self, path: Path) -> Path | None:
        """A method or a closure in a differentiated argument may lead back into that argument."""
        root, actions = path[:1], {action for action, _ in path[1:]}
        is_held = not actions.isdisjoint(["inner", "cell", "default", "keyword default"])
        if not is_held or not self.call.is_active(root) or not actions.isdisjoint(_TO_CODE):
            return None
        route = self.pin(root, "route to", path[1:])
        return None if route is None else (*root, *route)

    def _symbol(self, path: Path, value: Any, kind: Kind, name: str) -> Symbol:
        has_identity = isinstance(kind, ContainerKind | ArrayKind | StructuredKind | TupleKind)
        if has_identity and (same := self._within_its_argument(path)):
            return self.read(same, name)
        if isinstance(kind, TupleKind):
            for n, (item, field) in enumerate(
                zip(kind.items, kind.fields or range(len(value)), strict=True)
            ):
                place = (*path, ("item", n))
                self._symbols[place] = NONE  # its tuple's kind covers it
                self._symbols[place] = self._symbol(place, value[n], item, f"{name}_{field}")
            items = tuple(self._symbols[*path, ("item", n)] for n in range(len(value)))
            is_users = kind.fields and structures.is_users_class(type(value))
            return Tuple(
                items, kind.container, kind.fields, self.class_at(path) if is_users else None
            )
        if isinstance(kind, ContainerKind):
            return self._container(path, value, kind.container, name)
        if isinstance(kind, StructuredKind):
            columns = (self.read((*path, ("column", x)), f"{name}_{x}") for x in kind.names)
            return Structured(tuple(columns), value.dtype, kind.rank, kind.has_attributes)
        if isinstance(kind, OpaqueKind):
            return self._opaque(path, value, kind.description)
        if isinstance(kind, StaticKind) and kind.category == "cuda":
            return Static(cuda.Name(kind.text))
        if isinstance(kind, StaticKind) and kind.category == "wrapper":
            return self._wrapper(path, value, kind.text, name)
        if isinstance(kind, StaticKind) and kind.category in ("class", "member"):
            return Static(value, self.first_path(path, value))
        if not isinstance(kind, ScalarKind | ArrayKind):
            fixed = isinstance(kind, StaticKind) and kind.category not in _LOOKED_INTO
            return _fixed(value, path) if fixed else Static(value, path)
        is_size = self._pin_sizes and type(value) is int and path[0][0] != "argument"
        if is_size or (self._pin_flags and type(value) is bool):
            self.assumptions[*path, ("value", None)] = Pinned(value)
            return literal(value)
        is_active = self.call.is_active(path) and kinds.is_float(kind)
        given = Input(name, path, kind, paths.argument_of(path), is_active)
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
        self.homes[buffer] = path
        return Array(buffer, shape, writable=const(kind.writable, BOOL))

    def _part(self, whole: Input, value: Any, action: str, key: str | None) -> Value:
        path, part = (*whole.path, (action, key)), paths.step(value, action, key)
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
