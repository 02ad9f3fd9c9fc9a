"""The `statistics` module."""

import math
import statistics
from functools import partial
from typing import Any

from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import list_methods, lists
from enzpy.frontend.objects.meanings import intrinsic
from enzpy.library.algorithms import averages as algorithms
from enzpy.library.values import NONE, Array, Number, Refusal, Scalar, Symbol, is_none


def _listed(c: Lowering, data: Symbol, role: str = "data") -> Symbol:
    if lists.is_list(data) or (isinstance(data, Array) and data.rank == 1):
        return data
    with c.setting(node=(c.node, role)):
        return list_methods.made_from(c, data)


def _result_type(c: Lowering, data: Symbol, centre: Symbol = NONE) -> Any:
    """That of the data. `int` stands for an int if the result is whole, and otherwise a float."""
    if isinstance(data, Array):
        found = {data.element.numpy.type}
        samples: tuple[Symbol | None, ...] = ()
    else:
        found, samples = set(), lists.fixed_items(c, data) or (lists.sample_item(c, data),)
    for item in (*samples, None if is_none(centre) else centre):
        if isinstance(item, Scalar):
            numpy = item.type.numpy.type
            found.add(type(numpy(0).item()) if item.weak else numpy)
        elif item is not None:
            found.add(float if isinstance(item, Number) else object)
    found -= {int, bool}
    names = {cls.__name__ for cls in found}
    if names <= {"float", "float64"} or names == {"float32"}:
        return next(iter(found - {float} or found), int)
    # Python would truncate the mean of NumPy's integers.
    raise Refusal(
        "`statistics` is supported only for Python's ints and for floats of one precision",
        "Convert the data to floats, or use NumPy's function.",
    )


@intrinsic(statistics.mean)
def _mean(c: Lowering, data: Symbol) -> Symbol:
    data = _listed(c, data)
    cls = _result_type(c, data)
    found = c.run(algorithms.mean, data, cls is int)
    return found if cls is int else c.run(cls, found)


@intrinsic(statistics.fmean)
def _fmean(c: Lowering, data: Symbol, weights: Symbol = NONE) -> Symbol:
    if is_none(weights):
        return c.run(algorithms.mean, _listed(c, data), False)
    return c.run(algorithms.weighted_mean, _listed(c, data), _listed(c, weights, "weights"))


def _spread(c: Lowering, data: Symbol, centre: Symbol, lost: int, is_root: bool) -> Symbol:
    data = _listed(c, data)
    cls = _result_type(c, data, centre)
    found = c.run(algorithms.variance, data, centre, lost, cls is int)
    if is_root:
        return c.run(math.sqrt, found)
    return found if cls is int else c.run(cls, found)


def _of_a_sample(is_root: bool, c: Lowering, data: Symbol, xbar: Symbol = NONE) -> Symbol:
    return _spread(c, data, xbar, 1, is_root)


def _of_a_population(is_root: bool, c: Lowering, data: Symbol, mu: Symbol = NONE) -> Symbol:
    return _spread(c, data, mu, 0, is_root)


intrinsic(statistics.variance)(partial(_of_a_sample, False))
intrinsic(statistics.stdev)(partial(_of_a_sample, True))
intrinsic(statistics.pvariance)(partial(_of_a_population, False))
intrinsic(statistics.pstdev)(partial(_of_a_population, True))
intrinsic(statistics.median)(lambda c, data: c.run(algorithms.median, data, "both"))
intrinsic(statistics.median_low)(lambda c, data: c.run(algorithms.median, data, "low"))
intrinsic(statistics.median_high)(lambda c, data: c.run(algorithms.median, data, "high"))
