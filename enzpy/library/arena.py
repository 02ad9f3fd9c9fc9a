"""Arrays that lists and recursions hold. Memory cannot hold a buffer, but it can hold an offset.

So these arrays are views of one pool for each dtype. One is either made there or copied there.
"""

from collections.abc import Hashable
from dataclasses import replace

from enzpy.ir.nodes import Value, const
from enzpy.ir.types import ScalarType
from enzpy.library import lengths, ordering, views
from enzpy.library.complexes.splitting import paired
from enzpy.library.context import Context, CopiedIn, StandIn
from enzpy.library.lengths import Shape
from enzpy.library.values import Array

MADE = "made"  # the origin of an array that nothing else has


def buffer_for(c: Context, element: ScalarType) -> Value:
    if element.is_complex:
        return paired(c, c.pool(("arena", element), "arrays", element.part, const(2)))
    return c.pool(("arena", element), "arrays", element)


def is_one(family: Hashable) -> bool:
    return type(family) is tuple and family[0] == "arena"


def holds(c: Context, array: Array) -> bool:
    """A routine has an arena of its own."""
    if not array.is_in_arena:
        return False
    pools = [x.made_by("paired") or x.op for x in (array.buffer, buffer_for(c, array.element))]
    return pools[0] is pools[1] or bool(array.element.is_complex and pools[0].args == pools[1].args)  # type: ignore[union-attr]


def allocate(c: Context, element: ScalarType, shape: Shape) -> Array:
    start = c.take_from(("arena", element), lengths.product(c, shape))
    steps = tuple(lengths.product(c, shape[axis + 1 :]) for axis in range(len(shape)))
    return Array(buffer_for(c, element), shape, (start,), (steps,), origins=frozenset([MADE]))


def moved(c: Context, array: Array) -> Array:
    """A copy, for an array that is not used again."""
    copy = allocate(c, array.element, array.shape)
    with c.nest(array.shape) as index:
        views.write(c, copy, index, views.read(c, array, index).value)
    is_sure = ordering.is_c_ordered(array)
    return replace(copy, writable=array.writable, frozen=array.frozen, order_known=is_sure)


def standing_in(c: Context, array: Array, origins: frozenset[Hashable]) -> Array:
    """A copy, which is right unless one of the two is written."""
    copy = moved(c, array)
    stand_in = StandIn(c.position, array.buffer, copy.buffer, c.block.ops[-1])
    c.copied_in.append(CopiedIn(stand_in, origins - {MADE}, c.last_resorts))
    return copy
