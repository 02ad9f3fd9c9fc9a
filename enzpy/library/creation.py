"""Making arrays, and asking about them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from enzpy.ir.nodes import Value, const
from enzpy.ir.types import FLOAT, INT, ScalarType
from enzpy.library import views
from enzpy.library.arithmetic import binary
from enzpy.library.convert import as_float, as_index, as_scalar, present, truncated, truth
from enzpy.library.indexing import assign, from_nested
from enzpy.library.registry import FUNCTIONS, implements
from enzpy.library.values import (
    NONE,
    Array,
    Context,
    Raises,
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
_ZERO, _ONE, _FIFTY, _TRUE = map(literal, (0, 1, 50, True))


def _element(dtype: Symbol, default: ScalarType) -> ScalarType:
    if is_none(dtype):
        return default
    given = known(dtype, "a dtype")
    try:
        return scalar_type(str(given) if type(given).__module__.startswith("numba.") else given)
    except TypeError as error:
        raise Raises(TypeError, str(error)) from None


def _shape(c: Context, shape: Symbol) -> list[Value]:
    shape = present(c, shape)
    lengths = [as_index(c, n) for n in (shape.items if isinstance(shape, Tuple) else [shape])]
    for length in lengths:
        c.raise_unless(c("ge", length, 0), ValueError, "negative dimensions are not allowed")
    return lengths


def _layout(order: Symbol, like: Array | None = None) -> str:
    letter = known(order, "`order`")
    return (
        views.layout_like(like) if like and letter in ("K", "A") else "F" if letter == "F" else "C"
    )


def _elements(c: Context, value: Symbol) -> Iterator[ScalarType]:
    if isinstance(value, Tuple):
        for item in value.items:
            yield from _elements(c, item)
    else:
        yield value.element if isinstance(value, Array) else as_scalar(c, value).type


def _common_element(c: Context, value: Symbol) -> ScalarType:
    return scalar_type(np.result_type(*[t.numpy for t in _elements(c, value)] or [float]))


def _filled(c: Context, element: ScalarType, shape: Any, layout: str, fill: Symbol | None) -> Array:
    array = views.allocate(c, element, shape, zeroed=fill is _ZERO, layout=layout)
    if fill is not None and fill is not _ZERO:
        assign(c, array, fill, fresh=True)
    return array


def _filled_like(
    c: Context, a: Symbol, fill: Symbol | None, dtype: Symbol, order: Symbol, shape: Symbol
) -> Array:
    like = _asarray(c, a)
    lengths = like.shape if is_none(shape) else _shape(c, shape)
    return _filled(c, _element(dtype, like.element), lengths, _layout(order, like), fill)


def _register_constant(name: str, fill: Symbol | None) -> None:
    def plain(c: Context, shape: Symbol, dtype: Symbol = NONE, order: Symbol = _C) -> Symbol:
        return _filled(c, _element(dtype, FLOAT), _shape(c, shape), _layout(order), fill)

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
    element = _element(dtype, _common_element(c, fill_value))
    return _filled(c, element, _shape(c, shape), _layout(order), fill_value)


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
    if not known(copy, "`copy`"):
        return _asarray(c, value, dtype)
    element = _element(dtype, _common_element(c, value))
    if isinstance(value, Array):
        return views.copied(c, value, element, _layout(order, value))
    return from_nested(c, value, element)


@implements(np.asarray, np.asanyarray)
def _asarray(c: Context, a: Symbol, dtype: Symbol = NONE) -> Array:
    value = present(c, a)
    if isinstance(value, Array) and _element(dtype, value.element) == value.element:
        return value
    return _array(c, value, dtype)


@implements(np.copy)
def _copy(c: Context, a: Symbol, order: Symbol = _KEEP) -> Symbol:
    return _array(c, a, order=order)


@implements(method="copy")
def _copy_method(c: Context, a: Symbol, order: Symbol = _C) -> Symbol:
    return _array(c, a, order=order)


@implements(method="astype")
def _astype(c: Context, a: Symbol, dtype: Symbol, *, copy: Symbol = _TRUE) -> Symbol:
    return _array(c, a, dtype, copy=copy)


@implements(method="fill")
def _fill_method(c: Context, a: Array, value: Symbol, /) -> Symbol:
    views.require_writable(c, a)
    assign(c, a, as_scalar(c, value))
    return NONE


@implements(np.eye)
def _eye(
    c: Context, N: Symbol, M: Symbol = NONE, k: Symbol = _ZERO, dtype: Symbol = NONE
) -> Symbol:
    shape, offset = _shape(c, Tuple((N, N if is_none(M) else M))), as_index(c, k)
    array = views.allocate(c, _element(dtype, FLOAT), shape, zeroed=True)
    rows = c("max", c("neg", offset), 0), c("min", shape[0], c("sub", shape[1], offset))
    diagonal = c.for_loop(*rows, name="i")
    with c.inside(diagonal.body):
        index = [diagonal.counter, c("add", diagonal.counter, offset)]
        views.write(c, array, index, const(1, array.element))
    return array


@implements(np.identity)
def _identity(c: Context, n: Symbol, dtype: Symbol = NONE) -> Symbol:
    return _eye(c, n, dtype=dtype)


@implements(np.arange)
def _arange(
    c: Context, start: Symbol, stop: Symbol = NONE, step: Symbol = _ONE, dtype: Symbol = NONE
) -> Symbol:
    bounds = [
        as_scalar(c, x) for x in ((_ZERO, start, step) if is_none(stop) else (start, stop, step))
    ]
    natural = scalar_type(np.result_type(INT.numpy, *(x.type.numpy for x in bounds)))
    element = _element(dtype, natural)
    first, last, by = (c.cast(x.value, FLOAT) for x in bounds)
    c.raise_unless(c("ne", by, 0), ZeroDivisionError, "the step must not be zero")
    count = c("max", truncated(c, c("ceil", c("div", c("sub", last, first), by))), 0)
    origin = c.cast(bounds[0].value, element)
    second = c.cast(as_scalar(c, binary(c, "add", bounds[0], bounds[2])).value, element)
    spacing = c("sub", second, origin)  # NumPy steps by this rounded difference
    array = views.allocate(c, element, [count])
    with c.nest([count]) as (i,):
        views.write(c, array, [i], c("add", origin, c("mul", c.cast(i, element), spacing)))
    return array


@implements(np.linspace)
def _linspace(
    c: Context,
    start: Symbol,
    stop: Symbol,
    num: Symbol = _FIFTY,
    endpoint: Symbol = _TRUE,
    *,
    dtype: Symbol = NONE,
) -> Symbol:
    natural = as_scalar(c, binary(c, "div", binary(c, "sub", stop, start), literal(1.0))).type
    first, last = c.cast(as_float(c, start), natural), c.cast(as_float(c, stop), natural)
    (count,), closed = _shape(c, num), truth(c, endpoint)
    intervals = c("max", c("sub", count, c.cast(closed, INT)), 1)
    spacing = c("div", c("sub", last, first), c.cast(intervals, natural))
    array = views.allocate(c, _element(dtype, natural), [count])
    with c.nest([count]) as (i,):
        value = c("add", c("mul", c.cast(i, natural), spacing), first)
        value = c("select", c("eq", i, intervals), last, value)
        value = value if array.element.is_float else c("floor", value)
        views.write(c, array, [i], c.cast(value, array.element))
    return array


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
        found = array_attribute(c, _asarray(c, a), name)
        assert found is not None
        return found

    FUNCTIONS[getattr(np, name)] = meaning


for _name in ("shape", "size", "ndim"):
    _register_attribute(_name)


def _register_type_query(function: Any) -> None:
    FUNCTIONS[function] = lambda c, dtype: Static(function(_element(dtype, FLOAT).numpy))


for _query in (np.dtype, np.finfo, np.iinfo):
    _register_type_query(_query)
