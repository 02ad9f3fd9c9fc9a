"""Takes another library's arrays out of the user's structures, and puts others in their places."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np

from enzpy.data import sparse, structures
from enzpy.data.structures import Route, Structure
from enzpy.errors import UnsupportedError


def located(value: Any) -> Iterator[tuple[Route, Any]]:
    """Each leaf, with the way to it. A container that recurs counts once."""
    pending, seen = [(Route(), value)], dict[int, Any]()
    while pending:
        route, node = pending.pop()
        parts = None if sparse.is_sparse_class(type(node)) else structures.parts_of(node)
        if parts is None:
            yield route, node
        elif isinstance(node, tuple) or id(node) not in seen:
            seen[id(node)] = node
            pending += [((*route, step), part) for step, part in reversed(parts)]


@dataclass(frozen=True)
class _Hole:
    number: int


class Frame:
    """A structure with holes where some of its leaves were. It keeps none of those alive."""

    def __init__(self, shell: Any, routes: Sequence[Route]) -> None:
        self._shell, self.routes = shell, routes

    def filled(self, leaves: Sequence[Any]) -> Any:
        if not self.routes:
            return self._shell
        return Structure(self._shell).mapped(
            lambda leaf, _: leaves[leaf.number] if type(leaf) is _Hole else leaf
        )

    def picked_from(self, value: Any) -> list[Any]:
        """What a value of this structure has at the holes."""
        structure, found = Structure(value), []
        for route in self.routes:
            node = value
            for step in route:
                node = (structure.parts(node) or {})[step]
            found.append(node)
        return found


def taken_apart(value: Any, is_taken: Callable[[Any], bool]) -> tuple[Frame, list[Any]]:
    if is_taken(value):
        return Frame(_Hole(0), [()]), [value]
    if not any(is_taken(leaf) for _, leaf in located(value)):
        return Frame(value, []), []
    taken: list[Any] = []

    def hole(leaf: Any, _: Any) -> Any:
        if not is_taken(leaf):
            return leaf
        taken.append(leaf)
        return _Hole(len(taken) - 1)

    shell = Structure(value).mapped(hole)
    routes = {leaf.number: route for route, leaf in located(shell) if type(leaf) is _Hole}
    return Frame(shell, [routes[number] for number in range(len(taken))]), taken


def is_numeric(leaf: Any) -> bool:
    return isinstance(leaf, np.ndarray | np.bool_ | Number) and not structures.is_enum(type(leaf))


def result_apart(value: Any, library: str) -> tuple[Frame, list[Any]]:
    """Takes out the numbers and the arrays."""
    for _, leaf in located(value):
        is_set = isinstance(leaf, set | frozenset)
        if is_set or sparse.is_sparse_class(type(leaf)) or structures.is_structured(leaf):
            raise UnsupportedError(
                f"a set, a sparse matrix or a structured array cannot be returned to {library}.\n"
                "  Return its numbers as plain arrays."
            )
    return taken_apart(value, is_numeric)
