"""Differences and integrals of samples along an axis."""

from collections.abc import Callable

import numpy as np

from enzpy.ir.nodes import ONE, ZERO, Const, Value, const
from enzpy.ir.types import FLOAT
from enzpy.library import arithmetic, lengths, operators, ordering, sharing, views
from enzpy.library.algorithms import calculus
from enzpy.library.arrays.arguments import (
    FALSE_,
    MINUS_ONE_,
    ONE_,
    as_axes,
    as_axis,
    as_vector,
    deliver,
    flag,
    require_same_kind,
)
from enzpy.library.arrays.reshaping import broadcast_view, swapped
from enzpy.library.context import Context
from enzpy.library.convert import as_index, as_typed
from enzpy.library.registry import call, composite, implements
from enzpy.library.storing import is_array_like, natural_element, to_array
from enzpy.library.values import (
    NONE,
    Array,
    Raises,
    Refusal,
    Scalar,
    Symbol,
    Tuple,
    is_none,
    literal,
)

_UNIT, _FULL_TURN = literal(1.0), literal(2 * np.pi)
_MOST_UNROLLED = 4

implements(calculus.difference)(composite(calculus.difference))


def _neighbours(c: Context, array: Array, axis: int) -> list[Array]:
    """All but the first along an axis, and all but the last."""
    count = lengths.shortened(c, array.shape[axis], 1)
    return [views.section(c, array, axis, first, count) for first in (ONE, ZERO)]


def _extended(c: Context, array: Array, axis: int, *ends: Symbol | None) -> Array:
    def part(end: Symbol) -> Array:
        given, slab = to_array(c, end), lengths.replaced(array.shape, axis, ONE)
        return given if given.rank else broadcast_view(c, given, slab)

    before, after = ([] if end is None else [part(end)] for end in ends)
    return call(c, np.concatenate, (*before, array, *after), axis) if before or after else array


@implements(np.diff)
def _diff(
    c: Context,
    a: Symbol,
    n: Symbol = ONE_,
    axis: Symbol = MINUS_ONE_,
    prepend: Symbol | None = None,
    append: Symbol | None = None,
) -> Symbol:
    count = as_index(c, n)
    if count is ZERO:
        return a
    c.raise_unless(c("ge", count, 0), ValueError, "order must be non-negative")
    array = to_array(c, a)
    if not array.rank:
        raise Raises(ValueError, "diff requires input that is at least one dimensional")
    along = as_axis(c, axis, array.rank)
    source = _extended(c, array, along, prepend, append)
    if source is not a:
        problem = "a computed `n` of 0 is not supported with a list, `prepend` or `append`"
        c.refuse_unless(c("ne", count, 0), problem, "Test for it with `if`.")
    result: Symbol = swapped(c, source, along, -1)
    if isinstance(count, Const) and count.value <= _MOST_UNROLLED:
        for _ in range(count.value):
            result = c.inline(calculus.difference, result)
    else:
        result = c.inline(calculus.repeated_difference, result, Scalar(count))
    return swapped(c, to_array(c, result), along, -1)


@implements(np.ediff1d)
def _ediff1d(c: Context, ary: Symbol, to_end: Symbol = NONE, to_begin: Symbol = NONE) -> Symbol:
    array = sharing.flat(c, to_array(c, ary))

    def part(end: Symbol) -> Array:
        given = to_array(c, end)
        require_same_kind(given.element, array.element)
        return views.copied(c, sharing.flat(c, given), array.element)

    ends = (None if is_none(end) else part(end) for end in (to_begin, to_end))
    return _extended(c, call(c, np.subtract, *_neighbours(c, array, 0)), 0, *ends)


def _real(c: Context, array: Array) -> Array:
    return views.copied_alike(c, array, FLOAT) if array.element.is_integer else array


def _slopes(c: Context, f: Array, axis: int, spacing: Symbol, edge_order: Value) -> Array:
    problem = "at least (edge_order + 1) elements are required for a numerical gradient"
    c.raise_unless(c("gt", f.shape[axis], edge_order), ValueError, problem)
    if natural_element(c, spacing).is_complex and not f.element.is_complex:
        raise Refusal("a complex spacing of real samples is not supported", "Make them complex.")
    formula: Callable[..., None] = calculus.even_gradient
    if is_array_like(spacing):
        formula, spacing = calculus.uneven_gradient, _real(c, as_vector(c, spacing, "a spacing"))
        problem = "when 1d, distances must match the length of the corresponding dimension"
        lengths.require_equal(c, spacing.shape[0], f.shape[axis], problem)
    type_ = f.element if f.element.is_float else FLOAT
    result = views.allocate(c, type_, f.shape, order=ordering.order_of(f))
    c.inline(
        formula, swapped(c, f, axis, -1), spacing, Scalar(edge_order), swapped(c, result, axis, -1)
    )
    return result


@implements(np.gradient)
def _gradient(
    c: Context, f: Symbol, *varargs: Symbol, axis: Symbol = NONE, edge_order: Symbol = ONE_
) -> Symbol:
    array = _real(c, to_array(c, f))
    axes, spacings = as_axes(c, axis, array.rank), varargs or (_UNIT,)
    if len(spacings) == 1 and not is_array_like(spacings[0]):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise Raises(TypeError, "invalid number of arguments")
    order = as_index(c, edge_order)
    c.raise_unless(c("le", order, 2), ValueError, "'edge_order' greater than 2 not supported")
    results = [_slopes(c, array, *pair, order) for pair in zip(axes, spacings, strict=True)]
    return results[0] if len(results) == 1 else Tuple(tuple(results))


@implements(np.trapezoid, vars(np).get("trapz"))
def _trapezoid(
    c: Context, y: Symbol, x: Symbol = NONE, dx: Symbol = _UNIT, axis: Symbol = MINUS_ONE_
) -> Symbol:
    heights = to_array(c, y)
    along = as_axis(c, axis, heights.rank)
    if not is_none(x):
        points = to_array(c, x)
        if points.rank == 1:
            points = views.permuted(
                c, points, [0 if a == along else None for a in range(heights.rank)]
            )
        dx = _diff(c, points, axis=axis)
    areas = call(c, np.multiply, dx, call(c, np.add, *_neighbours(c, heights, along)))
    return call(c, np.sum, call(c, np.divide, areas, 2.0), axis)


@implements(np.unwrap)
def _unwrap(
    c: Context,
    p: Symbol,
    discont: Symbol = NONE,
    axis: Symbol = MINUS_ONE_,
    *,
    period: Symbol = _FULL_TURN,
) -> Symbol:
    array, turn = to_array(c, p), as_typed(c, period)
    along, sample = as_axis(c, axis, array.rank), Scalar(const(0, array.element), weak=False)
    type_ = arithmetic.resolve(np.add, [sample, turn])[0]
    half = operators.binary(c, "div" if type_.is_float else "floordiv", turn, literal(2))
    result = views.allocate(c, type_, array.shape, order=ordering.order_of(array))
    source, target = (swapped(c, each, along, -1) for each in (array, result))
    c.inline(calculus.unwrap, source, discont, turn, half, target)
    return result


def _register_running(name: str, scan: Callable[..., object], identity: int) -> None:
    @implements(getattr(np, name, None))
    def meaning(
        c: Context,
        x: Symbol,
        /,
        *,
        axis: Symbol = NONE,
        dtype: Symbol = NONE,
        out: Symbol = NONE,
        include_initial: Symbol = FALSE_,
    ) -> Symbol:
        array = to_array(c, x)
        if array.rank > 1 and is_none(axis):
            raise Raises(ValueError, "an array with more than one dimension needs `axis`")
        if not flag(c, include_initial, "include_initial"):
            return call(c, scan, array, axis, dtype, out)
        found = call(c, scan, array, axis, dtype)
        along = 0 if is_none(axis) else as_axis(c, axis, found.rank)
        first = Scalar(const(identity, found.element), weak=False)
        return deliver(c, _extended(c, found, along, first, None), out, any_cast=True)


_register_running("cumulative_sum", np.cumsum, 0)
_register_running("cumulative_prod", np.cumprod, 1)
