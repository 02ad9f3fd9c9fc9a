"""`np.r_`, `np.c_` and `np.s_`, which take a subscript in place of arguments."""

from functools import partial
from typing import NamedTuple

import numpy as np

from enzpy.library import storing, views
from enzpy.library.arrays.grids import bounds_of, point_count
from enzpy.library.arrays.joining import at_least, joined
from enzpy.library.context import Context
from enzpy.library.indexing import parts_of
from enzpy.library.registry import SUBSCRIPTS, call
from enzpy.library.values import Array, Raises, Refusal, Slice, Static, Symbol, Tuple


class Directive(NamedTuple):
    """What a leading string such as "0,2,0" sets."""

    axis: int
    rank: int  # the least that a piece has
    place: int  # of a piece's own axes among those that it is given

    def updated(self, text: str) -> "Directive":
        if text in ("r", "c"):
            raise Refusal("`np.matrix` results are not supported", "Leave out the string.")
        try:
            numbers = [int(part) for part in text.split(",")[:3]]
        except ValueError:
            raise Raises(ValueError, f"unknown special directive {text!r}") from None
        return Directive(*numbers, *self[len(numbers) :])

    def shaped(self, c: Context, piece: Array) -> Array:
        missing = self.rank - piece.rank
        if missing <= 0 or not piece.rank:
            return views.permuted(c, piece, at_least(self.rank, piece.rank))
        ahead = self.place + (missing + 1 if self.place < 0 else 0)
        if not 0 <= ahead <= missing:
            raise Raises(ValueError, "axes don't match array")
        return views.permuted(
            c, piece, [*[None] * ahead, *range(piece.rank), *[None] * (missing - ahead)]
        )


def _expanded(c: Context, part: Symbol) -> Symbol:
    if not isinstance(part, Slice):
        return part
    start, stop, step = bounds_of(part)
    count = point_count(c, step)
    if count is None:
        return call(c, np.arange, start, stop, step)
    return call(c, np.linspace, start, stop, count)


def _concatenated(directive: Directive, c: Context, subscript: Symbol) -> Symbol:
    parts = parts_of(subscript)
    if parts and isinstance(parts[0], Static) and type(parts[0].object) is str:
        directive, parts = directive.updated(parts[0].object), parts[1:]
    if not parts:
        raise Raises(ValueError, "need at least one array to concatenate")
    parts = [_expanded(c, part) for part in parts]
    element = storing.common_element(c, parts)
    pieces = [x if isinstance(x, Array) else storing.from_nested(c, x, element) for x in parts]
    return joined(c, [directive.shaped(c, piece) for piece in pieces], directive.axis, element)


SUBSCRIPTS[id(np.r_)] = partial(_concatenated, Directive(0, 1, -1))
SUBSCRIPTS[id(np.c_)] = partial(_concatenated, Directive(-1, 2, 0))
SUBSCRIPTS[id(np.s_)] = lambda c, subscript: subscript
SUBSCRIPTS[id(np.index_exp)] = lambda c, subscript: Tuple(tuple(parts_of(subscript)))
