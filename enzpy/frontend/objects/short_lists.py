"""Packs a short list from outside, such as a network's layers, where that saves much code.

Otherwise a loop over it is unrolled, or selects each array of an item from among all the items.
"""

from collections.abc import Iterator

from enzpy.data import packing
from enzpy.data.kinds import Path
from enzpy.frontend.heap.lessons import Overtaken, cure
from enzpy.frontend.lowering import Lowering
from enzpy.library.references import Ref
from enzpy.library.values import Array, Symbol, Tuple


def holding(c: Lowering, item: Symbol, fewest_arrays: int) -> list[Path]:
    """The lists that could be packed, and that `item` or a part of it has come from."""
    holders = (path[:-1] for path in _paths(c, item))
    return [path for path in dict.fromkeys(holders) if _can_pack(c, path, fewest_arrays)]


def pack(c: Lowering, paths: list[Path]) -> None:
    if c.lessons.learn(cure("packed", *paths)):
        raise Overtaken


def _paths(c: Lowering, item: Symbol) -> Iterator[Path]:
    """Where it lies among the caller's values, and likewise each tuple or list around it."""
    if isinstance(item, Tuple):
        for part in item.items:
            yield from _paths(c, part)
        return
    path = item.path if isinstance(item, Ref) else None
    if isinstance(item, Array):
        path = c.environment.homes.get(item.buffer)
    while path and path[-1][0] == "item":
        yield path
        path = path[:-1]


def _can_pack(c: Lowering, path: Path, fewest_arrays: int) -> bool:
    is_decided = any(c.lessons.has(kind, path) for kind in ("packed", "unpacked"))
    items = c.environment.call.follow(path)
    if is_decided or c.target != "cpu" or type(items) is not list:
        return False
    layout = packing.layout_of(items)
    return packing.is_uniform(layout) and packing.count_arrays(items, layout) >= fewest_arrays
