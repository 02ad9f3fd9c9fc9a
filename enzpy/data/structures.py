"""How the user's containers and objects are taken apart and put together, without their code."""

import os
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, MutableMapping, MutableSequence
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from itertools import islice
from types import BuiltinFunctionType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from enzpy.data import sparse

T = TypeVar("T")
Step = tuple[str, Any]
DATA: Step = ("field", "data")  # the one part of a sparse matrix

_STORAGES = (tuple, list, deque, OrderedDict, defaultdict, dict, SimpleNamespace, object)
_MAPPINGS = (dict, OrderedDict, defaultdict, MutableMapping)
ARRAYS = (np.ndarray, np.void)
_TYPED = (MutableSequence, MutableMapping)  # These stand for numba's typed List and Dict.
# Their objects look like plain ones, but any floats inside are timings and the like.
_OPAQUE_PACKAGES = ("numba", "logging", "threading")
COMPILED_LIKE_THE_USERS = "enzpy.library.algorithms"
_LIBRARIES = frozenset(["numpy", "scipy", "numba", "enzpy"])
# Their objects are left to Python, though their functions are read like the user's.
_TOOLKITS = frozenset("tqdm pandas matplotlib torch jax mpi4py _pytest".split())
_NEUTRAL_BASES = frozenset("builtins abc typing types enum collections.abc numbers".split())
_STANDARD_LIBRARY = os.path.dirname(os.__file__)


class StandInForFunction:
    """An object of enzpy's that counts as the Python function in its `__call__`."""

    __slots__ = ("__call__",)  # so that a call enters no other Python frame
    __call__: Any


def _by_class(question: Callable[[Any], T]) -> Callable[[Any], T]:
    return lru_cache(maxsize=1024)(question)


def is_library_module(module: ModuleType) -> bool:
    """Whether enzpy knows this module's contents by name, instead of reading their source."""
    package = module.__name__.partition(".")[0]
    if package in sys.stdlib_module_names:
        file = getattr(module, "__file__", None)
        return file is None or file.startswith(_STANDARD_LIBRARY) or not file.endswith(".py")
    return package in _LIBRARIES


@_by_class
def is_library_class(cls: type) -> bool:
    home = str(cls.__module__)
    if home.startswith(COMPILED_LIKE_THE_USERS):
        return False
    if home.startswith("_cython_"):  # the class of every function that Cython has compiled
        return True
    module = sys.modules.get(home)
    if module is not None and home in ("abc", "types"):  # or a class made by a call, they say
        return vars(module).get(cls.__name__) is cls
    return home.partition(".")[0] in _TOOLKITS or bool(module and is_library_module(module))


@_by_class
def is_users_class(cls: type) -> bool:
    """Whether all that its objects do is in the user's source: a plain class, a tuple, an enum."""
    inherited = (base for base in cls.__mro__ if is_library_class(base))
    return (
        not is_library_class(cls)
        and all(base.__module__ in _NEUTRAL_BASES for base in inherited)
        and (storage_of(cls) in (object, SimpleNamespace) or is_named_tuple(cls) or is_enum(cls))
    )


def is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def is_enum(cls: type) -> bool:
    return issubclass(cls, Enum)


def is_frozen(cls: Any) -> bool:
    return bool(getattr(getattr(cls, "__dataclass_params__", None), "frozen", False))


@_by_class
def container_of(cls: type) -> str | None:
    """What compiled code takes it for: "tuple", "list", "dict", "set", "sparse" or "object"."""
    storage = storage_of(cls)
    if sparse.is_sparse_class(cls):
        return "sparse"
    if cls is tuple or is_named_tuple(cls):
        return "tuple"
    if cls is list or storage is MutableSequence:
        return "list"
    if cls in (dict, OrderedDict, defaultdict) or storage is MutableMapping:
        return "dict"
    if cls in (set, frozenset):
        return "set"
    return "object" if cls is SimpleNamespace or (storage and is_users_class(cls)) else None


def is_structured(x: Any) -> bool:
    return isinstance(x, ARRAYS) and x.dtype.names is not None


def is_literal(key: Any) -> bool:
    if type(key) is tuple:
        return all(map(is_literal, key))
    return key is None or type(key) in (str, int, bool, float)


def fields_of(x: Any) -> dict[str, Any]:
    return _attributes(x) | {slot.__name__: value for slot, value in _slots(x).items()}


def field_of(x: Any, name: str, default: Any) -> Any:
    """What the object itself holds, as opposed to its class."""
    held = _attributes(x)
    return held[name] if name in held else fields_of(x).get(name, default)


def entry_step(number: int, key: Any) -> Step:
    return ("entry", key) if is_literal(key) else ("nth", number)


def parts_of(x: Any) -> list[tuple[Step, Any]] | None:
    """What a container holds, with the step to each part. None for anything else."""
    container = container_of(type(x))
    if container in ("tuple", "list"):
        return [(("item", number), item) for number, item in enumerate(x)]
    if container == "dict":
        return [(entry_step(n, key), item) for n, (key, item) in enumerate(x.items())]
    if container == "object":
        return [(("field", name), item) for name, item in fields_of(x).items()]
    return [(DATA, x.data)] if container == "sparse" else None


def instance(cls: type, fields: Iterable[tuple[str, Any]]) -> Any:
    made = storage_of(cls).__new__(cls)
    for name, value in fields:
        object.__setattr__(made, name, value)
    return made


def put(x: Any, step: Step, value: Any) -> None:
    action, key = step
    if action == "field":
        object.__setattr__(x, key, value)
    elif action == "contents":
        x.cell_contents = value
    else:
        x[list(x)[key] if action == "nth" else key] = value


def remove(x: Any, step: Step, _: Any = None) -> None:
    action, key = step
    with suppress(AttributeError, KeyError, ValueError):
        if action in ("field", "contents"):
            object.__delattr__(x, key if action == "field" else "cell_contents")
        else:
            del x[key]


def leaves_of(x: Any) -> Iterator[Any]:
    """All that `x` holds, other than containers. A container that recurs counts once."""
    pending, seen = [x], dict[int, Any]()
    while pending:
        node = pending.pop()
        if is_structured(node):
            yield from columns_of(node)
        elif (parts := parts_of(node)) is None:
            yield node
        elif isinstance(node, tuple) or id(node) not in seen:
            seen[id(node)] = node
            pending += [part for _, part in reversed(parts)]


Route = tuple[Step, ...]
Place = tuple[int, Route]  # the id of the nearest holder that is not a tuple, and the way on


class Structure:
    """One value, taken apart once: numba's containers give new objects each time."""

    def __init__(self, root: Any, atoms: tuple[type, ...] = ()) -> None:
        """Instances of `atoms` are not taken apart."""
        self.root, self._atoms = root, atoms
        self._parts: dict[int, tuple[Any, dict[Step, Any] | None]] = {}

    def parts(self, node: Any) -> dict[Step, Any] | None:
        if id(node) not in self._parts:
            found = None if isinstance(node, self._atoms) else parts_of(node)
            self._parts[id(node)] = node, None if found is None else dict(found)
        return self._parts[id(node)][1]

    def place(self, route: Route) -> Place:
        node = self.root
        place: Place = 0, ()
        for number, step in enumerate(route):
            if (parts := self.parts(node)) is None:
                return place[0], (*place[1], *route[number:])
            place = (
                (place[0], (*place[1], step)) if isinstance(node, tuple) else (id(node), (step,))
            )
            node = parts[step]
        return place

    def mapped(self, convert: Callable[[Any, Place], Any]) -> Any:
        """The same structure and sharing, in the same types, with `convert` of each leaf."""
        made: dict[int, Any] = {}

        def visit(node: Any, place: Place) -> Any:
            if id(node) in made:
                return made[id(node)]
            if (parts := self.parts(node)) is None:
                return convert(node, place)
            if isinstance(node, tuple):
                items = [visit(x, (place[0], (*place[1], step))) for step, x in parts.items()]
                return tuple.__new__(type(node), items)
            if sparse.is_sparse_class(type(node)):
                made[id(node)] = with_data(node, visit(node.data, (id(node), (DATA,))))
                return made[id(node)]
            shell = made[id(node)] = shell_of(node)
            items = [visit(part, (id(node), (step,))) for step, part in parts.items()]
            if storage_of(type(node)) in _TYPED and any(map(_differs, items, parts.values())):
                is_list = isinstance(node, MutableSequence)
                made[id(node)] = items if is_list else dict(zip(node, items, strict=True))
            else:
                fill(shell, node, items)
            return made[id(node)]

        return visit(self.root, (0, ()))


def with_data(matrix: Any, data: Any) -> Any:
    """A sparse matrix like this one. None stays bare, as do the blocks of a Jacobian."""
    has_shapes = isinstance(data, np.ndarray) and isinstance(matrix.data, np.ndarray)
    is_bare = data is None or (has_shapes and data.shape != matrix.data.shape)
    return data if is_bare else sparse.like(matrix, data)


def is_immutable(x: Any) -> bool:
    return isinstance(x, tuple) or is_frozen(type(x))


def with_parts(x: Any, new: dict[Step, Any]) -> Any:
    """`x`, changed in place if it can be, and otherwise a copy."""
    if isinstance(x, tuple):
        return tuple.__new__(type(x), [new.get(("item", n), item) for n, item in enumerate(x)])
    changed = instance(type(x), fields_of(x).items()) if is_frozen(type(x)) else x
    for step, value in new.items():
        put(changed, step, value)
    return changed


def _differs(new: Any, old: Any) -> bool:
    """Whether numba would not take `new` in place of `old`."""
    return type(new) is not type(old) or np.ndim(new) != np.ndim(old)


@_by_class
def storage_of(cls: type) -> Any:
    """The basic type that stores a `cls`: `float` for any float scalar, None if it is opaque."""
    if issubclass(cls, Enum | StandInForFunction):
        return None
    if issubclass(cls, float | complex | np.inexact):
        return float
    if issubclass(cls, ARRAYS):
        return np.ndarray
    package = str(cls.__module__).partition(".")[0]
    if package in _OPAQUE_PACKAGES:
        typed = cls.__module__.startswith("numba.typed.")
        return next((base for base in _TYPED if typed and issubclass(cls, base)), None)
    for base in cls.__mro__:
        if base in _STORAGES:
            return base
        if isinstance(vars(base).get("__new__"), BuiltinFunctionType):
            break  # An extension type: its state cannot be seen or copied.
    return None


def _slots(x: Any) -> dict[Any, Any]:
    """The slots of `x` that are set, by descriptor, which bypasses mangling and `__setattr__`."""
    values = {}
    for base in type(x).__mro__:
        if vars(base).get("__slots__"):
            for slot in vars(base).values():
                if isinstance(slot, MemberDescriptorType):
                    with suppress(AttributeError):
                        values[slot] = slot.__get__(x)
    return values


def _attributes(x: Any) -> dict[str, Any]:
    return vars(x) if type(x).__dictoffset__ else {}


def columns_of(x: Any, kinds: str | None = None) -> list[np.ndarray]:
    """Views of the unstructured fields of an array (or of all of it), of the given dtype kinds."""
    a = np.asarray(x)
    if a.dtype.names is None:
        return [a] if kinds is None or a.dtype.kind in kinds else []
    return [field for name in a.dtype.names for field in columns_of(a[name], kinds)]


def children_of(x: Any) -> list[Any]:
    """What `x` refers to: its items, then its attributes, then its slots."""
    storage = storage_of(x.__class__)
    if storage is np.ndarray:
        return [item for field in columns_of(x, "O") for item in field.flat]
    if storage in _TYPED:
        return list(x.values() if storage is MutableMapping else x)
    items = []
    if storage in _MAPPINGS:
        items = list(storage.values(x))
    elif storage in (tuple, list, deque):
        items = list(storage.__iter__(x))
    return [*items, *_attributes(x).values(), *_slots(x).values()]


def shell_of(x: Any) -> Any:
    """An instance like `x` for `fill` to complete, made without running the user's code."""
    storage = storage_of(x.__class__)
    if storage in _TYPED:
        return x.copy()
    shell = storage.__new__(type(x))
    if storage is deque:
        deque.__init__(shell, (), x.maxlen)
    elif storage is defaultdict:
        defaultdict.__init__(shell, x.default_factory)
    if _attributes(x) is x:  # The `self.__dict__ = self` idiom.
        object.__setattr__(shell, "__dict__", shell)
    return shell


def fill(target: Any, model: Any, children: list[Any]) -> None:
    """Store `children` in `target`, at the places where `children_of` found those of `model`."""
    storage = storage_of(model.__class__)
    values = iter(children)
    if storage is np.ndarray:
        for field in columns_of(target, "O"):
            field[...] = np.fromiter(values, object, field.size).reshape(field.shape)
        return
    if storage in _TYPED:
        is_dict = storage is MutableMapping
        item_type = model._numba_type_.value_type if is_dict else model._numba_type_.dtype
        # These come out as Python scalars, and numba warns if they go back in that way.
        narrow = {"float32": np.float32, "complex64": np.complex64}.get(str(item_type))
        for key in list(model) if is_dict else range(len(model)):
            target[key] = narrow(next(values)) if narrow else next(values)
        return
    if storage in _MAPPINGS:
        for key in list(storage.keys(model)):
            storage.__setitem__(target, key, next(values))
    elif storage in (tuple, list, deque):
        items = list(islice(values, storage.__len__(model)))
        if storage is not tuple:
            storage.clear(target)
            storage.extend(target, items)
    for name in list(_attributes(model)):
        vars(target)[name] = next(values)
    for slot in _slots(model):
        slot.__set__(target, next(values))
