"""When a checkpointed loop takes its snapshots: the binomial schedule of Griewank and Walther."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.core import types

from enzpy.runtime import room
from enzpy.runtime.kernel import kernel
from enzpy.runtime.primitive import primitive, returns
from enzpy.runtime.slots import I64, of_header
from enzpy.runtime.workspace import MACHINE

_WORKING_COPIES = 2  # one that steps run on, and the last state of the forward sweep
_PER_DOUBLING = 4


@primitive(returns(types.int64), lambda _, b, __, args: of_header(b, args[0], MACHINE))
def _machine_memory(ws: Any) -> int:
    return room.MACHINE


@kernel(separate=True)
def snapshot_count(ws: Any, steps: int, asked: int, budget: int, size: int) -> int:
    """`size` is the bytes of one snapshot. `asked` and `budget` are 0 where none was given."""
    count = steps
    if asked == 0 and budget == 0:
        budget = _machine_memory(ws) // 4
        count, rest = 0, steps
        while rest > 0:
            count, rest = count + _PER_DOUBLING, rest // 2
    if 0 < asked < count:
        count = asked
    if budget > 0 and budget // size - _WORKING_COPIES < count:
        count = budget // size - _WORKING_COPIES
    return count if count > 1 else 1


@kernel(separate=True)
def next_snapshot(steps: int, snapshots: int) -> int:
    """How far to advance, to reverse `steps` from a snapshot that is one of these `snapshots`.

    With s snapshots, and no step run more than r times, comb(s + r, r) steps can be reversed.
    """
    if snapshots < 2:
        return steps - 1 if steps > 1 else 1
    runs, reach, reach_of_the_rest = 1, 1, 1  # for r - 1 runs, with s and with s - 1 snapshots
    while reach * (snapshots + runs) // runs < steps:
        reach = reach * (snapshots + runs) // runs
        reach_of_the_rest = reach_of_the_rest * (snapshots + runs - 1) // runs
        runs = runs + 1
    return steps - reach_of_the_rest if 0 < steps - reach_of_the_rest < reach else reach


def _lower_address(context: Any, b: Any, signature: Any, args: Sequence[Any]) -> Any:
    return b.ptrtoint(context.make_array(signature.args[0])(context, b, args[0]).data, I64)


@primitive(returns(types.int64), _lower_address)
def address_of(array: np.ndarray) -> int:
    return int(array.__array_interface__["data"][0])


def _lower_bytes(context: Any, b: Any, signature: Any, args: Sequence[Any]) -> Any:
    array = context.make_array(signature.args[0])(context, b, args[0])
    return b.mul(array.nitems, array.itemsize)


@primitive(returns(types.int64), _lower_bytes)
def bytes_of(array: np.ndarray) -> int:
    return array.nbytes
