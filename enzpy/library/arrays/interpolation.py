"""`np.interp`."""

from collections.abc import Callable

import numpy as np

from enzpy.ir.nodes import Value
from enzpy.ir.types import FLOAT
from enzpy.library import lengths
from enzpy.library.algorithms import calculus
from enzpy.library.arrays.arguments import as_vector
from enzpy.library.arrays.elementwise import elementwise
from enzpy.library.complexes.components import of_parts
from enzpy.library.context import Context
from enzpy.library.convert import REAL_ADVICE, as_float
from enzpy.library.registry import call, implements
from enzpy.library.sequences import items_of
from enzpy.library.storing import natural_element, to_array
from enzpy.library.values import NONE, Refusal, Scalar, Symbol, is_none


@implements(np.interp)
def _interp(
    c: Context,
    x: Symbol,
    xp: Symbol,
    fp: Symbol,
    left: Symbol = NONE,
    right: Symbol = NONE,
    period: Symbol = NONE,
) -> Symbol:
    if any(natural_element(c, each).is_complex for each in (x, xp)):
        raise Refusal("`np.interp` at complex points is not supported", REAL_ADVICE)
    if natural_element(c, fp).is_complex:

        def of(part: Callable[..., object]) -> Symbol:
            given = (each if is_none(each) else call(c, part, each) for each in (fp, left, right))
            return call(c, np.interp, x, xp, *given, period)

        return elementwise(
            c, lambda re, im: of_parts(c, re.value, im.value), of(np.real), of(np.imag)
        )
    x, xp, fp = (call(c, np.asarray, each, FLOAT.numpy) for each in (x, xp, fp))
    knots, heights = as_vector(c, xp, "xp"), as_vector(c, fp, "fp")
    lengths.require_equal_shapes(c, knots.shape, heights.shape, "fp and xp differ in length")
    if not is_none(period):
        wrapped = items_of(c, c.inline(calculus.one_period, x, knots, heights, period))
        x, knots, heights = (to_array(c, each) for each in wrapped)
        left = right = NONE
    c.raise_unless(c("gt", knots.shape[0], 0), ValueError, "array of sample points is empty")
    ends = [end if is_none(end) else Scalar(as_float(c, end), weak=False) for end in (left, right)]

    def height(at: Symbol, following: Symbol) -> Value:
        return as_float(c, c.inline(calculus.interpolate, at, following, knots, heights, *ends))

    return elementwise(c, height, x, call(c, np.searchsorted, knots, x, "right"))
