"""Making arrays, and asking about them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from enzpy.ir.nodes import FALSE, ONE, TRUE, ZERO, Value
from enzpy.ir.types import FLOAT, ScalarType
from enzpy.library import views
from enzpy.library.convert import as_index, as_integer, as_scalar, as_typed, is_huge, present
from enzpy.library.indexing import assign, from_nested
from enzpy.library.merge import select
from enzpy.library.registry import FUNCTIONS, implements
from enzpy.library.values import (
    NONE,
    Array,
    Context,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    is_none,
    known,
    literal,
    scalar_type,
)

_C, _KEEP = Static("C"), Static("K")
_ZERO, _ONE, _TRUE = map(literal, (0, 1, True))


def element_type(dtype: Symbol, default: ScalarType) -> ScalarType:
    if is_none(dtype):
        return default
    given = known(dtype, "a dtype")
    try:
        return scalar_type(str(given) if type(given).__module__.startswith("numba.") else given)
    except TypeError as error:
        raise Raises(TypeError, str(error)) from None


def as_shape(c: Context, shape: Symbol) -> list[Value]:
    shape = present(c, shape)
    lengths = [as_index(c, n) for n in (shape.items if isinstance(shape, Tuple) else [shape])]
    for length in lengths:
        c.raise_unless(c("ge", length, 0), ValueError, "negative dimensions are not allowed")
    return lengths


def _order(order: Symbol, default: str) -> str:
    letter = known(order, "`order`")
    if letter is not None and str(letter).upper() not in ("C", "F", "A", "K"):
        raise Raises(ValueError, "order must be one of 'C', 'F', 'A', or 'K'")
    return default if letter is None else letter.upper()


def layout_for(order: Symbol, like: Array | None = None) -> str:
    letter = _order(order, "K")
    if letter in "CF":
        return letter
    return views.layout_like(like) if like else "C"


def _elements(c: Context, value: Symbol) -> Iterator[ScalarType]:
    if isinstance(value, Tuple):
        for item in value.items:
            yield from _elements(c, item)
    else:
        yield value.element if isinstance(value, Array) else _natural(c, value)


def _natural(c: Context, value: Symbol) -> ScalarType:
    return (as_integer(c, value) if is_huge(value) else as_typed(c, value)).type


def _common_element(c: Context, value: Symbol) -> ScalarType:
    return scalar_type(np.result_type(*[t.numpy for t in _elements(c, value)] or [FLOAT.numpy]))


def _element_for(c: Context, value: Symbol, dtype: Symbol) -> ScalarType:
    return _common_element(c, value) if is_none(dtype) else element_type(dtype, FLOAT)


def _filled(c: Context, element: ScalarType, shape: Any, layout: str, fill: Symbol | None) -> Array:
    array = views.allocate(c, element, shape, zeroed=fill is _ZERO, layout=layout)
    if fill is not None and fill is not _ZERO:
        scalar = fill if isinstance(fill, Scalar) else None
        if scalar and (scalar.type.is_float or not scalar.weak):  # cast, with no range check
            fill = Scalar(views.converted(c, scalar.value, element), weak=False)
        assign(c, array, fill, fresh=True)
    return array


def _filled_like(
    c: Context, a: Symbol, fill: Symbol | None, dtype: Symbol, order: Symbol, shape: Symbol
) -> Array:
    like = as_array(c, a)
    lengths = like.shape if is_none(shape) else as_shape(c, shape)
    return _filled(c, element_type(dtype, like.element), lengths, layout_for(order, like), fill)


def _register_constant(name: str, fill: Symbol | None) -> None:
    def plain(c: Context, shape: Symbol, dtype: Symbol = NONE, order: Symbol = _C) -> Symbol:
        return _filled(c, element_type(dtype, FLOAT), as_shape(c, shape), layout_for(order), fill)

    def like(
        c: Context, a: Symbol, dtype: Symbol = NONE, order: Symbol = _KEEP, *, shape: Symbol = NONE
    ) -> Symbol:
        return _filled_like(c, a, fill, dtype, order, shape)

    FUNCTIONS[getattr(np, name)], FUNCTIONS[getattr(np, f"{name}_like")] = plain, like


for _name, _fill in (("empty", None), ("zeros", _ZERO), ("ones", _ONE)):
    _register_constant(_name, _fill)


@implements(np.full)
def _full(
    c: Context, shape: Symbol, fill_value: Symbol, dtype: Symbol = NONE, order: Symbol = _C
) -> Symbol:
    element = _element_for(c, fill_value, dtype)
    return _filled(c, element, as_shape(c, shape), layout_for(order), fill_value)


@implements(np.full_like)
def _full_like(
    c: Context,
    a: Symbol,
    fill_value: Symbol,
    dtype: Symbol = NONE,
    order: Symbol = _KEEP,
    *,
    shape: Symbol = NONE,
) -> Symbol:
    return _filled_like(c, a, fill_value, dtype, order, shape)


@implements(np.array)
def _array(
    c: Context, object: Symbol, dtype: Symbol = NONE, *, copy: Symbol = _TRUE, order: Symbol = _KEEP
) -> Array:
    value = present(c, object)
    copies = known(copy, "`copy`")
    if copies is None:
        return as_array(c, value, dtype, order)
    if not copies:
        found = as_array(c, value, dtype, order)
        if found is not value and isinstance(value, Array) and _order(order, "K") in "CF":
            raise Refusal("`copy=False` with this `order` is not supported", "Use `np.asarray`.")
        if found is not value:
            raise Raises(ValueError, "Unable to avoid copy while creating an array as requested.")
        return found
    element = _element_for(c, value, dtype)
    if isinstance(value, Array):
        return views.copied(c, value, element, layout_for(order, value))
    return from_nested(c, value, element, layout_for(order))


@implements(np.asarray, np.asanyarray)
def as_array(c: Context, a: Symbol, dtype: Symbol = NONE, order: Symbol = _KEEP) -> Array:
    value, layout = present(c, a), _order(order, "K")
    if not isinstance(value, Array) or element_type(dtype, value.element) != value.element:
        return _array(c, value, dtype, order=order)
    whole = value.starts is None and value.buffer.buffer_type.layout
    if layout not in "CF" or whole == layout or not value.rank or (whole == "C" and value.rank < 2):
        return value
    # Whether the result shares memory with the argument can depend on run-time lengths.
    fits = views.is_contiguous(c, value if layout == "C" else views.transposed(c, value))
    if whole == "A" and value.buffer.op is None:
        fits = FALSE  # an argument has this layout only if it has neither of the others
    if fits is None:
        raise Refusal("it is not known whether this array is contiguous", "Use `.copy()`.")
    if fits is TRUE:
        return value
    if value.frozen:  # a copy would not be marked, so the two could not be joined
        raise Refusal("this array is under `stop_gradient`", "Make it contiguous first.")
    copy = views.copied(c, value, layout=layout)
    chosen = select(c, fits, value, copy)
    assert isinstance(chosen, Array)
    return chosen


def _register_layout(function: Any, order: Symbol) -> None:
    def meaning(c: Context, a: Symbol, dtype: Symbol = NONE) -> Symbol:
        array = as_array(c, a, dtype, order)
        return array if array.rank else views.view(c, array, [], [(None, ZERO, ONE)])

    FUNCTIONS[function] = meaning


_register_layout(np.ascontiguousarray, _C)
_register_layout(np.asfortranarray, Static("F"))


@implements(np.copy)
def _copy(c: Context, a: Symbol, order: Symbol = _KEEP) -> Symbol:
    return _array(c, a, order=order)


@implements(method="copy")
def _copy_method(c: Context, a: Symbol, order: Symbol = _C) -> Symbol:
    return _array(c, a, order=order)


@implements(method="astype")
def _astype(
    c: Context, a: Symbol, dtype: Symbol, order: Symbol = _KEEP, *, copy: Symbol = _TRUE
) -> Symbol:
    dtype = Static(float) if is_none(dtype) else dtype
    return (
        _array(c, a, dtype, order=order) if known(copy, "`copy`") else as_array(c, a, dtype, order)
    )


@implements(method="fill")
def _fill_method(c: Context, a: Array, value: Symbol, /) -> Symbol:
    views.require_writable(c, a)
    assign(c, a, as_scalar(c, value))
    return NONE


def array_attribute(c: Context, array: Array, name: str) -> Symbol | None:
    if name == "shape":
        return Tuple(tuple(map(Scalar, array.shape)))
    if name == "size":
        return Scalar(views.size(c, array))
    if name == "T":
        return views.transposed(c, array)
    fixed = {"ndim": array.rank, "dtype": array.element.numpy, "itemsize": array.element.size}
    return literal(fixed[name]) if name in fixed else None


def _register_attribute(name: str) -> None:
    def meaning(c: Context, a: Symbol) -> Symbol:
        found = array_attribute(c, as_array(c, a), name)
        assert found is not None
        return found

    FUNCTIONS[getattr(np, name)] = meaning


for _name in ("shape", "size", "ndim"):
    _register_attribute(_name)


def _register_type_query(function: Any) -> None:
    def meaning(c: Context, dtype: Symbol) -> Symbol:
        try:
            return Static(function(element_type(dtype, FLOAT).numpy))
        except ValueError as error:
            raise Raises(ValueError, str(error)) from None

    FUNCTIONS[function] = meaning


for _query in (np.dtype, np.finfo, np.iinfo):
    _register_type_query(_query)
