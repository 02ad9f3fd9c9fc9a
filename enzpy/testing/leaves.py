"""The floats of a structure in parts, and a part as a vector of real numbers."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from enzpy.data import packing, paths, structures
from enzpy.data.kinds import Absent
from enzpy.data.overlap import is_writable, mirrored, overlap_groups
from enzpy.data.structures import ARRAYS, Place, Route, Structure


@dataclass(eq=False)
class Part:
    """A float or an array. Those at one place in all the items of a long list are one vector."""

    pattern: Route  # with `packing.EACH` for the items of a long list
    routes: list[Route]
    leaves: list[Any]

    @property
    def value(self) -> Any:
        return self._joined(self.leaves)

    def _joined(self, leaves: list[Any]) -> Any:
        return np.concatenate(leaves, axis=None) if packing.EACH in self.pattern else leaves[0]

    def read(self, holder: Any) -> Any:
        """Its like in another structure, or an empty vector if that lacks it."""
        found = [_follow(holder, route) for route in self.routes]
        return np.zeros(0) if any(x is Absent for x in found) else self._joined(found)

    def split(self, numbers: Any) -> list[Any]:
        """For each leaf, its share of `numbers`."""
        if packing.EACH not in self.pattern:
            return [numbers]
        pieces = np.split(numbers, np.cumsum([np.size(leaf) for leaf in self.leaves])[:-1])
        return [x.reshape(np.shape(leaf))[()] for x, leaf in zip(pieces, self.leaves, strict=True)]


def _follow(holder: Any, route: Route) -> Any:
    try:
        for step in route:
            holder = paths.step(holder, *step)
    except (LookupError, AttributeError, TypeError):
        return Absent
    return holder


def is_inexact(leaf: Any) -> bool:
    if isinstance(leaf, np.ndarray):
        return leaf.dtype.kind in "fc"
    return isinstance(leaf, float | complex | np.inexact)


def _columns(leaf: Any, route: Route = ()) -> Iterator[tuple[Route, Any]]:
    """The leaf itself, or views of its fields."""
    if not structures.is_structured(leaf):
        yield route, leaf
        return
    for name in leaf.dtype.names:
        yield from _columns(np.asarray(leaf)[name], (*route, ("column", name)))


def _identity(leaf: Any, place: Place) -> Any:
    return id(leaf) if isinstance(leaf, ARRAYS) else place


class Outline:
    """The parts of one value. What it holds twice is there once."""

    def __init__(self, value: Any, may_be_float: Callable[[Route], bool] | None = None) -> None:
        """`may_be_float` picks the integers that count as floats."""
        self.value, self._structure = value, Structure(value)
        self.holders: dict[Route, Any] = {}  # for each float, the array or container that has it
        self._owners: dict[Route, tuple[Any, Route]] = {}
        found: dict[tuple[Route, Any], Part] = {}
        for route, pattern, place, holder, leaf in self._walk(value, (), (), None, set()):
            for inner, cell in _columns(leaf):
                if is_inexact(cell) or (may_be_float and type(cell) is int and may_be_float(route)):
                    key = (*pattern, *inner), np.result_type(cell if is_inexact(cell) else float)
                    part = found.setdefault(key, Part(key[0], [], []))
                    part.routes.append(whole := (*route, *inner))
                    part.leaves.append(cell)
                    self._owners[whole] = _identity(leaf, place), inner
                    self.holders[whole] = cell if isinstance(cell, np.ndarray) else holder
        self.parts = list(found.values())

    def _walk(
        self, node: Any, route: Route, pattern: Route, holder: Any, seen: set[int]
    ) -> Iterator[tuple[Route, Route, Place, Any, Any]]:
        parts = self._structure.parts(node)
        if isinstance(node, ARRAYS) or (parts is not None and not isinstance(node, tuple)):
            if id(node) in seen:
                return
            seen.add(id(node))
            holder = node
        if parts is None:
            yield route, pattern, self._structure.place(route), holder, node
            return
        for step, part in parts.items():
            general = (
                packing.EACH if step[0] != "field" and len(parts) >= packing.SHORTEST else step
            )
            yield from self._walk(part, (*route, step), (*pattern, general), holder, seen)

    def moved(self, shifts: Mapping[Part, Any]) -> Any:
        """A private copy, with `shifts` added."""
        return self._rebuilt(_moved, shifts)

    def filled(self, numbers: Mapping[Part, Any]) -> Any:
        """A shadow that holds `numbers`, and otherwise zeros."""
        return self._rebuilt(_filled, numbers)

    def _rebuilt(
        self, make: Callable[[Any, dict[Route, Any]], Any], numbers: Mapping[Part, Any]
    ) -> Any:
        given: dict[Any, dict[Route, Any]] = defaultdict(dict)
        for part in (part for part in self.parts if part in numbers):
            for route, piece in zip(part.routes, part.split(numbers[part]), strict=True):
                owner, inner = self._owners[route]
                given[owner][inner] = piece
        made: dict[Any, Any] = {}

        def convert(leaf: Any, place: Place) -> Any:
            if (key := _identity(leaf, place)) not in made:
                made[key] = make(leaf, given[key])
            return made[key]

        return self._structure.mapped(convert)


def _with_fields(leaf: Any, given: dict[Route, Any], is_added: bool) -> Any:
    made = np.array(leaf, subok=True)
    for route, column in _columns(made):
        if is_inexact(column):
            column[...] = given.get(route, 0) + (column if is_added else 0)
    return made if isinstance(leaf, np.ndarray) else made[()]


def _moved(leaf: Any, shifts: dict[Route, Any]) -> Any:
    if structures.is_structured(leaf):
        return _with_fields(leaf, shifts, is_added=True)
    if isinstance(leaf, np.ndarray):
        (leaf,) = mirrored([leaf], copy=True)
        if shifts and is_writable(leaf) and not overlap_groups([leaf]):
            leaf += shifts[()]
            return leaf
    return like(leaf, leaf + shifts[()]) if shifts else leaf


def _filled(leaf: Any, numbers: dict[Route, Any]) -> Any:
    if structures.is_structured(leaf):
        return _with_fields(leaf, numbers, is_added=False)
    return like(leaf, numbers.get((), 0)) if is_inexact(leaf) else numbers.get((), leaf)


def unshared(value: Any) -> Any:
    """A result is a value: what it holds twice has two seeds."""
    parts = structures.parts_of(value)
    if parts is None:
        return value.copy() if isinstance(value, ARRAYS) else value
    items = [unshared(part) for _, part in parts]
    if isinstance(value, tuple):
        return tuple.__new__(type(value), items)
    if structures.container_of(type(value)) == "sparse":
        return structures.with_data(value, *items)
    structures.fill(shell := structures.shell_of(value), value, items)
    return shell


def like(leaf: Any, numbers: Any) -> Any:
    """A new array or scalar of `leaf`'s type and shape."""
    if not isinstance(leaf, np.ndarray):
        return type(leaf)(numbers)
    made = np.empty(leaf.shape, leaf.dtype, "F" if np.isfortran(leaf) else "C")
    made[...] = numbers
    return made


def random_like(leaf: Any, rng: np.random.Generator, signed: bool) -> Any:
    """Numbers of about 1, none of them so small as to hide an error."""
    shape = (2, *np.shape(leaf))
    real, imaginary = rng.uniform(0.5, 1.5, shape) * (rng.choice([-1, 1], shape) if signed else 1)
    return real + 1j * imaginary if np.iscomplexobj(leaf) else real


def products(weights: Any, values: Any) -> np.ndarray:
    """The terms of an inner product, in which a complex number counts as two real ones."""
    weights, values = np.ravel(weights), np.ravel(values)
    if weights.size != values.size:  # a list of another length, beyond a jump
        return np.full(weights.size, np.nan)
    if np.iscomplexobj(weights):
        weights, values = (np.concatenate([a.real, a.imag]) for a in (weights, values))
    return np.where(weights == 0, 0.0, weights * values.astype(float))
