"""Whether what a function writes in its caller's objects can be reached in only one way."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from enzpy.data import packing
from enzpy.data.kinds import Path
from enzpy.data.overlap import overlap_groups


@dataclass(frozen=True)
class Separate:
    """Nothing that is written is the same as, or overlaps, anything else that is listed."""

    objects: tuple[tuple[Path, bool], ...]  # each with whether it is written
    arrays: tuple[tuple[Path, bool], ...]  # these may overlap each other
    packed: tuple[tuple[Path, tuple[packing.Route, ...]], ...]  # with the routes that are written

    def violators(self, follow: Callable[[Path], Any]) -> list[Path]:
        listed = [(path, follow(path), written) for path, written in self.objects]
        for path, routes in self.packed:
            items = follow(path)
            inside = packing.holders(items, packing.layout_of(list(items)))
            listed.append((path, items, () in routes))
            written = {way: any(_is_written(x, way) for x in routes) for way in dict(inside)}
            listed += [(path, x, written[way]) for way, x in inside]
        counts = Counter(id(x) for _, x, _ in listed)
        twice = {id(x) for _, x, written in listed if written and counts[id(x)] > 1}
        found = [path for path, x, _ in listed if id(x) in twice]
        arrays = [each for each in listed if isinstance(each[1], np.ndarray)]
        count = len(arrays)
        arrays += [(path, follow(path), written) for path, written in self.arrays if count]
        if any(written for *_, written in arrays):
            for group in overlap_groups([x for _, x, _ in arrays]):
                is_written = any(arrays[number][2] for number in group)
                found += [arrays[number][0] for number in group if is_written and number < count]
        return found


def _is_written(route: packing.Route, holder: packing.Route) -> bool:
    """`route` leads to an array that is written, or to a number that its holder gives up."""
    return holder in (route, route[:-1])
