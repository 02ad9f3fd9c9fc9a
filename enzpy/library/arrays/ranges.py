"""Evenly spaced numbers, on a linear or a logarithmic scale."""

import math

import numpy as np

from enzpy.ir.nodes import ONE, ZERO, Value
from enzpy.ir.types import BOOL, FLOAT, INT
from enzpy.library import views
from enzpy.library.arithmetic import binary
from enzpy.library.arrays.arguments import FALSE_, ONE_, TRUE_, ZERO_, as_axis, flag
from enzpy.library.arrays.elementwise import as_operand, elementwise
from enzpy.library.arrays.joining import at_least
from enzpy.library.context import Context
from enzpy.library.convert import as_float, as_index, as_scalar, as_typed, stored_as, truth
from enzpy.library.creation import as_array, as_shape, element_type
from enzpy.library.registry import call, implements
from enzpy.library.storing import common_element, element_at, is_array_like, to_array
from enzpy.library.values import (
    NONE,
    Array,
    Refusal,
    Scalar,
    Symbol,
    Tuple,
    is_none,
    literal,
    scalar_type,
)

_FIFTY, _TEN = literal(50), literal(10.0)


@implements(np.arange)
def _arange(
    c: Context, start: Symbol = NONE, stop: Symbol = NONE, step: Symbol = NONE, dtype: Symbol = NONE
) -> Symbol:
    if is_none(stop):
        start, stop = NONE, start
    given = (ZERO_ if is_none(start) else start, stop, ONE_ if is_none(step) else step)
    first, last, by = (as_typed(c, x) for x in given)
    natural = scalar_type(np.result_type(INT.numpy, *(x.type.numpy for x in (first, last, by))))
    element = element_type(c, dtype, natural)
    if element == BOOL:
        raise Refusal("`np.arange` of bools is not supported", "Use an integer dtype.")
    distance = as_scalar(c, binary(c, "sub", last, first))
    if distance.weak and by.weak:
        c.raise_unless(c("ne", by.value, 0), ZeroDivisionError, "division by zero")
    ratio = as_float(c, binary(c, "div", distance, by))
    c.raise_unless(c("lt", c("abs", ratio), 2.0**63), ValueError, "arange: cannot compute length")
    vanished = c("and", c("eq", ratio, 0), c("ne", distance.value, 0))  # as for an infinite step
    started = c.cast(c("and", vanished, c("not", c("signbit", ratio))), INT)
    count = c("max", c.cast(c("ceil", ratio), INT), started)
    if distance.type == INT and by.value is ONE:  # so `arange(len(x))` is known to match `x`
        count = c("max", distance.value, 0)
    origin, second = (stored_as(c, x, element) for x in (first, binary(c, "add", first, by)))
    spacing = c("sub", second, origin)  # NumPy steps by this rounded difference
    array = views.allocate(c, element, [count])
    with c.nest([count]) as (i,):
        value = c("add", origin, c("mul", c.cast(i, element), spacing))
        if element.is_float:
            value = c("select", c("lt", i, 2), c("select", c("eq", i, 0), origin, second), value)
        views.write(c, array, [i], value)
    return array


def _as_end(c: Context, value: Symbol) -> Array | Scalar:
    operand = as_operand(c, value)
    return operand if isinstance(operand, Array) else as_scalar(c, operand)


def _along(c: Context, samples: Array, axis: Symbol) -> Array:
    """Moves the first axis, along which the samples are made."""
    place = as_axis(c, axis, samples.rank)
    return views.permuted(c, samples, [*range(1, place + 1), 0, *range(place + 1, samples.rank)])


@implements(np.linspace)
def _linspace(
    c: Context,
    start: Symbol,
    stop: Symbol,
    num: Symbol = _FIFTY,
    endpoint: Symbol = TRUE_,
    retstep: Symbol = FALSE_,
    dtype: Symbol = NONE,
    axis: Symbol = ZERO_,
) -> Symbol:
    ends = [_as_end(c, start), _as_end(c, stop)]
    natural = common_element(c, [*ends, _TEN])
    element = element_type(c, dtype, natural)
    (count,), closed = as_shape(c, Scalar(as_index(c, num))), truth(c, endpoint)
    intervals = c("sub", count, c.cast(closed, INT))
    divisor = c("max", intervals, ONE)

    def step_between(first: Scalar, last: Scalar) -> Value:
        distance = c("sub", c.cast(last.value, natural), c.cast(first.value, natural))
        return c("div", distance, c.cast(divisor, natural))

    step = elementwise(c, step_between, *ends)
    shape = getattr(step, "shape", ())

    def sample(index: list[Value]) -> Value:
        first, last, spacing = (element_at(c, x, index[1:], shape, natural) for x in (*ends, step))
        value = c("add", c("mul", c.cast(index[0], natural), spacing), first)
        value = c("select", c("eq", index[0], divisor), last, value)
        return views.converted(c, c("floor", value) if element.is_integer else value, element)

    samples = _along(c, views.tabulate(c, [count, *shape], sample), axis)
    if not flag(c, retstep, "retstep"):
        return samples
    has_step = c("gt", intervals, ZERO)
    if isinstance(step, Scalar):
        return Tuple((samples, Scalar(c("select", has_step, step.value, math.nan), weak=False)))
    problem = "`retstep` between arrays needs at least one interval"
    c.refuse_unless(has_step, problem, "Ask for more samples.")
    return Tuple((samples, step))


@implements(np.logspace)
def _logspace(
    c: Context,
    start: Symbol,
    stop: Symbol,
    num: Symbol = _FIFTY,
    endpoint: Symbol = TRUE_,
    base: Symbol = _TEN,
    dtype: Symbol = NONE,
    axis: Symbol = ZERO_,
) -> Symbol:
    if is_array_like(base):  # then none of the three is weak
        arrays = [to_array(c, x) for x in (start, stop, base)]
        rank = max(array.rank for array in arrays)
        start, stop, base = (views.permuted(c, x, at_least(rank, x.rank)) for x in arrays)
    powers = call(c, np.power, base, _linspace(c, start, stop, num, endpoint))
    return _along(c, as_array(c, powers, dtype), axis)


@implements(np.geomspace)
def _geomspace(
    c: Context,
    start: Symbol,
    stop: Symbol,
    num: Symbol = _FIFTY,
    endpoint: Symbol = TRUE_,
    dtype: Symbol = NONE,
    axis: Symbol = ZERO_,
) -> Symbol:
    ends = [as_array(c, x, literal(float)) for x in (start, stop)]
    for end in ends:
        problem = "Geometric sequence cannot include zero"
        c.raise_unless(call(c, np.all, end).value, ValueError, problem)
    sign = call(c, np.sign, ends[0])
    logarithms = (call(c, np.log10, call(c, np.multiply, end, sign)) for end in ends)
    inner = call(c, np.multiply, call(c, np.logspace, *logarithms, num, endpoint), sign)
    last = c("select", truth(c, endpoint), c("sub", inner.shape[0], 1), -1)
    element = element_type(c, dtype, FLOAT)

    def sample(index: list[Value]) -> Value:
        """The ends are exact."""
        value = views.read(c, inner, index).value
        for place, end in ((last, ends[1]), (ZERO, ends[0])):
            exact = views.read_broadcast(c, end, index[1:], inner.shape[1:]).value
            value = c("select", c("eq", index[0], place), exact, value)
        return views.converted(c, value, element)

    return _along(c, views.tabulate(c, inner.shape, sample), axis)
