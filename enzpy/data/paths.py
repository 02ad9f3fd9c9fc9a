"""Follows a path from the differentiated function, or from an argument, to a value."""

import importlib
import sys
from collections.abc import Callable, Sequence
from types import MemberDescriptorType
from typing import Any

import numpy as np

from enzpy.data import packing, sparse, structures
from enzpy.data.kinds import Absent, Path, parts_of, python_function

# The steps that stay within an argument, and so have their like in its shadow.
INWARD = frozenset(["item", "entry", "nth", "field", "column", "parts", "box", *packing.GATHERS])


def builtins_of(namespace: dict[str, Any]) -> dict[str, Any]:
    builtins = namespace.get("__builtins__", sys.modules["builtins"])
    return builtins if isinstance(builtins, dict) else vars(builtins)


def _member(cls: type, key: tuple[int, str]) -> Any:
    """What the user's classes define under a name, from some place in the order of bases on."""
    start, name = key
    for base in cls.__mro__[start:]:
        if name in base.__dict__:
            return Absent if structures.is_library_class(base) else base.__dict__[name]
    return Absent


def _overrides(cls: type, name: str) -> bool:
    found = _member(cls, (0, name))
    return hasattr(type(found), "__set__") and type(found) is not MemberDescriptorType


def _of_function(read: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def guarded(holder: Any, key: Any) -> Any:
        try:
            return read(python_function(holder), key)
        except (IndexError, ValueError):
            return Absent

    return guarded


def _contents(cell: Any, _: None) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return Absent


def _route_to_same(root: Any, way: Path) -> structures.Route | None:
    """The route through containers from `root` to the very object that `way` leads to."""
    wanted = follow((("argument", 0), *way), None, [root])
    pending, seen = [(root, structures.Route())], dict[int, Any]()
    for node, route in pending:
        if node is wanted:
            return route
        if id(node) not in seen:
            seen[id(node)] = node
            pending += [(part, (*route, step)) for step, part in structures.parts_of(node) or ()]
    return None


STEPS: dict[str, Callable[[Any, Any], Any]] = {
    "attribute": lambda x, name: getattr(x, name, Absent),
    "inner": getattr,  # of what wraps a function
    "unless null": lambda comm, name: getattr(comm, name) if comm else -1,
    "handle": lambda comm, _: (comm.handle + 2**63) % 2**64 - 2**63,
    "value": lambda x, _: x,
    "result": lambda x, _: x(),
    "parts": lambda x, _: parts_of(x),
    "length": lambda x, axis: x.shape[axis],
    "is one long": lambda x, axis: x.shape[axis] == 1,
    "count": lambda x, _: len(x),
    "is longer than": lambda x, count: len(x) > count,
    "item": lambda x, number: x[number],
    "entry": lambda x, key: x[key] if key in x else Absent,  # noqa: SIM401  (numba's `get` is typed)
    "nth": lambda x, number: list(x.values())[number],
    "key": lambda x, number: list(x)[number],
    "keys": lambda x, _: repr(list(x)),
    "field": lambda x, name: structures.field_of(x, name, Absent),
    "fields": lambda x, _: tuple(structures.fields_of(x)),
    "column": lambda x, name: np.asarray(x)[name],
    "pattern": lambda x, _: sparse.checked_pattern(x),
    "factors": lambda x, _: sparse.factors_in(x),
    "type": lambda x, _: type(x),
    "member": _member,
    "bases": lambda x, _: repr(type(x).__mro__),
    "has": hasattr,
    "overrides": _overrides,
    "base": lambda cls, place: cls.__mro__[place],
    "declared": lambda cls, name: cls.__dataclass_fields__[name],
    "box": lambda _, key: np.zeros(1, key[1]),
    "global": lambda x, name: x[name] if name in x else builtins_of(x).get(name, Absent),
    "namespace": lambda x, _: vars(x),
    "globals": _of_function(lambda f, _: f.__globals__),
    "keyword default": _of_function(lambda f, name: (f.__kwdefaults__ or {}).get(name, Absent)),
    # Counted from the end, as Python aligns them.
    "default": _of_function(lambda f, place: (f.__defaults__ or ())[place]),
    "cell": _of_function(lambda f, number: f.__closure__[number]),
    "contents": _contents,
    "route to": _route_to_same,
}


def step(holder: Any, action: str, key: Any) -> Any:
    if action in STEPS:
        return STEPS[action](holder, key)
    return packing.step(holder, action, key)


def follow(path: Path, function: Any, args: Sequence[Any]) -> Any:
    (root, index), *steps = path
    if root == "library":
        module, _, name = index.partition(":")
        value = getattr(importlib.import_module(module), name)
    else:
        value = function if root == "function" else args[index]
    for action, key in steps:
        value = step(value, action, key)
    return value


def is_inward(path: Path) -> bool:
    return path[0][0] == "argument" and all(action in INWARD for action, _ in path[1:])


def argument_of(path: Path) -> int | None:
    """The argument that holds what `path` leads to, if one does."""
    steps = (action in INWARD or action == "attribute" for action, _ in path[1:])
    return path[0][1] if path[0][0] == "argument" and all(steps) else None
