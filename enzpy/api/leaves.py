"""The floats of an argument that compiled code reads, and their like in a shadow or a gradient.

An input knows the way to its value. The same way leads to its part of any structure of that shape.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from enzpy.data import kinds, packing, paths, sparse, structures
from enzpy.data.structures import Place, Route, Structure
from enzpy.errors import ArgumentError
from enzpy.interface import Input

MISSING = object()


class Source(NamedTuple):
    """A float or an array in an argument. A complex number is two inputs."""

    argument: int
    route: Route
    numbers: list[int]  # of the inputs
    is_array: bool

    @property
    def action(self) -> str:
        return self.route[-1][0] if self.route else ""

    def pieces(self, value: Any) -> list[tuple[Route, slice | None]]:
        """The way to each value that it is made of, and where that lies in it."""
        if self.action not in packing.GATHERS:
            return [(self.route, None)] * (self.action != "box")
        items = paths.follow((("argument", 0), *self.route[:-1]), None, [value])
        found = packing.pieces(items, self.action, self.route[-1][1][0])
        return [((*self.route[:-1], *way), span) for way, span in found]


def sources_of(inputs: Sequence[Input]) -> list[Source]:
    found: dict[kinds.Path, Source] = {}
    for number, given in enumerate(inputs):
        if given.active:
            path = given.path[:-1] if given.path[-1][0] in ("parts", "attribute") else given.path
            found.setdefault(path, Source(path[0][1], path[1:], [], given.is_array)).numbers.append(
                number
            )
    return list(found.values())


def is_float(leaf: Any) -> bool:
    kind = kinds.kind_of(leaf)
    return isinstance(kind, kinds.Leaf) and kinds.is_float(kind)


def name_along(name: str, route: Route) -> str:
    for action, key in route:
        name = f"item {key} of {name}" if action in ("item", "nth") else f"{key!r} of {name}"
    return name


def counterpart(
    primal: Any,
    other: Any,
    route: Route,
    role: str,
    name: str,
    earlier: sparse.Pattern | None = None,
) -> tuple[Any, Any]:
    """What `route` leads to in both. `role` and `name` make up what messages call `other`.

    A sparse matrix may have the `earlier` pattern of a primal that has since been overwritten.
    """
    for number, step in enumerate(route):
        found = MISSING
        if sparse.is_sparse_class(type(primal)):
            _require_pattern(primal, other, role + name_along(name, route[:number]), earlier)
            found = other.data
        elif step[0] == "item":
            is_tangent = isinstance(other, np.ndarray) and "shadow" not in role and other.ndim
            if is_tangent or structures.container_of(type(other)) in ("tuple", "list"):
                found = other[step[1]] if len(other) == len(primal) else MISSING
        elif step[0] == "column":
            found = (
                np.asarray(other)[step[1]]
                if getattr(other, "dtype", None) == primal.dtype
                else MISSING
            )
        elif structures.container_of(type(other)) == structures.container_of(type(primal)):
            found = paths.step(other, *step)
        if found is MISSING or found is kinds.Absent:
            size = f" of {len(primal)}" if step[0] == "item" else f" with {step[1]!r}"
            what = role + name_along(name, route[:number])
            raise ArgumentError(f"{what} must be a {type(primal).__name__}{size}, like it")
        primal, other = paths.step(primal, *step), found
    return primal, other


def _require_pattern(primal: Any, other: Any, name: str, earlier: sparse.Pattern | None) -> None:
    allowed = sparse.Pattern(primal), earlier
    if not sparse.is_sparse_class(type(other)) or sparse.Pattern(other) not in allowed:
        raise ArgumentError(
            f"{name} must be a {type(primal).__name__} with the same entries stored, in the same "
            "order. Make it with `make_zero`, and fill its `.data`"
        )


def assembled(
    value: Any, parts: Sequence[tuple[Route, Any]], combine: Callable[[Any, list[Any]], Any]
) -> Any:
    """`value`'s structure, with `combine(leaf, its parts)` for each float and None for the rest.

    What `value` holds twice gets the parts of both ways to it.
    """
    structure, by_place = Structure(value), defaultdict(list)
    for route, part in parts:
        by_place[structure.place(route)].append(part)
    by_array: dict[int, list[Any]] = defaultdict(list)
    structure.mapped(lambda x, place: by_array[id(x)].extend(by_place[place]))
    made: dict[int, Any] = {}

    def convert(leaf: Any, place: Place) -> Any:
        if structures.is_structured(leaf):
            return _of_fields(leaf, place, by_place, combine)
        if not is_float(leaf):
            return None
        if not isinstance(leaf, np.ndarray):
            return combine(leaf, by_place[place])
        if id(leaf) not in made:
            made[id(leaf)] = combine(leaf, by_array[id(leaf)])
        return made[id(leaf)]

    return structure.mapped(convert)


def _of_fields(
    leaf: Any,
    place: Place,
    by_place: dict[Place, list[Any]],
    combine: Callable[[Any, list[Any]], Any],
) -> Any:
    found: dict[str, Any] = {}
    for name in leaf.dtype.names:
        column, inner = np.asarray(leaf)[name], (place[0], (*place[1], ("column", name)))
        if column.dtype.names:
            found[name] = _of_fields(column, inner, by_place, combine)
        elif is_float(column):
            found[name] = combine(column, by_place[inner])
    if any(np.shape(x) != np.asarray(leaf)[name].shape for name, x in found.items()):
        return found  # the blocks of a Jacobian
    made = np.zeros(leaf.shape, leaf.dtype).view(
        type(leaf) if isinstance(leaf, np.ndarray) else np.ndarray
    )
    for name, column in found.items():
        made[name] = column
    return made if isinstance(leaf, np.ndarray) else made[()]


def edited(primal: Any, shadow: Any, edits: Sequence[tuple[Route, Callable[[Any], Any]]]) -> Any:
    """`shadow`, with some of its numbers changed. What cannot change in place is made anew.

    A frozen object stays shared if the primal shares it too.
    """
    primals, shadows = Structure(primal), Structure(shadow)
    changes: dict[Any, list[Callable[[Any], Any]]] = defaultdict(list)
    for route, edit in edits:
        changes[_place_or_route(primals, route), shadows.place(route)].append(edit)
    made: dict[tuple[int, int], Any] = {}

    def visit(model: Any, node: Any, route: Route) -> Any:
        if (parts := shadows.parts(node)) is None:
            for edit in changes.pop((_place_or_route(primals, route), shadows.place(route)), ()):
                node = edit(node)
            return node
        key = id(model), id(node)
        if key not in made or isinstance(node, tuple):
            made[key], models = node, primals.parts(model) or {}
            now = dict(structures.parts_of(node) or ())  # a shadow that repeats it adds to it twice
            parts = {x: now[x] if shadows.parts(y) is None else y for x, y in parts.items()}
            new = {x: visit(models.get(x), part, (*route, x)) for x, part in parts.items()}
            new = {step: part for step, part in new.items() if part is not parts[step]}
            made[key] = structures.with_parts(node, new) if new else node
        return made[key]

    return visit(primal, shadow, ()) if edits else shadow


def _place_or_route(structure: Structure, route: Route) -> Any:
    try:
        return structure.place(route)
    except KeyError:  # the function has changed it
        return route


def find(value: Any, route: Route) -> Any:
    for step in route:
        value = dict(structures.parts_of(value) or ()).get(step, MISSING)
    return value


def replaced(value: Any, route: Route, new: Any) -> Any:
    """`value` with `new` at the end of `route`, if it has all but the last step of that."""
    if not route:
        return new
    inner = find(value, route[:1])
    if structures.parts_of(value) is None or (
        inner is MISSING and (route[1:] or route[0][0] == "item")
    ):
        return value
    return structures.with_parts(value, {route[0]: replaced(inner, route[1:], new)})
