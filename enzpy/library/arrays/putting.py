"""Functions that write to the elements that indices or conditions pick."""

from dataclasses import replace

import numpy as np

from enzpy.ir.nodes import Value
from enzpy.ir.types import BOOL
from enzpy.library import flat, gathering, lengths, ordering, sharing, storing, views
from enzpy.library.arrays.arguments import SAME_KIND_, TRUE_, as_axis, require_casts
from enzpy.library.arrays.taking import RAISE_, in_range, places_along
from enzpy.library.context import Context
from enzpy.library.convert import present, truth
from enzpy.library.flat import Flat
from enzpy.library.registry import implements
from enzpy.library.storing import to_array
from enzpy.library.values import NONE, Array, Raises, Refusal, Scalar, Symbol, is_none, literal

implements(attribute="flat")(flat.iterator)


def as_target(c: Context, value: Symbol) -> Array:
    value = present(c, value)
    if not isinstance(value, Array):
        raise Raises(TypeError, f"an array is needed to write to, not {value.describe()}")
    views.require_writable(c, value)
    return value


@implements(np.put)
def _put(c: Context, a: Symbol, ind: Symbol, v: Symbol, mode: Symbol = RAISE_) -> Symbol:
    target = flat.iterator(c, as_target(c, a))
    values = flat.as_values(c, v, target.array.element, private=True)
    flat.put(c, target, in_range(c, ind, target.stop, mode), values)
    return NONE


@implements(method="put")
def _put_method(
    c: Context, a: Symbol, indices: Symbol, values: Symbol, mode: Symbol = RAISE_
) -> Symbol:
    return _put(c, a, indices, values, mode)


@implements(np.put_along_axis)
def _put_along_axis(
    c: Context, arr: Symbol, indices: Symbol, values: Symbol, axis: Symbol
) -> Symbol:
    array = as_target(c, arr)
    if is_none(axis):  # what NumPy then writes to depends on its version and on the strides
        raise Refusal("`np.put_along_axis` with `axis=None` is not supported", "Use `np.put`.")
    shape, place = places_along(c, array, indices, as_axis(c, axis, array.rank))
    source = storing.source_for(c, values, array.element, len(shape), fresh=False)
    if isinstance(source, Array):
        lengths.require_broadcasts(c, source.shape, shape)
    with c.nest(shape) as index:
        value = storing.element_at(c, source, index, shape, array.element)
        views.write(c, array, place(index), value)
    return NONE


def _masked(c: Context, a: Symbol, mask: Symbol, values: Symbol) -> tuple[Flat, Array, Flat]:
    """The target, the positions that `mask` picks, and the values."""
    target, picks = flat.iterator(c, as_target(c, a)), sharing.flat(c, to_array(c, mask))
    lengths.require_equal(c, target.stop, picks.shape[0], "mask and data must be the same size")
    if isinstance(values, Array):
        require_casts(c, values.element, target.array.element, literal("safe"))
    source = flat.as_values(c, values, target.array.element, private=True)
    return target, gathering.nonzero(c, picks)[0], source


@implements(np.putmask)
def _putmask(c: Context, a: Symbol, /, mask: Symbol, values: Symbol) -> Symbol:
    target, positions, source = _masked(c, a, mask, values)
    with c.nest([flat.unless_empty(c, source, positions.shape[0])]) as index:
        position = views.read(c, positions, index).value
        place = flat.unravelled(c, position, target.array.shape)
        views.write(c, target.array, place, flat.cycled(c, source, position))
    return NONE


@implements(np.place)
def _place(c: Context, arr: Symbol, mask: Symbol, vals: Symbol) -> Symbol:
    target, positions, source = _masked(c, arr, mask, vals)
    has_enough = c("or", c("gt", source.stop, 0), c("eq", positions.shape[0], 0))
    c.raise_unless(has_enough, ValueError, "Cannot insert from an empty array!")
    flat.put(c, target, positions, source)
    return NONE


@implements(np.copyto)
def _copyto(
    c: Context, dst: Symbol, src: Symbol, casting: Symbol = SAME_KIND_, where: Symbol = TRUE_
) -> Symbol:
    target, src = as_target(c, dst), present(c, src)
    is_weak = isinstance(src, Scalar) and src.weak
    natural = storing.common_element(c, [src, target] if is_weak else [src])
    require_casts(c, natural, target.element, casting)
    source = storing.from_nested(c, src, natural) if is_weak else to_array(c, src)
    if where == TRUE_:
        storing.assign(c, target, source)
        return NONE
    mask, old, shape = to_array(c, where), replace(target, frozen=False), target.shape
    if isinstance(where, Array) and mask.element != BOOL:
        raise Raises(TypeError, "`where` must be an array of bools")
    for operand in (source, mask):
        lengths.require_broadcasts(c, operand.shape, shape)

    def item(index: list[Value]) -> Value:
        is_set = truth(c, views.read_broadcast(c, mask, index, shape))
        new = c("select", is_set, views.read_broadcast(c, source, index, shape).value, 0)
        kept = views.read(c, old, index).value
        return c("select", is_set, views.converted(c, new, target.element), kept)

    storing.assign(c, target, views.tabulate(c, shape, item, ordering.order_of(target)), fresh=True)
    return NONE
