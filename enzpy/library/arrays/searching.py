"""Where an extremum is, where a value belongs, and how many elements are set."""

from collections.abc import Callable

import numpy as np

from enzpy.ir.nodes import ZERO, Value
from enzpy.ir.types import INT
from enzpy.library import gathering, lengths, ranking, views
from enzpy.library.algorithms import statistics
from enzpy.library.arrays.arguments import FALSE_, as_vector, flag, one_of, require_all
from enzpy.library.arrays.elementwise import elementwise
from enzpy.library.arrays.products import common_type
from enzpy.library.arrays.reductions import Reduction
from enzpy.library.context import Context
from enzpy.library.convert import truth
from enzpy.library.registry import call, implements
from enzpy.library.storing import to_array
from enzpy.library.values import NONE, Array, Raises, Static, Symbol, Tuple, is_none, literal

_LEFT = Static("left")


def _register_place(function: Callable[..., object], name: str) -> None:
    @implements(function, method=function.__name__)
    def meaning(
        c: Context, a: Symbol, axis: Symbol = NONE, out: Symbol = NONE, *, keepdims: Symbol = FALSE_
    ) -> Symbol:
        if isinstance(axis, Tuple):
            raise Raises(TypeError, "an axis must be an integer")
        if isinstance(out, Array) and not np.can_cast(out.element.numpy, np.intp):
            raise Raises(TypeError, "`out` must be an array of integers")
        r = Reduction.of(c, a, axis)
        r.require_elements(function.__name__)
        best, shape = r.over(name, r.array.element), r.array.shape
        beyond = lengths.product(c, [shape[each] for each in r.axes])

        def place_if_best(index: list[Value]) -> Value:
            x = r.element(index, r.array.element)
            place: Value = ZERO
            for each in r.axes:
                place = c("add", c("mul", place, shape[each], exact=True), index[each])
            is_best = c("or", c("eq", x, r.result_at(best, index)), c("ne", x, x))
            return c("select", is_best, place, beyond)

        # Two plain reductions vectorise, and one that carries a place with its value does not.
        return r.finish(r.over("min", INT, place_if_best), keepdims, out)


_register_place(np.argmax, "max")
_register_place(np.argmin, "min")


@implements(np.count_nonzero)
def _count_nonzero(
    c: Context, a: Symbol, axis: Symbol = NONE, *, keepdims: Symbol = FALSE_
) -> Symbol:
    r = Reduction.of(c, a, axis)
    count = r.over("add", INT, lambda index: c.cast(truth(c, views.read(c, r.array, index)), INT))
    return r.finish(count, keepdims)


def _in_given_order(c: Context, array: Array, sorter: Array) -> Array:
    if not sorter.element.is_integer or sorter.rank != 1:
        raise Raises(TypeError, "sorter must be a 1-D array of integers")
    lengths.require_equal(c, sorter.shape[0], array.shape[0], "sorter.size must equal a.size")
    for test, bound in ((np.greater_equal, ZERO), (np.less, array.shape[0])):
        require_all(c, call(c, test, sorter, bound), "Sorter index out of range.")
    return gathering.gather(c, array, [sorter])


@implements(np.searchsorted, method="searchsorted")
def _searchsorted(
    c: Context, a: Symbol, v: Symbol, side: Symbol = _LEFT, sorter: Symbol = NONE
) -> Symbol:
    array = as_vector(c, a, "a")
    after_ties = one_of(c, side, "side", ("left", "right")) == "right"
    ascending = array if is_none(sorter) else _in_given_order(c, array, to_array(c, sorter))
    values = to_array(c, v)
    type_ = common_type(array, values)
    return elementwise(
        c, lambda x: ranking.bisect(c, ascending, c.cast(x.value, type_), after_ties), values
    )


@implements(np.digitize)
def _digitize(c: Context, x: Symbol, bins: Symbol, right: Symbol = FALSE_) -> Symbol:
    edges = as_vector(c, bins, "bins")
    return c.inline(statistics.digitize, to_array(c, x), edges, literal(flag(c, right, "right")))
