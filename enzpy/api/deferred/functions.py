"""What each of enzpy's public functions means in compiled code."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba.core import types

from enzpy.api import arguments, thunks
from enzpy.api.autodiff import autodiff
from enzpy.api.deferred import split, whole, zeros
from enzpy.api.deferred.frame import Frame, Plan, Value
from enzpy.api.deferred.numba_types import AnnotationType, TapeType, mode_type, thunk_type
from enzpy.api.deferred.samples import anticipating_floats, sample
from enzpy.api.thunks import Thunk
from enzpy.data import shadows
from enzpy.errors import UnsupportedError
from enzpy.marks import annotations
from enzpy.marks.checkpoints import checkpoint


def plan(function: Any, kinds: list[Any], keywords: dict[str, Any], is_final: bool) -> Plan:
    """The plan for a call with arguments of these types, which may yet widen unless `is_final`."""

    def samples(found: list[Any]) -> list[Any]:
        values = [kind if isinstance(kind, TapeType) else sample(kind) for kind in found]
        return values if is_final else list(map(anticipating_floats, values))

    if isinstance(function, Thunk):
        return split.plan_thunk(function, *samples(kinds))
    if function is autodiff:
        if "memory" in keywords:
            raise UnsupportedError(
                "in compiled code autodiff takes no `memory`.\n  Mark the loop with `checkpoint`."
            )
        named = {name: sample(kind) for name, kind in keywords.items()}
        return whole.plan_autodiff(*samples(kinds), **named)
    return _ON_TYPES[function](*kinds)


def _annotation(cls: type, *parts: Any) -> Plan:
    kind = AnnotationType(cls, *parts)
    return Plan(kind, lambda frame, *values: frame.struct(kind, values))


def _known(kind: Any) -> Plan:
    def emit(frame: Frame, *_: Value) -> Value:
        is_pair = isinstance(kind, types.BaseTuple)
        return frame.pack(list(map(frame.dummy, kind))) if is_pair else frame.dummy(kind)

    return Plan(kind, emit)


def _thunks(*kinds: Any) -> Plan:
    made = thunks.autodiff_thunk(*map(sample, kinds))
    is_pair = isinstance(made, tuple)
    return _known(types.Tuple(list(map(thunk_type, made))) if is_pair else thunk_type(made))


def _mode(make: Callable[..., Any], mode: Any, option: Any) -> Plan:
    parts = option if isinstance(option, types.BaseTuple) else [option]
    if not all(isinstance(part, types.BooleanLiteral | types.IntegerLiteral) for part in parts):
        raise UnsupportedError(
            f"in compiled code {make.__name__} takes only constants.\n"
            "  Write them in the call, or make the mode outside."
        )
    return _known(mode_type(make(sample(mode), sample(option))))


_ON_TYPES: dict[Any, Callable[..., Plan]] = {
    **{cls: partial(_annotation, cls) for cls in arguments.CLASSES},
    annotations.ReverseSplitModified: partial(_mode, annotations.ReverseSplitModified),
    annotations.ReverseSplitWidth: partial(_mode, annotations.ReverseSplitWidth),
    annotations.stop_gradient: lambda kind: Plan(kind, lambda frame, value: value),
    checkpoint: lambda kind, *_: Plan(kind, lambda frame, value, *_, **__: value),
    shadows.make_zero: zeros.plan_make_zero,
    shadows.make_zero_: zeros.plan_clear,
    thunks.autodiff_thunk: _thunks,
}
