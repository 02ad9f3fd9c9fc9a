"""One array as a list of its parts."""

from typing import Any

import numpy as np

from enzpy.data.kinds import LONGEST_SEQUENCE
from enzpy.ir.nodes import Value
from enzpy.library import sequences, slicing, views
from enzpy.library.arrays.arguments import ZERO_, as_axis
from enzpy.library.context import Context, known
from enzpy.library.convert import as_integer, present
from enzpy.library.registry import ARRAY_METHODS, call, implements
from enzpy.library.storing import is_array_like, to_array
from enzpy.library.values import NONE, Array, Raises, Refusal, Slice, Symbol, Tuple, literal

Span = tuple[Value, Value]  # the first index and the length


def _between(c: Context, indices: Symbol, length: Value) -> list[Span]:
    cuts = [NONE, *sequences.items_of(c, indices), NONE]
    slices = (Slice(start, stop, NONE) for start, stop in zip(cuts, cuts[1:], strict=False))
    return [slicing.slice_axis(c, cut, length)[::2] for cut in slices]


def _sections(c: Context, sections: Symbol, length: Value, equal: bool) -> list[Span]:
    count = int(known(c, as_integer(c, sections), "the number of sections"))
    if count <= 0:
        error = ZeroDivisionError if equal and not count else ValueError
        raise Raises(error, "number sections must be larger than 0.")
    if count > LONGEST_SEQUENCE:
        problem = f"splitting into more than {LONGEST_SEQUENCE} sections is not supported"
        raise Refusal(problem, "Use `reshape`, or slice in a loop.")
    each, extra = c("floordiv", length, count), c("mod", length, count)
    firsts = [c("mul", each, k, exact=True) for k in range(count)]
    if equal:
        problem = "array split does not result in an equal division"
        c.raise_unless(c("eq", extra, 0), ValueError, problem)
        return [(first, each) for first in firsts]
    return [
        (c("add", first, c("min", extra, k)), c("add", each, c("select", c("gt", extra, k), 1, 0)))
        for k, first in enumerate(firsts)
    ]


def _parts(c: Context, array: Array, where: Symbol, axis: Symbol, equal: bool) -> Symbol:
    along, where = as_axis(c, axis, array.rank), present(c, where)
    length = array.shape[along]
    spans = (
        _between(c, where, length) if is_array_like(where) else _sections(c, where, length, equal)
    )
    return Tuple(tuple(views.section(c, array, along, *span) for span in spans), "list")


@implements(np.split)
def _split(c: Context, ary: Symbol, indices_or_sections: Symbol, axis: Symbol = ZERO_) -> Symbol:
    return _parts(c, to_array(c, ary), indices_or_sections, axis, equal=True)


@implements(np.array_split)
def _array_split(
    c: Context, ary: Symbol, indices_or_sections: Symbol, axis: Symbol = ZERO_
) -> Symbol:
    return _parts(c, to_array(c, ary), indices_or_sections, axis, equal=False)


def _register_split(function: Any, axis: int, least_rank: int) -> None:
    @implements(function)
    def meaning(c: Context, ary: Symbol, indices_or_sections: Symbol) -> Symbol:
        array = to_array(c, ary)
        if array.rank < least_rank:
            problem = f"{function.__name__} only works on arrays of {least_rank} or more dimensions"
            raise Raises(ValueError, problem)
        return _split(c, array, indices_or_sections, literal(min(axis, array.rank - 1)))


_register_split(np.vsplit, 0, 2)
_register_split(np.hsplit, 1, 1)
_register_split(np.dsplit, 2, 3)


@implements(getattr(np, "unstack", None))
def _unstack(c: Context, x: Symbol, /, *, axis: Symbol = ZERO_) -> Symbol:
    return call(c, tuple, call(c, np.moveaxis, x, axis, 0))


@implements(method="tolist")
def _tolist(c: Context, a: Symbol) -> Symbol:
    array = to_array(c, a)
    if not array.rank:
        return ARRAY_METHODS["item"](c, array)
    return Tuple(tuple(_tolist(c, row) for row in sequences.items_of(c, array)), "list")
