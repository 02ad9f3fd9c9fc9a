"""Things to iterate over: `range`, `enumerate`, `zip`, `reversed`, arrays and tuples."""

from collections.abc import Callable
from dataclasses import replace

import numba

from enzpy.data.kinds import LONGEST_SEQUENCE
from enzpy.ir.nodes import ZERO, Const, Value, const
from enzpy.library import views
from enzpy.library.arithmetic import binary
from enzpy.library.context import Context
from enzpy.library.convert import as_index, present, require_fits, truth
from enzpy.library.merge import pick
from enzpy.library.registry import implements
from enzpy.library.values import (
    NONE,
    Array,
    Raises,
    Scalar,
    Sequence,
    Slice,
    Static,
    Symbol,
    Tuple,
    Undecided,
    is_none,
    literal,
)

_ZERO, _FALSE = literal(0), literal(False)


def as_sequence(c: Context, value: Symbol) -> Sequence:
    found = present(c, value)
    if isinstance(found, Sequence):
        return found
    if isinstance(found, Array) and found.rank:
        return Sequence(ZERO, found.shape[0], lambda k: views.row(c, found, k))
    if isinstance(found, Tuple):
        count = len(found.items)
        return Sequence(ZERO, const(count), lambda k: item_at(c, found.items, k), unrolled=count)
    if isinstance(found, Scalar | Array) or is_none(found):
        raise Raises(TypeError, f"{found.describe()} is not iterable")
    return c.sequence(found)


def item_at(c: Context, items: tuple[Symbol, ...], index: Value) -> Symbol:
    """If the items differ in type, the code is specialised on an index that allows it."""
    if not items:
        raise Raises(IndexError, "index out of range")
    try:
        return pick(c, index, items)
    except Undecided:
        if (fixed := c.constant(index)) is None:
            raise
        return pick(c, fixed, items)


def length(c: Context, sequence: Sequence) -> Value:
    require_fits(c, c("sub_fits", sequence.stop, sequence.start))
    return c("max", c("sub", sequence.stop, sequence.start), 0)


def nth(c: Context, sequence: Sequence, k: Value) -> Symbol:
    if sequence.descending:
        return sequence.item(c("sub", c("sub", sequence.stop, 1), k))
    return sequence.item(c("add", k, sequence.start))


def items_of(c: Context, value: Symbol) -> list[Symbol]:
    """The items of something whose length is fixed at compile time."""
    sequence = as_sequence(c, value)
    count = length(c, sequence)
    fixed = c.constant(count)
    if fixed is None or fixed.value > LONGEST_SEQUENCE:
        raise Undecided(
            f"the length of {value.describe()} is not known when the function is compiled",
            "Name each item, as in `x[0], x[1]`.",
            *sequence.cures,
        )
    return [nth(c, sequence, const(k)) for k in range(fixed.value)]


def unpack(c: Context, value: Symbol, count: int) -> list[Symbol]:
    sequence = as_sequence(c, value)
    actual, problem = length(c, sequence), f"expected {count} values to unpack"
    if (isinstance(actual, Const) and actual.value != count) or (
        sequence.unrolled is not None and sequence.unrolled < count
    ):
        is_short = (sequence.unrolled or count) < count or getattr(actual, "value", count) < count
        raise Raises(ValueError, f"{'not enough' if is_short else 'too many'} values: {problem}")
    c.raise_unless(c("eq", actual, count), ValueError, problem)
    return [nth(c, sequence, const(k)) for k in range(count)]


@implements(range)
def _range(
    c: Context, first: Symbol, last: Symbol | None = None, by: Symbol | None = None, /
) -> Sequence:
    start, stop = (
        (ZERO, as_index(c, first)) if last is None else (as_index(c, first), as_index(c, last))
    )
    step = const(1) if by is None else as_index(c, by)
    if step is const(1):
        return Sequence(start, stop, Scalar)
    if step is const(-1):
        require_fits(c, c("and", c("add_fits", start, 1), c("add_fits", stop, 1)))
        return Sequence(c("add", stop, 1), c("add", start, 1), Scalar, descending=True)
    c.raise_unless(c("ne", step, 0), ValueError, "range() arg 3 must not be zero")
    require_fits(c, c("sub_fits", stop, start))
    last_step = c("sub", c("sub", stop, start), c("select", c("gt", step, 0), 1, -1))
    count = c("add", c("floordiv", last_step, step), 1)
    return Sequence(ZERO, count, lambda k: Scalar(c("add", c("mul", k, step, exact=True), start)))


@implements(numba.prange)
def _prange(
    c: Context, first: Symbol, last: Symbol | None = None, by: Symbol | None = None, /
) -> Symbol:
    return replace(_range(c, first, last, by), parallel=True)


@implements(enumerate)
def _enumerate(c: Context, iterable: Symbol, start: Symbol = _ZERO) -> Symbol:
    inner, first = as_sequence(c, iterable), Scalar(as_index(c, start))

    def item(k: Value) -> Symbol:
        return Tuple((binary(c, "add", Scalar(k), first), nth(c, inner, k)))

    return derived(length(c, inner), item, "enumerate", inner)


def derived(count: Value, item: Callable[[Value], Symbol], name: str, *inner: Sequence) -> Sequence:
    """A sequence that takes an item from each of the `inner` ones at a time."""
    unrolled = min((s.unrolled for s in inner if s.unrolled is not None), default=None)
    checks = tuple(check for each in inner for check in each.checks)
    cures = tuple(cure for each in inner for cure in each.cures)
    mark = next((each.checkpoint for each in inner if each.checkpoint), ())
    return Sequence(ZERO, count, item, False, unrolled, name, False, checks, cures, mark)


@implements(zip)
def _zip(c: Context, *iterables: Symbol, strict: Symbol = _FALSE) -> Symbol:
    inner = [as_sequence(c, iterable) for iterable in iterables]
    shortest, *others = [length(c, sequence) for sequence in inner] or [ZERO]
    for other in others:
        allowed = c("or", c("not", truth(c, strict)), c("eq", other, shortest))
        c.raise_unless(allowed, ValueError, "zip() arguments differ in length")
        shortest = c("min", shortest, other)
    return derived(shortest, lambda k: Tuple(tuple(nth(c, s, k) for s in inner)), "zip", *inner)


@implements(reversed)
def _reversed(c: Context, iterable: Symbol, /) -> Symbol:
    inner = as_sequence(c, iterable)
    if inner.name != "range":
        raise Raises(TypeError, f"'{inner.name}' object is not reversible")
    return replace(inner, descending=not inner.descending, name="reversed")


@implements(len)
def _len(c: Context, value: Symbol, /) -> Symbol:
    if isinstance(value, Static) and type(value.object) is str:
        return literal(len(value.object))
    sequence = as_sequence(c, value)
    if sequence.name not in ("range", "flatiter"):
        raise Raises(TypeError, f"object of type '{sequence.name}' has no len()")
    return Scalar(sequence.stop if isinstance(value, Array) else length(c, sequence))


@implements(slice)
def _slice(c: Context, first: Symbol, last: Symbol | None = None, by: Symbol = NONE, /) -> Symbol:
    return Slice(NONE, first, NONE) if last is None else Slice(first, last, by)
