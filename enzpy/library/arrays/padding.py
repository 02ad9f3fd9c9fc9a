"""`np.pad`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from enzpy.ir.nodes import ONE, ZERO, Value
from enzpy.ir.types import BOOL
from enzpy.library import lengths, ordering, storing, views
from enzpy.library.arrays.arguments import ZERO_, one_of
from enzpy.library.context import Context
from enzpy.library.convert import as_index, as_scalar, present
from enzpy.library.registry import call, implements
from enzpy.library.sequences import items_of
from enzpy.library.values import NONE, Array, Raises, Refusal, Static, Symbol, is_none

_CONSTANT = Static("constant")


@dataclass(frozen=True)
class Border:
    """What is added on one side of one axis."""

    c: Context
    target: Array
    inner: Array  # what it extends
    axis: int
    is_after: bool

    @property
    def length(self) -> Value:
        return self.inner.shape[self.axis]

    @property
    def last(self) -> Value:
        return self.c("sub", self.length, 1)

    def fill(self, item: Callable[[Value, Callable[[Value], Value]], Value]) -> None:
        """Store `item(distance, inward)`. Both `distance` and `inward` count from the edge."""
        c, axis = self.c, self.axis
        inner = views.flipped(c, self.inner, [axis] * self.is_after)
        with c.nest(self.target.shape, ordering.order_of(self.target)) as index:

            def inward(depth: Value) -> Value:
                return views.read(c, inner, lengths.replaced(index, axis, depth)).value

            last = c("sub", self.target.shape[axis], 1)
            distance = index[axis] if self.is_after else c("sub", last, index[axis])
            views.write(c, self.target, index, item(distance, inward))


def _constant(border: Border, value: Symbol) -> None:
    storing.assign(border.c, border.target, as_scalar(border.c, value))


def _edge(border: Border, _: Symbol) -> None:
    border.fill(lambda _, inward: inward(ZERO))


def _wrap(border: Border, _: Symbol) -> None:
    c = border.c
    border.fill(lambda d, inward: inward(c("mod", c("sub", -1, d), c("max", border.length, 1))))


def _mirror(repeats_edge: bool, border: Border, reflect_type: Symbol) -> None:
    c, last = border.c, border.last
    is_odd = one_of(c, reflect_type, "reflect_type", ("even", "odd")) == "odd"
    if is_odd and border.target.element == BOOL:
        raise Refusal("an odd reflection of bools is not supported", "Convert them to integers.")
    turn = c("add", c("add", last, last), int(repeats_edge))  # a depth and its image add up to this
    period = c("max", c("add", turn, int(repeats_edge)), 1)

    def item(distance: Value, inward: Callable[[Value], Value]) -> Value:
        position = c("add", distance, int(not repeats_edge))
        phase = c("mod", position, period)
        value = inward(c("min", phase, c("sub", turn, phase)))
        if not is_odd:
            return value
        near, far = (c("mul", inward(depth), 2) for depth in (ZERO, last))
        value = c("select", c("gt", phase, last), c("sub", far, value), value)
        laps = c.cast(c("floordiv", position, period), value.scalar_type)
        drifted = c("add", value, c("mul", laps, c("sub", far, near)))
        return c("sub", near, c("select", c("lt", position, period), value, drifted))

    border.fill(item)


def _linear_ramp(border: Border, end: Symbol) -> None:
    c, axis, width = border.c, border.axis, border.target.shape[border.axis]
    edge = views.section(c, border.inner, axis, border.last if border.is_after else ZERO, ONE)
    stop = views.permuted(c, edge, [each for each in range(edge.rank) if each != axis])
    ramp = call(c, np.linspace, end, stop, width, False, dtype=edge.element.numpy, axis=axis)
    ramp = replace(views.flipped(c, ramp, [axis] * border.is_after), shape=border.target.shape)
    storing.assign(c, border.target, ramp, fresh=True)


def _statistic(function: Any, border: Border, stat_length: Symbol) -> None:
    c, count = border.c, border.length
    if not is_none(stat_length):
        count = c("min", count, _as_width(c, stat_length))
    first = c("sub", border.length, count) if border.is_after else ZERO
    sample = views.section(c, border.inner, border.axis, first, count)
    found = storing.to_array(c, call(c, function, sample, axis=border.axis, keepdims=True))
    if found.element.is_float and sample.element.is_integer:
        found = call(c, np.rint, found)
    storing.assign(c, border.target, found, fresh=True)


# The name and the default of each mode's option, and how it fills a border.
_MODES: dict[str, tuple[str, Symbol, Callable[[Border, Symbol], None]]] = {
    "constant": ("constant_values", ZERO_, _constant),
    "empty": ("", NONE, lambda *_: None),
    "edge": ("", NONE, _edge),
    "wrap": ("", NONE, _wrap),
    "reflect": ("reflect_type", Static("even"), partial(_mirror, False)),
    "symmetric": ("reflect_type", Static("even"), partial(_mirror, True)),
    "linear_ramp": ("end_values", ZERO_, _linear_ramp),
    "maximum": ("stat_length", NONE, partial(_statistic, np.max)),
    "minimum": ("stat_length", NONE, partial(_statistic, np.min)),
    "mean": ("stat_length", NONE, partial(_statistic, np.mean)),
    "median": ("stat_length", NONE, partial(_statistic, np.median)),
}


def _repeated(items: list[Any], count: int) -> list[Any]:
    if len(items) not in (1, count):
        raise Raises(ValueError, "`np.pad` needs one value, one pair, or a pair for each axis")
    return items * count if len(items) == 1 else items


def _pairs(c: Context, value: Symbol, rank: int) -> list[list[Symbol]]:
    """`value`, broadcast to a pair for each axis."""
    value = present(c, value)
    items = items_of(c, value) if storing.is_array_like(value) else [value]
    if not any(map(storing.is_array_like, items)):
        return [_repeated(items, 2)] * rank
    rows = [items_of(c, item) for item in items]
    if len(set(map(len, rows))) > 1:
        raise Raises(ValueError, "the pairs given to `np.pad` have an inhomogeneous shape")
    return [_repeated(row, 2) for row in _repeated(rows, rank)]


def _as_width(c: Context, value: Symbol) -> Value:
    width = as_index(c, value)
    c.raise_unless(c("ge", width, 0), ValueError, "index can't contain negative values")
    return width


@implements(np.pad)
def _pad(
    c: Context, array: Symbol, pad_width: Symbol, mode: Symbol = _CONSTANT, **options: Symbol
) -> Symbol:
    if not isinstance(mode, Static) or callable(mode.object):
        raise Refusal("this `mode` of `np.pad` is not supported", "Name one of NumPy's modes.")
    source, name = storing.to_array(c, array), one_of(c, mode, "mode", list(_MODES))
    option, default, fill = _MODES[name]
    if options.keys() - {option}:
        raise Raises(ValueError, f"unsupported keyword arguments for mode {name!r}")
    settings = _pairs(c, options.get(option, default), source.rank)
    widths = [[_as_width(c, x) for x in pair] for pair in _pairs(c, pad_width, source.rank)]
    shape = [
        lengths.grown(c, "add", n, lengths.grown(c, "add", *pair))
        for n, pair in zip(source.shape, widths, strict=True)
    ]
    if name not in ("constant", "empty"):
        for old, new in zip(source.shape, shape, strict=True):
            problem = f"can't extend an empty axis in mode {name!r}"
            c.raise_unless(c("or", c("gt", old, 0), c("eq", new, 0)), ValueError, problem)
    result = views.allocate(c, source.element, shape, order=ordering.order_of(source))
    regions = [result]  # each is cut down to the source's extent on one more axis, from the last
    for axis in reversed(range(source.rank)):
        regions.insert(0, views.section(c, regions[0], axis, widths[axis][0], source.shape[axis]))
    storing.assign(c, regions[0], source, fresh=True)
    for axis, (before, after) in enumerate(widths):
        sides = (ZERO, before), (c("add", source.shape[axis], before), after)
        for is_after, (first, width) in enumerate(sides):
            if width is not ZERO:
                target = views.section(c, regions[axis + 1], axis, first, width)
                border = Border(c, target, regions[axis], axis, bool(is_after))
                fill(border, settings[axis][is_after])
    return result
