"""Making, copying and converting arrays."""

from dataclasses import replace
from typing import Any

import numpy as np

from enzpy.ir.nodes import Value
from enzpy.ir.types import FLOAT, ScalarType
from enzpy.library import ordering, sharing, views
from enzpy.library.context import Context, known
from enzpy.library.convert import as_index, as_scalar, present
from enzpy.library.ordering import Order
from enzpy.library.registry import FUNCTIONS, implements
from enzpy.library.sequences import items_of
from enzpy.library.storing import assign, from_nested, is_array_like, natural_element
from enzpy.library.values import (
    NONE,
    Array,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    is_none,
    literal,
    scalar_type,
)

_C, _KEEP = Static("C"), Static("K")
_ZERO, _ONE, _TRUE = map(literal, (0, 1, True))


def element_type(c: Context, dtype: Symbol, default: ScalarType) -> ScalarType:
    if is_none(dtype):
        return default
    given = known(c, dtype, "a dtype")
    try:
        return scalar_type(str(given) if type(given).__module__.startswith("numba.") else given)
    except TypeError as error:
        raise Raises(TypeError, str(error)) from None


def as_integers(c: Context, value: Symbol) -> list[Value]:
    """An integer, or a sequence of them whose length is fixed."""
    value = present(c, value)
    return [as_index(c, n) for n in (items_of(c, value) if is_array_like(value) else [value])]


def as_shape(c: Context, shape: Symbol) -> list[Value]:
    lengths = as_integers(c, shape)
    for length in lengths:
        c.raise_unless(c("ge", length, 0), ValueError, "negative dimensions are not allowed")
    return lengths


def order_letter(c: Context, order: Symbol, default: str = "K") -> str:
    letter = known(c, order, "`order`")
    if letter is not None and str(letter).upper() not in ("C", "F", "A", "K"):
        raise Raises(ValueError, "order must be one of 'C', 'F', 'A', or 'K'")
    return default if letter is None else letter.upper()


def order_for(c: Context, order: Symbol, rank: int, like: Array | None = None) -> Order:
    letter, axes = order_letter(c, order), tuple(range(rank))
    if letter in "CF" or like is None or like.rank != rank:
        return axes[:: -1 if letter == "F" else 1]
    return ordering.order_of(like)


def _laid_out(c: Context, result: Array, order: Symbol, like: Array) -> Array:
    letter = order_letter(c, order)
    is_sure = ordering.is_known(like) if letter == "K" else ordering.is_c_ordered(like)
    return replace(result, order_known=letter in "CF" or is_sure)


def _element_for(c: Context, value: Symbol, dtype: Symbol) -> ScalarType:
    return natural_element(c, value) if is_none(dtype) else element_type(c, dtype, FLOAT)


def _filled(
    c: Context,
    element: ScalarType,
    shape: Any,
    fill: Symbol | None,
    order: Symbol,
    like: Array | None = None,
) -> Array:
    axes = order_for(c, order, len(shape), like)
    array = views.allocate(c, element, shape, fill is _ZERO, axes)
    if fill is not None and fill is not _ZERO:
        scalar = fill if isinstance(fill, Scalar) else None
        if scalar and (scalar.type.is_float or not scalar.weak):  # cast, with no range check
            fill = Scalar(views.converted(c, scalar.value, element), weak=False)
        assign(c, array, fill, fresh=True)
    return _laid_out(c, array, order, like) if like else array


def _filled_like(
    c: Context, a: Symbol, fill: Symbol | None, dtype: Symbol, order: Symbol, shape: Symbol
) -> Array:
    like = as_array(c, a)
    lengths = like.shape if is_none(shape) else as_shape(c, shape)
    return _filled(c, element_type(c, dtype, like.element), lengths, fill, order, like)


def _register_constant(name: str, fill: Symbol | None) -> None:
    def plain(c: Context, shape: Symbol, dtype: Symbol = NONE, order: Symbol = _C) -> Symbol:
        return _filled(c, element_type(c, dtype, FLOAT), as_shape(c, shape), fill, order)

    def like(
        c: Context, a: Symbol, dtype: Symbol = NONE, order: Symbol = _KEEP, *, shape: Symbol = NONE
    ) -> Symbol:
        return _filled_like(c, a, fill, dtype, order, shape)

    implements(getattr(np, name), exact_layout=True)(plain)
    implements(getattr(np, f"{name}_like"), exact_layout=True)(like)


for _name, _fill in (("empty", None), ("zeros", _ZERO), ("ones", _ONE)):
    _register_constant(_name, _fill)


@implements(np.full, exact_layout=True)
def _full(
    c: Context, shape: Symbol, fill_value: Symbol, dtype: Symbol = NONE, order: Symbol = _C
) -> Symbol:
    element = _element_for(c, fill_value, dtype)
    return _filled(c, element, as_shape(c, shape), fill_value, order)


@implements(np.full_like, exact_layout=True)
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


@implements(np.array, exact_layout=True)
def _array_of_rank(
    c: Context,
    object: Symbol,
    dtype: Symbol = NONE,
    *,
    copy: Symbol = _TRUE,
    order: Symbol = _KEEP,
    ndmin: Symbol = _ZERO,
) -> Array:
    array = _array(c, object, dtype, copy=copy, order=order)
    missing = known(c, ndmin, "`ndmin`") - array.rank
    return views.permuted(c, array, [*[None] * missing, *range(array.rank)])


def _array(
    c: Context, object: Symbol, dtype: Symbol = NONE, *, copy: Symbol = _TRUE, order: Symbol = _KEEP
) -> Array:
    value = present(c, object)
    copies = known(c, copy, "`copy`")
    if copies is None:
        return as_array(c, value, dtype, order)
    if not copies:
        found = as_array(c, value, dtype, order)
        if found is not value and isinstance(value, Array) and order_letter(c, order) in "CF":
            raise Refusal("`copy=False` with this `order` is not supported", "Use `np.asarray`.")
        if found is not value:
            raise Raises(ValueError, "Unable to avoid copy while creating an array as requested.")
        return found
    element = _element_for(c, value, dtype)
    if isinstance(value, Array):
        axes = order_for(c, order, value.rank, value)
        return _laid_out(c, views.copied(c, value, element, axes), order, value)
    return from_nested(c, value, element, order_letter(c, order) == "F")


@implements(np.asarray, np.asanyarray, exact_layout=True)
def _asarray(
    c: Context, a: Symbol, dtype: Symbol = NONE, order: Symbol = _KEEP, *, copy: Symbol = NONE
) -> Array:
    return _array(c, a, dtype, copy=copy, order=order)


def as_array(c: Context, a: Symbol, dtype: Symbol = NONE, order: Symbol = _KEEP) -> Array:
    value, layout = present(c, a), order_letter(c, order)
    if not isinstance(value, Array) or element_type(c, dtype, value.element) != value.element:
        return _array(c, value, dtype, order=order)
    if layout not in "CF":
        return value
    if layout == "C":
        return sharing.contiguous(c, value)
    if value.starts is None and value.buffer.buffer_type.layout == "F":
        return value
    return views.transposed(c, sharing.contiguous(c, views.transposed(c, value)))


def _register_layout(function: Any, order: Symbol) -> None:
    def meaning(c: Context, a: Symbol, dtype: Symbol = NONE) -> Symbol:
        array = as_array(c, a, dtype, order)
        return array if array.rank else views.permuted(c, array, [None])

    implements(function, exact_layout=True)(meaning)


_register_layout(np.ascontiguousarray, _C)
_register_layout(np.asfortranarray, Static("F"))


@implements(np.copy, exact_layout=True)
def _copy(c: Context, a: Symbol, order: Symbol = _KEEP) -> Symbol:
    return _array(c, a, order=order)


@implements(method="copy", exact_layout=True)
def _copy_method(c: Context, a: Symbol, order: Symbol = _C) -> Symbol:
    return _array(c, a, order=order)


@implements(method="astype", exact_layout=True)
def _astype(
    c: Context, a: Symbol, dtype: Symbol, order: Symbol = _KEEP, *, copy: Symbol = _TRUE
) -> Symbol:
    dtype = Static(float) if is_none(dtype) else dtype
    return (
        _array(c, a, dtype, order=order)
        if known(c, copy, "`copy`")
        else as_array(c, a, dtype, order)
    )


@implements(np.astype, exact_layout=True)
def _astype_function(c: Context, x: Symbol, dtype: Symbol, /, *, copy: Symbol = _TRUE) -> Symbol:
    x = present(c, x)
    if not isinstance(x, Array) and (not isinstance(x, Scalar) or x.weak):
        raise Raises(TypeError, f"Input should be a NumPy array or scalar, not {x.describe()}")
    result = as_array(c, _astype(c, as_array(c, x), dtype, copy=copy))
    return result if isinstance(x, Array) else views.scalar_if_0d(c, result)


@implements(method="fill")
def _fill_method(c: Context, a: Array, value: Symbol, /) -> Symbol:
    views.require_writable(c, a)
    assign(c, a, as_scalar(c, value))
    return NONE


def _register_type_query(function: Any) -> None:
    def meaning(c: Context, dtype: Symbol) -> Symbol:
        try:
            return Static(function(element_type(c, dtype, FLOAT).numpy))
        except ValueError as error:
            raise Raises(ValueError, str(error)) from None

    FUNCTIONS[function] = meaning


for _query in (np.dtype, np.finfo, np.iinfo):
    _register_type_query(_query)
