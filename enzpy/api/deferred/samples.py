"""Python values that stand in for numba's types, so that the ordinary checks and caches apply."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.core import types
from numba.np.numpy_support import as_dtype

from enzpy.api.deferred.numba_types import AnnotationType, Known
from enzpy.data import kinds
from enzpy.data.shadows import holds_floats
from enzpy.errors import UnsupportedError
from enzpy.marks.annotations import Active, Batched, Shadowed

_PYTHON_SCALARS = {types.boolean: True, types.int64: 2, types.float64: 2.0, types.complex128: 2j}
_LENGTH, _MOST_LONG_AXES = 8, 5  # long enough that a few slices leave more than one item


def sample(kind: Any, shadows: Sequence[Any] = ()) -> Any:
    """An array gets the layout that it has in common with its `shadows`."""
    if isinstance(kind, types.Array) and isinstance(kind.dtype, types.Number | types.Boolean):
        return _array(kind, [s for s in (kind, *shadows) if isinstance(s, types.Array)])
    if isinstance(kind, types.BaseTuple) and not isinstance(kind, types.Literal):
        if len(kind) > kinds.LONGEST_SEQUENCE:  # the sample's items would be packed, and frozen
            raise cannot_take(f"a tuple of more than {kinds.LONGEST_SEQUENCE} items")
        alike = [s for s in shadows if isinstance(s, types.BaseTuple) and len(s) == len(kind)]
        items = [sample(item, [s[place] for s in alike]) for place, item in enumerate(kind)]
        is_named = isinstance(kind, types.BaseNamedTuple)
        return kind.instance_class._make(items) if is_named else tuple(items)
    if isinstance(kind, types.IntegerLiteral | types.BooleanLiteral | types.StringLiteral):
        return kind.literal_value
    if isinstance(kind, types.Number | types.Boolean):
        return _PYTHON_SCALARS.get(kind) or as_dtype(kind).type(2)
    if isinstance(kind, types.Dispatcher):
        return getattr(kind.dispatcher, "enzpy_wrapper", kind.dispatcher)
    if isinstance(kind, types.Omitted | Known):
        return kind.value
    if isinstance(kind, types.NumberClass | types.DType):
        dtype = as_dtype(kind.dtype)
        return dtype.type if isinstance(kind, types.NumberClass) else dtype
    if isinstance(kind, types.NoneType):
        return None
    if isinstance(kind, AnnotationType):
        return _annotation(kind)
    raise cannot_take(f"a value of type {kind}")


def cannot_take(what: str) -> UnsupportedError:
    return UnsupportedError(
        f"in compiled code enzpy cannot take {what}.\n"
        "  Pass numbers, arrays, `@njit` functions, or tuples or named tuples of those. For lists, "
        "dicts and objects, differentiate from Python."
    )


def _array(kind: Any, together: Sequence[Any]) -> np.ndarray:
    layouts = {layout_of(each) for each in together if each.ndim == kind.ndim}
    layout = layouts.pop() if len(layouts) == 1 else "A"
    shape = [_LENGTH if axis < _MOST_LONG_AXES else 2 for axis in range(kind.ndim)]
    dtype = as_dtype(kind.dtype)
    if layout == "A":
        array = np.zeros([*shape, 2], dtype)[..., 0]
    else:
        array = np.zeros(shape, dtype, "F" if layout == "F" else "C")
    array.flags.writeable = kind.mutable
    return array


def layout_of(kind: Any) -> str:
    if not kind.ndim:
        return "C"
    if not kind.aligned:
        return "A"
    return "C" if (kind.ndim, kind.layout) == (1, "F") else str(kind.layout)


def _annotation(kind: AnnotationType) -> Any:
    val, *dval = kind.fields.values()
    is_batch = issubclass(kind.cls, Batched) and isinstance(dval[0], types.BaseTuple)
    return kind.cls(sample(val, dval[0] if is_batch else dval), *map(sample, dval))


def anticipating_floats(arg: Any) -> Any:
    """While inference runs, a variable that starts at 0 is an integer before it is a float."""

    def widened(value: Any) -> Any:
        if not isinstance(value, tuple):
            return 2.0 if isinstance(kinds.kind_of(value), kinds.ScalarKind) else value
        return getattr(type(value), "_make", tuple)(map(widened, value))

    if not isinstance(arg, Active | Shadowed) or holds_floats(arg.val):
        return arg
    return type(arg)(widened(arg.val), *([arg.dval] if isinstance(arg, Shadowed) else []))
