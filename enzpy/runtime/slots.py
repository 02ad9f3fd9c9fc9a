"""Emits the code that manages a workspace's table, and that calls its Python side."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from enzpy.runtime.primitive import call_c, raise_unless
from enzpy.runtime.workspace import (
    BLOCK,
    CACHE_LINE,
    CAPACITY,
    FORESEEN,
    HEADER_ROWS,
    HELD,
    LIMIT,
    OUT_OF_MEMORY,
    OWNER,
    POINTER,
    ROW,
    SLACK,
    STOPPED,
    TEAM,
    USED,
)

I1, I8, I64 = ir.IntType(1), ir.IntType(8), ir.IntType(64)
BYTES, WORDS = I8.as_pointer(), I64.as_pointer()
_GROWN, _REFUSED, _RAISED = range(3)


def _define_rare(module: Any, name: str, prototype: Any) -> tuple[Any, Any]:
    """The function, and a builder if it has yet to be written."""
    function = cgutils.get_or_insert_function(module, prototype, name)
    if not function.is_declaration:
        return function, None
    function.linkage = "linkonce_odr"
    function.attributes.add("noinline")
    function.attributes.add("cold")
    return function, ir.IRBuilder(function.append_basic_block())


def call_owner(context: Any, builder: Any, ws: Any, method: str, numbers: Sequence[Any]) -> Any:
    """Call a method of the Python workspace, if there is one. False if that has raised."""
    prototype = ir.FunctionType(I1, [I64] * (1 + len(numbers)))
    function, b = _define_rare(builder.module, f"enzpy_{method}", prototype)
    if b is not None:
        header, owner = b.inttoptr(function.args[0], WORDS), of_header(b, function.args[0], OWNER)
        with b.if_then(cgutils.is_null(b, owner)):
            b.ret(I1(1))
        python = context.get_python_api(b)
        gil = python.gil_ensure()
        name, form = (
            context.insert_const_string(b.module, x) for x in (method, "L" * len(numbers))
        )
        kind = ir.FunctionType(BYTES, [BYTES] * 3, var_arg=True)
        call = cgutils.get_or_insert_function(b.module, kind, "PyObject_CallMethod")
        result = b.call(call, [b.inttoptr(owner, BYTES), name, form, *function.args[1:]])
        python.decref(result)
        python.gil_release(gil)
        b.store(b.zext(cgutils.is_null(b, result), I64), _cell(b, header, STOPPED))
        b.ret(cgutils.is_not_null(b, result))
    return builder.call(function, [ws, *numbers])


def _define_grow(context: Any, module: Any) -> Any:
    """`grow(header, row, bytes)`: enlarge a slot, keeping its contents."""
    grow, b = _define_rare(module, "enzpy_grow", ir.FunctionType(I8, [WORDS, WORDS, I64]))
    if b is None:
        return grow
    header, row, least = grow.args
    needed = call_c(b, "llvm.umax.i64", I64, [least, b.load(_cell(b, row, FORESEEN))])
    held, capacity, pointer = (
        _cell(b, header, HELD),
        _cell(b, row, CAPACITY),
        _cell(b, row, POINTER),
    )
    old, ws = b.load(capacity), b.ptrtoint(header, I64)
    others = b.sub(b.load(held), old)
    slot = b.sub(b.sdiv(b.sub(b.ptrtoint(row, I64), ws), I64(8 * ROW)), I64(HEADER_ROWS))

    def spare() -> Any:
        return b.sub(b.sub(b.load(_cell(b, header, LIMIT)), others), needed)

    def ask(method: str) -> None:
        with b.if_then(b.not_(call_owner(context, b, ws, method, [slot, needed]))):
            b.ret(I8(_RAISED))

    with b.if_then(b.icmp_signed("<", spare(), I64(0))):
        ask("make_room")
    with b.if_then(b.icmp_signed("<", spare(), I64(0))):
        b.ret(I8(_REFUSED))
    # Growth is geometric, so that appending costs O(1).
    generous = b.add(old, b.lshr(old, b.load(_cell(b, header, SLACK))))
    size = call_c(b, "llvm.smin.i64", I64, [generous, b.add(needed, b.lshr(spare(), I64(1)))])
    size = call_c(b, "llvm.smax.i64", I64, [size, needed])
    block = _cell(b, row, BLOCK)
    resized = [b.inttoptr(b.load(block), BYTES), b.add(size, I64(CACHE_LINE))]
    moved = b.ptrtoint(call_c(b, "PyMem_RawRealloc", BYTES, resized), I64)
    with b.if_then(cgutils.is_null(b, moved)):
        ask("report_failure")
        b.ret(I8(_REFUSED))
    # A vector that straddles two lines of the cache costs twice as much to load or store.
    start = b.and_(b.add(moved, I64(CACHE_LINE - 1)), I64(-CACHE_LINE))
    contents = b.add(moved, b.sub(b.load(pointer), b.load(block)))
    with b.if_then(b.icmp_unsigned("!=", start, contents)):
        cgutils.raw_memmove(b, b.inttoptr(start, BYTES), b.inttoptr(contents, BYTES), old, 1)
    b.store(moved, block)
    b.store(start, pointer)
    b.store(size, capacity)
    b.store(b.add(others, size), held)
    b.ret(I8(_GROWN))
    return grow


def _cell(builder: Any, row: Any, column: int) -> Any:
    return builder.gep(row, [I64(column)])


def header_cell(builder: Any, ws: Any, column: int) -> Any:
    return _cell(builder, builder.inttoptr(ws, WORDS), column)


def of_header(builder: Any, ws: Any, column: int) -> Any:
    return builder.load(header_cell(builder, ws, column))


def of_team(builder: Any, ws: Any, place: Any) -> Any:
    return builder.load(builder.gep(builder.inttoptr(of_header(builder, ws, TEAM), WORDS), [place]))


class SlotWriter:
    """Emits the code that manages one slot."""

    def __init__(self, context: Any, builder: Any, ws: Any, number: Any) -> None:
        self.context, self.builder = context, builder
        self.header = builder.inttoptr(ws, WORDS)
        self.row = builder.gep(
            self.header, [builder.mul(builder.add(number, I64(HEADER_ROWS)), I64(ROW))]
        )

    def get(self, column: int) -> Any:
        return self.builder.load(_cell(self.builder, self.row, column))

    def set(self, column: int, value: Any) -> None:
        self.builder.store(value, _cell(self.builder, self.row, column))

    def at(self, offset: Any) -> Any:
        return self.builder.gep(self.builder.inttoptr(self.get(POINTER), BYTES), [offset])

    def reserve(self, size: Any) -> None:
        b = self.builder
        with b.if_then(b.icmp_unsigned(">", size, self.get(CAPACITY)), likely=False):
            outcome = b.call(_define_grow(self.context, b.module), [self.header, self.row, size])
            with b.if_then(b.icmp_signed("==", outcome, I8(_RAISED))):
                self.context.call_conv.return_exc(b)
            grown = b.icmp_signed("==", outcome, I8(_GROWN))
            raise_unless(self.context, b, grown, MemoryError, OUT_OF_MEMORY)

    def push(self, size: Any) -> Any:
        used = self.get(USED)
        top = self.builder.add(used, size)
        self.reserve(top)
        self.set(USED, top)
        return self.at(used)

    def pop(self, size: Any) -> Any:
        top = self.builder.sub(self.get(USED), size)
        self.set(USED, top)
        return self.at(top)
