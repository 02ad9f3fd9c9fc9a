"""Questions about an array's shape and type."""

import numpy as np

from enzpy.ir.nodes import ZERO
from enzpy.ir.types import BOOL, COMPLEX, FLOAT, INT
from enzpy.library import indexing, sharing, views
from enzpy.library.arrays.arguments import as_axes
from enzpy.library.context import Context
from enzpy.library.convert import truth
from enzpy.library.lengths import product
from enzpy.library.registry import implements
from enzpy.library.storing import to_array
from enzpy.library.values import (
    NONE,
    Array,
    Number,
    Optional,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    literal,
)


@implements(np.shape, attribute="shape")
def _shape(c: Context, a: Symbol) -> Symbol:
    return literal(to_array(c, a).shape)


@implements(np.size, attribute="size")
def _size(c: Context, a: Symbol, axis: Symbol = NONE) -> Symbol:
    array = to_array(c, a)
    return Scalar(product(c, [array.shape[each] for each in as_axes(c, axis, array.rank)]))


@implements(np.ndim, attribute="ndim")
def _ndim(c: Context, a: Symbol) -> Symbol:
    return literal(to_array(c, a).rank)


@implements(attribute="dtype")
def _dtype(c: Context, a: Array) -> Symbol:
    return literal(a.element.numpy)


@implements(attribute="itemsize")
def _itemsize(c: Context, a: Array) -> Symbol:
    return literal(a.element.size)


@implements(attribute="nbytes")
def _nbytes(c: Context, a: Array) -> Symbol:
    return Scalar(c("mul", views.size(c, a), a.element.size))


@implements(method="item")
def _item(c: Context, a: Array, *index: Symbol) -> Symbol:
    if not index:
        problem = "can only convert an array of size 1 to a Python scalar"
        c.raise_unless(c("eq", views.size(c, a), 1), ValueError, problem)
        found: Symbol = views.read(c, a, [ZERO] * a.rank)
    elif len(index) == 1 and not isinstance(index[0], Tuple):
        found = indexing.get_item(c, sharing.flat(c, a), index[0])
    else:
        found = indexing.get_item(c, a, index[0] if len(index) == 1 else Tuple(index))
    if not isinstance(found, Scalar) or found.type.name == "uint64":
        raise Refusal("this use of `.item()` is not supported", "Index the array.")
    return Scalar(
        c.cast(found.value, {"c": COMPLEX, "f": FLOAT, "b": BOOL}.get(found.type.kind, INT))
    )


@implements(np.isscalar)
def _isscalar(c: Context, element: Symbol) -> Symbol:
    if isinstance(element, Optional):
        return Scalar(c("and", element.present, truth(c, _isscalar(c, element.value))))
    if isinstance(element, Static):
        return literal(np.isscalar(element.object))
    if not isinstance(element, Scalar | Number | Array | Tuple):
        raise Refusal(f"`np.isscalar` of {element.describe()} is not supported", "Pass a number.")
    return literal(
        isinstance(element, Number) or (isinstance(element, Scalar) and not element.is_boxed)
    )
