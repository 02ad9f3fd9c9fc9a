"""A tape in compiled code: a workspace that numba's reference counts give back to its pool."""

import os
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from enzpy.api.deferred.arrays import I64
from enzpy.api.deferred.frame import Frame, Value
from enzpy.api.deferred.pool import Pool
from enzpy.api.deferred.program import Program
from enzpy.runtime.primitive import call_c
from enzpy.runtime.slots import BYTES, WORDS
from enzpy.runtime.workspace import OUT_OF_MEMORY, USED

_WORKSPACE, _BUSY, _MARKS = range(3)  # the owner's words; a mark is where a slot's top stood


def own(frame: Frame, pool: Pool, ws: Any, kind: Any) -> Value:
    """The owner of a workspace whose forward pass has just ended."""
    b, nrt = frame.builder, frame.context.nrt
    size = I64(8 * (_MARKS + pool.slots))
    owner = nrt.meminfo_alloc_dtor_unchecked(b, size, _destructor(frame, pool))
    with b.if_then(cgutils.is_null(b, owner), likely=False):
        pool.free(frame, ws)
        frame.fail(MemoryError, OUT_OF_MEMORY)
    words = b.bitcast(nrt.meminfo_data(b, owner), WORDS)
    b.store(ws, b.gep(words, [I64(_WORKSPACE)]))
    b.store(I64(0), b.gep(words, [I64(_BUSY)]))
    with cgutils.for_range(b, I64(pool.slots)) as slot:
        b.store(b.load(pool.cell(b, ws, slot.index, USED)), _mark(b, words, slot.index))
    return frame.own(Value(kind, owner))


def _mark(b: Any, words: Any, slot: Any) -> Any:
    return b.gep(words, [b.add(slot, I64(_MARKS))])


def _destructor(frame: Frame, pool: Pool) -> Any:
    module, prototype = frame.builder.module, ir.FunctionType(ir.VoidType(), [BYTES, I64, BYTES])
    function = ir.Function(module, prototype, module.get_unique_name("enzpy_drop_tape"))
    function.linkage = "internal"
    b = ir.IRBuilder(function.append_basic_block())
    ws = b.load(b.gep(b.bitcast(function.args[0], WORDS), [I64(_WORKSPACE)]))
    pool.give_back(Frame(frame.context, b, ""), ws)
    b.ret_void()
    return function


def reverse(frame: Frame, program: Program, owner: Value, args: Sequence[Value]) -> list[Value]:
    """Run the reverse pass, one thread at a time, and leave the tape as it was."""
    b, pool = frame.builder, program.pool
    words = b.bitcast(frame.context.nrt.meminfo_data(b, owner.llvm), WORDS)
    ws, busy = b.load(b.gep(words, [I64(_WORKSPACE)])), b.gep(words, [I64(_BUSY)])
    _acquire(b, busy)
    status, flat = program.call(frame, 1, ws, args)
    with cgutils.for_range(b, I64(pool.slots)) as slot:
        b.store(b.load(_mark(b, words, slot.index)), pool.cell(b, ws, slot.index, USED))
    with b.if_then(status.is_error, likely=False):
        pool.drop_shadows(frame, ws)
    b.store_atomic(I64(0), busy, "release", 8)
    frame.propagate(status)
    return frame.items(frame.own(flat))


def _acquire(b: Any, busy: Any) -> None:
    attempt, wait, done = (b.append_basic_block(name) for name in ("attempt", "wait", "done"))
    b.branch(attempt)
    b.position_at_end(attempt)
    b.cbranch(cgutils.is_null(b, b.atomic_rmw("xchg", busy, I64(1), "acquire")), done, wait)
    b.position_at_end(wait)
    if os.name == "posix":
        call_c(b, "sched_yield", ir.IntType(32), [])
    b.branch(attempt)
    b.position_at_end(done)
