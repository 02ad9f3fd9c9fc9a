"""Checks, at each call, that what the compiler assumed still holds, and collects the inputs.

This is most of a small call's time, so the check is generated as straight-line Python.
"""

from collections.abc import Callable, Sequence
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from enzpy.data import kinds, paths
from enzpy.data.kinds import (
    ArrayKind,
    ContainerKind,
    FunctionKind,
    Kind,
    Path,
    ScalarKind,
    StaticKind,
    TupleKind,
)
from enzpy.data.separation import Separate
from enzpy.interface import Assumption, Interface, Pinned, SameAs

Matcher = Callable[[Any, Sequence[Any]], list[Any] | None]
_LAYOUT_BITS = 0x1 | 0x2 | 0x100 | 0x400  # NumPy's flags: C, F, aligned and writable


def holds(interface: Interface, f: Any, args: Sequence[Any]) -> bool:
    """The slow, general form of the check."""
    for path, expected in interface.assumptions:
        value = paths.follow(path, f, args)
        if isinstance(expected, Separate):
            if expected.violators(partial(paths.follow, function=f, args=args)):
                return False
        elif isinstance(expected, SameAs):
            if value is not paths.follow(expected.path, f, args):
                return False
        elif isinstance(expected, Pinned):
            if value != expected.value:
                return False
        elif expected is not None and kinds.kind_of(value) != expected:
            return False
    return True


class GuardWriter:
    """Writes a function of `f` and `args`, given a call for which the assumptions hold.

    Names from the user's program appear only as constants, never in the text.
    """

    def __init__(self, interface: Interface, f: Any, args: Sequence[Any]) -> None:
        self.constants: dict[str, Any] = {
            "kind_of": kinds.kind_of,
            "step": paths.step,
            "Absent": kinds.Absent,
        }
        self.lines: list[str] = []
        self._variables: dict[Path, str] = {}
        self._call = f, args
        for path, expected in interface.assumptions:
            self._check(path, expected)
        self.inputs = [self._variables[given.path] for given in interface.inputs]

    def constant(self, value: Any) -> str:
        name = f"c{len(self.constants)}"
        self.constants[name] = value
        return name

    def function(self, ending: list[str]) -> Any:
        """It returns None if an assumption fails, and otherwise runs `ending`."""
        body = "".join(f"    {line}\n" for line in (*self.lines, *ending))
        exec(f"def call(f, args):\n{body}", self.constants)
        return self.constants.pop("call")

    def _fetch(self, path: Path) -> str:
        (action, key), parent = path[-1], path[:-1]
        if action == "library":
            return str(self.constant(paths.follow(path, *self._call)))
        if not parent:
            return "f" if action == "function" else f"args[{key}]"
        holder, name = self._variables[parent], self.constant(key)
        sample = paths.follow(parent, *self._call)
        if action == "item":
            return f"{holder}[{key}]"
        if action == "globals" and type(sample) is FunctionType:
            return f"{holder}.__globals__"
        if action == "count":
            return f"len({holder})"
        if action == "type":
            return f"type({holder})"
        if action == "field" and key in getattr(sample, "__dict__", ()):
            return f"{holder}.__dict__.get({name}, Absent)"
        if action == "global":
            builtins = self.constant(paths.builtins_of(sample))
            return f"{holder}[{name}] if {name} in {holder} else {builtins}.get({name}, Absent)"
        if action in paths.STEPS:
            return f"{self.constant(paths.STEPS[action])}({holder}, {name})"
        return f"step({holder}, {action!r}, {name})"

    def _check(self, path: Path, expected: Assumption) -> None:
        if isinstance(expected, Separate):
            follow = (
                f"{self.constant(partial)}({self.constant(paths.follow)}, function=f, args=args)"
            )
            self.lines.append(f"if {self.constant(expected.violators)}({follow}): return None")
            return
        source = self._fetch(path)
        variable = self._variables[path] = f"v{len(self.lines)}"
        self.lines.append(f"{variable} = {source}")
        if isinstance(expected, SameAs):
            self.lines.append(f"if {variable} is not {self._variables[expected.path]}: return None")
        elif isinstance(expected, Pinned):
            self.lines.append(f"if {variable} != {self.constant(expected.value)}: return None")
        elif expected is not None:
            self._check_kind(path, expected, paths.follow(path, *self._call))

    def _check_kind(self, path: Path, kind: Kind, sample: Any) -> None:
        v, constant = self._variables[path], self.constant
        same_type = f"type({v}) is {constant(type(sample))}"
        general = f"kind_of({v}) == {constant(kind)}"
        if isinstance(kind, ScalarKind):
            test = same_type + f" and -{2**63} <= {v} < {2**63}" * (type(sample) is int)
        elif isinstance(kind, ArrayKind):
            flags = f"{v}.flags.num & {_LAYOUT_BITS} == {sample.flags.num & _LAYOUT_BITS}"
            same_dtype = f"{v}.dtype is {constant(np.dtype(kind.dtype))}"
            test = (
                f"{same_type} and {same_dtype} and {v}.ndim == {kind.rank} and {flags} or {general}"
            )
        elif isinstance(kind, TupleKind):
            alike = f"isinstance({v}, tuple) and {general}" if kind.fields else "False"
            test = f"{same_type} and len({v}) == {len(kind.items)} or {alike}"
        elif isinstance(kind, FunctionKind):
            code = kinds.python_function(sample).__code__  # type: ignore[union-attr]
            function = (
                v
                if type(sample) is FunctionType
                else f"{v}.__call__"
                if not kind.jitted
                else f"{v}.py_func"
                if hasattr(sample, "py_func")
                else f"{v}._dispatcher.py_func"
            )
            test = f"{same_type} and {function}.__code__ is {constant(code)} or {general}"
        elif isinstance(kind, StaticKind):  # the very class is raised, or is part of the result
            is_held = kind.category in ("exception", "class", "member")
            test = f"{v} is {constant(sample)}" + f" or {general}" * (not is_held)
        elif isinstance(kind, ContainerKind) and kind.container != "long tuple":
            test = f"{same_type} or {general}"
        else:
            test = general
        self.lines.append(f"if not ({test}): return None")
        for number, item in enumerate(kind.items if isinstance(kind, TupleKind) else ()):
            self._check((*path, ("item", number)), item)


def matcher(interface: Interface, f: Any, args: Sequence[Any]) -> Matcher:
    writer = GuardWriter(interface, f, args)
    found: Matcher = writer.function([f"return [{', '.join(writer.inputs)}]"])
    return found
