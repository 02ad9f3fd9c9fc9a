"""Functions that give indices: of the elements that are set, of positions, or one by one."""

from collections.abc import Callable

import numpy as np

from enzpy.ir.nodes import ONE, ZERO, Value
from enzpy.ir.types import INT
from enzpy.library import flat, gathering, lengths, sharing, storing, views
from enzpy.library.arrays.elementwise import elementwise
from enzpy.library.arrays.taking import RAISE_, in_range
from enzpy.library.context import Context
from enzpy.library.creation import as_shape, order_letter
from enzpy.library.lengths import Shape
from enzpy.library.registry import implements
from enzpy.library.sequences import unpack
from enzpy.library.storing import to_array
from enzpy.library.values import Array, Raises, Scalar, Sequence, Static, Symbol, Tuple, literal

_C = Static("C")


@implements(np.nonzero, method="nonzero")
def _nonzero(c: Context, a: Symbol) -> Symbol:
    array = to_array(c, a)
    if not array.rank:
        raise Raises(ValueError, "Calling nonzero on 0d arrays is not allowed")
    return Tuple(tuple(gathering.nonzero(c, array)))


@implements(np.flatnonzero)
def _flatnonzero(c: Context, a: Symbol) -> Array:
    return gathering.nonzero(c, sharing.flat(c, to_array(c, a)))[0]


@implements(np.argwhere)
def _argwhere(c: Context, a: Symbol) -> Symbol:
    array = to_array(c, a)
    if not array.rank:
        return views.allocate(c, INT, [*_flatnonzero(c, array).shape, ZERO])
    return views.transposed(c, storing.from_nested(c, _nonzero(c, array), INT))


def _direction(c: Context, order: Symbol) -> int:
    """The step that puts axes in order from the slowest to the fastest."""
    letter = order_letter(c, order, "C")
    if letter not in "CF":
        raise Raises(ValueError, "only 'C' or 'F' order is permitted")
    return 1 if letter == "C" else -1


def _integers(c: Context, indices: Symbol) -> Array:
    array = to_array(c, indices)
    if array.element.is_float:
        raise Raises(TypeError, "only int indices permitted")
    return array


@implements(np.unravel_index)
def _unravel_index(c: Context, indices: Symbol, shape: Symbol, order: Symbol = _C) -> Symbol:
    way = _direction(c, order)
    sides = tuple(as_shape(c, shape))[::way]
    size = lengths.grown(c, "mul", ONE, *sides)
    positions = in_range(c, _integers(c, indices), size, RAISE_, from_end=False)
    if positions.rank and not sides:
        raise Raises(ValueError, "multiple indices are not supported for 0d arrays")

    def items(index: list[Value]) -> list[Value]:
        return flat.unravelled(c, views.read(c, positions, index).value, sides)[::way]

    found = views.tabulate_all(c, positions.shape, items)
    return Tuple(tuple(views.scalar_if_0d(c, each) for each in found))


@implements(np.ravel_multi_index)
def _ravel_multi_index(
    c: Context, multi_index: Symbol, dims: Symbol, mode: Symbol = RAISE_, order: Symbol = _C
) -> Symbol:
    sides, way = as_shape(c, dims), _direction(c, order)
    lengths.grown(c, "mul", ONE, *sides)
    modes = unpack(c, mode, len(sides)) if isinstance(mode, Tuple) else [mode] * len(sides)
    indices = [
        in_range(c, _integers(c, given), side, how, from_end=False)
        for given, side, how in zip(unpack(c, multi_index, len(sides)), sides, modes, strict=True)
    ]

    def position(*index: Scalar) -> Value:
        total: Value = ZERO
        for i, side in list(zip(index, sides, strict=True))[::way]:
            total = c("add", c("mul", total, side), i.value)
        return total

    return elementwise(c, position, *indices)


def _over_indices(c: Context, shape: Shape, item: Callable[[Shape], Symbol], name: str) -> Sequence:
    size = lengths.grown(c, "mul", ONE, *shape)
    return Sequence(ZERO, size, lambda k: item(tuple(flat.unravelled(c, k, shape))), name=name)


@implements(np.ndindex)
def _ndindex(c: Context, *shape: Symbol) -> Symbol:
    sides = as_shape(c, shape[0] if len(shape) == 1 else Tuple(shape))
    return _over_indices(c, tuple(sides), literal, "ndindex")


@implements(np.ndenumerate)
def _ndenumerate(c: Context, arr: Symbol) -> Symbol:
    array = to_array(c, arr)
    return _over_indices(
        c, array.shape, lambda index: literal((index, views.read(c, array, index))), "ndenumerate"
    )
