"""Shapes, and views of existing arrays that have a wanted shape."""

import itertools
import math
from dataclasses import dataclass, field

from ..expressions import index, int_variable
from ..scope import Module

MAX_WORK = 8000  # elements times trips, for one operation


@dataclass
class ArrayModule(Module):
    """Scopes list no array that is empty or has rank 0, since scalar code indexes them."""

    zero_rank: list = field(default_factory=list)
    origins: dict = field(default_factory=dict)  # of a name: the array whose memory it may share
    wanted: list = field(default_factory=list)  # arrays that the next views should be of
    work: int = 0  # about how many elements have been computed so far


def affordable(s, shape):
    return math.prod(shape) * s.trips <= MAX_WORK


def kin(s, array):
    """The arrays in scope that may share its memory, itself among them."""
    origins = s.module.origins
    origin = origins.get(array.name, array.name)
    return [array] + [a for a in s.arrays if origins.get(a.name, a.name) == origin and a != array]


def share(s, name, array):
    s.module.origins[name] = s.module.origins.get(array.name, array.name)


def replaced(shape, axis, *extents):
    return (*shape[:axis], *extents, *shape[axis + 1 :])


def inserted(shape, axis, extent):
    return (*shape[:axis], extent, *shape[axis:])


def some_axis(s, shape):
    return s.choose.integer(0, len(shape) - 1)


def some_extent(s, beside=()):
    """An extent that some array has, if that is affordable beside these."""
    known = [n for a in s.arrays for n in a.shape if affordable(s, (*beside, n))]
    return s.choose.pick(known or [1, 2])


def part_shape(s, shape):
    """The shape of some view of an array of this shape."""
    axis = some_axis(s, shape)
    n = shape[axis]
    shorter = replaced(shape, axis, max(1, n - s.choose.one_of(1, 1, 2)))
    options = [
        (8, shape),
        (5, shorter),
        (1.5, tuple(max(1, k - 2) for k in shape)),
        (1.5, replaced(shape, axis, (n + 1) // 2)),
        (0.4, replaced(shape, axis, 0)),
        (0.6, replaced(shape, axis, 1)),
        (3 * (len(shape) > 1), replaced(shape, axis)),
        (1, shape[::-1]),
    ]
    part = s.choose.weighted(options)
    while len(part) > 1 and not affordable(s, part):
        part = part[1:]
    return part


def related_shape(s, shape):
    """The shape of something that is naturally computed from an array of this shape."""
    part = part_shape(s, shape)
    if len(part) < 3 and s.choose.chance(0.15):
        return inserted(part, s.choose.integer(0, len(part)), some_extent(s, part))
    return part


def narrowed(s, shape):
    """A shape that broadcasts to this one."""
    ones = tuple(1 if s.choose.chance(0.45) else n for n in shape)
    return ones[s.choose.one_of(0, 0, s.choose.integer(0, len(shape))) :]


def _run_time_cut(s, room, span, step):
    i = int_variable(s)
    first = i if i.low >= 0 and i.high <= room else f"{i} % {room + 1}"
    if step > 0:
        return f"{first}:{first} + {span}" + f":{step}" * (step > 1)
    return f"-1 - {first}:{-1 - span} - {first}:{step}"


def cut(s, extent, length, size=None):
    """A slice that takes `length` of `extent` items. `size` is the extent as source text."""
    choose, size = s.choose, size or extent
    if length == 0:
        return choose.one_of(":0", "1:1", "2:1", f"{size}:", "-1:0", "0:0:-1", f"{size} + 1::2")
    steps = [k for k in (1, 1, 1, 1, 2, 2, 2, 3) if (length - 1) * k < extent]
    step = choose.pick(steps) * choose.one_of(1, 1, 1, 1, 1, -1)
    span = (length - 1) * abs(step) + 1
    room = extent - span
    if room and choose.chance(0.5 if s.indices else 0.15):
        return _run_time_cut(s, room, span, step)
    before = choose.one_of(0, room, choose.integer(0, room))
    after = room - before
    if step > 0:
        start = choose.one_of(before, before, before, before - extent) if before else ""
        stop = choose.one_of(-after, -after, before + span, f"{size} - {after}")
        if after < step:
            stop = choose.one_of(*[""] * 12, size, extent + 2)
    else:
        start = choose.one_of(-after - 1, before + span - 1) if after else ""
        stop = before - 1 if before >= -step else ""
    return f"{start}:{stop}" + f":{step}" * (step != 1)


def subscripted(text, subscripts):
    while subscripts and subscripts[-1] == ":":
        subscripts = subscripts[:-1]
    return f"{text}[{', '.join(subscripts)}]" if subscripts else text


def along(text, axis, subscript):
    return subscripted(text, [":"] * axis + [subscript])


def permuted(s, text, order):
    """Axis k of the result is axis `order[k]` of the operand."""
    moved = [k for k, axis in enumerate(order) if k != axis]
    if not moved:
        return text
    forms = [f"{text}.transpose{tuple(order)}", f"np.transpose({text}, {tuple(order)})"]
    if len(moved) == 2:
        i, j = moved
        forms += [f"{text}.swapaxes({i}, {j})", f"np.swapaxes({text}, {j - len(order)}, {i})"]
    if list(order) == sorted(order, reverse=True):
        forms += [f"{text}.T"] * 10
    return s.choose.pick(forms)


def _fits(array, shape):
    """Weighted ways to take each axis of `shape` from one of the array's, or from None."""
    for axes in itertools.product([None, *range(len(array.shape))], repeat=len(shape)):
        used = [axis for axis in axes if axis is not None]
        weight = 0.2 ** (len(array.shape) - len(used)) * (1 if used == sorted(used) else 0.4)
        for n, axis in zip(shape, axes, strict=True):
            if axis is None:
                weight *= 0.6 * (n == 1)
            else:
                weight *= 1.0 if array.shape[axis] == n else 0.12 * (array.shape[axis] > n)
        if weight and used and len(set(used)) == len(used):
            yield weight, (array, axes)


def _spell(s, array, shape, axes):
    used = [axis for axis in axes if axis is not None]
    subscripts = []
    for axis, extent in enumerate(array.shape):
        if axis not in used:
            subscripts.append(index(s, array, axis))
        elif (length := shape[axes.index(axis)]) == extent and s.choose.chance(0.75):
            subscripts.append(":")
        else:
            subscripts.append(cut(s, extent, length, s.size(array, axis)))
    order = [sorted(used).index(axis) for axis in used]
    new_axes = [":" if axis is not None else "None" for axis in axes]
    if len(used) == len(array.shape) and used == sorted(used):
        return subscripted(array.name, ["None" if k is None else subscripts[k] for k in axes])
    return subscripted(permuted(s, subscripted(array.name, subscripts), order), new_axes)


def view_of(s, array, shape):
    """None if the array is too small."""
    options = list(_fits(array, shape))
    return _spell(s, array, shape, s.choose.weighted(options)[1]) if options else None


def view(s, shape):
    """A view of any array, but of a wanted one if possible. None if all are too small."""
    for array in s.module.wanted:
        if text := view_of(s, array, shape):
            s.module.wanted.remove(array)
            return text
    options = [
        (weight * (2 + age), fit)
        for age, array in enumerate(s.arrays)
        for weight, fit in _fits(array, shape)
    ]
    if not options:
        return None
    array, axes = s.choose.weighted(options)
    return _spell(s, array, shape, axes)
