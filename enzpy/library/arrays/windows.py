"""Views in which one element appears at several indices."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from enzpy.ir.nodes import FALSE
from enzpy.library import lengths, views
from enzpy.library.arrays.arguments import FALSE_, as_axis_list, flag
from enzpy.library.arrays.reshaping import broadcast_view
from enzpy.library.context import Context
from enzpy.library.creation import as_shape
from enzpy.library.registry import implements
from enzpy.library.storing import to_array
from enzpy.library.values import NONE, Array, Raises, Refusal, Symbol, Tuple, literal


def broadcast_together(c: Context, arrays: Sequence[Array]) -> list[Array]:
    """One that is stretched is read-only. NumPy only warns, but means to forbid writing."""
    shape = lengths.broadcast_shapes(c, [array.shape for array in arrays])

    def stretched(array: Array) -> Array:
        if array.rank == len(shape) and all(map(lengths.same, array.shape, shape)):
            return array
        is_whole = c("eq", views.size(c, array), lengths.product(c, shape))
        writable = c("and", array.writable, is_whole)
        return replace(broadcast_view(c, array, shape), writable=writable, order_known=False)

    return list(map(stretched, arrays))


@implements(np.broadcast_arrays)
def _broadcast_arrays(c: Context, *args: Symbol) -> Symbol:
    return Tuple(tuple(broadcast_together(c, [to_array(c, arg) for arg in args])))


@implements(np.broadcast_shapes)
def _broadcast_shapes(c: Context, *args: Symbol) -> Symbol:
    return literal(lengths.broadcast_shapes(c, [tuple(as_shape(c, arg)) for arg in args]))


@implements(sliding_window_view)
def _sliding_window_view(
    c: Context, x: Symbol, window_shape: Symbol, axis: Symbol = NONE, *, writeable: Symbol = FALSE_
) -> Symbol:
    if flag(c, writeable, "writeable"):
        raise Refusal("`writeable` windows are not supported", "Write to slices of the array.")
    array, widths = to_array(c, x), as_shape(c, window_shape)
    axes, shape = as_axis_list(c, axis, array.rank), list(array.shape)
    if len(axes) != len(widths):
        raise Raises(ValueError, "`window_shape` must have a length for each axis")
    for each, width in zip(axes, widths, strict=True):
        problem = "window shape cannot be larger than input array shape"
        c.raise_unless(c("le", width, shape[each]), ValueError, problem)
        shape[each] = c("sub", shape[each], c("sub", width, 1))
    new = [([each], n) for each, n in (*enumerate(shape), *zip(axes, widths, strict=True))]
    return replace(views.combined(c, array, new), writable=FALSE, order_known=False)
