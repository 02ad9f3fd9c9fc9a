"""Straight-line code that makes a gradient shaped like an argument, for the launcher of `grad`."""

from typing import Any

import numpy as np

from enzpy.api.guards import GuardWriter
from enzpy.api.leaves import is_float
from enzpy.data import kinds, structures
from enzpy.data.structures import Route

_MOST_PARTS = 500


class Intricate(Exception):
    """The structure is large, or has parts that only the general path can make."""


class Blueprint:
    """Adds checks that a later argument has this one's structure, with nothing in it twice."""

    def __init__(self, guards: GuardWriter, derivatives: dict[Route, str]) -> None:
        self.lines, self.constant, self.derivatives = guards.lines, guards.constant, derivatives
        self.held: dict[int, str] = {}  # the variables of what has an identity
        self.parts = 0

    def expression(self, source: str, sample: Any) -> str:
        found = self.of(source, sample, ())
        if len(self.held) > 1:
            ids = ", ".join(f"id({name})" for name in self.held.values())
            self.require(f"len({{{ids}}}) == {len(self.held)}")
        return found

    def require(self, test: str) -> None:
        self.lines.append(f"if not ({test}): return None")

    def of(self, source: str, sample: Any, route: Route) -> str:
        cls, parts, name = type(sample), structures.parts_of(sample), f"part{len(self.lines)}"
        self.parts += 1
        if id(sample) in self.held or self.parts > _MOST_PARTS or structures.is_structured(sample):
            raise Intricate
        self.lines.append(f"{name} = {source}")
        self.require(f"type({name}) is {self.constant(cls)}")
        if cls is np.ndarray or (parts is not None and not isinstance(sample, tuple)):
            self.held[id(sample)] = name
        if parts is None:
            return self.leaf(name, sample, route)
        keys = [key for (_, key), _ in parts]
        if isinstance(sample, tuple) or cls is list:
            self.require(f"len({name}) == {len(keys)}")
        elif cls is dict and all(map(structures.is_literal, sample)):
            self.require(f"[*{name}] == {self.constant(keys)}")
        elif structures.container_of(cls) == "object":
            has_slots = any(vars(base).get("__slots__") for base in cls.__mro__)
            reader = self.constant(structures.fields_of if has_slots else vars)
            self.lines.append(f"{name}_fields = {reader}({name})")
            self.require(f"[*{(name := name + '_fields')}] == {self.constant(keys)}")
        else:
            raise Intricate
        items = "".join(
            self.of(f"{name}[{self.constant(step[1])}]", part, (*route, step)) + ", "
            for step, part in parts
        )
        if isinstance(sample, tuple):
            return f"tuple.__new__({self.constant(cls)}, ({items}))"
        pairs = f"zip({self.constant(keys)}, ({items}))"
        if cls in (list, dict):
            return f"[{items}]" if cls is list else f"dict({pairs})"
        return f"{self.constant(structures.instance)}({self.constant(cls)}, {pairs})"

    def leaf(self, name: str, sample: Any, route: Route) -> str:
        if isinstance(sample, kinds.ARRAYS):
            self.require(f"{name}.dtype == {self.constant(sample.dtype)}")
        if route in self.derivatives:
            return self.derivatives[route]
        if not is_float(sample):
            return "None"
        is_array = isinstance(sample, np.ndarray)
        return (
            f"{self.constant(np.zeros_like)}({name})" if is_array else self.constant(type(sample)())
        )
