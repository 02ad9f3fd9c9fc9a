"""A hint to the processor's cache."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from enzpy.runtime.primitive import call_c, primitive, returns
from enzpy.runtime.slots import BYTES, I64

# The processor foresees smaller frames by itself. Larger ones would be evicted before their use.
_SMALLEST, _LARGEST = 2**12, 2**20
_LINE, _LONGEST_BURST = 64, 2**13
_READ, _SECOND_LEVEL, _DATA = (ir.IntType(32)(number) for number in (0, 2, 1))


def _lower_prefetch_next(context: Any, b: Any, signature: Any, args: Sequence[Any]) -> Any:
    frame, (part, parts) = context.make_array(signature.args[0])(context, b, args[0]), args[1:]
    size = b.mul(frame.nitems, frame.itemsize)
    share = b.udiv(size, call_c(b, "llvm.smax.i64", I64, [parts, I64(1)]))
    fits = b.icmp_unsigned("<=", b.sub(size, I64(_SMALLEST)), I64(_LARGEST - _SMALLEST))
    pays = b.and_(fits, b.icmp_unsigned("<=", share, I64(_LONGEST_BURST)))
    first = b.gep(b.bitcast(frame.data, BYTES), [b.add(size, b.mul(part, share))])
    with cgutils.for_range_slice(b, I64(0), b.select(pays, share, I64(0)), I64(_LINE)) as (at, _):
        hint = [b.gep(first, [at]), _READ, _SECOND_LEVEL, _DATA]
        call_c(b, "llvm.prefetch.p0", ir.VoidType(), hint)
    return context.get_dummy_value()


@primitive(returns(types.none), _lower_prefetch_next)
def prefetch_next(frame: np.ndarray, part: int, parts: int) -> None:
    """Starts to fetch one part of the memory behind `frame`. It need not exist."""
