"""Medians, quantiles and percentiles, with and without NaNs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from enzpy.ir.nodes import Value, const
from enzpy.ir.types import FLOAT, ScalarType
from enzpy.library import lengths, ranking, sharing, views
from enzpy.library.algorithms import statistics
from enzpy.library.arrays.arguments import FALSE_, as_axes, deliver, flag, one_of, require_all
from enzpy.library.arrays.sorting import sorted_along
from enzpy.library.context import Context
from enzpy.library.convert import as_float, as_scalar, present
from enzpy.library.registry import call, implements
from enzpy.library.storing import is_array_like, to_array
from enzpy.library.values import NONE, Array, Raises, Scalar, Static, Symbol, literal, scalar_type

_LINEAR = Static("linear")
_PICKING = ("lower", "higher", "nearest", "inverted_cdf", "closest_observation")
_PLOTTING_POSITIONS = {
    "interpolated_inverted_cdf": (0.0, 1.0),
    "hazen": (0.5, 0.5),
    "weibull": (0.0, 0.0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
_METHODS = ("linear", "midpoint", "averaged_inverted_cdf", *_PICKING, *_PLOTTING_POSITIONS)

Statistic = Callable[[Array, Scalar, list[Value]], Symbol]


class _Samples:
    """An array whose reduced axes have become one sorted axis, which is the last."""

    def __init__(self, c: Context, array: Array, axis: Symbol, skips_nan: bool) -> None:
        self.c, self.rank, self.skips_nan = c, array.rank, skips_nan
        axes = as_axes(c, axis, array.rank)
        self.kept = [each for each in range(array.rank) if each not in axes]
        self.count = lengths.product(c, [array.shape[each] for each in axes])
        moved = views.permuted(c, array, [*self.kept, *axes])
        merged = sharing.rearranged(c, moved, (*moved.shape[: len(self.kept)], self.count))
        self.ascending = sorted_along(c, merged, len(self.kept))

    def _value(
        self, statistic: Callable[[Array, Scalar], Symbol], line: Array, to: ScalarType
    ) -> Value:
        c, numbers = self.c, self.count
        if line.element.is_float:
            numbers = ranking.bisect(c, line, const(np.nan, line.element), after_ties=False)
        is_whole = c("ge", numbers, 0 if self.skips_nan else self.count)
        choice = c.branch(c("and", c("gt", numbers, 0), is_whole))
        with c.inside(choice.blocks[0]):
            found = c.cast(as_scalar(c, statistic(line, Scalar(numbers))).value, to)
        return choice.merge(found, const(np.nan if to.is_float else 0, to))

    def summarised(
        self, statistic: Statistic, leading: lengths.Shape, to: ScalarType, keepdims: Symbol
    ) -> Array | Scalar:
        """`statistic(line, count, index)` of the numbers in each line, at each `leading` index."""
        c, first = self.c, len(leading)

        def item(index: list[Value]) -> Value:
            line = views.line(c, self.ascending, [*index[first:], const(0)], len(self.kept))
            return self._value(
                lambda values, count: statistic(values, count, index[:first]), line, to
            )

        result = views.tabulate(c, (*leading, *self.ascending.shape[:-1]), item)
        if flag(c, keepdims, "keepdims"):
            axes = (
                first + self.kept.index(a) if a in self.kept else None for a in range(self.rank)
            )
            return views.permuted(c, result, [*range(first), *axes])
        return views.scalar_if_0d(c, result)


def _register_median(function: Callable[..., object]) -> None:
    @implements(function)
    def meaning(
        c: Context,
        a: Symbol,
        axis: Symbol = NONE,
        out: Symbol = NONE,
        overwrite_input: Symbol = FALSE_,  # a permission, which is not needed
        keepdims: Symbol = FALSE_,
    ) -> Symbol:
        array = to_array(c, a)
        result = _Samples(c, array, axis, function is np.nanmedian).summarised(
            lambda line, count, _: c.inline(statistics.middle, line, count),
            (),
            array.element if array.element.is_float else FLOAT,
            keepdims,
        )
        return deliver(c, result, out, any_cast=True)


def _result_type(function: Any, element: ScalarType, q: Array | Scalar, method: str) -> ScalarType:
    """The rules differ between NumPy's versions, so this one is asked."""
    sample = (
        np.zeros([1] * q.rank, q.element.numpy) if isinstance(q, Array) else q.type.numpy.type(0)
    )
    level = sample.item() if isinstance(q, Scalar) and q.weak else sample
    try:
        return scalar_type(function(np.ones(2, element.numpy), level, method=method).dtype)
    except (TypeError, ValueError) as error:
        raise Raises(type(error), str(error)) from None


def _register_quantile(function: Callable[..., object], whole: int, skips_nan: bool) -> None:
    @implements(function)
    def meaning(
        c: Context,
        a: Symbol,
        q: Symbol,
        axis: Symbol = NONE,
        out: Symbol = NONE,
        overwrite_input: Symbol = FALSE_,
        method: Symbol = _LINEAR,
        keepdims: Symbol = FALSE_,
    ) -> Symbol:
        array, name = to_array(c, a), one_of(c, method, "method", _METHODS)
        given = to_array(c, q) if is_array_like(q := present(c, q)) else as_scalar(c, q)
        to = _result_type(function, array.element, given, name)
        levels = to_array(c, call(c, np.divide, given, whole))
        for test, bound in ((np.greater_equal, 0), (np.less_equal, 1)):
            require_all(c, call(c, test, levels, bound), f"`q` must be in the range [0, {whole}]")
        samples = _Samples(c, array, axis, skips_nan)
        if not skips_nan:
            c.raise_unless(c("gt", samples.count, 0), IndexError, "a quantile of no elements")
        elif levels.rank or not to.is_float:  # NumPy's result has another shape or type then
            problem = "this quantile of an empty array is not supported"
            c.refuse_unless(c("gt", views.size(c, array), 0), problem, "Test its size first.")
        is_whole = whole == 1 and name == "linear" and not to_array(c, given).element.is_float
        interpolates = literal(name not in _PICKING and not is_whole)
        options = [literal(x) for x in (name, *_PLOTTING_POSITIONS.get(name, (1.0, 1.0)))]

        def quantile(line: Array, count: Scalar, index: list[Value]) -> Symbol:
            place = c.inline(statistics.position, count, views.read(c, levels, index), *options)
            at = Scalar(as_float(c, place), weak=to != FLOAT)
            return c.inline(statistics.value_at, line, count, at, interpolates)

        return deliver(
            c, samples.summarised(quantile, levels.shape, to, keepdims), out, any_cast=True
        )


_register_median(np.median)
_register_median(np.nanmedian)
_register_quantile(np.quantile, 1, skips_nan=False)
_register_quantile(np.percentile, 100, skips_nan=False)
_register_quantile(np.nanquantile, 1, skips_nan=True)
_register_quantile(np.nanpercentile, 100, skips_nan=True)
