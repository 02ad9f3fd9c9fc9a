"""`collections.deque`, and the methods of a `Counter`."""

import collections

from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import dicts, fields
from enzpy.frontend.objects.meanings import intrinsic, method_of
from enzpy.ir.nodes import TRUE, ZERO, Value
from enzpy.library.algorithms import containers as algorithms
from enzpy.library.context import known
from enzpy.library.convert import as_index, present
from enzpy.library.values import NONE, Refusal, Scalar, Sequence, Symbol


@intrinsic(collections.deque)
def _deque(c: Lowering, iterable: Symbol | None = None, maxlen: Symbol = NONE) -> Symbol:
    return c.run(algorithms.Deque, iterable and present(c, iterable), maxlen)


@intrinsic(algorithms.items_of)
def _items_of(c: Lowering, queue: Symbol, backwards: Symbol) -> Symbol:
    def field(name: str) -> Value:
        return as_index(c, fields.bare(fields.get(c, queue, ("field", name), "this deque")))

    changes, is_reversed = field("_changes"), known(c, backwards, "the direction")

    def check(more: Value) -> None:
        c.refuse_unless(
            c("or", c("not", more), c("eq", field("_changes"), changes)),
            "this deque is changed while an iterator runs over it",
            "Loop over a copy, or write `while queue`.",
        )

    def item(k: Value) -> Symbol:
        check(TRUE)
        return c.run(algorithms.Deque._item, queue, k)

    return Sequence(ZERO, field("_size"), item, is_reversed, name="deque_iterator", checks=(check,))


def _counter(c: Lowering, table: Symbol, method: str) -> Symbol:
    is_ours = not getattr(table, "path", None)
    if is_ours and isinstance(fields.bare(fields.get(c, table, dicts.FACTORY)), Scalar):
        return table
    raise Refusal(f"`.{method}()` of a dict is not supported", "Make a `Counter` of it.")


@method_of("dict")("most_common")
def _most_common(c: Lowering, table: Symbol, /, n: Symbol = NONE) -> Symbol:
    return c.run(algorithms.most_common, _counter(c, table, "most_common"), n)


@method_of("dict")("total")
def _total(c: Lowering, table: Symbol, /) -> Symbol:
    return c.run(algorithms.total, _counter(c, table, "total"))
