"""Tests of whole arrays, and of whether values are complex."""

from dataclasses import replace
from functools import wraps

import numpy as np

from enzpy.ir.nodes import FALSE, Value
from enzpy.library import operators
from enzpy.library.arrays import pointwise  # noqa: F401  # for `np.isclose`
from enzpy.library.arrays.arguments import FALSE_, ZERO_
from enzpy.library.arrays.elementwise import elementwise
from enzpy.library.context import Context
from enzpy.library.convert import as_float, truth
from enzpy.library.registry import FUNCTIONS, call, implements
from enzpy.library.storing import natural_element, to_array
from enzpy.library.values import Array, Optional, Refusal, Scalar, Symbol, is_none, literal

_HUNDRED = literal(100)


@implements(np.allclose)
@wraps(FUNCTIONS[np.isclose])
def _allclose(c: Context, *args: Symbol, **options: Symbol) -> Symbol:
    return Scalar(truth(c, call(c, np.all, call(c, np.isclose, *args, **options))))


def _all_equal(c: Context, fits: Value, a: Array, b: Array, equal_nan: Value) -> Symbol:
    """False unless the shapes fit."""

    def matches(x: Scalar, y: Scalar) -> Value:
        both_nan = c("and", c("ne", x.value, x.value), c("ne", y.value, y.value))
        return c("or", call(c, np.equal, x, y).value, c("and", equal_nan, both_nan))

    if fits is FALSE:
        return FALSE_
    choice = c.branch(fits)
    with c.inside(choice.blocks[0]):
        found = truth(c, call(c, np.all, elementwise(c, matches, a, b)))
    return Scalar(choice.merge(found, FALSE))


@implements(np.array_equal)
def _array_equal(c: Context, a1: Symbol, a2: Symbol, equal_nan: Symbol = FALSE_) -> Symbol:
    if any(is_none(each) or isinstance(each, Optional) for each in (a1, a2)):
        raise Refusal("comparing an array with None is not supported", "Write `is None`.")
    a, b = to_array(c, a1), to_array(c, a2)
    if a.rank != b.rank:
        return FALSE_
    fits = c.all([c("eq", *pair) for pair in zip(a.shape, b.shape, strict=True)])
    return _all_equal(c, fits, a, replace(b, shape=a.shape), truth(c, equal_nan))


@implements(np.array_equiv)
def _array_equiv(c: Context, a1: Symbol, a2: Symbol) -> Symbol:
    a, b = to_array(c, a1), to_array(c, a2)
    pairs = zip(a.shape[::-1], b.shape[::-1], strict=False)
    fits = [c("or", c("eq", m, n), c("or", c("eq", m, 1), c("eq", n, 1))) for m, n in pairs]
    return _all_equal(c, c.all(fits), a, b, FALSE)


@implements(np.isreal)
def _isreal(c: Context, x: Symbol) -> Symbol:
    return operators.binary(c, "eq", call(c, np.imag, x), ZERO_)


@implements(np.iscomplex)
def _iscomplex(c: Context, x: Symbol) -> Symbol:
    return call(c, np.logical_not, _isreal(c, x))


@implements(np.isrealobj)
def _isrealobj(c: Context, x: Symbol) -> Symbol:
    return literal(not natural_element(c, x).is_complex)


@implements(np.iscomplexobj)
def _iscomplexobj(c: Context, x: Symbol) -> Symbol:
    return Scalar(c("not", truth(c, _isrealobj(c, x))))


@implements(np.real_if_close)
def _real_if_close(c: Context, a: Symbol, tol: Symbol = _HUNDRED) -> Symbol:
    """A dtype cannot depend on values, so this is only for those that are close."""
    array = to_array(c, a)
    if not array.element.is_complex:
        return array
    given, epsilon = as_float(c, tol), float(np.finfo(array.element.numpy).eps)
    limit = c("select", c("gt", given, 1), c("mul", given, epsilon), given)
    is_close = call(c, np.less, call(c, np.abs, call(c, np.imag, array)), limit)
    problem = "`np.real_if_close` of values that stay complex is not supported"
    c.refuse_unless(call(c, np.all, is_close).value, problem, "Leave it out, or take `.real`.")
    return call(c, np.real, array)
