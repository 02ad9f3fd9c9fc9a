"""Complex values, as generated code has them: two reals, or a real array with a last axis of 2."""

from typing import Any

from numba.core import types
from numba.np.arrayobj import populate_array

from enzpy.api.deferred import arrays
from enzpy.api.deferred.arrays import I64
from enzpy.api.deferred.frame import Frame, Value


def is_complex(kind: Any) -> bool:
    return isinstance(kind.dtype if isinstance(kind, types.Array) else kind, types.Complex)


def real_and_imaginary(frame: Frame, number: Value) -> list[Value]:
    whole = frame.cast(number, types.complex128).llvm
    return [Value(types.float64, frame.builder.extract_value(whole, place)) for place in range(2)]


def parts_of(frame: Frame, array: Value) -> Value:
    kind, half = array.type, I64(array.type.dtype.bitwidth // 16)
    layout = "C" if kind.layout == "C" or (kind.ndim, kind.layout) == (1, "F") else "A"
    real = kind.copy(dtype=kind.dtype.underlying_float, ndim=kind.ndim + 1, layout=layout)
    shape, strides = arrays.shape(frame, array), arrays.strides(frame, array)
    return _view(frame, array, real, [*shape, I64(2)], [*strides, half])


def paired(frame: Frame, parts: Value, kind: Any) -> Value:
    """The reverse of `parts_of`, for parts in C order."""
    shape, strides = arrays.shape(frame, parts), arrays.strides(frame, parts)
    return _view(frame, parts, kind, shape[:-1], strides[:-1])


def _view(frame: Frame, array: Value, kind: Any, shape: list[Any], strides: list[Any]) -> Value:
    old, new = (
        arrays.fields(frame, array),
        frame.context.make_array(kind)(frame.context, frame.builder),
    )
    data = frame.builder.bitcast(old.data, new.data.type)
    populate_array(new, data, shape, strides, I64(kind.dtype.bitwidth // 8), old.meminfo)
    return Value(kind, new._getvalue())
