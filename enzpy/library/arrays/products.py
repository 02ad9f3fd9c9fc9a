"""`@`, `dot` and `tensordot`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from enzpy.ir.types import ScalarType
from enzpy.library import lengths, views
from enzpy.library.arrays.arguments import as_out, deliver, normalised_axis, require_same_kind
from enzpy.library.arrays.contraction import Factor, contract
from enzpy.library.context import Context, known
from enzpy.library.creation import element_type
from enzpy.library.registry import call, implements
from enzpy.library.storing import to_array
from enzpy.library.values import NONE, Array, Raises, Scalar, Symbol, is_none, literal, scalar_type

_TWO = literal(2)


def common_type(*arrays: Array) -> ScalarType:
    return scalar_type(np.result_type(*(array.element.numpy for array in arrays)))


def product_type(c: Context, dtype: Symbol, *arrays: Array) -> ScalarType:
    type_ = element_type(c, dtype, common_type(*arrays))
    for array in arrays:
        require_same_kind(array.element, type_)
    return type_


def matched(
    c: Context, a: Array, b: Array, pairs: Sequence[tuple[int, int]]
) -> tuple[Array, Array]:
    """The two arrays, once each pair of their axes is checked to have one length."""
    first, second = list(a.shape), list(b.shape)
    for x, y in pairs:
        problem = "the shapes of a product's operands are not aligned"
        first[x] = second[y] = lengths.require_equal(c, first[x], second[y], problem)
    return replace(a, shape=tuple(first)), replace(b, shape=tuple(second))


@implements(np.matmul, np.linalg.matmul)
def _matmul(
    c: Context, x1: Symbol, x2: Symbol, /, out: Symbol = NONE, *, dtype: Symbol = NONE
) -> Symbol:
    a, b = to_array(c, x1), to_array(c, x2)
    if not a.rank or not b.rank:
        raise Raises(ValueError, "matmul: an operand does not have enough dimensions")
    a, b = matched(c, a, b, [(-1, -min(b.rank, 2))])
    rows, columns = ["i"] * (a.rank > 1), ["j"] * (b.rank > 1)
    factors = [
        Factor(a, [*range(2 - a.rank, 0), *rows, "k"]),
        Factor(b, [*range(2 - b.rank, 0), "k", *columns]),
    ]
    output = [*range(2 - max(a.rank, b.rank), 0), *rows, *columns]
    return deliver(c, contract(c, factors, output, product_type(c, dtype, a, b)), out)


def summed_over(c: Context, a: Array, b: Array, pairs: Sequence[tuple[int, int]]) -> Array | Scalar:
    """The product's axes are those of `a`, then of `b`, that are in none of the pairs."""
    a, b = matched(c, a, b, pairs)
    twins = {y: x for x, y in pairs}
    labels = [twins.get(axis, a.rank + axis) for axis in range(b.rank)]
    output = [x for x in (*range(a.rank), *labels) if x not in twins.values()]
    return contract(c, [Factor(a, range(a.rank)), Factor(b, labels)], output, common_type(a, b))


@implements(np.dot, method="dot")
def _dot(c: Context, a: Symbol, b: Symbol, out: Symbol = NONE) -> Symbol:
    x, y = to_array(c, a), to_array(c, b)
    if not x.rank or not y.rank:
        return deliver(c, call(c, np.multiply, x, y), out)
    if not is_none(out):
        target, problem = as_out(c, out), "`out` must have the result's dtype, and be in C order"
        if target.element != common_type(x, y):
            raise Raises(ValueError, problem)
        c.raise_unless(views.is_contiguous(c, target), ValueError, problem)
    return deliver(c, summed_over(c, x, y, [(x.rank - 1, max(y.rank - 2, 0))]), out)


@implements(np.tensordot, np.linalg.tensordot)
def _tensordot(c: Context, a: Symbol, b: Symbol, axes: Symbol = _TWO) -> Symbol:
    x, y, given = to_array(c, a), to_array(c, b), known(c, axes, "`axes`")
    sides: Any = given if type(given) is tuple else (tuple(range(-given, 0)), tuple(range(given)))
    first, second = (
        [normalised_axis(axis, array.rank) for axis in (side if type(side) is tuple else (side,))]
        for side, array in zip(sides, (x, y), strict=False)
    )
    if not len(first) == len(second) == len(set(first)) == len(set(second)):
        raise Raises(ValueError, "shape-mismatch for sum")
    return to_array(c, summed_over(c, x, y, list(zip(first, second, strict=True))))
