"""The calls by which a long run stays in touch with Python."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from enzpy.reporting.notes import LEVELS
from enzpy.runtime.primitive import call_c, primitive, returns
from enzpy.runtime.slots import I1, I64, call_owner, header_cell, of_header
from enzpy.runtime.workspace import BUDGET, PLACES, POLLED, Workspace

# Costs are rough, so they only say when to look at the clock, which says when to call Python.
PERIOD = 2**16  # of work, in cycles
_TICK = 25  # 2**_TICK nanoseconds
_PLACE = 4
_I32, _TIME_UTC = ir.IntType(32), 1


def _tell_owner(context: Any, b: Any, ws: Any, method: str, numbers: Sequence[Any]) -> None:
    with b.if_then(b.not_(call_owner(context, b, ws, method, numbers)), likely=False):
        context.call_conv.return_exc(b)


def _ticks(b: Any) -> Any:
    time = cgutils.alloca_once(b, I64, size=2)
    call_c(b, "timespec_get", _I32, [time, _I32(_TIME_UTC)])
    seconds, nanoseconds = b.load(time), b.load(b.gep(time, [I64(1)]))
    return b.lshr(b.add(b.mul(seconds, I64(10**9)), nanoseconds), I64(_TICK))


def _lower_poll(context: Any, b: Any, _: Any, args: Sequence[Any]) -> Any:
    ws, loop, counter, start, stop, cost = args
    cost = call_c(b, "llvm.smax.i64", I64, [cost, I64(1)])
    bits = b.sub(I64(64), call_c(b, "llvm.ctlz.i64", I64, [cost, I1(0)]))
    mask = b.lshr(I64(PERIOD - 1), bits)
    with b.if_then(cgutils.is_null(b, b.and_(b.not_(b.sub(counter, start)), mask)), likely=False):
        first = b.add(I64(PLACES), b.mul(b.urem(loop, I64(LEVELS)), I64(_PLACE)))
        place = b.gep(header_cell(b, ws, 0), [first])
        for column, number in enumerate([loop, counter, start, stop]):
            b.store(number, b.gep(place, [I64(column)]))
        with b.if_then(b.icmp_signed("==", first, I64(PLACES))):
            b.store(I64(0), header_cell(b, ws, PLACES + _PLACE))  # its inner loop is over
        now, last = _ticks(b), header_cell(b, ws, POLLED)
        with b.if_then(b.icmp_signed("!=", now, b.load(last)), likely=False):
            b.store(now, last)
            _tell_owner(context, b, ws, "poll", [])
    return context.get_dummy_value()


@primitive(returns(types.none), _lower_poll)
def poll(ws: Workspace, loop: int, counter: int, start: int, stop: int, cost: int) -> None:
    """Lets Python run, so seldom that its share of the time is nothing."""
    if not ~int(counter - start) & (PERIOD - 1) >> max(int(cost), 1).bit_length():
        ws.poll(loop, counter, start, stop)


def _lower_keep_within(context: Any, b: Any, _: Any, args: Sequence[Any]) -> Any:
    with b.if_then(b.icmp_signed("!=", of_header(b, args[0], BUDGET), args[1]), likely=False):
        _tell_owner(context, b, args[0], "keep_within", args[1:])
    return context.get_dummy_value()


@primitive(returns(types.none), _lower_keep_within)
def keep_within(ws: Workspace, budget: int) -> None:
    """Uncompiled code does not count its memory."""
