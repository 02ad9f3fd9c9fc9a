"""Results that NumPy gives as a view where the strides allow it, and as a copy elsewhere.

When that is known only at run time, a copy stands in for both. It is right as long as neither
array is written while the other is still needed, which the front end checks afterwards. Where
the check fails, it lowers the function again, and the choice is then made at run time.
"""

from collections.abc import Sequence
from dataclasses import replace

from enzpy.ir import opcodes
from enzpy.ir.nodes import FALSE, ONE, TRUE, ZERO, Value, const
from enzpy.ir.types import BufferType
from enzpy.library import lengths, views
from enzpy.library.context import Context, StandIn
from enzpy.library.lengths import Shape
from enzpy.library.merge import select
from enzpy.library.values import Array, Refusal

_ADVICE = "Call `.copy()` on the result, or `np.ascontiguousarray` on the source to share it."


def _steps_for(c: Context, shape: Shape) -> list[Value]:
    return [lengths.product(c, shape[axis + 1 :]) for axis in range(len(shape))]


def _memory_as(c: Context, array: Array, shape: Shape) -> Array:
    type_ = BufferType(array.element, len(shape))
    buffer = c("reshaped", array.buffer, *shape, to=type_)
    return replace(array, buffer=buffer, shape=shape, starts=None, steps=())


def _in_flat_memory(c: Context, array: Array, shape: Shape, steps: Sequence[Value]) -> Array:
    """A view that starts where `array` does, with steps that count the buffer's elements."""
    if array.is_in_arena:  # its buffer is flat already, and has no length
        return replace(array, shape=shape, steps=(tuple(steps),))
    whole = tuple(c.shape(array.buffer))
    start: Value = ZERO
    for first, unit in zip(views.mapping(array)[0], _steps_for(c, whole), strict=True):
        start = c("add", start, c("mul", first, unit, exact=True))
    flat = _memory_as(c, array, (lengths.product(c, whole),))
    return replace(flat, shape=shape, starts=(start,), steps=(tuple(steps),))


def is_packed(c: Context, array: Array) -> bool:
    """Whether `array` is known to be C-contiguous, as a row or a run of rows is."""
    if array.buffer.buffer_type.layout != "C" or not array.order_known:
        return False
    starts, rows = views.mapping(array)
    moving = [axis for axis in range(array.rank) if array.shape[axis] is not ONE]
    whole = c.shape(array.buffer)
    along = [place for place, length in enumerate(whole) if length is not ONE][::-1]
    return len(moving) <= len(along) and all(
        all(row[axis] is (ONE if other == place else ZERO) for other, row in enumerate(rows))
        and (
            axis == moving[0]
            or (starts[place] is ZERO and lengths.same(array.shape[axis], whole[place]))
        )
        for axis, place in zip(moving[::-1], along, strict=False)
    )


def _split(c: Context, array: Array, shape: Shape) -> Array | None:
    """The view, if the new shape only splits one axis, and adds or drops some of length 1."""
    old = [axis for axis in range(array.rank) if array.shape[axis] is not ONE]
    new = [axis for axis in range(len(shape)) if shape[axis] is not ONE]
    axes: list[tuple[int | None, Value, Value]] = [(None, ZERO, length) for length in shape]
    for end in (0, -1):
        while old and new and lengths.same(array.shape[old[end]], shape[new[end]]):
            axes[new[end]] = old.pop(end), ONE, shape[new[end]]
            new.pop(end)
    if len(old) > 1:
        return None
    for axis, step in zip(new, _steps_for(c, tuple(shape[axis] for axis in new)), strict=True):
        axes[axis] = old[0] if old else None, step, shape[axis]
    return views.view(c, array, [ZERO] * array.rank, axes)


def _is_a_run(c: Context, array: Array) -> bool:
    """Whether its elements, in C order, follow each other in a flat buffer."""
    if array.starts is None or len(array.steps) != 1:
        return False
    return all(map(lengths.same, array.steps[0], _steps_for(c, array.shape)))


def packed_copy(c: Context, array: Array, shape: Shape) -> Array:
    """A new array of the elements in C order, under a shape that is known to fit."""
    if shape is array.shape:
        return views.copied(c, array)
    if _is_a_run(c, array):  # a copy of this form can be fused away
        return views.copied(c, replace(array, shape=shape, steps=(tuple(_steps_for(c, shape)),)))
    result = views.allocate(c, array.element, shape)
    target = _memory_as(c, result, array.shape)
    with c.nest(array.shape) as index:
        views.write(c, target, index, views.read(c, array, index).value)
    return result


def _view_or_copy(c: Context, array: Array, shape: Shape, may_split: bool) -> Array:
    copy = packed_copy(c, array, shape)
    if c.position not in c.needs_view:
        c.stand_ins.append(StandIn(c.position, array.buffer, copy.buffer, c.block.ops[-1]))
        return copy
    problem = "this result or its source is written later, and it may or may not be a view"
    if array.frozen or not (array.order_known or may_split):
        raise Refusal(problem, _ADVICE)
    shares = _allows(c, array, shape) if may_split else _is_contiguous(c, array)
    if shape is array.shape:
        view = array
    elif array.buffer.buffer_type.layout == "C" and array.order_known:
        view = _restrided(c, array, shape)
    else:  # without the buffer's strides, only a view that splits axes can be written
        view, splits = _resplit(c, array, shape), _allows(c, array, shape, by_strides=False)
        is_copy = c("not", shares) if array.order_known else FALSE
        c.refuse_unless(c("or", splits, is_copy), problem, _ADVICE)
    chosen = select(c, shares, view, copy)
    assert isinstance(chosen, Array)
    return chosen


def _one_step_along(c: Context, array: Array, shape: Shape) -> list[list[Value]]:
    """For each new axis, the index into `array` of the element that is one step along it."""
    old = list(zip(_steps_for(c, array.shape), array.shape, strict=True))
    return [
        [c("mod", c("floordiv", position, c("max", unit, 1)), c("max", n, 1)) for unit, n in old]
        for position in _steps_for(c, shape)
    ]


def _dot(c: Context, index: Sequence[Value], steps: Sequence[Value]) -> Value:
    total: Value = ZERO
    for i, step in zip(index, steps, strict=True):
        total = c("add", total, c("mul", i, step, exact=True))
    return total


def _restrided(c: Context, array: Array, shape: Shape) -> Array:
    """`array` under another shape, given that its strides allow that."""
    strides = views.strides(c, array)
    offsets = (_dot(c, index, strides) for index in _one_step_along(c, array, shape))
    return _in_flat_memory(c, array, shape, [c("floordiv", x, array.element.size) for x in offsets])


def _resplit(c: Context, array: Array, shape: Shape) -> Array:
    """`array` under another shape, given that no new axis spans two of its own."""
    (starts, rows), indices = views.mapping(array), _one_step_along(c, array, shape)
    steps = tuple(tuple(_dot(c, index, row) for index in indices) for row in rows)
    return replace(array, shape=shape, starts=starts, steps=steps)


def _allows(c: Context, array: Array, shape: Shape, by_strides: bool = True) -> Value:
    """Whether each gap in `array`'s memory falls between two of the new axes.

    Without `by_strides`, there may be a gap after every axis.
    """
    units, strides = _steps_for(c, array.shape), views.strides(c, array)
    boundaries = [*_steps_for(c, shape), ONE]
    ok: Value = TRUE
    following: Value = const(array.element.size)  # the stride that would leave no gap
    for unit, length, stride in reversed(list(zip(units, array.shape, strides, strict=True))):
        is_one = c("eq", length, 1)
        fine = c("or", is_one, c("eq", stride, following) if by_strides else FALSE)
        for boundary in boundaries:
            fine = c("or", fine, c("eq", unit, boundary))
        ok, following = c("and", ok, fine), c("select", is_one, following, c("mul", stride, length))
    return ok


def reshaped(c: Context, array: Array, shape: Shape) -> Array:
    """`array.reshape(shape)`, for a shape that is known to fit."""
    split, is_whole = _split(c, array, shape), _is_all_of_its_buffer(c, array)
    if split is not None and (
        not is_packed(c, array) or not is_whole or _only_moves_ones(array, shape)
    ):
        return split
    if is_packed(c, array):
        return (
            _memory_as(c, array, shape)
            if is_whole
            else _in_flat_memory(c, array, shape, _steps_for(c, shape))
        )
    result = _view_or_copy(c, array, shape, may_split=True)
    # The view that a copy stands in for may have any strides.
    return replace(result, order_known=c.position in c.needs_view)


def _is_all_of_its_buffer(c: Context, array: Array) -> bool:
    """Perhaps with other axes of length 1."""
    if array.starts is None:
        return True
    if array.origins or opcodes.is_pool(array.buffer) or not is_packed(c, array):
        return False
    ours, whole = ([n for n in x if n is not ONE] for x in (array.shape, c.shape(array.buffer)))
    is_alike = len(ours) == len(whole) and all(map(lengths.same, ours, whole))
    return is_alike and all(start is ZERO for start in array.starts)


def _only_moves_ones(array: Array, shape: Shape) -> bool:
    return sum(n is not ONE for n in shape) <= sum(n is not ONE for n in array.shape)


def _is_contiguous(c: Context, array: Array) -> Value:
    buffer = array.buffer
    if array.starts is None and buffer.op is None and buffer.buffer_type.layout != "C":
        return FALSE  # an argument that is contiguous has layout C
    return views.is_contiguous(c, array)


def contiguous(c: Context, array: Array) -> Array:
    """`np.ascontiguousarray(array)`."""
    if is_packed(c, array) or not array.rank:
        return array
    return _view_or_copy(c, array, array.shape, may_split=False)


def ravelled(c: Context, array: Array) -> Array:
    """`array.ravel()`, which copies unless `array` is contiguous."""
    shape = (views.size(c, array),)
    if is_packed(c, array):
        return reshaped(c, array, shape)
    return _view_or_copy(c, array, shape, may_split=False)


def rearranged(c: Context, array: Array, shape: Shape) -> Array:
    """The elements in C order under another shape, only to be read, and before any write."""
    array = replace(array, order_known=True)
    if _split(c, array, shape) is not None or is_packed(c, array):
        return reshaped(c, array, shape)
    return packed_copy(c, array, shape)


def flat(c: Context, array: Array) -> Array:
    """The elements in C order on one axis, only to be read, and before any write."""
    return rearranged(c, array, (views.size(c, array),))


def flattened(c: Context, array: Array) -> Array:
    return packed_copy(c, array, (views.size(c, array),))
