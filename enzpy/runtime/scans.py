"""Questions about all the elements of a packed array."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from enzpy.runtime.primitive import primitive, returns
from enzpy.runtime.slots import I1, I64


def _lower_has_nonzero(context: Any, b: Any, signature: Any, args: Sequence[Any]) -> Any:
    array = context.make_array(signature.args[0])(context, b, args[0])
    found = cgutils.alloca_once_value(b, I1(0))
    with cgutils.for_range(b, array.nitems) as loop:
        item = b.load(b.gep(array.data, [loop.index]))
        with b.if_then(b.fcmp_unordered("!=", item, item.type(0))):
            b.store(I1(1), found)
            loop.do_break()
    return b.load(found)


@primitive(returns(types.boolean), _lower_has_nonzero)
def has_nonzero(packed: np.ndarray) -> bool:
    return bool(packed.any())


def _lower_holds_nan(context: Any, b: Any, signature: Any, args: Sequence[Any]) -> Any:
    array, dtype = (
        context.make_array(signature.args[0])(context, b, args[0]),
        signature.args[0].dtype,
    )
    prototype = ir.FunctionType(I64, [array.data.type, I64])
    function = cgutils.get_or_insert_function(b.module, prototype, f"enzpy_holds_nan_{dtype}")
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("noinline")
        _define_holds_nan(function, ir.IntType(dtype.bitwidth))
    return b.call(function, [array.data, array.nitems])


def _define_holds_nan(function: Any, mask: Any) -> None:
    """It never leaves early, so that it vectorises."""
    b, (data, count) = ir.IRBuilder(function.append_basic_block()), function.args
    found = cgutils.alloca_once_value(b, mask(0))
    with cgutils.for_range(b, count) as loop:
        item = b.load(b.gep(data, [loop.index]))
        b.store(b.or_(b.load(found), b.sext(b.fcmp_unordered("uno", item, item), mask)), found)
    b.ret(b.zext(cgutils.is_not_null(b, b.load(found)), I64))


@primitive(returns(types.int64), _lower_holds_nan)
def holds_nan(packed: np.ndarray) -> int:
    return int(np.isnan(packed).any())
