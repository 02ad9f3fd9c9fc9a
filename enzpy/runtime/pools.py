"""Arrays that grow, and keep their contents. Lists and the stack of a recursion live in these.

The top of a family's slot is the length of all its pools. A pool catches up when it is asked for.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.core import cgutils, types

from enzpy.runtime.memory import ArrayWriter, Shape, array_type, uninitialised
from enzpy.runtime.primitive import call_c, primitive, returns
from enzpy.runtime.slots import I64, SlotWriter
from enzpy.runtime.workspace import USED, Workspace


def _lower_claim(context: Any, builder: Any, _: Any, args: Sequence[Any]) -> Any:
    family = SlotWriter(context, builder, *args[:2])
    family.set(USED, call_c(builder, "llvm.smax.i64", I64, [family.get(USED), args[2]]))
    return context.get_dummy_value()


@primitive(returns(types.none), _lower_claim)
def claim(ws: Workspace, family: int, length: int) -> None:
    ws.tops[family] = max(ws.tops.get(family, 0), length)


def _lower_pool(zeroed: bool) -> Any:
    def lower(context: Any, b: Any, signature: Any, args: Sequence[Any]) -> Any:
        slot, family = (SlotWriter(context, b, args[0], number) for number in args[1:3])
        shape = b.insert_value(args[3], family.get(USED), 0)
        array = ArrayWriter(context, b, signature.return_type, shape)
        slot.reserve(array.size)
        if zeroed:
            cleared = slot.get(USED)
            with b.if_then(b.icmp_signed("<", cleared, array.size), likely=False):
                cgutils.memset(b, slot.at(cleared), b.sub(array.size, cleared), 0)
                slot.set(USED, array.size)
        return array.at(slot.at(I64(0)))

    return lower


@primitive(array_type, _lower_pool(zeroed=False))
def pool(ws: Workspace, slot: int, family: int, row: Shape, dtype: Any) -> np.ndarray:
    """`row` is the shape that the pool has when its length is 1."""
    length, old = ws.tops.get(family, 0), ws.arrays.get(slot)
    if old is None or len(old) < length:
        ws.arrays[slot] = uninitialised((2 * length, *row[1:]), dtype)
        if old is not None:
            np.asarray(ws.arrays[slot])[: len(old)] = old  # whole records, if a batch
            old[...] = np.nan if old.dtype.kind in "fV" else 0  # so that a later use shows
    return ws.arrays[slot][:length]


@primitive(array_type, _lower_pool(zeroed=True))
def zeroed_pool(ws: Workspace, slot: int, family: int, row: Shape, dtype: Any) -> np.ndarray:
    array: np.ndarray = pool(ws, slot, family, row, dtype)
    array[ws.tops.get(slot, 0) :] = 0
    ws.tops[slot] = len(array)
    return array
