"""A stretch of an array's last axis that is contiguous even if that axis is broadcast."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from enzpy.runtime.primitive import primitive, returns
from enzpy.runtime.slots import I64

WIDEST = 256  # elements, if the axis is broadcast; they are on the stack
Index = tuple[int, ...]


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    whole = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(
        context, builder, kind, whole, cgutils.unpack_tuple(builder, index)
    )


def _helper(builder: Any, name: str, result: Any, args: Sequence[Any], write: Any) -> Any:
    """Calls a function that the module defines once, and LLVM does not inline."""
    prototype = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, prototype, f"enzpy_{name}")
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("noinline")
        write(ir.IRBuilder(function.append_basic_block()), *function.args)
    return builder.call(function, args)


def _write_fill(b: Any, cells: Any, count: Any, value: Any) -> None:
    with cgutils.for_range(b, count) as loop:
        b.store(value, b.gep(cells, [loop.index]))
    b.ret_void()


def _write_sum(b: Any, cells: Any, count: Any, target: Any) -> None:
    total = cgutils.alloca_once_value(b, target.type.pointee(0))
    with cgutils.for_range(b, count) as loop:
        term = b.load(b.gep(cells, [loop.index]))
        b.store(b.fadd(b.load(total), term, flags=("reassoc", "nsz")), total)
    b.store(b.fadd(b.load(target), b.load(total)), target)
    b.ret_void()


def _lower_window(zeroed: bool) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        array, index, length, count = args
        first = _address(context, builder, signature.args[0], array, index)
        element, usual = first.type.pointee, builder.block
        with builder.if_then(builder.icmp_signed("==", length, I64(1)), likely=False):
            cells, rare = cgutils.alloca_once(builder, element, WIDEST), builder.block
            value = element(0) if zeroed else builder.load(first)
            name = f"fill_{signature.args[0].dtype}"
            _helper(builder, name, ir.VoidType(), [cells, count, value], _write_fill)
        chosen = builder.phi(first.type)
        chosen.add_incoming(first, usual)
        chosen.add_incoming(cells, rare)
        return chosen

    return lower


def _pointer_type(array: Any, *_: Any) -> Any:
    return types.CPointer(array.dtype)


@primitive(_pointer_type, _lower_window(zeroed=False))
def window(array: np.ndarray, first: Index, length: int, count: int) -> np.ndarray:
    """`count` elements from the index `first` on, or copies of that one if `length` is 1."""
    return np.full(count, array[first]) if length == 1 else array[first[:-1]][first[-1] :][:count]


@primitive(_pointer_type, _lower_window(zeroed=True))
def window_for_sums(array: np.ndarray, first: Index, length: int, count: int) -> Any:
    """A `window` to add to. If `length` is 1 it starts at zero, and `settle` must follow."""
    return np.zeros(count, array.dtype) if length == 1 else window(array, first, length, count)


def _lower_settle(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    array, index, length, count, cells = args
    with builder.if_then(builder.icmp_signed("==", length, I64(1)), likely=False):
        target = _address(context, builder, signature.args[0], array, index)
        name = f"sum_{signature.args[0].dtype}"
        _helper(builder, name, ir.VoidType(), [cells, count, target], _write_sum)
    return context.get_dummy_value()


@primitive(returns(types.none), _lower_settle)
def settle(array: np.ndarray, first: Index, length: int, count: int, cells: np.ndarray) -> None:
    if length == 1:
        array[first] += cells.sum()
