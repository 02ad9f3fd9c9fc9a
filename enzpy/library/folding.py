"""Loops that carry values over some of an array's axes. Every reduction is built from these."""

from collections.abc import Callable, Sequence

from enzpy.ir.nodes import ONE, ZERO, Const, Value
from enzpy.library import views
from enzpy.library.context import Context
from enzpy.library.lengths import Shape
from enzpy.library.ordering import Order
from enzpy.library.values import Array, Scalar

Step = Callable[[list[Value], list[Value]], list[Value]]
Item = Callable[[list[Value]], Value]


def fold_over(
    c: Context,
    shape: Sequence[Value],
    axes: Sequence[int],
    state: list[Value],
    step: Step,
    index: Sequence[Value] | None = None,
    mark: str = "array",
) -> list[Value]:
    """`state = step(index, state)` in loops over `axes`. `index` places the other axes."""
    index = list(index or [ZERO] * len(shape))
    axes = [axis for axis in axes if shape[axis] is not ONE]
    if not axes:
        return step(index, state)
    loop = c.for_loop(ZERO, shape[axes[0]], name="ijklm"[min(axes[0], 4)])
    loop.attrs[mark], index[axes[0]] = True, loop.counter
    params = [loop.carry(value)[0] for value in state]
    with c.inside(loop.body):
        loop.body.yields = fold_over(c, shape, axes[1:], params, step, index, mark)
    return list(loop.results)


def reduced(
    c: Context,
    shape: Shape,
    order: Order,
    axes: Sequence[int],
    item: Item,
    combine: Callable[[Value, Value], Value],
    identity: Const,
) -> Array | Scalar:
    """Combine `item(index)` over `axes`, which keep a length of 1 unless they are all the axes.

    The loops run in `order`. A sum of floats must combine by `plus`.
    """
    moving = [axis for axis in order if shape[axis] is not ONE]
    kept = [place for place, axis in enumerate(moving) if axis not in axes]
    looped, innermost = (moving[: kept[-1] + 1], moving[kept[-1] + 1 :]) if kept else ([], moving)

    def along_innermost(index: list[Value] | None) -> Value:
        def step(index: list[Value], total: list[Value]) -> list[Value]:
            return [combine(total[0], item(index))]

        return fold_over(c, shape, innermost, [identity], step, index)[0]

    if len(axes) == len(shape):
        return Scalar(along_innermost(None), weak=False)
    result_shape = [ONE if axis in axes else length for axis, length in enumerate(shape)]
    split = next((place for place, axis in enumerate(looped) if axis in axes), None)
    if split is None:
        return views.tabulate(c, result_shape, along_innermost, order)
    zeroed = identity.value == 0
    result = views.allocate(c, identity.scalar_type, result_shape, zeroed, order)
    with c.nest(shape, looped[:split]) as outer:

        def joined(inner: list[Value]) -> list[Value]:
            return [j if i is ZERO else i for i, j in zip(outer, inner, strict=True)]

        if not zeroed:
            with c.nest(result_shape, looped[split:]) as inner:
                views.write(c, result, joined(inner), identity)
        with c.nest(shape, looped[split:]) as inner:
            cell = [ZERO if axis in axes else i for axis, i in enumerate(joined(inner))]
            part = along_innermost(joined(inner)) if innermost else item(joined(inner))
            merge_into(c, result, cell, part, combine)
    return result


def merge_into(
    c: Context,
    result: Array,
    cell: list[Value],
    part: Value,
    combine: Callable[[Value, Value], Value],
) -> None:
    new = combine(views.read(c, result, cell).value, part)
    if new.made_by("plus"):
        c.effect("accumulate", result.buffer, *views.buffer_index(c, result, cell), part)
    else:
        views.write(c, result, cell, new)


def dropped(c: Context, result: Array, axes: Sequence[int]) -> Array:
    """A result of `reduced` without those axes.

    It is a copy, which fuses away, because a loop that carries a view must carry its steps too.
    """
    kept = [axis for axis in range(result.rank) if axis not in axes]
    return views.copied_alike(c, views.permuted(c, result, kept))
