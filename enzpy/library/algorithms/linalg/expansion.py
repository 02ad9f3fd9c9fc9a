"""Gives a value from LAPACK its derivatives, to the order that will be taken."""

from collections.abc import Callable
from typing import Any

import numpy as np

from enzpy.library.algorithms.tools import carried, gauss_rule, orders
from enzpy.marks.annotations import stop_gradient


def solved(inverse: Callable[[Any], Any], b: Any, change: Callable[[Any], Any]) -> Any:
    """The `x` of `a @ x == b`, from `inverse`, a solver that does not vary with `a`.

    `change(x)` is `variation(a) @ x`. Each correction is exact to one more order.
    """
    x = value = inverse(stop_gradient(b))
    for _ in (None,) * orders():
        x = carried(value, inverse(b - change(x)))
    return x


def by_slopes(values: tuple[Any, ...], slopes: Callable[..., tuple[Any, ...]]) -> Any:
    """`slopes(*values)` are the derivatives of `values` along the variation of the operand.

    Each value is the integral of its slope from the operand to its neighbour, by a rule that is
    exact to the order wanted. Reverse mode transposes the formula, so no adjoint is written.
    """
    return _integrated(values, slopes, orders(), 1.0)


def _integrated(values: tuple[Any, ...], slopes: Any, order: int, end: float) -> Any:
    if order == 0:
        return values
    totals: Any = None
    for node, weight in gauss_rule(order - 1):
        found = slopes(*_integrated(values, slopes, order - 1, end * node))
        terms = found if end * weight == 1 else [end * weight * x for x in found]
        totals = terms if totals is None else [x + y for x, y in zip(totals, terms, strict=True)]
    return tuple([carried(x, total) for x, total in zip(values, totals, strict=True)])


def undefined(like: Any, change: Any) -> Any:
    """A slope that is NaN unless nothing moves or nothing depends on it."""
    return np.full_like(like, np.nan) * (change * np.nan).sum()
