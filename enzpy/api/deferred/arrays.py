"""Allocates, clears and copies arrays, in LLVM: numba's own versions take long to compile."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.np.arrayobj import populate_array

from enzpy.api.deferred.frame import Frame, Value
from enzpy.runtime.workspace import OUT_OF_MEMORY

I64 = ir.IntType(64)


def fields(frame: Frame, array: Value) -> Any:
    return frame.context.make_array(array.type)(frame.context, frame.builder, array.llvm)


def shape(frame: Frame, array: Value) -> list[Any]:
    return cgutils.unpack_tuple(frame.builder, fields(frame, array).shape, array.type.ndim)


def strides(frame: Frame, array: Value) -> list[Any]:
    return cgutils.unpack_tuple(frame.builder, fields(frame, array).strides, array.type.ndim)


def address(frame: Frame, array: Value) -> Any:
    return frame.builder.ptrtoint(fields(frame, array).data, I64)


def same_shape(frame: Frame, a: Value, b: Value) -> Any:
    same = cgutils.true_bit
    for m, n in zip(shape(frame, a), shape(frame, b), strict=True):
        same = frame.builder.and_(same, frame.builder.icmp_signed("==", m, n))
    return same


def _allocate(
    frame: Frame, kind: Any, lengths: Sequence[Any], fastest_first: Sequence[int]
) -> Value:
    """A new reference to zeros."""
    context, b = frame.context, frame.builder
    itemsize = size = I64(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    steps, overflow = [size] * kind.ndim, cgutils.false_bit
    for axis in fastest_first:
        steps[axis], product = size, b.smul_with_overflow(size, lengths[axis])
        size, overflow = b.extract_value(product, 0), b.or_(overflow, b.extract_value(product, 1))
    frame.require(b.not_(overflow), MemoryError, OUT_OF_MEMORY)
    meminfo = context.nrt.meminfo_alloc_aligned_unchecked(b, size, 32)
    frame.require(cgutils.is_not_null(b, meminfo), MemoryError, OUT_OF_MEMORY)
    data = context.nrt.meminfo_data(b, meminfo)
    cgutils.memset(b, data, size, 0)
    array = context.make_array(kind)(context, b)
    populate_array(array, b.bitcast(data, array.data.type), lengths, steps, itemsize, meminfo)
    return Value(kind, array._getvalue())


def _axes(rank: int, layout: str) -> list[int]:
    return list(range(rank))[:: 1 if layout == "F" else -1]


def zeros_type(kind: Any, layout: str) -> Any:
    return types.Array(kind.dtype, kind.ndim, "F" if layout == "F" else "C")


def zeros(frame: Frame, kind: Any, lengths: Sequence[Any]) -> Value:
    return frame.own(_allocate(frame, kind, lengths, _axes(kind.ndim, kind.layout)))


def zeros_like(frame: Frame, array: Value, layout: str) -> Value:
    return zeros(frame, zeros_type(array.type, layout), shape(frame, array))


def zeros_with_lanes(frame: Frame, array: Value, layout: str, lanes: int) -> Value:
    """The lanes are the last axis, and adjacent in memory whatever the layout of the rest."""
    rank = array.type.ndim
    kind, lengths = types.Array(array.type.dtype, rank + 1, "A"), [*shape(frame, array), I64(lanes)]
    return frame.own(_allocate(frame, kind, lengths, [rank, *_axes(rank, layout)]))


@contextmanager
def _cells(frame: Frame, *arrays: Value) -> Iterator[list[Any]]:
    """A loop over arrays of one shape, with a pointer into each."""
    context, b = frame.context, frame.builder
    with cgutils.loop_nest(b, shape(frame, arrays[0]), I64) as index:
        yield [
            cgutils.get_item_pointer(context, b, a.type, fields(frame, a), index) for a in arrays
        ]


def assign(frame: Frame, target: Value, source: Value) -> None:
    with _cells(frame, target, source) as (cell, original):
        item = frame.context.unpack_value(frame.builder, source.type.dtype, original, align=1)
        cast = frame.cast(Value(source.type.dtype, item), target.type.dtype)
        frame.context.pack_value(frame.builder, *cast, cell, align=1)


def fill(frame: Frame, target: Value, item: Value) -> None:
    cast = frame.cast(item, target.type.dtype)
    with _cells(frame, target) as (cell,):
        frame.context.pack_value(frame.builder, *cast, cell, align=1)


def only_item(frame: Frame, array: Value) -> Value:
    dtype, data = array.type.dtype, fields(frame, array).data
    return Value(dtype, frame.context.unpack_value(frame.builder, dtype, data, align=1))


def copied_if(frame: Frame, condition: Any, array: Value) -> Value:
    """A C-ordered copy, or else the array itself, which must then be in C order."""
    b, kind = frame.builder, zeros_type(array.type, "C")
    found = cgutils.alloca_once(b, array.llvm.type)
    with b.if_else(condition) as (then, otherwise):
        with then:
            copy = _allocate(frame, kind, shape(frame, array), _axes(kind.ndim, "C"))
            assign(frame, copy, array)
            b.store(copy.llvm, found)
        with otherwise:
            b.store(frame.retain(array).llvm, found)
    return frame.own(Value(kind, b.load(found)))
