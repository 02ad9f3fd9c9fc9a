"""Carries annotations, modes and thunks between Python and compiled code."""

from typing import Any

from numba.core import cgutils, types
from numba.core.pythonapi import NativeValue, box, unbox
from numba.core.typing.typeof import Purpose, typeof_impl

from enzpy.api.deferred.numba_types import (
    AnnotationType,
    Function,
    Known,
    TapeType,
    mode_type,
    thunk_type,
)
from enzpy.api.deferred.samples import cannot_take
from enzpy.api.gpu.plain import others
from enzpy.api.thunks import Tape, Thunk
from enzpy.errors import UnsupportedError
from enzpy.marks.annotations import Mode, Shadowed

_TAPE_STAYS = (
    "a tape cannot pass between Python and compiled code; run both passes on the same side"
)


def typeof(value: Any, context: Any) -> Any:
    if isinstance(value, Mode):
        return mode_type(value)
    if isinstance(value, Thunk):
        return thunk_type(value)
    if isinstance(value, Tape):
        raise UnsupportedError(_TAPE_STAYS)
    parts = (value.val, value.dval) if isinstance(value, Shadowed) else (value.val,)
    for other in others(parts, ["tuple"]):  # numba may have no type for it
        raise cannot_take(f"a {type(other).__name__}")
    found = [typeof_impl(part, context) for part in parts]
    if any(kind is None for kind in found):
        return None
    is_constant = context.purpose == Purpose.constant
    return AnnotationType(type(value), *(map(_frozen, found) if is_constant else found))


def _frozen(kind: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        cls = getattr(kind, "instance_class", None)
        return types.BaseTuple.from_types(list(map(_frozen, kind)), cls)
    return kind.copy(readonly=True) if isinstance(kind, types.Array) else kind


def _constant(c: Any, value: Any) -> Any:
    return c.pyapi.unserialize(c.pyapi.serialize_object(value))


@unbox(AnnotationType)
def _unbox_annotation(kind: AnnotationType, given: Any, c: Any) -> Any:
    struct = cgutils.create_struct_proxy(kind)(c.context, c.builder)
    failed, cleanups = cgutils.false_bit, []
    for name, part in kind.fields.items():
        attribute = c.pyapi.object_getattr_string(given, name)
        native = c.unbox(part, attribute)
        c.pyapi.decref(attribute)
        setattr(struct, name, native.value)
        failed = c.builder.or_(failed, native.is_error)
        cleanups += [native.cleanup] if native.cleanup else []
    return NativeValue(struct._getvalue(), failed, lambda: [cleanup() for cleanup in cleanups])


@box(AnnotationType)
def _box_annotation(kind: AnnotationType, value: Any, c: Any) -> Any:
    builder, found = c.builder, cgutils.alloca_once(c.builder, c.pyapi.pyobj, zfill=True)
    parts = [
        c.box(part, builder.extract_value(value, n)) for n, part in enumerate(kind.fields.values())
    ]
    with builder.if_then(cgutils.is_null(builder, c.pyapi.err_occurred())):
        cls = _constant(c, kind.cls)
        builder.store(c.pyapi.call_function_objargs(cls, parts), found)
        c.pyapi.decref(cls)
    for part in parts:
        c.pyapi.decref(part)
    return builder.load(found)


@unbox(Known)
@unbox(Function)
def _unbox_known(kind: Known, given: Any, c: Any) -> Any:
    return NativeValue(c.context.get_dummy_value())


@box(Known)
@box(Function)
def _box_known(kind: Known, value: Any, c: Any) -> Any:
    found = c.context.add_dynamic_addr(c.builder, id(kind.value), info=kind.name)
    c.pyapi.incref(found)
    return found


@box(TapeType)
def _box_tape(kind: TapeType, value: Any, c: Any) -> Any:
    """It fails only when it runs, because a helper may return a tape to other compiled code."""
    c.context.nrt.decref(c.builder, kind, value)
    error = _constant(c, UnsupportedError)
    c.pyapi.err_set_string(error, _TAPE_STAYS)
    c.pyapi.decref(error)
    return c.pyapi.get_null_object()
