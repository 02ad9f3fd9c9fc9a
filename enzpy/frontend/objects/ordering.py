"""`sorted`, `min` and `max`."""

from functools import partial
from typing import Any

from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import (
    comparing,
    iteration,
    keys,
    list_methods,
    lists,
    operators,
    snapshots,
)
from enzpy.frontend.objects.builtins import numeric
from enzpy.frontend.objects.meanings import intrinsic
from enzpy.ir.nodes import ZERO, Value
from enzpy.ir.types import INT
from enzpy.library import sequences
from enzpy.library.algorithms import lists as algorithms
from enzpy.library.context import known
from enzpy.library.convert import present
from enzpy.library.references import OneOf, Packed, Ref, Row
from enzpy.library.values import (
    NONE,
    Array,
    Number,
    Optional,
    Raises,
    Scalar,
    Symbol,
    Tuple,
    is_none,
    literal,
)

_NO, _FEW = literal(False), 6


def _ranks(c: Lowering, scores: tuple[Symbol, ...], reverse: Symbol) -> list[Value]:
    """For a few items, the place that each goes to. That needs no loop."""
    ranks: list[Value] = [ZERO] * len(scores)
    is_reversed = bool(known(c, reverse, "`reverse`"))
    for later in range(len(scores)):
        for early in range(later):
            pair = (scores[later], scores[early])[:: -1 if is_reversed else 1]
            overtakes = c.truth(comparing.compare(c, "lt", *pair))
            ranks[early] = c("add", ranks[early], c.cast(overtakes, INT))
            ranks[later] = c("add", ranks[later], c.cast(c("not", overtakes), INT))
    return ranks


@intrinsic(sorted)
def _sorted(
    c: Lowering, iterable: Symbol, /, *, key: Symbol = NONE, reverse: Symbol = _NO
) -> Symbol:
    items = scores = list_methods.made_from(c, iterable)
    if not is_none(key):
        with c.setting(node=(c.node, "key")):
            scores = list_methods.made_from(c, iteration.map_(c, key, items))
    given, compared = lists.fixed_items(c, items), lists.fixed_items(c, scores)
    if given is not None and compared is not None:
        try:
            values = [keys.python_value(keys.fixed(c, score, pin=False)) for score in compared]
            order = sorted(
                range(len(values)),
                key=values.__getitem__,
                reverse=bool(known(c, reverse, "`reverse`")),
            )
            return lists.new(c, [given[place] for place in order])
        except (keys.Varies, TypeError, Raises):
            pass
    if given is None or compared is None or len(given) > _FEW:
        return c.run(algorithms.ordered, items, scores, reverse)
    ranks, result = _ranks(c, compared, reverse), []
    for place in range(len(given)):
        source: Value = ZERO
        for number, rank in enumerate(ranks):
            source = c("select", c("eq", rank, place), number, source)
        result.append(sequences.item_at(c, given, source))
    return lists.new(c, result)


def _is_real(value: Symbol | None) -> bool:
    return isinstance(value, Scalar | Number) or (isinstance(value, Array) and not value.rank)


def _extreme(
    function: Any, c: Lowering, *args: Symbol, key: Symbol = NONE, default: Symbol | None = None
) -> Symbol:
    """Numbers that tie share the derivative."""
    defaults, lowest = [default] * (default is not None), function is min
    items = Tuple(args) if len(args) != 1 else present(c, args[0])
    if is_none(key) and not isinstance(items, Array):
        known_items = items.items if isinstance(items, Tuple) else None
        if known_items is None:
            items = (
                items
                if lists.is_list(items) and not isinstance(items, OneOf)
                else list_methods.made_from(c, items)
            )
            known_items = lists.fixed_items(c, items)
        if known_items is not None:
            numbers = [
                snapshots.as_number(c, x.value if isinstance(x, Optional) else x)
                for x in known_items
            ]
            if known_items and not any(
                isinstance(x, Tuple | Ref | Row | OneOf | Packed) or operators.is_text(x)
                for x in numbers
            ):
                return numeric(c, function, Tuple(known_items))
        elif _is_real(lists.sample_item(c, items)):
            return c.run(algorithms.extreme, items, lowest, *defaults)
    elif is_none(key):
        return (
            c.run(algorithms.extreme, items, lowest, *defaults)
            if defaults
            else numeric(c, function, items)
        )
    return c.run(algorithms.best, items, key, lowest, *defaults)


intrinsic(min)(partial(_extreme, min))
intrinsic(max)(partial(_extreme, max))
