"""Sends enzpy's functions to other processes: as what they were made from, never as compiled code.

`pickle` sends the user's function by name. `cloudpickle` may send its bytecode instead, without
even the name of its file, so the source goes along.
"""

import ast
import functools
import hashlib
import importlib
import io
import linecache
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, MethodType
from typing import Any

from enzpy.data import kinds, structures
from enzpy.marks import checkpoints, rules

Script = tuple[str, str, list[str]]  # a file or a cell, its text, and which functions are from it
# Compiled code is found by code object, so all the copies that a worker receives must share one.
_arrived: dict[tuple[str, str], CodeType] = {}


class Picklable(structures.StandInForFunction):
    """A closure, which `make(f, *options)` makes again. A bare one cannot be pickled."""

    __slots__ = ("__dict__", "__weakref__", "_make", "_options", "_subject")

    def __init__(self, closure: Any, make: Callable[..., Any], f: Any, *options: Any) -> None:
        self.__call__ = closure
        self._make, self._subject, self._options = make, Parcel(f), options
        functools.update_wrapper(self, closure)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        f = self._subject.f
        if _named_like(f) is self and f.__module__ != "__main__":  # a decorator, so `f` has no name
            return _imported, (f.__module__, f.__qualname__)
        return self._make, (self._subject, *self._options)

    def __copy__(self) -> "Picklable":
        return self

    def __deepcopy__(self, memo: Any) -> "Picklable":
        return self

    def __repr__(self) -> str:
        return f"<function {vars(self)['__qualname__']}>"


class Parcel:
    """It is unpickled as the function that it holds."""

    def __init__(self, f: Any) -> None:
        self.f = f

    def __reduce__(self) -> tuple[Any, ...]:
        f = self.f
        if type(f) is FunctionType and kinds.has_recipe(f) and _named_like(f) is not f:
            text, *parts = getattr(f, kinds.RECIPE)
            options = ast.literal_eval(text)
            if options["kind"] != "unflatten":
                return _wrapped_again, (options, *map(Parcel, parts))
        return _unpacked, (f, _sources_for(f))


def _named_like(f: Any) -> Any:
    """What the name of `f` refers to."""
    found: Any = sys.modules.get(getattr(f, "__module__", None) or "")
    for name in getattr(f, "__qualname__", "").split("."):
        found = getattr(found, name, None)
    return found


def _imported(module: str, name: str) -> Any:
    return functools.reduce(getattr, name.split("."), importlib.import_module(module))


def _wrapped_again(options: dict[str, Any], f: Any, *parts: Any) -> Any:
    if options["kind"] == "budget":
        return checkpoints.within_budget(f, *parts)
    return rules.wrapped(f, options["kind"], options, *parts)


def _sources_for(f: Any) -> list[Script]:
    codes: dict[str, set[str]] = defaultdict(set)
    for function in _sent_by_value(f):
        if linecache.getlines(file := function.__code__.co_filename, function.__globals__):
            codes[file].add(_identity(function.__code__))
    return [
        (file, "".join(linecache.getlines(file)), sorted(codes[file])) for file in sorted(codes)
    ]


def _unpacked(f: Any, scripts: list[Script]) -> Any:
    """Leads each function back to its source, which the front end checks against the bytecode."""
    files: dict[str, str] = {}
    for file, text, identities in scripts:
        files.update(dict.fromkeys(identities, _filed(file, text)))
    for function in _sent_by_value(f) if files else ():
        if file := files.get(identity := _identity(function.__code__), ""):
            function.__code__ = _arrived.setdefault(
                (file, identity), _moved(function.__code__, file)
            )
    return f


def _filed(file: str, text: str) -> str:
    """A name under which `linecache` has this text."""
    if "".join(linecache.getlines(file)) != text:
        file += f" ({hashlib.sha256(text.encode()).hexdigest()[:8]})"
        # Without a time, `checkcache` does not look for the file.
        linecache.cache[file] = (len(text), None, io.StringIO(text).readlines(), file)
    return file


def _moved(code: CodeType, file: str) -> CodeType:
    constants = (_moved(x, file) if isinstance(x, CodeType) else x for x in code.co_consts)
    return code.replace(co_filename=file, co_consts=tuple(constants))


def _identity(code: CodeType) -> str:
    return kinds.fingerprint(_moved(code, ""))


def _sent_by_value(f: Any) -> Iterator[FunctionType]:
    """The user's functions that `f` can reach, up to what another process can import."""
    pending, seen = [f], dict[int, Any]()
    while pending:
        value = pending.pop()
        if id(value) in seen or (
            isinstance(value, FunctionType | type) and _can_be_imported(value)
        ):
            continue
        seen[id(value)] = value
        if type(value) is FunctionType and not kinds.has_recipe(value):
            yield value
        pending += _referents(value)


def _can_be_imported(value: FunctionType | type) -> bool:
    if isinstance(value, type) and structures.is_library_class(value):
        return True
    return value.__module__ != "__main__" and _named_like(value) is value


def _referents(value: Any) -> Iterator[Any]:
    if isinstance(value, Picklable):
        return  # it packs its own
    if kinds.has_recipe(value):
        yield from getattr(value, kinds.RECIPE)
    elif function := kinds.python_function(value):
        yield function
        yield from map(function.__globals__.get, _names_in(function.__code__))
        yield from (function.__defaults__, function.__kwdefaults__)
        for cell in function.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:  # it is not assigned yet
                continue
    elif isinstance(value, type):
        yield from (*value.__bases__, *vars(value).values())
    elif isinstance(value, functools.partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, staticmethod | classmethod):
        yield value.__func__
    elif isinstance(value, property):
        yield from (value.fget, value.fset)
    elif isinstance(value, functools.cached_property):
        yield value.func
    else:
        yield type(value)
        yield from (part for _, part in structures.parts_of(value) or ())


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
