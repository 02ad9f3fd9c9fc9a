"""Arrays that hold their source's elements several times."""

import numpy as np

from enzpy.ir.nodes import ONE, ZERO, Value
from enzpy.library import flat, lengths, sharing, views
from enzpy.library.arrays.arguments import along_axis
from enzpy.library.arrays.joining import at_least
from enzpy.library.arrays.reshaping import broadcast_view
from enzpy.library.arrays.taking import as_positions, taken
from enzpy.library.context import Context
from enzpy.library.convert import present
from enzpy.library.creation import as_shape
from enzpy.library.registry import call, implements
from enzpy.library.storing import is_array_like, to_array
from enzpy.library.values import EVERYTHING, NONE, Array, Raises, Symbol


def _multiplied(c: Context, array: Array, counts: list[Value], is_tiled: bool) -> Array:
    """Each axis becomes two, one of which stands still, so that no index needs a division."""
    axes: list[tuple[int | None, Value, Value]] = []
    for axis, (count, length) in enumerate(zip(counts, array.shape, strict=True)):
        axes += [(None, ZERO, count), (axis, ONE, length)][:: 1 if is_tiled else -1]
    shape = tuple(lengths.grown(c, "mul", *pair) for pair in zip(counts, array.shape, strict=True))
    moving = [each for each in axes if each[2] is not ONE] or axes[:1]
    return sharing.packed_copy(c, views.view(c, array, [ZERO] * array.rank, moving), shape)


@implements(np.tile)
def _tile(c: Context, A: Symbol, reps: Symbol) -> Symbol:
    array, counts = to_array(c, A), as_shape(c, reps)
    array = views.permuted(c, array, at_least(len(counts), array.rank))
    return _multiplied(c, array, [*[ONE] * (array.rank - len(counts)), *counts], is_tiled=True)


def _sources(counts: np.ndarray) -> np.ndarray:
    """Each index, as often as its count says."""
    total = 0
    for count in counts:
        total += int(count)
    sources, filled = np.empty(total, np.int64), 0
    for source in range(len(counts)):
        for _ in range(counts[source]):
            sources[filled] = source
            filled += 1
    return sources


@implements(np.repeat, method="repeat")
def _repeat(c: Context, a: Symbol, repeats: Symbol, axis: Symbol = NONE) -> Symbol:
    array, along = along_axis(c, a, axis)
    if not is_array_like(present(c, repeats)):
        (count,) = as_shape(c, repeats)
        counts = lengths.replaced([ONE] * array.rank, along, count)
        return _multiplied(c, array, list(counts), is_tiled=False)
    given, shape = as_positions(c, repeats), (array.shape[along],)
    if given.rank > 1:
        raise Raises(ValueError, "`repeats` must have one dimension")
    lengths.require_broadcasts(c, given.shape, shape)
    is_valid = call(c, np.all, call(c, np.greater_equal, given, 0)).value
    c.raise_unless(is_valid, ValueError, "repeats may not contain negative values.")
    return taken(c, array, to_array(c, c.inline(_sources, broadcast_view(c, given, shape))), along)


@implements(np.resize)
def _resize(c: Context, a: Symbol, new_shape: Symbol) -> Symbol:
    source, shape = flat.iterator(c, to_array(c, a)), tuple(as_shape(c, new_shape))
    result = views.allocate(c, source.array.element, shape, zeroed=True)
    flat.set_item(c, flat.iterator(c, result), EVERYTHING, source)
    return result
