"""The iterators of `itertools`.

Making an item of a `Sequence` may have effects, as it does for `map`, so each is made once and in
order unless that is known not to matter.
"""

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from enzpy.data.kinds import LONGEST_SEQUENCE
from enzpy.frontend.branches import branch
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import instances, iteration, lists, operators
from enzpy.frontend.objects.meanings import intrinsic
from enzpy.ir.nodes import ENDLESS, ONE, TRUE, ZERO, Const, Value
from enzpy.ir.types import INT
from enzpy.library import sequences
from enzpy.library.algorithms import iterators
from enzpy.library.algorithms import streams as algorithms
from enzpy.library.context import known
from enzpy.library.convert import as_index, present
from enzpy.library.references import Ref
from enzpy.library.values import (
    NONE,
    Array,
    Number,
    Optional,
    Raises,
    Refusal,
    Scalar,
    Sequence,
    Static,
    Symbol,
    Tuple,
    Undecided,
    is_none,
    literal,
)

Item = Callable[[Value], Symbol]
_ZERO, _ONE, _TWO = literal(0), literal(1), literal(2)
_UNCHANGING = ("range", "count", "repeat")
_WITHOUT_EFFECTS = (*_UNCHANGING, "reversed", "flatiter", "islice")


def _with_length(c: Lowering, iterable: Symbol, name: str) -> Sequence:
    source = iteration.source_of(c, iterable)
    if not isinstance(source, Sequence):
        raise Refusal(f"`{name}` of a generator is not supported", "Wrap it in `list(...)`.")
    return source


def _unchanging(c: Lowering, iterable: Symbol, source: Sequence) -> Item | None:
    """Gives its items, if each is the same whenever it is read."""
    if (
        (isinstance(iterable, Tuple | Static) and source.name == "range")
        or (isinstance(iterable, Array) and iterable.rank > 1)  # its rows are views
        or (isinstance(iterable, Sequence) and iterable.name in _UNCHANGING)
    ):
        return partial(sequences.nth, c, source)
    first = lists.fixed_items(c, iterable) if lists.is_list(iterable) else None
    if first is None:
        return None

    def item(k: Value) -> Symbol:
        if lists.fixed_items(c, iterable) != first:
            raise Undecided(
                "this list is changed while an iterator keeps its items",
                "Give the iterator a copy.",
                lists.to_memory(iterable),
            )
        return sequences.item_at(c, first, k)

    return item


def _stateful(c: Lowering, cls: Any, *args: Symbol) -> Item:
    state = c.run(cls, *args)
    return lambda k: c.run(cls.item, state, k)


@intrinsic(algorithms.current_length)
def _current_length(c: Lowering, items: Sequence) -> Symbol:
    for check in items.checks:
        check(TRUE)
    return Scalar(sequences.length(c, items))


@intrinsic(itertools.count)
def _count(c: Lowering, start: Symbol = _ZERO, step: Symbol = _ONE) -> Symbol:
    start, step = both = present(c, start), present(c, step)
    if not all(isinstance(x, Scalar | Number) for x in both):
        raise Refusal("`count` is supported only for numbers", "Write a `while` loop.")
    if not all(isinstance(x, Scalar) and x.weak and x.type == INT for x in both):
        return Sequence(ZERO, ENDLESS, _stateful(c, algorithms.Counting, *both), name="iterator")

    def item(k: Value) -> Symbol:
        return operators.binary(c, "add", start, operators.binary(c, "mul", Scalar(k), step))

    return Sequence(ZERO, ENDLESS, item, name="count")


@intrinsic(itertools.repeat)
def _repeat(c: Lowering, object: Symbol, times: Symbol | None = None) -> Symbol:
    count = ENDLESS if times is None else c("max", as_index(c, times), 0)
    held = iteration.storable(c, object)
    return Sequence(ZERO, count, lambda _: held, name="repeat")


@intrinsic(itertools.cycle)
def _cycle(c: Lowering, iterable: Symbol, /) -> Symbol:
    source = iteration.source_of(c, iterable)
    if not isinstance(source, Sequence):
        return c.run(algorithms.cycled, source)
    count = sequences.length(c, source)
    item = _unchanging(c, iterable, source) or _stateful(c, algorithms.Saving, source)
    total, period = c("select", c("gt", count, 0), ENDLESS, ZERO), c("max", count, 1)
    found = sequences.derived(total, lambda k: item(c("mod", k, period)), "cycle", source)
    return replace(found, unrolled=0 if count is ZERO else None, cures=())


@intrinsic(itertools.tee)
def _tee(c: Lowering, iterable: Symbol, n: Symbol = _TWO, /) -> Symbol:
    copies = known(c, Scalar(as_index(c, n)), "the number of iterators")
    if copies < 0:
        raise Raises(ValueError, "n must be >= 0")
    c.limit(copies, LONGEST_SEQUENCE, "items in a tuple")
    source = _with_length(c, iterable, "tee")
    item = _unchanging(c, iterable, source) or _stateful(c, algorithms.Saving, source)
    shared = sequences.derived(sequences.length(c, source), item, "tee", source)
    return Tuple(tuple(c.run(iter, shared) for _ in range(copies)))


def _neighbours(c: Lowering, item: Item, k: Value) -> Symbol:
    return Tuple((item(k), item(c("add", k, 1))))


@intrinsic(itertools.pairwise)
def _pairwise(c: Lowering, iterable: Symbol, /) -> Symbol:
    source = iteration.source_of(c, iterable)
    if not isinstance(source, Sequence):
        return c.run(algorithms.paired, source)
    count = sequences.length(c, source)
    if not _is_without_effects(c, iterable, source):
        c.refuse_unless(
            c("ne", count, 1),
            "`pairwise` would take the only item of this iterator, and give no pair",
            "Wrap the iterator in `list(...)`.",
        )
    item = _unchanging(c, iterable, source)
    pair = partial(_neighbours, c, item) if item else _stateful(c, algorithms.Pairing, source)
    found = sequences.derived(c("max", c("sub", count, 1), 0), pair, "pairwise", source)
    return replace(found, unrolled=source.unrolled and source.unrolled - 1)


def _is_without_effects(c: Lowering, iterable: Symbol, source: Sequence) -> bool:
    is_users = not isinstance(iterable, Tuple) and instances.special(c, iterable, "__getitem__")
    return source.name in _WITHOUT_EFFECTS and not is_users


def _bound(c: Lowering, given: Symbol, default: Value, least: int) -> Value:
    if isinstance(given, Optional):
        found = c("select", given.present, as_index(c, given.value), default)
    else:
        found = default if is_none(given) else as_index(c, given)
    problem = f"this argument of islice() must be None or an integer of at least {least}"
    c.raise_unless(c("ge", found, least), ValueError, problem)
    return found


@intrinsic(itertools.islice)
def _islice(
    c: Lowering, iterable: Symbol, first: Symbol, last: Symbol | None = None, by: Symbol = NONE, /
) -> Symbol:
    first, last = (NONE, first) if last is None else (first, last)
    start, stop, step = (
        _bound(c, first, ZERO, 0),
        _bound(c, last, ENDLESS, 0),
        _bound(c, by, ONE, 1),
    )
    source = iteration.source_of(c, iterable)
    if not isinstance(source, Sequence):
        return c.run(algorithms.sliced, source, start, stop, step)
    can_skip = _is_without_effects(c, iterable, source)
    if not can_skip and (start is not ZERO or step is not ONE):
        return c.run(algorithms.sliced, source, start, stop, step)

    def item(k: Value) -> Symbol:
        return sequences.nth(c, source, c("add", start, c("mul", k, step, exact=True)))

    span = c("max", c("sub", c("min", stop, sequences.length(c, source)), start), 0)
    count = span if step is ONE else c("add", c("floordiv", c("sub", span, 1), step), 1)
    found = sequences.derived(count, item, "islice" if can_skip else "iterator", source)
    if source.unrolled is not None and isinstance(count, Const):
        return replace(found, unrolled=count.value)
    return found


@intrinsic(itertools.starmap)
def _starmap(c: Lowering, function: Symbol, iterable: Symbol, /) -> Symbol:
    source = iteration.source_of(c, iterable)
    if isinstance(source, Sequence):
        return iteration.applied(c, function, source, starred=True)
    return c.run(iterators.starred, function, source)


@intrinsic(itertools.zip_longest)
def _zip_longest(c: Lowering, *iterables: Symbol, fillvalue: Symbol = NONE) -> Symbol:
    sources = [_with_length(c, iterable, "zip_longest") for iterable in iterables]
    counts = [sequences.length(c, source) for source in sources]

    def padded(k: Value, source: Sequence, count: Value) -> Symbol:
        return branch(c, c("lt", k, count), lambda: sequences.nth(c, source, k), lambda: fillvalue)

    def item(k: Value) -> Symbol:
        return Tuple(tuple(map(partial(padded, k), sources, counts)))

    longest: Value = ZERO
    for count in counts:
        longest = c("max", longest, count)
    found = sequences.derived(longest, item, "zip", *sources)
    bounds = [source.unrolled for source in sources if source.unrolled is not None]
    return replace(found, unrolled=max(bounds, default=0) if len(bounds) == len(sources) else None)


def _lazily(c: Lowering, iterable: Symbol) -> Symbol:
    """For a generator's argument, which may grow or be advanced before the generator runs."""
    is_stateful = isinstance(iterable, Ref) and iterable.kind == "iterator"
    return iterable if is_stateful or lists.is_list(iterable) else iteration.source_of(c, iterable)


@intrinsic(itertools.chain)
def _chain(c: Lowering, *iterables: Symbol) -> Symbol:
    return c.run(algorithms.chained, iterables)


@intrinsic(itertools.chain.from_iterable)
def _from_iterable(c: Lowering, iterable: Symbol, /) -> Symbol:
    return c.run(algorithms.chained, _lazily(c, iterable))


@intrinsic(itertools.accumulate)
def _accumulate(
    c: Lowering, iterable: Symbol, func: Symbol = NONE, *, initial: Symbol = NONE
) -> Symbol:
    return c.run(algorithms.accumulated, _lazily(c, iterable), func, initial)


def _filtering(algorithm: Any, c: Lowering, test: Symbol, iterable: Symbol, /) -> Symbol:
    return c.run(algorithm, test, _lazily(c, iterable))


intrinsic(itertools.takewhile)(partial(_filtering, algorithms.taken_while))
intrinsic(itertools.dropwhile)(partial(_filtering, algorithms.dropped_while))
intrinsic(itertools.filterfalse)(partial(_filtering, algorithms.rejected))


@intrinsic(itertools.compress)
def _compress(c: Lowering, data: Symbol, selectors: Symbol) -> Symbol:
    return c.run(algorithms.selected, c.run(zip, data, selectors))


@intrinsic(itertools.groupby)
def _groupby(c: Lowering, iterable: Symbol, key: Symbol = NONE) -> Symbol:
    runs = c.run(algorithms.Runs, _with_length(c, iterable, "groupby"), key)
    return c.run(algorithms.Runs.groups, runs)
