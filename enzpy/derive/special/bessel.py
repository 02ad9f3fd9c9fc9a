"""Bessel functions. None has a derivative by its order."""

from collections.abc import Callable
from math import factorial

from enzpy.derive.special.rules import Rules, refuse
from enzpy.ir.terms import Term, exp, polynomial, sign, special, where

_FIRST_OVER_X = [1 / (2 * 4**k * factorial(k) * factorial(k + 1)) for k in range(10)]
_ASYMPTOTIC_TERMS = 14


def _by_order(r: Term, v: Term, x: Term) -> Term:
    refuse(v, "the derivative of a Bessel function by its order")


def _over_x(r: Term, x: Term, square: Term, scale: Term | float = 1) -> Term:
    """`r / x` for a function of order 1. Near 0 it is a series in `square`."""
    return where(abs(x) < 1, polynomial(square, _FIRST_OVER_X) * scale, r / x)


def _neighbours(name: str, below: float, above: float) -> Callable[[Term, Term, Term], Term]:
    return lambda r, v, x: below * special(name, v - 1, x) + above * special(name, v + 1, x)


def _scaled(r: Term, v: Term, x: Term, near: Term, grows: bool) -> Term:
    """The slope of a scaled function. `near` cancels far out, where an asymptotic series holds."""
    coefficients = [v.like(1)]
    for k in range(1, _ASYMPTOTIC_TERMS):
        ratio = (4 * v * v - (2 * k - 1) ** 2) * ((-1 if grows else 1) / (8 * k))
        coefficients.append(coefficients[-1] * ratio)
    step, weighted = 1 / abs(x), [(k + 0.5) * c for k, c in enumerate(coefficients)]
    far = -r / x * polynomial(step, weighted) / polynomial(step, coefficients)
    return where(abs(x) > 50 + 2 * v * v, far, near)


def _growing(r: Term, v: Term, x: Term, unscaled: Term) -> Term:
    return _scaled(r, v, x, unscaled - sign(x) * r, grows=True)


def _decaying(r: Term, v: Term, x: Term, unscaled: Term) -> Term:
    return _scaled(r, v, x, unscaled + r, grows=False)


def _i1e(r: Term, x: Term) -> Term:
    return _growing(r, x.like(1), x, special("i0e", x) - _over_x(r, x, x * x, exp(-abs(x))))


def _ive(r: Term, v: Term, x: Term) -> Term:
    return _growing(r, v, x, _neighbours("ive", 0.5, 0.5)(r, v, x))


def _kve(r: Term, v: Term, x: Term) -> Term:
    return _decaying(r, v, x, _neighbours("kve", -0.5, -0.5)(r, v, x))


RULES: Rules = {
    "j0": (lambda r, x: -special("j1", x),),
    "j1": (lambda r, x: special("j0", x) - _over_x(r, x, -x * x),),
    "y0": (lambda r, x: -special("y1", x),),
    "y1": (lambda r, x: special("y0", x) - r / x,),
    "i0": (lambda r, x: special("i1", x),),
    "i1": (lambda r, x: special("i0", x) - _over_x(r, x, x * x),),
    "k0": (lambda r, x: -special("k1", x),),
    "k1": (lambda r, x: -special("k0", x) - r / x,),
    "i0e": (lambda r, x: _growing(r, x.like(0), x, special("i1e", x)),),
    "i1e": (_i1e,),
    "k0e": (lambda r, x: _decaying(r, x.like(0), x, -special("k1e", x)),),
    "k1e": (lambda r, x: _decaying(r, x.like(1), x, -special("k0e", x) - r / x),),
    "jv": (_by_order, _neighbours("jv", 0.5, -0.5)),
    "yv": (_by_order, _neighbours("yv", 0.5, -0.5)),
    "iv": (_by_order, _neighbours("iv", 0.5, 0.5)),
    "kv": (_by_order, _neighbours("kv", -0.5, -0.5)),
    "ive": (_by_order, _ive),
    "kve": (_by_order, _kve),
    # These two truncate their order.
    "yn": (None, _neighbours("yn", 0.5, -0.5)),
    "kn": (None, _neighbours("kn", -0.5, -0.5)),
}
