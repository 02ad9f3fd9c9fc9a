"""Workspaces for compiled callers, laid out as in `runtime/workspace.py`, and a pool of spares."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba.core import cgutils, config

from enzpy.api.deferred.arrays import I64
from enzpy.api.deferred.frame import Frame
from enzpy.runtime import room, workspace
from enzpy.runtime.primitive import call_c
from enzpy.runtime.slots import BYTES, WORDS, of_header
from enzpy.runtime.workspace import BLOCK, HEADER_ROWS, HELD, POINTER, ROW, SHADOW_SLOT, USED

_SPARES = max(8, 2 * config.NUMBA_NUM_THREADS)
_SPACING = 16  # words between spares, so that no two share a cache line
_calloc = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t)(
    ("PyMem_RawCalloc", ctypes.pythonapi)
)


class Pool:
    """Emits the code that takes and returns one module's workspaces, from any thread."""

    def __init__(self, slots: int, namespace: dict[str, Any]) -> None:
        self.slots, self._namespace = slots, namespace
        self._spares = _calloc(_SPARES * _SPACING, 8)  # never freed: a tape may die at exit
        if not self._spares:
            raise MemoryError(workspace.OUT_OF_MEMORY)

    def cell(self, b: Any, ws: Any, slot: Any, column: int) -> Any:
        row = b.mul(b.add(slot, I64(HEADER_ROWS)), I64(ROW))
        return b.gep(b.inttoptr(ws, WORDS), [b.add(row, I64(column))])

    @contextmanager
    def _each_spare(self, frame: Frame) -> Iterator[tuple[Any, Any]]:
        """Each thread starts at a place of its own, chosen by where its stack lies."""
        b = frame.builder
        spares = b.bitcast(frame.context.add_dynamic_addr(b, self._spares, info="spares"), WORDS)
        stack = b.lshr(b.ptrtoint(cgutils.alloca_once(b, I64), I64), I64(21))
        first = b.lshr(b.mul(stack, I64(0x61C8864680B583EB)), I64(32))
        with cgutils.for_range(b, I64(_SPARES)) as loop:
            place = b.urem(b.add(first, loop.index), I64(_SPARES))
            yield b.gep(spares, [b.mul(place, I64(_SPACING))]), loop.do_break

    def take(self, frame: Frame) -> Any:
        b = frame.builder
        found = cgutils.alloca_once(b, I64, zfill=True)
        with (
            self._each_spare(frame) as (spare, leave),
            b.if_then(cgutils.is_not_null(b, b.load_atomic(spare, "monotonic", 8))),
        ):
            b.store(b.atomic_rmw("xchg", spare, I64(0), "acquire"), found)
            with b.if_then(cgutils.is_not_null(b, b.load(found))):
                leave()
        with b.if_then(cgutils.is_null(b, b.load(found)), likely=False):
            b.store(self._new(frame), found)
        return b.load(found)

    def _new(self, frame: Frame) -> Any:
        b = frame.builder
        table = call_c(b, "PyMem_RawCalloc", BYTES, [I64((self.slots + HEADER_ROWS) * ROW), I64(8)])
        frame.require(cgutils.is_not_null(b, table), MemoryError, workspace.OUT_OF_MEMORY)
        header = {
            workspace.NAMESPACE: id(self._namespace),
            workspace.LIMIT: room.MACHINE,
            workspace.MACHINE: room.MACHINE,
            workspace.SLACK: 1,
        }
        for column, value in header.items():
            b.store(I64(value), b.gep(b.bitcast(table, WORDS), [I64(column)]))
        return b.ptrtoint(table, I64)

    def give_back(self, frame: Frame, ws: Any) -> None:
        b = frame.builder
        with cgutils.for_range(b, I64(self.slots)) as slot:
            b.store(I64(0), self.cell(b, ws, slot.index, USED))
        kept = cgutils.alloca_once_value(b, cgutils.false_bit)
        is_small = b.icmp_signed("<=", of_header(b, ws, HELD), I64(room.KEPT // _SPARES))
        with b.if_then(is_small, likely=True), self._each_spare(frame) as (spare, leave):
            b.store(b.extract_value(b.cmpxchg(spare, I64(0), ws, "release", "monotonic"), 1), kept)
            with b.if_then(b.load(kept)):
                leave()
        with b.if_then(b.not_(b.load(kept)), likely=False):
            self.free(frame, ws)

    def drop_shadows(self, frame: Frame, ws: Any) -> None:
        """Free the shadows that an interrupted reverse sweep left."""
        b = frame.builder
        table, used = (b.load(self.cell(b, ws, I64(SHADOW_SLOT), c)) for c in (POINTER, USED))
        with cgutils.for_range(b, b.lshr(used, I64(3))) as loop:
            cell = b.gep(b.inttoptr(table, WORDS), [loop.index])
            _free(b, b.load(cell))
            b.store(I64(0), cell)

    def free(self, frame: Frame, ws: Any) -> None:
        b = frame.builder
        self.drop_shadows(frame, ws)
        with cgutils.for_range(b, I64(self.slots)) as slot:
            _free(b, b.load(self.cell(b, ws, slot.index, BLOCK)))
        _free(b, ws)


def _free(b: Any, address: Any) -> None:
    call_c(b, "PyMem_RawFree", ir.VoidType(), [b.inttoptr(address, BYTES)])
