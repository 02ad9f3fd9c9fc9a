"""Sorting and searching on one axis, in NumPy's order: NaN comes last.

These are IR and not Python, since a bounds check or a branch would be most of each step's time.
"""

from collections.abc import Callable
from dataclasses import replace

from enzpy.ir.nodes import ENDLESS, ONE, ZERO, Value
from enzpy.ir.types import BOOL, INT, BufferType, ScalarType
from enzpy.library import folding, views
from enzpy.library.context import Context
from enzpy.library.values import Array


def _precedes(c: Context, a: Value, b: Value) -> Value:
    if a.type == BOOL:
        return c("and", c("not", a), b)
    if not a.scalar_type.is_float:
        return c("lt", a, b)
    return c("and", c("not", c("ge", a, b)), c("eq", a, a))


def _repeat(
    c: Context,
    state: list[Value],
    goes_on: Callable[..., Value],
    step: Callable[..., list[Value]],
) -> list[Value]:
    """`while goes_on(*state): state = step(*state)`."""
    loop = c.while_loop(goes_on(*state), ZERO, ENDLESS)
    params, results = zip(*map(loop.carry, state), strict=True)
    with c.inside(loop.body):
        new = step(*params)
        loop.body.yields = [goes_on(*new), *new]
    return list(results)


def bisect(c: Context, ascending: Array, x: Value, after_ties: bool) -> Value:
    """How many elements come before `x`. They are compared in its type."""

    def halve(low: Value, count: Value) -> list[Value]:
        half = c("rshift", count, 1)
        y = c.cast(views.read(c, ascending, [c("add", low, half)]).value, x.scalar_type)
        passed = c("not", _precedes(c, x, y)) if after_ties else _precedes(c, y, x)
        return [c("add", low, c("mul", c.cast(passed, INT), c("sub", count, half))), half]

    return _repeat(c, [ZERO, ascending.shape[0]], lambda _, count: c("gt", count, 0), halve)[0]


class _MergeSort:
    """Keys and their indices, which move between the two halves of their buffers at each pass.

    A spare cell at each end lets a merge look one beyond a run that it has used up.
    """

    def __init__(self, c: Context, element: ScalarType, n: Value) -> None:
        self.c, self.n = c, n
        size = c("add", c("add", n, n), 2)
        self.keys = c.alloc(BufferType(element, 1), [size], False, "keys")
        self.places = c.alloc(BufferType(INT, 1), [size], False, "places")

    def _merge(self, start: Value, middle: Value, end: Value, shift: Value) -> None:
        """From both ends at once, as each step must wait for the one before it on its own side."""
        c, last = self.c, self.c("sub", end, 1)

        def move(i: Value, j: Value, to: Value, forwards: bool) -> list[Value]:
            second = _precedes(c, c.load(self.keys, [j]), c.load(self.keys, [i]))
            if forwards:
                second = c("or", c("ge", i, middle), c("and", c("lt", j, end), second))
            else:
                second = c("or", c("lt", i, start), c("and", c("ge", j, middle), c("not", second)))
            taken, advance = c.cast(second, INT), "add" if forwards else "sub"
            source = c("add", i, c("mul", taken, c("sub", j, i)))
            for buffer in (self.keys, self.places):
                c.store(buffer, [c("add", to, shift)], c.load(buffer, [source]))
            return [c(advance, i, c("sub", 1, taken)), c(advance, j, taken)]

        def step(index: list[Value], heads: list[Value]) -> list[Value]:
            front = move(heads[0], heads[1], c("add", start, index[0]), forwards=True)
            return front + move(heads[2], heads[3], c("sub", last, index[0]), forwards=False)

        half = c("floordiv", c("add", c("sub", end, start), 1), 2)
        heads = [start, middle, c("sub", middle, 1), last]
        folding.fold_over(c, [half], [0], heads, step, mark="serial")

    def _merge_pairs(self, width: Value, old: Value) -> list[Value]:
        c, doubled = self.c, self.c("add", width, width)
        new, stop = c("sub", c("add", self.n, 2), old), c("add", old, self.n)

        def merge_next(start: Value) -> list[Value]:
            middle, end = (c("min", c("add", start, span), stop) for span in (width, doubled))
            self._merge(start, middle, end, c("sub", new, old))
            return [end]

        _repeat(c, [old], lambda start: c("lt", start, stop), merge_next)
        return [doubled, new]

    def run(self) -> Value:
        """Sorts what starts at cell 1, and returns where it starts now."""
        c = self.c
        return _repeat(c, [ONE, ONE], lambda width, _: c("lt", width, self.n), self._merge_pairs)[1]


def reorder(c: Context, values: Array, order: Array) -> None:
    """Rearrange the indices in `order` so that they sort `values`. Ties keep their order."""
    sort = _MergeSort(c, values.element, order.shape[0])
    with c.nest(order.shape, mark="serial") as index:
        place, cell = views.read(c, order, index).value, [c("add", index[0], 1)]
        c.store(sort.keys, cell, views.read(c, replace(values, frozen=True), [place]).value)
        c.store(sort.places, cell, place)
    first = sort.run()
    with c.nest(order.shape, mark="serial") as index:
        views.write(c, order, index, c.load(sort.places, [c("add", first, index[0])]))
