"""The order in which an array's axes lie in memory, slowest first.

It decides which way loops run, and whether NumPy's `reshape` gives a view.
"""

from collections.abc import Sequence

from enzpy.ir.nodes import ONE, ZERO, Const, Value
from enzpy.library.lengths import same
from enzpy.library.values import Array

Order = tuple[int, ...]


def _size_of(step: Value) -> tuple[int, int]:
    """A guess at how steps compare: a product of more unknowns is the larger."""
    if isinstance(step, Const):
        return 0, abs(step.value)
    op = step.made_by("mul")
    return (sum(_size_of(factor)[0] for factor in op.args) if op else 1), 1


def _slowness(array: Array) -> dict[int, tuple[int, ...]]:
    """A sort key for each axis along which `array` moves."""
    sign = 1 if array.buffer.buffer_type.layout == "F" else -1
    axes = [axis for axis in range(array.rank) if array.shape[axis] is not ONE]
    if array.starts is None:
        return {axis: (sign * axis,) for axis in axes}
    keys = {
        axis: [
            (sign * place, *_size_of(row[axis]))
            for place, row in enumerate(array.steps)
            if row[axis] is not ZERO
        ]
        for axis in axes
    }
    return {axis: max(found) for axis, found in keys.items() if found}


def is_known(array: Array) -> bool:
    """Whether `order_of` is sure to give NumPy's order."""
    keys = _slowness(array)
    rows = [[axis for axis in keys if row[axis] is not ZERO] for row in array.steps]
    is_plain = array.starts is None or (
        sum(map(len, rows)) == len(keys) == len({key[0] for key in keys.values()})
    )
    return len(keys) < 2 or (
        array.order_known and array.buffer.buffer_type.layout != "A" and is_plain
    )


def order_of(*arrays: Array) -> Order:
    """As NumPy's order "K" for arrays that broadcast together: C, unless all say otherwise."""
    rank = max((array.rank for array in arrays), default=0)
    keys = [
        {axis + rank - array.rank: key for axis, key in _slowness(array).items()}
        for array in arrays
    ]
    fastest_first: list[int] = []
    for axis in reversed(range(rank)):
        place = len(fastest_first)
        for earlier in reversed(range(place)):
            other = fastest_first[earlier]
            votes = [key[axis] < key[other] for key in keys if axis in key and other in key]
            if not all(votes):
                break
            place = earlier if votes else place
        fastest_first.insert(place, axis)
    return tuple(fastest_first[::-1])


def is_c_ordered(array: Array) -> bool:
    return is_known(array) and order_of(array) == tuple(range(array.rank))


def agree(arrays: Sequence[Array]) -> bool:
    """Whether `order_of(*arrays)` is NumPy's, whichever lengths turn out to be 1."""
    matrices = [array for array in arrays if array.rank > 1]
    return all(map(is_c_ordered, matrices)) or all(
        is_known(array)
        and order_of(array) == order_of(matrices[0])
        and all(map(same, array.shape, matrices[0].shape))
        for array in matrices
    )
