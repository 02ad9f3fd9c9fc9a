"""The functions of `np.polynomial`, whose coefficients start with the lowest degree."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.polynomial import chebyshev, hermite, hermite_e, laguerre, legendre, polynomial

from enzpy.ir.nodes import ZERO
from enzpy.ir.types import BOOL, INT
from enzpy.library import lengths, views
from enzpy.library.algorithms import polynomials
from enzpy.library.arrays.arguments import FALSE_, ONE_, TRUE_, ZERO_, as_axis, as_vector, flag
from enzpy.library.arrays.polynomials import as_coefficients, as_inexact, evaluated
from enzpy.library.context import Context
from enzpy.library.convert import as_index, as_scalar, present
from enzpy.library.registry import Meaning, call, composite, implements
from enzpy.library.storing import common_element, to_array
from enzpy.library.values import Array, Scalar, Static, Symbol, literal

_FAMILIES = {
    "poly": polynomial,
    "cheb": chebyshev,
    "leg": legendre,
    "lag": laguerre,
    "herm": hermite,
    "herme": hermite_e,
}

# NumPy calls the coefficients `c`, so here the context is `context`.

implements(polynomials.recurrence)(composite(polynomials.recurrence))


def _inexact(c: Context, values: Symbol) -> Array:
    return as_inexact(c, call(c, np.atleast_1d, values))


def _value(
    family: Static, context: Context, x: Symbol, c: Symbol, tensor: Symbol = TRUE_
) -> Symbol:
    x, series = present(context, x), _inexact(context, c)
    context.raise_unless(context("gt", series.shape[0], 0), IndexError, "there are no coefficients")
    points = to_array(context, x)
    points = views.copied(context, points, INT) if points.element == BOOL else points
    if flag(context, tensor, "tensor"):
        series = views.permuted(context, series, [*range(series.rank), *[None] * points.rank])
    is_weak = not isinstance(x, Array) and not points.rank and as_scalar(context, x).weak
    type_ = common_element(context, [series, x if is_weak else points])

    def formula(line: Array, at: Scalar) -> Symbol:
        typed = Scalar(context.cast(at.value, type_), weak=False)
        return context.inline(polynomials.series_value, family, line, typed)

    return evaluated(context, series, points, formula)


def _nested(c: Context, family: Static, is_grid: bool, series: Symbol, *points: Symbol) -> Symbol:
    if not is_grid:
        first, *others = (to_array(c, each) for each in points)
        points = (first, *others)
        for other in others:
            lengths.require_equal_shapes(c, first.shape, other.shape, "the points are incompatible")
    for number, x in enumerate(points):
        series = _value(family, c, x, series, TRUE_ if is_grid or not number else FALSE_)
    return series


def _in_2d(
    is_grid: bool, family: Static, context: Context, x: Symbol, y: Symbol, c: Symbol
) -> Symbol:
    return _nested(context, family, is_grid, c, x, y)


def _in_3d(
    is_grid: bool, family: Static, context: Context, x: Symbol, y: Symbol, z: Symbol, c: Symbol
) -> Symbol:
    return _nested(context, family, is_grid, c, x, y, z)


def _vander(family: Static, c: Context, x: Symbol, deg: Symbol) -> Symbol:
    points, count = _inexact(c, x), c("add", as_index(c, deg), 1)
    c.raise_unless(c("gt", count, 0), ValueError, "deg must be non-negative")
    result = views.allocate(
        c, points.element, (*points.shape, count), order=(points.rank, *range(points.rank))
    )
    with c.nest(points.shape) as index:
        line = views.line(c, result, [*index, ZERO], points.rank)
        c.inline(polynomials.basis, family, views.read(c, points, index), line)
    return result


def _derivative(
    family: Static,
    context: Context,
    c: Symbol,
    m: Symbol = ONE_,
    scl: Symbol = ONE_,
    axis: Symbol = ZERO_,
) -> Symbol:
    series, order = views.copied(context, _inexact(context, c)), as_index(context, m)
    context.raise_unless(context("ge", order, 0), ValueError, "the order must be non-negative")
    along, scale = as_axis(context, axis, series.rank), as_scalar(context, scl)
    with context.nest(series.shape, [a for a in range(series.rank) if a != along]) as index:
        line = views.line(context, series, index, along)
        context.inline(polynomials.series_derivative, family, line, Scalar(order), scale)
    length = series.shape[along]
    left = context("min", context("max", context("sub", length, order), 1), length)
    return views.copied(context, views.section(context, series, along, ZERO, left))


def _reversed(c: Context, p: Symbol) -> Array:
    return views.flipped(c, to_array(c, p), [0])


def _trimmed(c: Context, highest_first: Symbol) -> Array:
    return to_array(c, c.inline(polynomials.without_leading_zeros, highest_first))


def _combined(function: Callable[..., object], c: Context, c1: Symbol, c2: Symbol) -> Symbol:
    """NumPy drops the highest terms while they are zero, from the operands and the result."""
    pair = [as_inexact(c, as_coefficients(c, each)) for each in (c1, c2)]
    for each in pair:
        c.raise_unless(c("gt", each.shape[0], 0), ValueError, "Coefficient array is empty")
    result = call(c, function, *(_reversed(c, each) for each in pair))
    return views.copied(c, _reversed(c, _trimmed(c, result)))


@implements(polynomial.polyfromroots)
def _from_roots(c: Context, roots: Symbol) -> Symbol:
    given = as_inexact(c, as_vector(c, roots, "roots"))
    if given.element.is_complex:
        problem = "`polyfromroots` of no complex roots is not supported: its dtype is then real"
        c.refuse_unless(c("gt", given.shape[0], 0), problem, "Test for that case with `if`.")
    found = c.inline(polynomials.from_roots, given)
    return views.copied(c, _reversed(c, found), common_element(c, [found, literal(np.float64(0))]))


implements(polynomial.polymul)(partial(_combined, np.polymul))
for _prefix, _module in _FAMILIES.items():
    _meanings: dict[str, Meaning] = {
        "val": _value,
        "val2d": partial(_in_2d, False),
        "val3d": partial(_in_3d, False),
        "grid2d": partial(_in_2d, True),
        "grid3d": partial(_in_3d, True),
        "vander": _vander,
        "der": _derivative,
    }
    for _suffix, _meaning in _meanings.items():
        implements(getattr(_module, _prefix + _suffix))(partial(_meaning, Static(_prefix)))
    implements(getattr(_module, f"{_prefix}add"))(partial(_combined, np.polyadd))
    implements(getattr(_module, f"{_prefix}sub"))(partial(_combined, np.polysub))
