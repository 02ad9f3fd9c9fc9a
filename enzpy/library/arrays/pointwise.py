"""Functions that act on each element, but are not ufuncs."""

from functools import partial

import numpy as np

from enzpy.ir.nodes import Value, const
from enzpy.ir.types import FLOAT, INT
from enzpy.library import arithmetic, composites
from enzpy.library.arrays.arguments import FALSE_, TRUE_, ZERO_, flag
from enzpy.library.arrays.elementwise import elementwise, like_a_ufunc
from enzpy.library.builtin import round_like_numpy
from enzpy.library.complexes.components import by_parts
from enzpy.library.context import Context
from enzpy.library.convert import as_real, as_scalar, as_typed, promoted, stored_as, truth
from enzpy.library.registry import FUNCTIONS, call, implements
from enzpy.library.storing import to_array
from enzpy.library.ufuncs import ON_SCALARS, operands_for
from enzpy.library.values import NONE, Array, Raises, Scalar, Symbol, is_none, literal

_RELATIVE, _ABSOLUTE = literal(1e-5), literal(1e-8)


def _strong(c: Context, x: Symbol) -> Scalar:
    return Scalar(as_typed(c, x).value, weak=False)


@implements(np.clip, method="clip", exact_layout=True)
def _clip(
    c: Context,
    a: Symbol,
    a_min: Symbol = NONE,
    a_max: Symbol = NONE,
    out: Symbol = NONE,
    *,
    min: Symbol = NONE,
    max: Symbol = NONE,
    where: Symbol = TRUE_,
) -> Symbol:
    if not (is_none(min) or is_none(a_min)) or not (is_none(max) or is_none(a_max)):
        raise Raises(ValueError, "pass either `a_min` and `a_max`, or `min` and `max`")
    bounds = a_min if is_none(min) else min, a_max if is_none(max) else max
    return like_a_ufunc(c, partial(_clipped, c), (a, *bounds), [out], where)


def _clipped(c: Context, a: Symbol, low: Symbol, high: Symbol) -> Symbol:
    x, bounds = _strong(c, a), {np.maximum: low, np.minimum: high}
    given = {f: _clip_bound(c, f, x, bound) for f, bound in bounds.items() if not is_none(bound)}
    for bound in given.values():  # NumPy promotes all three before it compares any
        x = Scalar(c.cast(x.value, arithmetic.resolve(np.maximum, [x, bound])[0]), weak=False)
    result: Symbol = x
    for ufunc, bound in given.items():
        result = ON_SCALARS[ufunc](c, result, bound)
    return result


def _clip_bound(c: Context, ufunc: np.ufunc, x: Scalar, bound: Symbol) -> Scalar:
    """A Python int may be out of range on the side where it clips nothing."""
    scalar = as_scalar(c, bound) if x.type.is_float else as_typed(c, bound)
    if not (x.type.is_integer and scalar.weak and scalar.type == INT):
        return scalar
    limits = np.iinfo(x.type.numpy)
    if ufunc is np.maximum:
        return Scalar(c("max", scalar.value, limits.min))
    return Scalar(c("min", scalar.value, min(limits.max, 2**63 - 1)))


@implements(np.nan_to_num, exact_layout=True)
def _nan_to_num(
    c: Context,
    x: Symbol,
    copy: Symbol = TRUE_,
    nan: Symbol = ZERO_,
    posinf: Symbol = NONE,
    neginf: Symbol = NONE,
) -> Symbol:
    out = x if isinstance(x, Array) and not flag(c, copy, "copy") else NONE
    return like_a_ufunc(c, partial(_finite, c), (x, nan, posinf, neginf), [out])


def _finite(c: Context, x: Symbol, nan: Symbol, posinf: Symbol, neginf: Symbol) -> Symbol:
    scalar = _strong(c, x)
    if not scalar.type.is_float:
        return scalar
    type_, largest = scalar.type.part, float(np.finfo(scalar.type.numpy).max)

    def finite(value: Value) -> Value:
        result = c("select", c("ne", value, value), stored_as(c, as_real(c, nan), type_), value)
        for sign, given in ((1, posinf), (-1, neginf)):
            instead = sign * largest if is_none(given) else stored_as(c, as_real(c, given), type_)
            result = c("select", c("eq", value, sign * np.inf), instead, result)
        return result

    return Scalar(by_parts(c, finite, scalar.value), weak=False)


FUNCTIONS[np.isposinf] = lambda c, x, out=NONE: call(c, np.equal, x, np.inf, out=out)
FUNCTIONS[np.isneginf] = lambda c, x, out=NONE: call(c, np.equal, x, -np.inf, out=out)
FUNCTIONS[np.fix] = lambda c, x, out=NONE: call(c, np.trunc, x, out=out)


@implements(np.where, exact_layout=True)
def _where(
    c: Context, condition: Symbol, x: Symbol | None = None, y: Symbol | None = None, /
) -> Symbol:
    if x is None and y is None:
        return call(c, np.nonzero, condition)
    if x is None or y is None:
        raise Raises(ValueError, "either both or neither of x and y should be given")

    def chosen(test: Symbol, *sides: Symbol) -> Value:
        pair = operands_for(c, np.maximum, sides)
        to = arithmetic.resolve(np.maximum, pair)[0]
        return c("select", truth(c, as_scalar(c, test)), *(promoted(c, side, to) for side in pair))

    return elementwise(c, chosen, condition, x, y)


@implements(np.round, np.around, method="round")
def _round(c: Context, a: Symbol, decimals: Symbol = ZERO_, out: Symbol = NONE) -> Symbol:
    def rounded(part: Value) -> Value:
        return round_like_numpy(c, Scalar(part, weak=False), decimals).value

    return like_a_ufunc(c, lambda x: by_parts(c, rounded, as_typed(c, x).value), [a], [out])


@implements(np.angle)
def _angle(c: Context, z: Symbol, deg: Symbol = FALSE_) -> Symbol:
    array = to_array(c, z)
    im = call(c, np.imag, array) if array.element.is_complex else ZERO_
    factor = c("select", truth(c, deg), const(180 / np.pi, FLOAT), 1)
    return call(c, np.multiply, call(c, np.arctan2, im, call(c, np.real, array)), factor)


@implements(np.sinc)
def _sinc(c: Context, x: Symbol) -> Symbol:
    def sinc(item: Symbol) -> Symbol:
        return c.inline(composites.sinc, Scalar(as_scalar(c, item).value, weak=False))

    return like_a_ufunc(c, sinc, [x], [])


@implements(np.isclose)
def _isclose(
    c: Context,
    a: Symbol,
    b: Symbol,
    rtol: Symbol = _RELATIVE,
    atol: Symbol = _ABSOLUTE,
    equal_nan: Symbol = FALSE_,
) -> Symbol:
    def isclose(*items: Symbol) -> Symbol:
        x, y, *options = (as_scalar(c, item) for item in items)
        y = y if y.type.is_float else Scalar(c.cast(y.value, FLOAT), y.weak)  # lest `x - y` wrap
        return c.inline(composites.numpy_isclose, x, y, *options)

    return like_a_ufunc(c, isclose, (a, b, rtol, atol, equal_nan), [])
