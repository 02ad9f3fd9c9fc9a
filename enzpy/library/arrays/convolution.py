"""`np.convolve` and `np.correlate`."""

from functools import partial

import numpy as np

from enzpy.ir.nodes import ONE, ZERO, Value
from enzpy.library import folding, views
from enzpy.library.arrays.arguments import as_vector, one_of
from enzpy.library.arrays.products import common_type
from enzpy.library.arrays.reductions import arithmetic_code
from enzpy.library.complexes.components import conjugated
from enzpy.library.context import Context, known
from enzpy.library.registry import implements
from enzpy.library.storing import to_array
from enzpy.library.values import Array, Static, Symbol

_MODES = ("valid", "same", "full")
_VALID, _FULL = Static("valid"), Static("full")
_BLOCK = 1024  # this much of the result stays in the cache while every tap is added to it


def _add_taps(c: Context, result: Array, first: Value, signal: Array, taps: Array) -> None:
    """Add the full convolution from element `first` on, as one shifted `signal` for each tap."""
    type_, length = result.element, result.shape[0]
    blocks = c("floordiv", c("add", length, _BLOCK - 1), _BLOCK)
    with c.nest([blocks, taps.shape[0]], mark="serial") as (block, j):
        begin, shift = c("mul", block, _BLOCK, exact=True), c("sub", j, first)
        end = c("min", c("add", begin, _BLOCK), length)
        tap = c.cast(views.read(c, taps, [j]).value, type_)
        loop = c.for_loop(c("max", begin, shift), c("min", end, c("add", signal.shape[0], shift)))
        with c.inside(loop.body):
            x = c.cast(views.read(c, signal, [c("sub", loop.counter, shift)]).value, type_)
            term = c(arithmetic_code("mul", type_), tap, x)
            add = partial(c, arithmetic_code("add", type_))
            folding.merge_into(c, result, [loop.counter], term, add)


def _convolved(c: Context, a: Array, v: Array, mode: Symbol, leans_right: bool = False) -> Array:
    """`leans_right` says where an even `a` centres the mode "same" on a longer `v`."""
    number = known(c, mode, "`mode`")
    chosen = _MODES[number] if number in (0, 1, 2) else one_of(c, mode, "mode", _MODES)
    (n,), (m,) = a.shape, v.shape
    c.raise_unless(c("gt", c("min", n, m), 0), ValueError, "the operands cannot be empty")
    overhang, longer, is_swapped = c("sub", c("min", n, m), 1), c("max", n, m), c("lt", n, m)
    if chosen == "full":
        first: Value = ZERO
        length = c("add", longer, overhang)
    elif chosen == "same":
        lean = c("select", is_swapped, ONE, ZERO) if leans_right else ZERO
        first, length = c("floordiv", c("add", overhang, lean), 2), longer
    else:
        first, length = overhang, c("sub", longer, overhang)
    result = views.allocate(c, common_type(a, v), [length], zeroed=True)
    for block, pair in zip(c.branch(is_swapped).blocks, ((v, a), (a, v)), strict=True):
        with c.inside(block):
            _add_taps(c, result, first, *pair)
    return result


@implements(np.convolve)
def _convolve(c: Context, a: Symbol, v: Symbol, mode: Symbol = _FULL) -> Symbol:
    arrays = (to_array(c, a), to_array(c, v))
    x, y = (
        as_vector(c, z if z.rank else views.permuted(c, z, [None]), "an operand") for z in arrays
    )
    return _convolved(c, x, y, mode)


@implements(np.correlate)
def _correlate(c: Context, a: Symbol, v: Symbol, mode: Symbol = _VALID) -> Symbol:
    x, y = as_vector(c, a, "a"), as_vector(c, v, "v")
    return _convolved(c, x, views.flipped(c, conjugated(c, y), [0]), mode, leans_right=True)
