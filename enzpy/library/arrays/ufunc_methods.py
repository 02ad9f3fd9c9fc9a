"""The methods of ufuncs, and the scans that are made of them."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from enzpy.ir.nodes import FALSE, ONE, TRUE, ZERO, Value, const
from enzpy.ir.types import INT, ScalarType
from enzpy.library import (
    folding,
    gathering,
    indexing,
    lengths,
    ordering,
    sharing,
    slicing,
    storing,
    views,
)
from enzpy.library.arrays.arguments import (
    FALSE_,
    TRUE_,
    ZERO_,
    as_axis,
    as_vector,
    deliver,
    require_all,
)
from enzpy.library.arrays.elementwise import as_operand
from enzpy.library.arrays.reductions import Reduction, widened
from enzpy.library.context import Context
from enzpy.library.convert import as_scalar, present, stored_as
from enzpy.library.creation import element_type
from enzpy.library.registry import UFUNC_METHODS, call, implements
from enzpy.library.ufuncs import ON_SCALARS
from enzpy.library.values import (
    NONE,
    Array,
    Raises,
    Scalar,
    Static,
    Symbol,
    is_none,
    literal,
    scalar_type,
)

_TOTALS = {np.add: np.sum, np.multiply: np.prod}
_EXTREMA = {np.maximum: np.max, np.minimum: np.min}
_TESTS = {np.logical_or: np.any, np.logical_and: np.all}
_IGNORING_NAN = (np.fmax, np.fmin)


def _binary(owner: Static) -> np.ufunc:
    if (owner.object.nin, owner.object.nout) != (2, 1):
        raise Raises(ValueError, "this method is only supported for binary functions")
    return owner.object


def _working_type(c: Context, ufunc: np.ufunc, array: Array, dtype: Symbol) -> ScalarType:
    if ufunc in _TOTALS:
        return element_type(c, dtype, widened(array.element))
    given = element_type(c, dtype, array.element)
    try:
        return scalar_type(ufunc.resolve_dtypes((None, given.numpy, None), reduction=True)[2])
    except TypeError as error:
        raise Raises(TypeError, str(error)) from None


class _Running:
    """The state of a reduction that keeps its order. The result so far comes first in it."""

    def __init__(self, c: Context, ufunc: np.ufunc, type_: ScalarType) -> None:
        self.c, self.ufunc, self.type = c, ufunc, type_
        self.counts_ties = type_.is_float and ufunc in (*_EXTREMA, *_IGNORING_NAN)

    def start(self, first: Value) -> list[Value]:
        return [first, const(1, self.type)] if self.counts_ties else [first]

    def step(self, state: list[Value], x: Value) -> list[Value]:
        c, operands = self.c, (Scalar(value, weak=False) for value in (state[0], x))
        new = c.cast(as_scalar(c, ON_SCALARS[self.ufunc](c, *operands)).value, self.type)
        if not self.counts_ties:
            return [new]
        tied, ties = c("eq", state[0], x), c("add", state[1], 1)
        mean = c("div", c("add", c("mul", state[0], state[1]), x), ties)
        kept = c("select", c("eq", new, state[0]), state[1], 1)
        return [c("select", tied, c("graft", new, mean), new), c("select", tied, ties, kept)]

    def step_or_start(self, state: list[Value], x: Value) -> list[Value]:
        """For a state that ends in a flag, which says whether it has started."""
        pairs = zip(self.step(state[:-1], x), self.start(x), strict=True)
        return [*(self.c("select", state[-1], *pair) for pair in pairs), TRUE]

    def unstarted(self) -> list[Value]:
        return [*self.start(const(1, self.type)), FALSE]


def _reduce(
    c: Context,
    owner: Static,
    array: Symbol,
    axis: Symbol = ZERO_,
    dtype: Symbol = NONE,
    out: Symbol = NONE,
    keepdims: Symbol = FALSE_,
    initial: Symbol = NONE,
    where: Symbol = TRUE_,
) -> Any:
    ufunc = _binary(owner)
    options = {"axis": axis, "out": out, "keepdims": keepdims, "where": where}
    if ufunc in _TOTALS:
        return call(c, _TOTALS[ufunc], array, dtype=dtype, initial=initial, **options)
    if ufunc in _EXTREMA:
        return call(
            c, _EXTREMA[ufunc], call(c, np.asarray, array, dtype), initial=initial, **options
        )
    if ufunc in _TESTS and is_none(initial):
        return call(c, _TESTS[ufunc], array, **options)
    r = Reduction.of(c, array, axis, where)
    running = _Running(c, ufunc, _working_type(c, ufunc, r.array, dtype))
    if is_none(initial) and ufunc.identity is not None:
        initial = literal(np.array(ufunc.identity).astype(running.type.numpy)[()])
    if is_none(initial):
        if r.mask is not None or (len(r.axes) > 1 and ufunc not in _IGNORING_NAN):
            raise Raises(ValueError, f"{ufunc.__name__} has no identity, and is not reorderable")
        r.require_elements(ufunc.__name__)
    return r.finish(_in_order(c, r, running, initial), keepdims, out)


def _in_order(c: Context, r: Reduction, running: _Running, initial: Symbol) -> Array | Scalar:
    shape, state = r.array.shape, running.unstarted()
    if not is_none(initial):
        state = [*running.start(stored_as(c, initial, running.type)), TRUE]

    def step(index: list[Value], old: list[Value]) -> list[Value]:
        counts = views.read_broadcast(c, r.mask, index, shape).value if r.mask else TRUE
        new = running.step_or_start(old, r.element(index, running.type))
        return [c("select", counts, *pair) for pair in zip(new, old, strict=True)]

    def result(index: list[Value]) -> Value:
        return folding.fold_over(c, shape, sorted(r.axes), state, step, index, "serial")[0]

    if len(r.axes) == len(shape):
        return Scalar(result([ZERO] * len(shape)), weak=False)
    return views.tabulate(c, [ONE if a in r.axes else n for a, n in enumerate(shape)], result)


def _accumulate(
    c: Context,
    owner: Static,
    array: Symbol,
    axis: Symbol = ZERO_,
    dtype: Symbol = NONE,
    out: Symbol = NONE,
) -> Symbol:
    ufunc, source = _binary(owner), storing.to_array(c, array)
    if not source.rank:
        raise Raises(TypeError, "cannot accumulate on a scalar")
    along, order = as_axis(c, axis, source.rank), ordering.order_of(source)
    running = _Running(c, ufunc, _working_type(c, ufunc, source, dtype))
    result = views.allocate(c, running.type, source.shape, order=order)
    zero = -0j if running.type.is_complex else -0.0  # adding it keeps the sign of any zero
    first = const(zero if ufunc is np.add else 1, running.type)

    def step(index: list[Value], old: list[Value]) -> list[Value]:
        x = views.converted(c, views.read(c, source, index).value, running.type)
        new = running.step(old, x) if ufunc in _TOTALS else running.step_or_start(old, x)
        views.write(c, result, index, new[0])
        return new

    with c.nest(source.shape, [other for other in order if other != along]) as index:
        state = [first] if ufunc in _TOTALS else running.unstarted()
        folding.fold_over(c, source.shape, [along], state, step, index, "serial")  # type: ignore[arg-type]
    return deliver(c, result, out, any_cast=True)


def _outer(
    c: Context,
    owner: Static,
    A: Symbol,
    B: Symbol,
    /,
    *,
    out: Symbol = NONE,
    where: Symbol = TRUE_,
    dtype: Symbol = NONE,
) -> Any:
    if owner.object.nin != 2:
        raise Raises(ValueError, "outer product only supported for binary functions")
    a, b = storing.to_array(c, A), storing.to_array(c, B)
    first = views.permuted(c, a, [*range(a.rank), *[None] * b.rank])
    return call(c, owner.object, first, b, out=out, where=where, dtype=dtype)


def _at(c: Context, owner: Static, a: Symbol, indices: Symbol, b: Symbol = NONE, /) -> Symbol:
    ufunc, target, parts = owner.object, present(c, a), indexing.parts_of(indices)
    if not isinstance(target, Array):
        raise Raises(TypeError, "first operand must be array")
    if ufunc.nout != 1 or (ufunc.nin == 2) == is_none(b):
        raise Raises(ValueError, f"{ufunc.__name__}.at takes {ufunc.nin} operands")
    views.require_writable(c, target)
    target = replace(target, frozen=False)
    operands = [] if is_none(b) else [views.copied_alike(c, storing.to_array(c, as_operand(c, b)))]
    if gathering.is_advanced(parts):
        picked = gathering.select(c, target, parts)
    else:
        view = slicing.locate(
            c, target, parts if any(map(slicing.is_ellipsis, parts)) else [*parts, Static(...)]
        )
        assert isinstance(view, Array)
        picked = gathering.Selection(view, {}, view.shape, 0)

    running = _Running(c, ufunc, picked.base.element)
    earlier_ties = views.allocate(c, running.type, picked.base.shape, zeroed=True)

    def new_value(place: list[Value], index: list[Value]) -> Value:
        others = [views.read_broadcast(c, x, index, picked.shape) for x in operands]
        if running.counts_ties:
            old, ties = (views.read(c, x, place).value for x in (picked.base, earlier_ties))
            best, ties = running.step(
                [old, c("add", ties, 1)], c.cast(others[0].value, running.type)
            )
            views.write(c, earlier_ties, place, c("sub", ties, 1))
            return best
        new = ON_SCALARS[ufunc](c, views.read(c, picked.base, place), *others)
        return views.converted(c, as_scalar(c, new).value, picked.base.element)

    gathering.update(c, picked, operands[0] if operands else None, new_value)
    return NONE


def _reduceat(
    c: Context,
    owner: Static,
    array: Symbol,
    indices: Symbol,
    axis: Symbol = ZERO_,
    dtype: Symbol = NONE,
    out: Symbol = NONE,
) -> Symbol:
    ufunc, source, given = (
        _binary(owner),
        storing.to_array(c, array),
        as_vector(c, indices, "indices"),
    )
    if not source.rank or (given.element.is_float and given.shape != (ZERO,)):
        raise Raises(TypeError, "reduceat needs an array, and indices that are integers")
    along, starts = as_axis(c, axis, source.rank), views.copied(c, given, INT)
    length, count = source.shape[along], starts.shape[0]
    for test, bound in ((np.greater_equal, ZERO), (np.less, length)):
        require_all(c, call(c, test, starts, bound), "index out of range in reduceat", IndexError)
    working = Static(_working_type(c, ufunc, source, dtype).numpy)

    def item(index: list[Value]) -> Value:
        following = c("add", index[along], 1)
        places = (index[along], c("min", following, c("sub", count, 1)))
        first, stop = (views.read(c, starts, [place]).value for place in places)
        size = c("max", c("sub", c("select", c("lt", following, count), stop, length), first), 1)
        run = views.view(c, source, lengths.replaced(index, along, first), [(along, ONE, size)])
        return _reduce(c, owner, run, dtype=working).value

    shape = lengths.replaced(source.shape, along, count)
    return deliver(c, views.tabulate(c, shape, item), out, any_cast=True)


UFUNC_METHODS.update(
    reduce=_reduce, accumulate=_accumulate, outer=_outer, at=_at, reduceat=_reduceat
)


def _scan(
    ufunc: np.ufunc,
    c: Context,
    a: Symbol,
    axis: Symbol = NONE,
    dtype: Symbol = NONE,
    out: Symbol = NONE,
) -> Symbol:
    array = storing.to_array(c, a)
    array = sharing.flat(c, array) if is_none(axis) or not array.rank else array
    return _accumulate(c, Static(ufunc), array, ZERO_ if is_none(axis) else axis, dtype, out)


implements(np.cumsum, method="cumsum")(partial(_scan, np.add))
implements(np.cumprod, method="cumprod")(partial(_scan, np.multiply))
