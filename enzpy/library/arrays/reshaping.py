"""The same elements under another shape or order of axes."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from enzpy.ir.nodes import FALSE, ONE, ZERO, Const, Value
from enzpy.library import lengths, sharing, views
from enzpy.library.arrays.arguments import as_axes, as_axis
from enzpy.library.context import Context, known
from enzpy.library.creation import as_integers, as_shape, order_letter
from enzpy.library.lengths import Shape
from enzpy.library.registry import implements
from enzpy.library.storing import to_array
from enzpy.library.values import NONE, Array, Raises, Refusal, Static, Symbol, Tuple, is_none

_C = Static("C")
_ONE_UNKNOWN = "can only specify one unknown dimension"
_MISFIT = "cannot reshape the array into this shape"


def _without_common(old: Shape, new: list[Value]) -> tuple[list[Value], list[Value]]:
    left, unmatched = [n for n in old if n is not ONE], []
    for length in (n for n in new if n is not ONE):
        twin = next((place for place, n in enumerate(left) if lengths.same(n, length)), None)
        if twin is None:
            unmatched.append(length)
        else:
            del left[twin]
    return left, unmatched


def _with_inputs_resolved(c: Context, array: Array, given: list[Value]) -> list[Value]:
    """A shape that is passed in may hold a -1. Other lengths keep their identity."""
    passed = [n for n in given if n.op is None and not isinstance(n, Const) and given.count(n) == 1]
    if not passed:
        return given
    unknown = [c("lt", n, 0) for n in passed]
    for first, second in combinations(unknown, 2):
        c.raise_unless(c("not", c("and", first, second)), ValueError, _ONE_UNKNOWN)
    rest: Value = ONE
    for n in given:
        rest = c("mul", rest, c("select", c("lt", n, 0), 1, n))
    for is_unknown in unknown:
        c.raise_unless(c("or", c("not", is_unknown), c("gt", rest, 0)), ValueError, _MISFIT)
    missing = c("floordiv", views.size(c, array), c("max", rest, 1))
    return [c("select", c("lt", n, 0), missing, n) if n in passed else n for n in given]


def _resolved(c: Context, array: Array, given: list[Value]) -> Shape:
    """The shape, with its negative length worked out."""
    fixed = [n for n in given if not (isinstance(n, Const) and n.value < 0)]
    if len(fixed) + 1 < len(given):
        raise Raises(ValueError, _ONE_UNKNOWN)
    if len(fixed) < len(given):
        for length in fixed:
            c.raise_unless(c("gt", length, 0), ValueError, _MISFIT)
        old, new = (lengths.product(c, part) for part in _without_common(array.shape, fixed))
        missing = c("floordiv", old, c("max", new, 1))
        _require_size(c, old, [missing, new])
        return tuple(n if n in fixed else missing for n in given)
    given = _with_inputs_resolved(c, array, given)
    for length in given:
        c.refuse_unless(c("ge", length, 0), "a computed length of -1 is not supported", "Write -1.")
    _require_size(c, views.size(c, array), given)
    return tuple(given)


def _require_size(c: Context, size: Value, shape: list[Value]) -> None:
    total: Value = ONE
    for length in shape:
        c.raise_unless(c("mul_fits", total, length), ValueError, _MISFIT)
        total = c("mul", total, length, exact=True)
    if not lengths.same(total, size):
        c.raise_unless(c("eq", total, size), ValueError, _MISFIT)


def _in_reading_order(c: Context, array: Array, order: Symbol) -> tuple[Array, bool]:
    """A view whose C order is `order`, and whether that is Fortran's."""
    letter = order_letter(c, order, "C")
    if letter in "AK" and array.rank > 1:
        raise Refusal(f"`order={letter!r}` is not supported here", "Use 'C' or 'F'.")
    return (views.transposed(c, array), True) if letter == "F" else (array, False)


@implements(np.reshape, exact_layout=True)
def _reshape(c: Context, a: Symbol, /, shape: Symbol, order: Symbol = _C) -> Symbol:
    array, is_fortran = _in_reading_order(c, to_array(c, a), order)
    wanted = _resolved(c, array, as_integers(c, shape))
    result = sharing.reshaped(c, array, wanted[:: -1 if is_fortran else 1])
    return views.transposed(c, result) if is_fortran else result


@implements(method="reshape", exact_layout=True)
def _reshape_method(c: Context, a: Symbol, *shape: Symbol, order: Symbol = _C) -> Symbol:
    return _reshape(c, a, shape[0] if len(shape) == 1 else Tuple(shape), order)


@implements(np.ravel, method="ravel")
def _ravel(c: Context, a: Symbol, order: Symbol = _C) -> Symbol:
    return sharing.ravelled(c, _in_reading_order(c, to_array(c, a), order)[0])


@implements(method="view")
def _view(c: Context, a: Array) -> Symbol:
    return a


@implements(method="flatten")
def _flatten(c: Context, a: Array, order: Symbol = _C) -> Symbol:
    return sharing.flattened(c, _in_reading_order(c, a, order)[0])


@implements(np.transpose, getattr(np, "permute_dims", None), attribute="T")
def _transpose(c: Context, a: Symbol, axes: Symbol = NONE) -> Symbol:
    array = to_array(c, a)
    order = range(array.rank)[::-1] if is_none(axes) else as_axes(c, axes, array.rank)
    if len(order) != array.rank:
        raise Raises(ValueError, "axes don't match array")
    return views.permuted(c, array, order)


@implements(method="transpose")
def _transpose_method(c: Context, a: Symbol, *axes: Symbol) -> Symbol:
    return _transpose(c, a, Tuple(axes) if len(axes) > 1 else axes[0] if axes else NONE)


def swapped(c: Context, array: Array, first: int, second: int) -> Array:
    order = list(range(array.rank))
    order[first], order[second] = order[second], order[first]
    return views.permuted(c, array, order)


@implements(np.swapaxes, method="swapaxes")
def _swapaxes(c: Context, a: Symbol, axis1: Symbol, axis2: Symbol) -> Symbol:
    array = to_array(c, a)
    return swapped(c, array, as_axis(c, axis1, array.rank), as_axis(c, axis2, array.rank))


@implements(np.matrix_transpose, np.linalg.matrix_transpose, attribute="mT")
def _matrix_transpose(c: Context, x: Symbol, /) -> Symbol:
    array = to_array(c, x)
    if array.rank < 2:
        raise Raises(ValueError, "matrix transpose with ndim < 2 is undefined")
    return swapped(c, array, -1, -2)


@implements(np.moveaxis)
def _moveaxis(c: Context, a: Symbol, source: Symbol, destination: Symbol) -> Symbol:
    array = to_array(c, a)
    sources, places = (as_axes(c, axes, array.rank) for axes in (source, destination))
    if len(sources) != len(places):
        raise Raises(ValueError, "`source` and `destination` must have as many elements")
    moved, others = (
        dict(zip(places, sources, strict=True)),
        (a for a in range(array.rank) if a not in sources),
    )
    return views.permuted(
        c, array, [moved[a] if a in moved else next(others) for a in range(array.rank)]
    )


@implements(np.expand_dims)
def _expand_dims(c: Context, a: Symbol, axis: Symbol) -> Symbol:
    array, given = to_array(c, a), known(c, axis, "an axis")
    rank = array.rank + (len(given) if type(given) is tuple else 1)
    added, old = as_axes(c, axis, rank), iter(range(array.rank))
    return views.permuted(c, array, [None if a in added else next(old) for a in range(rank)])


@implements(np.squeeze, method="squeeze")
def _squeeze(c: Context, a: Symbol, axis: Symbol = NONE) -> Symbol:
    array = to_array(c, a)
    dropped = as_axes(c, axis, array.rank)
    if is_none(axis):
        dropped = tuple(each for each in dropped if c.is_one(array.shape[each]))
    for each in dropped:
        problem = "cannot select an axis to squeeze out which has size not equal to one"
        c.raise_unless(c("eq", array.shape[each], 1), ValueError, problem)
    return views.permuted(c, array, [each for each in range(array.rank) if each not in dropped])


def broadcast_view(c: Context, array: Array, shape: Shape) -> Array:
    """A view of `array` with this shape, to which it is known to broadcast."""
    axes: list[tuple[int | None, Value, Value]] = []
    for axis, length in enumerate(shape, start=array.rank - len(shape)):
        if axis < 0 or lengths.same(array.shape[axis], length):
            axes.append((None if axis < 0 else axis, ONE, length))
        else:
            axes.append((axis, c("spread", ONE, array.shape[axis]), length))
    return views.view(c, array, [ZERO] * array.rank, axes)


@implements(np.broadcast_to)
def _broadcast_to(c: Context, array: Symbol, shape: Symbol) -> Symbol:
    source, wanted = to_array(c, array), tuple(as_shape(c, shape))
    if source.rank > len(wanted):
        raise Raises(ValueError, "the input has more dimensions than the shape")
    lengths.require_broadcasts(c, source.shape, wanted)
    return replace(broadcast_view(c, source, wanted), writable=FALSE, order_known=False)
