"""Puts values into arrays: assignment with broadcasting, and arrays from nested sequences."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from enzpy.ir.nodes import ONE, ZERO, Value, const
from enzpy.ir.types import FLOAT, INT, ScalarType
from enzpy.library import lengths, ordering, sequences, views
from enzpy.library.context import Context, StandIn
from enzpy.library.convert import as_integer, as_scalar, as_typed, is_huge, present, stored_as
from enzpy.library.ordering import Order
from enzpy.library.values import Array, Number, Raises, Scalar, Sequence, Symbol, Tuple, scalar_type


def _is_range(value: Symbol) -> bool:
    return isinstance(value, Sequence) and value.name == "range"


def _with_arrays_for_ranges(c: Context, value: Symbol) -> Symbol:
    value = present(c, value)
    if isinstance(value, Tuple):
        return Tuple(tuple(_with_arrays_for_ranges(c, item) for item in value.items))
    if isinstance(value, Sequence) and _is_range(value):
        counted = value
        return views.tabulate(
            c,
            [sequences.length(c, counted)],
            lambda index: as_scalar(c, sequences.nth(c, counted, index[0])).value,
        )
    return value


def is_array_like(value: Symbol) -> bool:
    """Whether NumPy would make an array with at least one axis of it."""
    return (
        isinstance(value, Tuple)
        or _is_range(value)
        or (isinstance(value, Array) and value.rank > 0)
    )


def _elements(c: Context, value: Symbol) -> Iterator[ScalarType]:
    value = present(c, value)
    if isinstance(value, Tuple):
        for item in value.items:
            yield from _elements(c, item)
    elif isinstance(value, Array) or _is_range(value):
        yield getattr(value, "element", INT)
    else:
        yield (as_integer(c, value) if is_huge(value) else as_typed(c, value)).type


def natural_element(c: Context, value: Symbol) -> ScalarType:
    """The dtype of `np.array(value)`."""
    return scalar_type(np.result_type(*[t.numpy for t in _elements(c, value)] or [FLOAT.numpy]))


def promotes_as(c: Context, value: Symbol) -> Any:
    """A dtype, or a Python zero for one of Python's numbers, which are weak."""
    value = present(c, value)
    dtype = natural_element(c, value).numpy
    is_weak = isinstance(value, Number) or (isinstance(value, Scalar) and value.weak)
    return dtype.type(0).item() if is_weak else dtype


def common_element(c: Context, values: Iterable[Symbol]) -> ScalarType:
    """`np.result_type(*values)`."""
    return scalar_type(np.result_type(*(promotes_as(c, value) for value in values)))


def to_array(c: Context, value: Symbol) -> Array:
    """`np.asarray(value)`."""
    value = present(c, value)
    return value if isinstance(value, Array) else from_nested(c, value, natural_element(c, value))


def unboxed(c: Context, value: Symbol) -> Symbol:
    """`value`, to be written to. It is an array if it stood in for one."""
    value = present(c, value)
    return to_array(c, value) if isinstance(value, Scalar) and value.places else value


def to_element(c: Context, value: Symbol, to: ScalarType) -> Value:
    if isinstance(value, Array) and not value.rank:  # cast as an array is, with no range check
        return views.converted(c, views.read(c, value, ()).value, to)
    return stored_as(c, value, to)


def source_for(c: Context, value: Symbol, to: ScalarType, rank: int, fresh: bool) -> Array | Scalar:
    """`value` as it will be stored in an array of that rank, safe from the stores themselves."""
    value = present(c, value)
    if not is_array_like(value):
        return Scalar(to_element(c, value, to), weak=False)
    if isinstance(value, Array):
        return value if fresh else views.copied_alike(c, value)
    array = from_nested(c, value, to)
    if array.rank > rank:
        raise Raises(ValueError, "setting an array element with a sequence")
    return array


def element_at(
    c: Context, source: Array | Scalar, index: list[Value], shape: lengths.Shape, to: ScalarType
) -> Value:
    item = views.read_broadcast(c, source, index, shape) if isinstance(source, Array) else source
    return views.converted(c, item.value, to)


def assign(c: Context, target: Array, value: Symbol, fresh: bool = False) -> None:
    """`target[...] = value`. `fresh` promises that the two do not overlap."""
    source = source_for(c, value, target.element, target.rank, fresh)
    if isinstance(source, Array):
        lengths.require_broadcasts(c, source.shape, target.shape)
    with c.nest(target.shape, ordering.order_of(target)) as index:
        views.write(c, target, index, element_at(c, source, index, target.shape, target.element))


def _nested_shape(c: Context, value: Symbol) -> tuple[Value, ...]:
    if isinstance(value, Array):
        return value.shape
    if not isinstance(value, Tuple):
        return ()
    first, *others = [_nested_shape(c, item) for item in value.items] or [()]
    problem = "setting an array element with a sequence: the shape is inhomogeneous"
    for other in others:
        if len(other) != len(first):
            raise Raises(ValueError, problem)
        first = tuple(
            lengths.require_equal(c, *ab, problem) for ab in zip(first, other, strict=True)
        )
    return (const(len(value.items)), *first)


def from_nested(c: Context, value: Symbol, element: ScalarType, fortran: bool = False) -> Array:
    """A new array of nested tuples, lists, ranges, arrays and scalars."""
    value = _with_arrays_for_ranges(c, value)
    shape = _nested_shape(c, value)
    order: Order = tuple(range(len(shape)))[:: -1 if fortran else 1]
    result = views.allocate(c, element, shape, order=order)
    _fill_nested(c, result, value)
    for place in value.places if isinstance(value, Scalar) else ():
        c.stand_ins.append(StandIn(place, None, result.buffer, c.block.ops[-1]))
    return result


def _fill_nested(c: Context, target: Array, value: Symbol) -> None:
    if not isinstance(value, Tuple):
        assign(
            c,
            target,
            replace(value, shape=target.shape) if isinstance(value, Array) else value,
            True,
        )
        return
    rest = [(axis, ONE, target.shape[axis]) for axis in range(1, target.rank)]
    for number, item in enumerate(value.items):
        _fill_nested(c, views.view(c, target, [const(number), *[ZERO] * len(rest)], rest), item)
