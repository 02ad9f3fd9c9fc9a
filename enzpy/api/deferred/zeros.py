"""`make_zero` and `make_zero_` in compiled code."""

from typing import Any

from numba.core import types

from enzpy.api.deferred import arrays
from enzpy.api.deferred.frame import Frame, Plan, Value
from enzpy.api.deferred.samples import sample
from enzpy.errors import ArgumentError


def _is_float(kind: Any) -> bool:
    element = kind.dtype if isinstance(kind, types.Array) else kind
    return isinstance(element, types.Float | types.Complex)


def _zero_type(kind: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        cls = getattr(kind, "instance_class", None)
        return types.BaseTuple.from_types(list(map(_zero_type, kind)), cls)
    if isinstance(kind, types.Array) and _is_float(kind):
        return arrays.zeros_type(kind, kind.layout)
    return kind


def _zero(frame: Frame, value: Value) -> Value:
    kind = value.type
    if isinstance(kind, types.BaseTuple):
        return frame.struct(_zero_type(kind), [_zero(frame, item) for item in frame.items(value)])
    if not _is_float(kind):
        return value
    if isinstance(kind, types.Array):
        return arrays.zeros_like(frame, value, kind.layout)
    return frame.constant(kind, 0.0)


def plan_make_zero(x: Any) -> Plan:
    sample(x)  # it refuses what might hide floats
    return Plan(_zero_type(x), _zero)


def _floats(frame: Frame, value: Value) -> list[Value]:
    if isinstance(value.type, types.BaseTuple):
        return [leaf for item in frame.items(value) for leaf in _floats(frame, item)]
    return [value] * _is_float(value.type)


def _clear(frame: Frame, value: Value) -> Value:
    leaves, advice = _floats(frame, value), "Write `dx = make_zero(dx)` instead."
    for leaf in leaves:
        if not isinstance(leaf.type, types.Array):
            is_zero = frame.builder.not_(frame.cast(leaf, types.boolean).llvm)
            frame.require(is_zero, ArgumentError, f"make_zero_ cannot zero a scalar. {advice}")
        elif not leaf.type.mutable:
            raise ArgumentError(f"make_zero_ cannot zero a read-only array. {advice}")
    for leaf in leaves:
        if isinstance(leaf.type, types.Array):
            arrays.fill(frame, leaf, frame.constant(types.float64, 0.0))
    return frame.dummy()


def plan_clear(dx: Any) -> Plan:
    sample(dx)
    return Plan(types.none, _clear)
