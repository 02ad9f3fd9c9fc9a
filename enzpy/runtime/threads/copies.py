"""What lets several threads add to one array: a copy for each, or atomic additions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from enzpy.runtime.batches import alignment
from enzpy.runtime.memory import ArrayWriter
from enzpy.runtime.primitive import primitive, returns
from enzpy.runtime.slots import I64, SlotWriter


def _copy_in(slot: SlotWriter, kind: Any, array: Any) -> tuple[Any, ArrayWriter]:
    whole = slot.context.make_array(kind)(slot.context, slot.builder, array)
    return whole, ArrayWriter(slot.context, slot.builder, kind, whole.shape)


def zeros_like(slot: SlotWriter, kind: Any, array: Any) -> Any:
    whole, copy = _copy_in(slot, kind, array)
    if kind.layout != "A":
        copy.strides = cgutils.unpack_tuple(slot.builder, whole.strides)
    slot.reserve(copy.size)
    copy.clear(slot.at(I64(0)))
    return copy.at(slot.at(I64(0)))


def add_back(slot: SlotWriter, kind: Any, array: Any) -> None:
    """Add the copy in `slot` to `array`."""
    context, b = slot.context, slot.builder
    whole, copy = _copy_in(slot, kind, array)
    cells = b.bitcast(slot.at(I64(0)), whole.data.type)
    if kind.layout != "A":
        b.call(_define_add(b.module, kind.dtype, cells.type), [whole.data, cells, whole.nitems])
        return
    with cgutils.loop_nest(b, copy.shape, I64) as index:
        target = cgutils.get_item_pointer(context, b, kind, whole, index)
        source = cgutils.get_item_pointer2(context, b, cells, copy.shape, copy.strides, "C", index)
        _add(b, target, source, 1)


def _add(b: Any, target: Any, source: Any, align: int | None) -> None:
    b.store(b.fadd(b.load(target, align=align), b.load(source, align=align)), target, align)


def _define_add(module: Any, element: Any, pointer: Any) -> Any:
    kind = ir.FunctionType(ir.VoidType(), [pointer, pointer, I64])
    add = cgutils.get_or_insert_function(module, kind, f"enzpy_add_{element}")
    if add.is_declaration:
        add.linkage = "linkonce_odr"
        b, (targets, sources, count) = ir.IRBuilder(add.append_basic_block()), add.args
        targets.add_attribute("noalias")
        with cgutils.for_range(b, count) as loop:
            _add(b, b.gep(targets, [loop.index]), b.gep(sources, [loop.index]), alignment(element))
        b.ret_void()
    return add


def _lower_atomic_add(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    index = cgutils.unpack_tuple(builder, args[1])
    cell = cgutils.get_item_pointer(context, builder, signature.args[0], array, index)
    builder.atomic_rmw("fadd", cell, args[2], "monotonic")
    return context.get_dummy_value()


@primitive(returns(types.none), _lower_atomic_add)
def atomic_add(array: np.ndarray, index: tuple[int, ...], term: Any) -> None:
    array[index] += term
