"""Ranges, weighted averages and covariances."""

from dataclasses import replace

import numpy as np

from enzpy.ir.nodes import FALSE, Value, const
from enzpy.ir.types import BOOL, COMPLEX, FLOAT
from enzpy.library import lengths, views
from enzpy.library.algorithms import statistics
from enzpy.library.arrays.arguments import FALSE_, TRUE_, as_axes, flag, require_all
from enzpy.library.arrays.elementwise import elementwise
from enzpy.library.arrays.products import common_type
from enzpy.library.arrays.reductions import Reduction
from enzpy.library.context import Context
from enzpy.library.convert import truth
from enzpy.library.creation import element_type
from enzpy.library.registry import call, implements
from enzpy.library.storing import to_array
from enzpy.library.values import NONE, Array, Raises, Refusal, Scalar, Symbol, Tuple, is_none


@implements(np.ptp)
def _ptp(
    c: Context, a: Symbol, axis: Symbol = NONE, out: Symbol = NONE, keepdims: Symbol = FALSE_
) -> Symbol:
    ends = (call(c, end, a, axis, keepdims=keepdims) for end in (np.max, np.min))
    return call(c, np.subtract, *ends, out=out)


def _aligned(c: Context, weights: Array, array: Array, axis: Symbol) -> Array:
    """Weights have the shape of the array, or of the axes that are averaged."""
    problem = "Shape of weights must be consistent with shape of a along specified axis."
    if is_none(axis):
        problem = "Axis must be specified when shapes of a and weights differ."
        pairs = zip(weights.shape, array.shape, strict=False)
        alike = [const(weights.rank == array.rank, BOOL), *(c("eq", *pair) for pair in pairs)]
        c.raise_unless(c.all(alike), TypeError, problem)
    axes = as_axes(c, axis, array.rank)
    if weights.rank == array.rank:
        if len(axes) == array.rank and list(axes) != sorted(axes):
            raise Refusal(
                "weights over all axes out of order are not supported", "Leave `axis` out."
            )
        return replace(
            weights, shape=lengths.require_equal_shapes(c, array.shape, weights.shape, problem)
        )
    shape = lengths.require_equal_shapes(
        c, tuple(array.shape[a] for a in axes), weights.shape, problem
    )
    places = [axes.index(a) if a in axes else None for a in range(array.rank)]
    return views.permuted(c, replace(weights, shape=shape), places)


@implements(np.average)
def _average(
    c: Context,
    a: Symbol,
    axis: Symbol = NONE,
    weights: Symbol = NONE,
    returned: Symbol = FALSE_,
    *,
    keepdims: Symbol = FALSE_,
) -> Symbol:
    array = to_array(c, a)
    if is_none(weights):
        mean, total = (
            call(c, np.mean, array, axis, keepdims=keepdims),
            Reduction.of(c, array, axis).count(),
        )
    else:
        w = _aligned(c, to_array(c, weights), array, axis)
        least = array.element if array.element.is_float else FLOAT
        dtype = np.result_type(least.numpy, w.element.numpy)
        total = call(c, np.sum, w, axis, dtype, keepdims=keepdims)
        require_all(c, total, "Weights sum to zero, can't be normalized", ZeroDivisionError)
        weighed = call(c, np.multiply, array, w, dtype=dtype)
        mean = call(c, np.divide, call(c, np.sum, weighed, axis, keepdims=keepdims), total)
    if not flag(c, returned, "returned"):
        return mean
    return Tuple((mean, elementwise(c, lambda x, n: c.cast(n.value, x.type), mean, total)))


def _variables(c: Context, data: Symbol, in_rows: bool) -> Array:
    array = to_array(c, data)
    if array.rank > 2:
        raise Raises(ValueError, "the data have more than 2 dimensions")
    if array.rank < 2 or in_rows:
        return views.permuted(c, array, [*[None] * (2 - array.rank), *range(array.rank)])
    problem = "`rowvar=False` with one observation is not supported: NumPy's versions disagree"
    c.refuse_unless(c("ne", array.shape[0], 1), problem, "Transpose the data.")
    return views.transposed(c, array)


def _observation_weights(c: Context, weights: Symbol, count: Value) -> Symbol:
    if is_none(weights):
        return weights
    array = call(c, np.asarray, weights, FLOAT.numpy)
    fits = c("eq", array.shape[0], count) if array.rank == 1 else FALSE
    c.raise_unless(fits, RuntimeError, "there must be one weight for each observation")
    require_all(
        c, call(c, np.logical_not, call(c, np.less, array, 0)), "weights cannot be negative"
    )
    return replace(array, shape=(count, *array.shape[1:]))


@implements(np.cov)
def _cov(
    c: Context,
    m: Symbol,
    y: Symbol = NONE,
    rowvar: Symbol = TRUE_,
    bias: Symbol = FALSE_,
    ddof: Symbol = NONE,
    fweights: Symbol = NONE,
    aweights: Symbol = NONE,
    *,
    dtype: Symbol = NONE,
) -> Symbol:
    parts = [_variables(c, each, flag(c, rowvar, "rowvar")) for each in (m, y) if not is_none(each)]
    type_ = element_type(c, dtype, COMPLEX if common_type(*parts).is_complex else FLOAT)
    if not type_.is_float:
        raise Refusal("a covariance in an integer dtype is not supported", "Use a float dtype.")
    x = parts[0] if len(parts) == 1 else call(c, np.concatenate, tuple(parts))
    x = call(c, np.asarray, x, type_.numpy)
    lost = Scalar(c("select", truth(c, bias), 0, 1)) if is_none(ddof) else ddof
    weights = (_observation_weights(c, each, x.shape[1]) for each in (fweights, aweights))
    result = to_array(c, c.inline(statistics.covariance, x, lost, *weights))
    return (
        views.permuted(c, result, []) if len(parts) == 1 and c.is_one(parts[0].shape[0]) else result
    )


@implements(np.corrcoef)
def _corrcoef(
    c: Context, x: Symbol, y: Symbol = NONE, rowvar: Symbol = TRUE_, *, dtype: Symbol = NONE
) -> Symbol:
    return c.inline(statistics.correlation, _cov(c, x, y, rowvar, dtype=dtype))
