"""Sums, products, extrema and moments over axes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from enzpy.ir.nodes import ONE, ZERO, Const, Value, const
from enzpy.ir.types import BOOL, FLOAT, INT, SCALAR_TYPES, ScalarType
from enzpy.library import folding, lengths, ordering, storing, views
from enzpy.library.arrays.arguments import FALSE_, TRUE_, ZERO_, as_axes, deliver, without_axes
from enzpy.library.arrays.elementwise import elementwise
from enzpy.library.complexes.components import squared_magnitudes
from enzpy.library.context import Context
from enzpy.library.convert import as_float, stored_as, truth
from enzpy.library.creation import element_type
from enzpy.library.folding import Item
from enzpy.library.registry import call, implements
from enzpy.library.values import NONE, Array, Raises, Refusal, Scalar, Symbol, is_none

Partial = Array | Scalar  # a result whose reduced axes have length 1, or a scalar if all are


def arithmetic_code(name: str, type_: ScalarType) -> str:
    """The operation that does "add", "mul", "max" or "min" in a reduction of this type."""
    if type_ == BOOL:
        return "or" if name in ("add", "max") else "and"
    floats = {"add": "plus", "max": "highest", "min": "lowest"}
    return floats.get(name, name) if type_.is_float else name


def identity_of(name: str, type_: ScalarType) -> Const:
    if name in ("add", "mul") or type_ == BOOL:
        return const(name in ("mul", "min"), type_)
    if type_.is_float:
        return const(np.inf if name == "min" else -np.inf, type_)
    return const(getattr(np.iinfo(type_.numpy), "max" if name == "min" else "min"), type_)


def widened(element: ScalarType) -> ScalarType:
    """The type of a sum or a product of these."""
    return element if element.is_float else SCALAR_TYPES["uint64"] if element.kind == "u" else INT


@dataclass(frozen=True)
class Reduction:
    """An array, the axes to reduce, and a mask of the elements that count."""

    c: Context
    array: Array
    axes: tuple[int, ...]
    mask: Array | None = None

    @classmethod
    def of(cls, c: Context, a: Symbol, axis: Symbol, where: Symbol = TRUE_) -> "Reduction":
        array, mask = storing.to_array(c, a), None
        if where != TRUE_:
            mask = storing.to_array(c, where)
            if mask.element != BOOL:
                raise Raises(TypeError, "`where` must be an array of bools")
            if mask.rank > array.rank:
                raise Raises(ValueError, "`where` has more dimensions than the array")
            lengths.require_broadcasts(c, mask.shape, array.shape)
        is_lenient = not array.rank and axis in (ZERO_, Scalar(const(-1)))
        return cls(c, array, () if is_lenient else as_axes(c, axis, array.rank), mask)

    def element(self, index: list[Value], to: ScalarType) -> Value:
        return views.converted(self.c, views.read(self.c, self.array, index).value, to)

    def result_at(self, result: Partial, index: list[Value]) -> Value:
        """The element of an earlier result that this index went into."""
        if isinstance(result, Scalar):
            return result.value
        cell = [ZERO if axis in self.axes else i for axis, i in enumerate(index)]
        return views.read(self.c, result, cell).value

    def over(self, name: str, type_: ScalarType, item: Item | None = None) -> Partial:
        """The "add", "mul", "max" or "min" of `item(index)`. Extrema have no derivative."""
        c, shape, identity = self.c, self.array.shape, identity_of(name, type_)

        def counted(index: list[Value]) -> Value:
            value = item(index) if item else self.element(index, type_)
            if self.mask is None:
                return value
            return c(
                "select", views.read_broadcast(c, self.mask, index, shape).value, value, identity
            )

        combine = partial(c, arithmetic_code(name, type_))
        order = ordering.order_of(self.array)
        return folding.reduced(c, shape, order, self.axes, counted, combine, identity)

    def count(self) -> Partial:
        if self.mask is not None:
            return self.over("add", INT, lambda _: ONE)
        return Scalar(
            lengths.product(self.c, [self.array.shape[axis] for axis in self.axes]), False
        )

    def extremum(self, name: str, initial: Value | None = None) -> Partial:
        """Elements that tie for it share its derivative evenly."""
        c, type_ = self.c, self.array.element
        best = self.over(name, type_)
        if initial is not None:
            best = self.combine(partial(c, arithmetic_code(name, type_), initial), best)
        if not type_.is_float:
            return best

        def if_tied(x: Value, extreme: Value, counting: bool) -> Value:
            tied = c("or", c("eq", x, extreme), c("ne", x, x))
            return c("select", tied, const(1, type_) if counting else x, 0)

        def term(counting: bool, index: list[Value]) -> Value:
            return if_tied(self.element(index, type_), self.result_at(best, index), counting)

        def shared(extreme: Value, ties: Value, total: Value) -> Value:
            if initial is not None:
                ties = c("add", ties, if_tied(initial, extreme, True))
                total = c("add", total, if_tied(initial, extreme, False))
            return c("graft", extreme, c("div", total, ties))

        ties = self.over("add", type_, partial(term, True))
        if not isinstance(ties, Scalar) or self.mask is not None or initial is not None:
            return self.combine(shared, best, ties, self.over("add", type_, partial(term, False)))
        total = self._sum_of_ties(ties.value, partial(term, True), partial(term, False))
        return self.combine(shared, best, ties, Scalar(total, weak=False))

    def _sum_of_ties(self, ties: Value, is_tied: Item, if_tied: Item) -> Value:
        """Mostly there is just one, and then the reverse sweep need not look at the others."""
        c, rank = self.c, self.array.rank

        def place_on(axis: int) -> Value:
            found = self.over("add", INT, lambda i: c("select", c("ne", is_tied(i), 0), i[axis], 0))
            return self.result_at(found, [])

        place, choice = [place_on(axis) for axis in range(rank)], c.branch(c("eq", ties, 1))
        with c.inside(choice.blocks[0]):
            alone = self.element(place, self.array.element)
        with c.inside(choice.blocks[1]):
            several = self.result_at(self.over("add", self.array.element, if_tied), [])
        return choice.merge(alone, several)

    def mean(self, type_: ScalarType) -> Partial:
        return self.quotient(self.over("add", type_), self.count())

    def quotient(self, total: Partial, count: Partial) -> Partial:
        c = self.c

        def divide(x: Value, n: Value) -> Value:
            exact = x.scalar_type if x.scalar_type.is_float else FLOAT
            return views.converted(c, c("div", c.cast(x, exact), c.cast(n, exact)), x.scalar_type)

        return self.combine(divide, total, count)

    def combine(self, formula: Callable[..., Value], *results: Partial) -> Partial:
        found: Partial = elementwise(self.c, lambda *xs: formula(*(x.value for x in xs)), *results)
        return found

    def require_elements(self, what: str) -> None:
        for axis in self.axes:
            problem = f"zero-size array to reduction operation {what} which has no identity"
            self.c.raise_unless(self.c("ne", self.array.shape[axis], 0), ValueError, problem)

    def finish(self, result: Partial, keepdims: Symbol = FALSE_, out: Symbol = NONE) -> Symbol:
        shaped = without_axes(self.c, result, self.array.rank, self.axes, keepdims)
        return deliver(self.c, shaped, out, any_cast=True)


def _type_for(c: Context, dtype: Symbol, out: Symbol, natural: ScalarType) -> ScalarType:
    if isinstance(out, Array):  # NumPy works in a type that holds both
        natural = SCALAR_TYPES[np.result_type(natural.numpy, out.element.numpy).name]
    return element_type(c, dtype, natural)


def _register_total(function: Callable[..., object], name: str) -> None:
    @implements(function, method=function.__name__)
    def meaning(
        c: Context,
        a: Symbol,
        axis: Symbol = NONE,
        dtype: Symbol = NONE,
        out: Symbol = NONE,
        keepdims: Symbol = FALSE_,
        initial: Symbol = NONE,
        where: Symbol = TRUE_,
    ) -> Symbol:
        r = Reduction.of(c, a, axis, where)
        type_ = _type_for(c, dtype, out, widened(r.array.element))
        total = r.over(name, type_)
        if not is_none(initial):
            first = stored_as(c, initial, type_)
            total = r.combine(partial(c, arithmetic_code(name, type_), first), total)
        return r.finish(total, keepdims, out)


def _register_extremum(name: str, ufunc: np.ufunc) -> None:
    @implements(getattr(np, name), getattr(np, f"a{name}"), method=name)
    def meaning(
        c: Context,
        a: Symbol,
        axis: Symbol = NONE,
        out: Symbol = NONE,
        keepdims: Symbol = FALSE_,
        initial: Symbol = NONE,
        where: Symbol = TRUE_,
    ) -> Symbol:
        r = Reduction.of(c, a, axis, where)
        if is_none(initial):
            if r.mask is not None:
                raise Raises(ValueError, f"`where` needs `initial` for {ufunc.__name__}")
            r.require_elements(ufunc.__name__)
            return r.finish(r.extremum(name), keepdims, out)
        return r.finish(r.extremum(name, stored_as(c, initial, r.array.element)), keepdims, out)


def _register_test(function: Callable[..., object], name: str) -> None:
    @implements(function, method=function.__name__)
    def meaning(
        c: Context,
        a: Symbol,
        axis: Symbol = NONE,
        out: Symbol = NONE,
        keepdims: Symbol = FALSE_,
        *,
        where: Symbol = TRUE_,
    ) -> Symbol:
        r = Reduction.of(c, a, axis, where)
        found = r.over(name, BOOL, lambda index: truth(c, views.read(c, r.array, index)))
        return r.finish(found, keepdims, out)


_register_total(np.sum, "add")
_register_total(np.prod, "mul")
_register_extremum("max", np.maximum)
_register_extremum("min", np.minimum)
_register_test(np.any, "add")
_register_test(np.all, "mul")


def _real_type(c: Context, r: Reduction, dtype: Symbol, out: Symbol) -> ScalarType:
    return _type_for(c, dtype, out, r.array.element if r.array.element.is_float else FLOAT)


@implements(np.mean, method="mean")
def _mean(
    c: Context,
    a: Symbol,
    axis: Symbol = NONE,
    dtype: Symbol = NONE,
    out: Symbol = NONE,
    keepdims: Symbol = FALSE_,
    *,
    where: Symbol = TRUE_,
) -> Symbol:
    r = Reduction.of(c, a, axis, where)
    return r.finish(r.mean(_real_type(c, r, dtype, out)), keepdims, out)


def _register_spread(function: Callable[..., object]) -> None:
    @implements(function, method=function.__name__)
    def meaning(
        c: Context,
        a: Symbol,
        axis: Symbol = NONE,
        dtype: Symbol = NONE,
        out: Symbol = NONE,
        ddof: Symbol = ZERO_,
        keepdims: Symbol = FALSE_,
        *,
        where: Symbol = TRUE_,
        mean: Symbol = NONE,
        correction: Symbol = NONE,
    ) -> Symbol:
        if ddof != ZERO_ and not is_none(correction):
            problem = "ddof and correction can't be provided simultaneously."
            c.raise_unless(c("eq", as_float(c, ddof), 0), ValueError, problem)
        r = Reduction.of(c, a, axis, where)
        type_ = _real_type(c, r, dtype, out)
        if not type_.is_float:
            raise Refusal("a variance in an integer dtype is not supported", "Use a float dtype.")
        if (
            not is_none(mean)
            and not r.array.element.is_complex
            and storing.natural_element(c, mean).is_complex
        ):
            raise Refusal("a complex `mean` of real data is not supported", "Make them complex.")
        deviations = call(c, np.subtract, r.array, r.mean(type_) if is_none(mean) else mean)
        squares = replace(r, array=squared_magnitudes(c, storing.to_array(c, deviations)))
        type_ = type_ if not is_none(dtype) else _type_for(c, dtype, out, type_.part)
        lost = as_float(c, ddof if is_none(correction) else correction)
        freedom = r.combine(lambda n: c("max", c("sub", c.cast(n, FLOAT), lost), 0), r.count())
        variance = r.quotient(squares.over("add", type_), freedom)
        return r.finish(
            variance if function is np.var else call(c, np.sqrt, variance), keepdims, out
        )


_register_spread(np.var)
_register_spread(np.std)
