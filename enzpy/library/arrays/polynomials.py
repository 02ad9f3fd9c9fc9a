"""`np.polyval` and its kin, whose coefficients start with the highest power."""

from collections.abc import Callable
from functools import partial

import numpy as np

from enzpy.ir.nodes import ONE, ZERO, Value, const
from enzpy.ir.types import FLOAT
from enzpy.library import lengths, views
from enzpy.library.algorithms import polynomials
from enzpy.library.arrays.arguments import ONE_, as_vector
from enzpy.library.arrays.products import common_type
from enzpy.library.context import Context
from enzpy.library.convert import as_index, as_scalar
from enzpy.library.registry import call, implements
from enzpy.library.storing import to_array
from enzpy.library.values import NONE, Array, Raises, Refusal, Scalar, Symbol, is_none, literal


def evaluated(
    c: Context, coefficients: Array, x: Array, formula: Callable[[Array, Scalar], Symbol]
) -> Array | Scalar:
    """`formula(line, x)` for the lines along the first axis. The others broadcast with `x`."""
    others = coefficients.shape[1:]
    shape = lengths.broadcast_shapes(c, [others, x.shape])

    def item(index: list[Value]) -> Value:
        line = views.line(c, coefficients, [ZERO, *lengths.spread(c, index, shape, others)], 0)
        return as_scalar(c, formula(line, views.read_broadcast(c, x, index, shape))).value

    return views.scalar_if_0d(c, views.tabulate(c, shape, item))


def as_coefficients(c: Context, p: Symbol) -> Array:
    return as_vector(c, call(c, np.atleast_1d, p), "a polynomial")


def padded_to_match(c: Context, a: Array, b: Array) -> list[Symbol]:
    length = Scalar(c("max", a.shape[0], b.shape[0]))
    return [c.inline(polynomials.with_length, each, length) for each in (a, b)]


@implements(np.polyval)
def _polyval(c: Context, p: Symbol, x: Symbol) -> Symbol:
    coefficients, points = to_array(c, p), to_array(c, x)
    if not coefficients.rank:
        raise Raises(TypeError, "iteration over a 0-d array")
    if coefficients.element.is_complex and not points.element.is_complex:
        problem = "`np.polyval` of no complex coefficients is not supported: its dtype is then real"
        c.refuse_unless(c("gt", coefficients.shape[0], 0), problem, "Test for that case with `if`.")
    zero = Scalar(const(0, common_type(coefficients, points)), weak=False)
    return evaluated(c, coefficients, points, lambda *at: c.inline(polynomials.horner, *at, zero))


def _plain(c: Context, p: Symbol) -> Array:
    array = to_array(c, p)
    if array.rank != 1:
        raise Refusal(f"{array.describe()} is not supported here", "Pass a 1-D array.")
    return array


@implements(np.polyder)
def _polyder(c: Context, p: Symbol, m: Symbol = ONE_) -> Symbol:
    array, order = _plain(c, p), as_index(c, m)
    return array if order is ZERO else c.inline(polynomials.derivative, array, Scalar(order))


@implements(np.polyint)
def _polyint(c: Context, p: Symbol, m: Symbol = ONE_, k: Symbol = NONE) -> Symbol:
    constants = as_coefficients(c, literal(0.0) if is_none(k) else k)
    array, order = _plain(c, p), as_index(c, m)
    return (
        array if order is ZERO else c.inline(polynomials.integral, array, Scalar(order), constants)
    )


def _termwise(ufunc: np.ufunc, c: Context, a1: Symbol, a2: Symbol) -> Symbol:
    return call(
        c, ufunc, *padded_to_match(c, *(_plain(c, call(c, np.atleast_1d, a)) for a in (a1, a2)))
    )


implements(np.polyadd)(partial(_termwise, np.add))
implements(np.polysub)(partial(_termwise, np.subtract))


@implements(np.polymul)
def _polymul(c: Context, a1: Symbol, a2: Symbol) -> Symbol:
    def factor(p: Symbol) -> Symbol:
        array = as_coefficients(c, p)
        filled = c.inline(polynomials.with_length, array, Scalar(c("max", array.shape[0], ONE)))
        return c.inline(polynomials.without_leading_zeros, filled)

    return call(c, np.convolve, factor(a1), factor(a2))


def as_inexact(c: Context, array: Array) -> Array:
    return array if array.element.is_float else views.copied(c, array, FLOAT)


@implements(np.poly)
def _poly(c: Context, seq_of_zeros: Symbol) -> Symbol:
    roots = _plain(c, seq_of_zeros)
    problem = "`np.poly` of no roots is not supported: it is a float, and not an array"
    c.refuse_unless(c("gt", roots.shape[0], 0), problem, "Test for that case with `if`.")
    return c.inline(polynomials.from_roots, as_inexact(c, roots))
