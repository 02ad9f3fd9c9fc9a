"""Subscripts with integer arrays and masks. Reading through one copies."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from enzpy.ir.nodes import TRUE, ZERO, Value
from enzpy.ir.types import BOOL, INT
from enzpy.library import lengths, ordering, slicing, storing, views
from enzpy.library.context import Context
from enzpy.library.convert import present, truth
from enzpy.library.folding import fold_over
from enzpy.library.lengths import Shape
from enzpy.library.values import EVERYTHING, Array, Raises, Refusal, Scalar, Slice, Symbol, is_none

_MASK_MISMATCH = "boolean index did not match the indexed array"


def _is_mask(part: Symbol) -> bool:
    return (part.element if isinstance(part, Array) else getattr(part, "type", None)) == BOOL


def is_advanced(parts: list[Symbol]) -> bool:
    return any(storing.is_array_like(part) or _is_mask(part) for part in parts)


def nonzero(c: Context, array: Array) -> list[Array]:
    """For each axis, the indices of the elements that are not zero, in C order."""

    def is_set(index: list[Value]) -> Value:
        return truth(c, views.read(c, array, index))

    def count_one(index: list[Value], count: list[Value]) -> list[Value]:
        return [c("add", count[0], c.cast(is_set(index), INT))]

    def list_one(index: list[Value], count: list[Value]) -> list[Value]:
        # Always stored, and then mostly overwritten: a branch here would be mispredicted.
        for result, i in zip(results, index, strict=True):
            views.write(c, result, count, i)
        return count_one(index, count)

    axes = range(array.rank)
    total = c("max", fold_over(c, array.shape, axes, [ZERO], count_one)[0], 0)
    results = [views.allocate(c, INT, [c("add", total, 1)]) for _ in axes]
    fold_over(c, array.shape, axes, [ZERO], list_one, mark="serial")
    return [views.section(c, result, 0, ZERO, total) for result in results]


def checked_indices(c: Context, indices: Array, length: Value) -> Array:
    """A private int64 copy of `indices` that counts from the start. Each must be in range."""
    if not indices.element.is_integer:
        raise Raises(IndexError, "arrays used as indices must be of integer (or boolean) type")

    def position(index: list[Value]) -> Value:
        return c("wrap", c.cast(views.read(c, indices, index).value, INT), length)

    def check_one(index: list[Value], ok: list[Value]) -> list[Value]:
        return [c("and", ok[0], c("within", position(index), length))]

    order = ordering.order_of(indices)
    (ok,) = fold_over(c, indices.shape, order, [TRUE], check_one)
    c.raise_unless(ok, IndexError, "index out of range")
    return views.tabulate(c, indices.shape, position, order)


@dataclass(frozen=True)
class Selection:
    """The elements that an advanced subscript picks, as an array of `shape` would hold them."""

    base: Array
    indices: dict[int, Array]  # by axis of `base`
    shape: Shape
    first: int  # the axis of `shape` at which the index arrays' axes start

    def place(self, c: Context, index: list[Value]) -> list[Value]:
        """The index into `base`."""
        stop = self.first + max((array.rank for array in self.indices.values()), default=0)
        shared, shape = index[self.first : stop], self.shape[self.first : stop]
        others = iter(index[: self.first] + index[stop:])
        return [
            views.read_broadcast(c, self.indices[axis], shared, shape).value
            if axis in self.indices
            else next(others)
            for axis in range(self.base.rank)
        ]


def index_array(c: Context, part: Symbol) -> Symbol:
    if _is_mask(part) and not storing.is_array_like(part):
        raise Refusal("indexing with a single bool is not supported", "Use `if` or `np.where`.")
    if not storing.is_array_like(part) or isinstance(part, Array):
        return part
    array = storing.to_array(c, part)
    return views.copied(c, array, INT) if ZERO in array.shape else array


def select(c: Context, array: Array, given: list[Symbol]) -> Selection:
    given = [index_array(c, present(c, part)) for part in given]
    picking = [not (is_none(p) or slicing.is_ellipsis(p) or isinstance(p, Slice)) for p in given]
    between = picking[picking.index(True) : len(picking) - picking[::-1].index(True)]
    parts: list[Symbol] = []
    masked: dict[int, Value] = {}  # the length that each index from a mask expects, by its id
    for part in given:
        if isinstance(part, Array) and _is_mask(part):
            found = nonzero(c, part)
            masked.update(zip(map(id, found), part.shape, strict=True))
            parts += found
        else:
            parts.append(part)
    basic: list[Symbol] = []
    indices: dict[int, Array] = {}
    first, axis, kept = None, 0, 0  # an axis of `array`, and the one that it becomes in the view
    for part in slicing.for_every_axis(parts, array.rank):
        is_slice = is_none(part) or isinstance(part, Slice)
        first = kept if first is None and not is_slice else first
        if isinstance(part, Array) and part.rank:
            if id(part) in masked:
                c.raise_unless(
                    c("eq", masked[id(part)], array.shape[axis]), IndexError, _MASK_MISMATCH
                )
            indices[kept] = (
                part if id(part) in masked else checked_indices(c, part, array.shape[axis])
            )
        basic.append(EVERYTHING if kept in indices else part)
        axis, kept = axis + (not is_none(part)), kept + (is_slice or kept in indices)
    base = slicing.locate(c, array, basic)
    assert isinstance(base, Array)
    shared = lengths.broadcast_shapes(c, [index.shape for index in indices.values()], IndexError)
    others = [length for axis, length in enumerate(base.shape) if axis not in indices]
    place = first if first and all(between) else 0
    return Selection(base, indices, (*others[:place], *shared, *others[place:]), place)


def gather(c: Context, array: Array, parts: list[Symbol]) -> Array:
    picked = select(c, array, parts)
    result = views.tabulate(
        c, picked.shape, lambda index: views.read(c, picked.base, picked.place(c, index)).value
    )
    sources = (picked.base, *picked.indices.values())
    return replace(
        result, order_known=not picked.first and all(map(ordering.is_c_ordered, sources))
    )


def update(
    c: Context,
    picked: Selection,
    source: Array | Scalar | None,
    new_value: Callable[[list[Value], list[Value]], Value],
) -> None:
    """In order, store `new_value(place, index)` at each place that is picked."""
    if isinstance(source, Array):
        lengths.require_broadcasts(c, source.shape, picked.shape)
    with c.nest(picked.shape) as index:
        place = picked.place(c, index)
        views.write(c, picked.base, place, new_value(place, index))


def scatter(c: Context, array: Array, parts: list[Symbol], value: Symbol) -> None:
    mask, to = parts[0], array.element
    is_masked = len(parts) == 1 and isinstance(mask, Array) and _is_mask(mask)
    is_fill = is_masked and not storing.is_array_like(value := present(c, value))
    if is_fill and isinstance(mask, Array) and 0 < mask.rank <= array.rank:
        _fill_where(c, array, mask, storing.to_element(c, value, to))
        return
    picked = select(c, array, parts)
    source = storing.source_for(c, value, to, len(picked.shape), fresh=False)
    if is_masked and isinstance(source, Array) and source.rank > len(picked.shape) == 1:
        raise Raises(TypeError, "assignment through a mask needs a 0 or 1-dimensional input")
    update(
        c, picked, source, lambda _, index: storing.element_at(c, source, index, picked.shape, to)
    )


def _fill_where(c: Context, array: Array, mask: Array, value: Value) -> None:
    """`array[mask] = value` needs no list of indices."""
    for pair in zip(mask.shape, array.shape, strict=False):
        c.raise_unless(c("eq", *pair), IndexError, _MASK_MISMATCH)

    def item(index: list[Value]) -> Value:
        chosen = views.read(c, mask, index[: mask.rank]).value
        return c("select", chosen, value, views.read(c, plain, index).value)

    plain = replace(array, frozen=False)
    storing.assign(c, array, views.tabulate(c, array.shape, item, ordering.order_of(array)), True)
