"""`itertools.product`, `combinations` and `permutations`."""

import itertools
from functools import partial

from enzpy import limits
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import iteration, list_methods, lists
from enzpy.frontend.objects.meanings import intrinsic
from enzpy.library import sequences, views
from enzpy.library.algorithms import combinatorics as algorithms
from enzpy.library.context import known
from enzpy.library.convert import as_index, present
from enzpy.library.values import (
    NONE,
    Array,
    Raises,
    Refusal,
    Scalar,
    Sequence,
    Symbol,
    Tuple,
    is_none,
    literal,
)

_ONCE = literal(1)


def _pool(c: Lowering, iterable: Symbol, number: int = 0) -> Sequence:
    """Python takes all the items at the call, so a later change to `iterable` does not show."""
    iterable = present(c, iterable)
    if isinstance(iterable, Array) and iterable.rank == 1:
        iterable = views.copied(c, iterable)
    is_range = isinstance(iterable, Sequence) and iterable.name == "range"
    if not is_range and not isinstance(iterable, Array | Tuple):
        with c.setting(node=(c.node, number)):
            iterable = list_methods.made_from(c, iterable)
        if (fixed := lists.fixed_items(c, iterable)) is not None:
            iterable = Tuple(fixed)
    found = iteration.source_of(c, iterable)
    assert isinstance(found, Sequence)
    return found


def _depth(c: Lowering, count: Symbol, name: str, each: int = 1) -> int:
    found: int = known(c, Scalar(as_index(c, count)), f"`{name}`, the length of each tuple,")
    if found < 0:
        raise Raises(ValueError, f"{name} must be non-negative")
    if found * each > limits.LOOP_DEPTH:
        raise Refusal(
            f"tuples of more than {limits.LOOP_DEPTH} items would need too many nested loops",
            "Count through the cases in one loop.",
        )
    return found


@intrinsic(itertools.product)
def _product(c: Lowering, *iterables: Symbol, repeat: Symbol = _ONCE) -> Symbol:
    times = _depth(c, repeat, "repeat", max(len(iterables), 1))
    pools = tuple(_pool(c, x, n) for n, x in enumerate(iterables if times else ()))
    return c.run(algorithms.product, pools * times, ())


def _combinations(gap: int, c: Lowering, iterable: Symbol, r: Symbol) -> Symbol:
    return c.run(algorithms.ascending, _pool(c, iterable), _depth(c, r, "r"), 0, gap, ())


intrinsic(itertools.combinations)(partial(_combinations, 1))
intrinsic(itertools.combinations_with_replacement)(partial(_combinations, 0))


@intrinsic(itertools.permutations)
def _permutations(c: Lowering, iterable: Symbol, r: Symbol = NONE) -> Symbol:
    pool = _pool(c, iterable)
    if is_none(r):
        r = literal(len(sequences.items_of(c, pool)))
    return c.run(algorithms.arrangements, pool, _depth(c, r, "r"), (), ())
