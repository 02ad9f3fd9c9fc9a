"""Hands the parts of a job to waiting threads, without the GIL.

Each worker has a mailbox. The caller offers it one part, and takes that back if the worker has not
begun by the time its own part is done. So a busy, sleeping or missing worker only costs speed.
numba's own pools would lose errors, abort on concurrent calls, or kill a forked child.
"""

import ctypes
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numba.core import cgutils

from enzpy.runtime.primitive import call_c

I1, I32, I64, VOID = ir.IntType(1), ir.IntType(32), ir.IntType(64), ir.VoidType()
WORDS = I64.as_pointer()
# `task(result, error, job, part)` returns a status, as numba's functions do.
TASK = ir.FunctionType(I32, [WORDS, WORDS, I64, I64])
# `run(error, task, job, parts, together)` returns that of the first part that fails.
RUN = ir.FunctionType(I32, [WORDS, I64, I64, I64, I1])
CLEAR = ir.FunctionType(VOID, [I64, I64, I64])  # `clear(address, bytes, parts)`

_ROW = 16  # words, so that no two mailboxes share a line of the cache
_BUSY, _WORKERS = range(2)  # row 0
_STATE, _ASLEEP, _LOCK, _TASK, _JOB, _OUTCOME = range(6)  # a worker's row
_IDLE, _OFFERED, _RUNNING = map(I64, range(3))
_STATUS, _ERROR, _PYTHON_ERROR, _OUTCOME_SIZE = 0, 1, 2, 5
_PYTHON_RAISED = -1
# A step of a simulation takes microseconds, and waking a thread takes tens of them.
_PAUSES, _YIELDS = 2000, 200


class Pool:
    def __init__(self, most: int) -> None:
        self._rows = np.zeros((most, _ROW), np.int64)
        module = _Writer(self._rows.ctypes.data).module
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(opt=1)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(str(module)), machine)
        engine.finalize_object()
        self.entries = [engine.get_function_address(name) for name in ("run", "clear")]
        self.workers = 0
        self._serve = ctypes.CFUNCTYPE(None, ctypes.c_int64)(engine.get_function_address("serve"))
        # Workers may still use both while Python exits.
        engine.detach()
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._rows))

    def grow(self, workers: int) -> None:
        new_lock = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))
        with suppress(RuntimeError):  # no more threads can start
            for number in range(self.workers + 1, workers + 1):
                self._rows[number, _LOCK] = new_lock()
                name = f"enzpy worker {number}"
                threading.Thread(target=self._serve, args=[number], name=name, daemon=True).start()
                self._rows[0, _WORKERS] = self.workers = number

    def forget_workers(self) -> None:
        self._rows[:], self.workers = 0, 0


def _address(name: str) -> int:
    library: Any = ctypes.pythonapi
    if name == "sched_yield":
        is_windows = os.name == "nt"
        library = ctypes.CDLL("kernel32" if is_windows else None)
        name = "SwitchToThread" if is_windows else name
    return ctypes.cast(getattr(library, name), ctypes.c_void_p).value or 0


class _Writer:
    """The pool's machine code, for mailboxes at one address."""

    def __init__(self, rows: int) -> None:
        self.module, self.rows = ir.Module("enzpy_pool"), rows
        self.attempt = self.define("attempt", ir.FunctionType(VOID, [I64, I64, I64, WORDS]))
        self.write_attempt(*self.attempt.args)
        self.write_serve(*self.define("serve", ir.FunctionType(VOID, [I64])).args)
        self.run = self.define("run", RUN)
        self.write_run(*self.run.args)
        self.clear_part = self.define("clear_part", TASK)
        self.write_clear_part(*self.clear_part.args[2:])
        self.write_clear(*self.define("clear", CLEAR).args)

    def define(self, name: str, kind: Any) -> Any:
        function = ir.Function(self.module, kind, name)
        self.b = ir.IRBuilder(function.append_basic_block())
        return function

    def cell(self, row: Any, column: int) -> Any:
        b = self.b
        return b.gep(b.inttoptr(I64(self.rows), WORDS), [b.add(b.mul(row, I64(_ROW)), I64(column))])

    def call(self, name: str, result: Any, *args: Any) -> Any:
        kind = ir.FunctionType(result, [arg.type for arg in args])
        return self.b.call(self.b.inttoptr(I64(_address(name)), kind.as_pointer()), args)

    def swap(self, cell: Any, new: Any) -> Any:
        return self.b.atomic_rmw("xchg", cell, new, "seq_cst")

    def claim(self, cell: Any, old: Any, new: Any) -> Any:
        return self.b.extract_value(self.b.cmpxchg(cell, old, new, "seq_cst", "seq_cst"), 1)

    def holds(self, cell: Any, value: Any) -> Any:
        return self.b.icmp_signed("==", self.b.load_atomic(cell, "seq_cst", 8), value)

    @contextmanager
    def with_gil(self) -> Iterator[None]:
        state = self.call("PyGILState_Ensure", I32)
        yield
        self.call("PyGILState_Release", VOID, state)

    @contextmanager
    def until(self, cell: Any, value: Any, tries: int = 2**62) -> Iterator[None]:
        """Wait for a value. The block runs if it has not come after so many tries."""
        b, done = self.b, self.b.append_basic_block()
        with cgutils.for_range(b, I64(tries)) as loop:
            with b.if_then(self.holds(cell, value)):
                b.branch(done)
            with b.if_else(b.icmp_signed("<", loop.index, I64(_PAUSES))) as (early, late):
                with early:
                    if platform.machine().lower() in ("x86_64", "amd64"):
                        call_c(b, "llvm.x86.sse2.pause", VOID, [])
                with late:
                    self.call("sched_yield", I32)
        yield
        b.branch(done)
        b.position_at_end(done)

    def write_attempt(self, task: Any, job: Any, part: Any, outcome: Any) -> None:
        b = self.b
        status, error, *python = (b.gep(outcome, [I64(n)]) for n in range(_OUTCOME_SIZE))
        unused = b.alloca(I64)
        code = b.call(b.inttoptr(task, TASK.as_pointer()), [unused, error, job, part])
        b.store(b.sext(code, I64), status)
        for cell in python:
            b.store(I64(0), cell)
        with b.if_then(b.icmp_signed("==", code, I32(_PYTHON_RAISED))), self.with_gil():
            self.call("PyErr_Fetch", VOID, *python)  # it belongs to this thread
        b.ret_void()

    def write_serve(self, number: Any) -> None:
        b, again = self.b, self.b.append_basic_block()
        state, asleep, lock, task, job, outcome = (self.cell(number, n) for n in range(6))
        self.call("PyThread_acquire_lock", I32, b.load(lock), I32(1))
        b.branch(again)
        b.position_at_end(again)
        with self.until(state, _OFFERED, _PAUSES + _YIELDS):
            self.swap(asleep, I64(1))
            with (
                b.if_then(self.holds(state, _OFFERED)),
                b.if_then(self.claim(asleep, I64(1), I64(0))),
            ):
                b.branch(again)
            self.call("PyThread_acquire_lock", I32, b.load(lock), I32(1))
        with b.if_then(self.claim(state, _OFFERED, _RUNNING)):
            record = b.inttoptr(b.load(outcome), WORDS)
            b.call(self.attempt, [b.load(task), b.load(job), number, record])
            self.swap(state, _IDLE)
        b.branch(again)

    def write_run(self, error: Any, task: Any, job: Any, parts: Any, together: Any) -> None:
        b, one = self.b, I64(1)
        outcomes = b.alloca(I64, b.mul(parts, I64(_ROW)))
        busy, workers = (self.cell(I64(0), column) for column in (_BUSY, _WORKERS))

        def outcome(part: Any, field: int = 0) -> Any:
            return b.gep(outcomes, [b.add(b.mul(part, I64(_ROW)), I64(field))])

        def each_part(stop: Any) -> Any:
            return cgutils.for_range(b, stop, one)

        is_ours = b.and_(together, self.claim(busy, I64(0), b.zext(together, I64)))
        most = b.add(b.load_atomic(workers, "seq_cst", 8), one)
        offered = b.select(is_ours, b.select(b.icmp_signed("<", parts, most), parts, most), one)
        with each_part(offered) as loop:
            part = loop.index
            b.store(task, self.cell(part, _TASK))
            b.store(job, self.cell(part, _JOB))
            b.store(b.ptrtoint(outcome(part), I64), self.cell(part, _OUTCOME))
            self.swap(self.cell(part, _STATE), _OFFERED)
            with b.if_then(self.claim(self.cell(part, _ASLEEP), one, I64(0))):
                self.call("PyThread_release_lock", VOID, b.load(self.cell(part, _LOCK)))
        b.call(self.attempt, [task, job, I64(0), outcome(I64(0))])
        with each_part(parts) as loop:
            part = loop.index
            with b.if_then(b.icmp_signed("<", part, offered)):
                taken_back = self.claim(self.cell(part, _STATE), _OFFERED, _IDLE)
                with b.if_then(taken_back):
                    b.call(self.attempt, [task, job, part, outcome(part)])
            with b.if_then(b.icmp_signed(">=", part, offered)):
                b.call(self.attempt, [task, job, part, outcome(part)])
        with each_part(offered) as loop, self.until(self.cell(loop.index, _STATE), _IDLE):
            pass
        with b.if_then(is_ours):
            self.swap(busy, I64(0))
        status = cgutils.alloca_once_value(b, I64(0))
        with cgutils.for_range(b, parts) as loop:
            part = b.sub(b.sub(parts, one), loop.index)
            code = b.load(outcome(part, _STATUS))
            with b.if_then(b.icmp_signed("!=", code, I64(0))), self.with_gil():
                b.store(code, status)
                b.store(b.load(outcome(part, _ERROR)), error)
                python = [b.load(outcome(part, _PYTHON_ERROR + n)) for n in range(3)]
                self.call("PyErr_Restore", VOID, *python)  # this also drops a later part's
        b.ret(b.trunc(b.load(status), I32))

    def write_clear_part(self, job: Any, part: Any) -> None:
        b = self.b
        whole = b.load(b.inttoptr(job, ir.ArrayType(I64, 3).as_pointer()))
        start, size, parts = cgutils.unpack_tuple(b, whole)
        low, high = (b.sdiv(b.mul(size, k), parts) for k in (part, b.add(part, I64(1))))
        cgutils.memset(b, b.inttoptr(b.add(start, low), cgutils.voidptr_t), b.sub(high, low), 0)
        b.ret(I32(0))

    def write_clear(self, *args: Any) -> None:
        b = self.b
        job = b.ptrtoint(cgutils.alloca_once_value(b, cgutils.pack_array(b, args)), I64)
        b.call(self.run, [WORDS(None), b.ptrtoint(self.clear_part, I64), job, args[2], I1(1)])
        b.ret_void()
