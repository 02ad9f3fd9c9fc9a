"""Arrays and tapes, as generated code asks for them. `ws` is a workspace's handle."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from enzpy.runtime.batches import alignment, as_asked
from enzpy.runtime.primitive import call_c, primitive, raise_unless, returns
from enzpy.runtime.slots import BYTES, I1, I64, WORDS, SlotWriter, of_header, of_team
from enzpy.runtime.workspace import (
    CACHE_LINE,
    CLEAR_IN_PARTS,
    FORESEEN,
    OUT_OF_MEMORY,
    SHADOW_SLOT,
    THREADS,
    USED,
    Workspace,
)

Shape = tuple[int, ...]
_CLEARED_PER_THREAD = 2**14  # bytes


def _clear_with_threads(b: Any, ws: Any, data: Any, size: Any) -> None:
    """Once a call uses threads, each had better find its share of an array in its own cache."""
    threads, most = of_header(b, ws, THREADS), b.sdiv(size, I64(_CLEARED_PER_THREAD))
    parts = call_c(b, "llvm.smin.i64", I64, [threads, most])
    with b.if_else(b.icmp_signed(">", parts, I64(1)), likely=False) as (several, one):
        with several:
            kind = ir.FunctionType(ir.VoidType(), [I64] * 3).as_pointer()
            clear = b.inttoptr(of_team(b, ws, I64(CLEAR_IN_PARTS)), kind)
            b.call(clear, [b.ptrtoint(data, I64), size, parts])
        with one:
            cgutils.memset(b, data, size, 0)


class ArrayWriter:
    """Emits a C-contiguous array of a run-time shape. Negative lengths count as 0."""

    def __init__(self, context: Any, builder: Any, kind: Any, shape: Any) -> None:
        self.context, self.builder, self.kind = context, builder, kind
        self.itemsize = I64(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
        lengths = [builder.extract_value(shape, axis) for axis in range(kind.ndim)]
        self.shape = [
            builder.select(builder.icmp_signed("<", n, I64(0)), I64(0), n) for n in lengths
        ]
        self.strides: list[Any] = []
        size, overflow = self.itemsize, I1(0)
        for length in reversed(self.shape):
            self.strides.insert(0, size)
            product = builder.smul_with_overflow(size, length)
            size = builder.extract_value(product, 0)
            overflow = builder.or_(overflow, builder.extract_value(product, 1))
        self.size = builder.select(overflow, I64(2**62), size)

    def at(self, data: Any, meminfo: Any = None) -> Any:
        from numba.np.arrayobj import populate_array  # slow to import on a warm start

        array = self.context.make_array(self.kind)(self.context, self.builder)
        data = self.builder.bitcast(data, array.data.type)
        populate_array(array, data, self.shape, self.strides, self.itemsize, meminfo)
        return array._getvalue()

    def clear(self, data: Any) -> None:
        cgutils.memset(self.builder, data, self.size, 0)


def array_type(*args: Any) -> Any:
    shape, dtype = args[-2:]
    return types.Array(dtype.instance_type, len(shape), "C")


def _lower_in_slot(action: str) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        slot = SlotWriter(context, builder, args[0], args[1])
        array = ArrayWriter(context, builder, signature.return_type, args[2])
        if action in ("push", "pop"):
            return array.at(getattr(slot, action)(array.size))
        slot.reserve(array.size)
        data = slot.at(I64(0))
        if action == "zeros":
            _clear_with_threads(builder, args[0], data, array.size)
        return array.at(data)

    return lower


def _clamped(shape: Shape) -> Shape:
    return tuple(max(length, 0) for length in shape)


def uninitialised(shape: Shape, dtype: Any) -> np.ndarray:
    try:
        array = as_asked(np.empty(_clamped(shape), dtype), dtype)
    except ValueError:
        raise MemoryError(OUT_OF_MEMORY) from None
    if array.dtype.kind in "fV" and array.size < 2**20:
        array[...] = np.nan  # so that a read before any write shows
    return array


@primitive(array_type, _lower_in_slot("empty"))
def empty(ws: Workspace, slot: int, shape: Shape, dtype: Any) -> np.ndarray:
    """The array in `slot`. Asked for again with the same shape, it holds what it held."""
    if slot not in ws.arrays or ws.arrays[slot].shape != _clamped(shape):
        ws.arrays[slot] = uninitialised(shape, dtype)
    return ws.arrays[slot]


@primitive(array_type, _lower_in_slot("zeros"))
def zeros(ws: Workspace, slot: int, shape: Shape, dtype: Any) -> np.ndarray:
    array: np.ndarray = empty(ws, slot, shape, dtype)
    array[...] = 0
    return array


@primitive(array_type, _lower_in_slot("push"))
def push_frame(ws: Workspace, slot: int, shape: Shape, dtype: Any) -> np.ndarray:
    """Room for an array on top of a tape, valid until that tape's next push."""
    frame = uninitialised(shape, dtype)
    ws.push(slot, frame)
    return frame


@primitive(array_type, _lower_in_slot("pop"))
def pop_frame(ws: Workspace, slot: int, shape: Shape, dtype: Any) -> Any:
    return ws.pop(slot).reshape(_clamped(shape))  # it may have been pushed under another shape


def _lower_reserve(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    slot = SlotWriter(context, builder, args[0], args[1])
    frames = ArrayWriter(context, builder, array_type(*signature.args), args[2])
    slot.set(FORESEEN, builder.add(slot.get(USED), frames.size))
    return context.get_dummy_value()


@primitive(returns(types.none), _lower_reserve)
def reserve(ws: Workspace, slot: int, shape: Shape, dtype: Any) -> None:
    """Say what a loop is about to push, so that its first push finds room for all, or fails."""


def _scalar_cell(context: Any, builder: Any, args: Sequence[Any], kind: Any, action: str) -> Any:
    stored = context.get_data_type(kind)
    size = I64(context.get_abi_sizeof(stored))
    place = getattr(SlotWriter(context, builder, args[0], args[1]), action)(size)
    return builder.bitcast(place, stored.as_pointer())


def _lower_push(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    kind = types.unliteral(signature.args[2])
    cell = _scalar_cell(context, builder, args, kind, "push")
    context.pack_value(builder, kind, args[2], cell, alignment(kind))
    return context.get_dummy_value()


def _lower_pop(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    kind = signature.return_type
    cell = _scalar_cell(context, builder, args, kind, "pop")
    return context.unpack_value(builder, kind, cell, alignment(kind))


@primitive(returns(types.none), _lower_push)
def push(ws: Workspace, slot: int, value: Any) -> None:
    ws.push(slot, value)


@primitive(lambda ws, slot, dtype: dtype.instance_type, _lower_pop)
def pop(ws: Workspace, slot: int, dtype: Any) -> Any:
    return ws.pop(slot)


def _lower_pop_once(context: Any, builder: Any, _: Any, args: Sequence[Any]) -> Any:
    cell = _scalar_cell(context, builder, args, types.int64, "pop")
    value = builder.load(cell)
    builder.store(I64(0), cell)
    return value


@primitive(returns(types.int64), _lower_pop_once)
def pop_once(ws: Workspace, slot: int, dtype: Any) -> Any:
    """An integer that is zero if the tape is reversed again."""
    value = ws.pop(slot)
    ws.tapes[slot][ws.tops[slot]] = np.int64(0)
    return value


@primitive(
    returns(types.int64), lambda context, b, _, args: SlotWriter(context, b, *args).get(USED)
)
def tape_top(ws: Workspace, slot: int) -> int:
    return ws.tops.get(slot, 0)


def _lower_rewind(context: Any, builder: Any, _: Any, args: Sequence[Any]) -> Any:
    SlotWriter(context, builder, *args[:2]).set(USED, args[2])
    return context.get_dummy_value()


@primitive(returns(types.none), _lower_rewind)
def rewind(ws: Workspace, slot: int, top: int) -> None:
    """Put back on a tape all that has been popped since it had this top."""
    ws.tops[slot] = top


def _lower_on_heap(zeroed: bool) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        array = ArrayWriter(context, builder, signature.return_type, args[0])
        meminfo = context.nrt.meminfo_alloc_aligned_unchecked(builder, array.size, CACHE_LINE)
        raise_unless(
            context, builder, cgutils.is_not_null(builder, meminfo), MemoryError, OUT_OF_MEMORY
        )
        data = context.nrt.meminfo_data(builder, meminfo)
        if zeroed:
            array.clear(data)
        return array.at(data, meminfo)

    return lower


@primitive(array_type, _lower_on_heap(zeroed=False))
def heap_empty(shape: Shape, dtype: Any) -> np.ndarray:
    """An array that outlives the block that makes it."""
    return uninitialised(shape, dtype)


@primitive(array_type, _lower_on_heap(zeroed=True))
def heap_zeros(shape: Shape, dtype: Any) -> np.ndarray:
    return as_asked(np.zeros(shape, dtype), dtype)


def _lower_relayout(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    from numba.np.arrayobj import populate_array  # slow to import on a warm start

    old = context.make_array(signature.args[0])(context, builder, args[0])
    new = context.make_array(signature.return_type)(context, builder)
    added = signature.return_type.ndim - signature.args[0].ndim
    shape = [I64(1)] * added + cgutils.unpack_tuple(builder, old.shape)
    whole = builder.mul(old.nitems, old.itemsize)
    strides = [whole] * added + cgutils.unpack_tuple(builder, old.strides)
    populate_array(new, old.data, shape, strides, old.itemsize, old.meminfo, old.parent)
    return new._getvalue()


@primitive(
    lambda a, rank, order: a.copy(ndim=rank.literal_value, layout=order.literal_value),
    _lower_relayout,
)
def relayout(array: np.ndarray, rank: int, layout: str) -> np.ndarray:
    """The same memory, with leading axes of length 1 up to `rank`, typed with `layout`."""
    return array[(None,) * (rank - array.ndim) + (...,)]


def _lower_reshaped(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    old = context.make_array(signature.args[0])(context, builder, args[0])
    return ArrayWriter(context, builder, signature.return_type, args[1]).at(old.data, old.meminfo)


@primitive(lambda a, shape: types.Array(a.dtype, len(shape), "C"), _lower_reshaped)
def reshaped(array: np.ndarray, shape: Shape) -> np.ndarray:
    """The same memory under another shape. If that does not fit, an array not to be used."""
    if array.size != math.prod(map(int, shape)) or min(shape, default=0) < 0:
        return np.empty((0,) * len(shape), array.dtype)
    return array.reshape(shape)


def _lower_new_id(context: Any, builder: Any, _: Any, args: Sequence[Any]) -> Any:
    table = SlotWriter(context, builder, args[0], I64(SHADOW_SLOT))
    offset = table.get(USED)
    builder.store(I64(0), builder.bitcast(table.push(I64(8)), WORDS))
    return builder.not_(offset)


@primitive(returns(types.int64), _lower_new_id)
def new_id(ws: Workspace) -> int:
    """A negative number that names a heap array on the tape."""
    return ~ws.push(SHADOW_SLOT, None)


def _shadow_cell(context: Any, builder: Any, ws: Any, number: Any) -> Any:
    place = SlotWriter(context, builder, ws, I64(SHADOW_SLOT)).at(builder.not_(number))
    return builder.bitcast(place, BYTES.as_pointer())


def _lower_shadow_of(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    array = ArrayWriter(context, builder, signature.return_type, args[2])
    found = cgutils.alloca_once(builder, BYTES, zfill=True)
    with builder.if_then(builder.icmp_signed("<", args[1], I64(0))):
        cell = _shadow_cell(context, builder, args[0], args[1])
        with builder.if_then(cgutils.is_null(builder, builder.load(cell))):
            data = call_c(builder, "PyMem_RawCalloc", BYTES, [array.size, I64(1)])
            raise_unless(
                context, builder, cgutils.is_not_null(builder, data), MemoryError, OUT_OF_MEMORY
            )
            builder.store(data, cell)
        builder.store(builder.load(cell), found)
    return array.at(builder.load(found))


@primitive(array_type, _lower_shadow_of)
def shadow_of(ws: Workspace, number: int, shape: Shape, dtype: Any) -> Any:
    """The shadow of the heap array with this id. For any other id, an array not to be used."""
    if number >= 0:
        return np.empty((0,) * len(shape), dtype)
    if number not in ws.shadows:
        ws.shadows[number] = heap_zeros(shape, dtype)
    return ws.shadows[number].reshape(shape)


def _lower_release(context: Any, builder: Any, _: Any, args: Sequence[Any]) -> Any:
    cell = _shadow_cell(context, builder, args[0], args[1])
    call_c(builder, "PyMem_RawFree", ir.VoidType(), [builder.load(cell)])
    builder.store(BYTES(None), cell)
    return context.get_dummy_value()


@primitive(returns(types.none), _lower_release)
def release(ws: Workspace, number: int) -> None:
    if (shadow := ws.shadows.pop(number, None)) is not None:
        shadow[...] = np.nan  # so that a later use shows, as it would when compiled
