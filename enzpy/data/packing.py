"""A long list of like items goes to compiled code as a few arrays, one for each part of an item.

So the code does not depend on its length. A route leads from an item to one of its parts.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from enzpy.data import kinds, structures
from enzpy.data.kinds import ArrayKind, ScalarKind
from enzpy.data.overlap import is_writable
from enzpy.data.structures import Route, Step

SHORTEST = 17
FEWEST_ARRAYS = 8  # in a shorter list, which is packed only if that saves much code
GATHERS = ("numbers", "cells")  # the steps that give copies of what may be written
EACH: Step = ("each", None)  # every item of an inner list
_DEEPEST = 5
_REALS = {int, float, np.float64}


@dataclass(frozen=True)
class Group:
    """Tuples, dicts or objects that all have these parts."""

    container: str
    parts: tuple[tuple[Step, Layout], ...]


@dataclass(frozen=True)
class Lists:
    item: Layout


# "same" is one object throughout, and "varied" anything that cannot be packed.
Layout = ScalarKind | ArrayKind | Group | Lists | str


def layout_of(items: Sequence[Any], depth: int = 0) -> Layout:
    classes = set(map(type, items))
    if len(classes) > 1 and classes <= _REALS:
        return ScalarKind("float64", weak=np.float64 not in classes)
    if len(classes) != 1 or depth > _DEEPEST:
        return "varied"
    first = items[0]
    kind, container = kinds.kind_of(first), structures.container_of(type(first))
    if type(first) is int:
        return kind if isinstance(kind, ScalarKind) and max(map(abs, items)) < 2**63 else "varied"
    if isinstance(kind, ScalarKind):
        return kind
    if isinstance(kind, ArrayKind) and type(first) is np.ndarray:
        is_alike = len({(x.dtype, x.ndim) for x in items}) == 1
        writable = all(map(is_writable, items))
        return ArrayKind(kind.dtype, kind.rank, "C", writable) if is_alike else "varied"
    if container == "list":
        return Lists(layout_of([x for inner in items for x in inner], depth + 1))
    if container in ("tuple", "dict", "object"):
        return _group(container, items, depth)
    is_same = all(x is first or (type(x) is str and x == first) for x in items)
    return "same" if is_same and not kinds.float_leaves(first) else "varied"


def _group(container: str, items: Sequence[Any], depth: int) -> Layout:
    parts = [dict(structures.parts_of(x) or ()) for x in items]
    steps = list(parts[0])
    if any(list(each) != steps for each in parts) or any(x[0] == "nth" for x in steps):
        return "varied"
    found = ((x, layout_of([each[x] for each in parts], depth + 1)) for x in steps)
    return Group(container, tuple(found))


def is_uniform(layout: Layout) -> bool:
    if isinstance(layout, Group):
        return all(is_uniform(part) for _, part in layout.parts)
    return is_uniform(layout.item) if isinstance(layout, Lists) else layout != "varied"


def count_arrays(items: Sequence[Any], layout: Layout) -> int:
    return sum(isinstance(x, np.ndarray) for _, x in holders(items, layout))


def along(items: Sequence[Any], route: Route) -> list[Any]:
    found = list(items)
    for action, key in route:
        if action == "each":
            found = [x for inner in found for x in inner]
        elif action == "field":
            found = [object.__getattribute__(x, key) for x in found]
        else:
            found = [x[key] for x in found]
    return found


def step(items: Sequence[Any], action: str, key: Any) -> Any:
    if action == "layout":
        layout = layout_of(list(items))
        is_large = len(items) >= SHORTEST or count_arrays(items, layout) >= FEWEST_ARRAYS
        return layout if is_large else None
    route, dtype = key
    found = along(items, route)
    if action == "first":
        return found[0]
    if action == "numbers":
        return np.array(found, dtype)
    if action == "cells":
        return np.concatenate(found, axis=None, dtype=dtype)
    if action == "offsets":
        return np.cumsum([0, *map(len, found)])
    assert action == "shapes"  # for each array, where its cells start and then its shape
    table = np.array([(x.size, *x.shape) for x in found])
    table[:, 0] = np.cumsum(table[:, 0]) - table[:, 0]
    return table


def pieces(items: Sequence[Any], action: str, route: Route) -> list[tuple[Route, slice]]:
    """For a gathered array, the way to each value that it is made of, and where that lies."""
    found: list[tuple[Route, Any]] = [((), items)]
    for each in (EACH, *route):
        if each == EACH:
            found = [((*way, ("item", n)), x) for way, inner in found for n, x in enumerate(inner)]
        else:
            found = [((*way, each), along([x], (each,))[0]) for way, x in found]
    ends = np.cumsum([0, *(x.size if action == "cells" else 1 for _, x in found)]).tolist()
    return [(way, slice(*ends[n : n + 2])) for n, (way, _) in enumerate(found)]


def holders(items: Sequence[Any], layout: Layout, route: Route = ()) -> list[tuple[Route, Any]]:
    """Every array and every mutable container within the items."""
    is_mutable = isinstance(layout, ArrayKind | Lists) or (
        isinstance(layout, Group) and layout.container != "tuple"
    )
    inner = [(EACH, layout.item)] if isinstance(layout, Lists) else getattr(layout, "parts", ())
    own = [(route, x) for x in along(items, route)] if is_mutable else []
    return own + [x for each, part in inner for x in holders(items, part, (*route, each))]
