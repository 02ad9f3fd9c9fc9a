"""`np.abs(z) ** 2` of an array. It has no kink, so its derivatives must not go through one."""

from collections.abc import Sequence

import numpy as np

from enzpy.ir import opcodes
from enzpy.library.complexes.components import squared_magnitudes
from enzpy.library.context import Context
from enzpy.library.values import Array, Symbol, literal

_TWOS = (literal(2), literal(2.0))


def note(c: Context, ufunc: np.ufunc, args: Sequence[Symbol], result: Symbol) -> None:
    """Remember where a new array of magnitudes came from."""
    source = args[0]
    is_inexact = isinstance(source, Array) and source.element.is_float
    if ufunc is np.absolute and is_inexact and isinstance(result, Array):
        assert isinstance(source, Array)
        c.magnitudes[result] = source, c.block.ops[-1]


def squared(c: Context, ufunc: np.ufunc, args: Sequence[Symbol]) -> Array | None:
    """The result, if this squares such an array before anything can have been written."""
    is_square = ufunc is np.square or (ufunc is np.power and args[1] in _TWOS)
    if not is_square or not isinstance(args[0], Array) or args[0] not in c.magnitudes:
        return None
    source, made = c.magnitudes[args[0]]
    latest = next(
        (op for op in reversed(c.block.ops) if op is made or op.code not in opcodes.PURE), None
    )
    return squared_magnitudes(c, source) if latest is made else None
