"""Tells numba's CPU target about enzpy's names. It runs before any compilation, so it is light."""

from typing import Any

from numba.core import imputils
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate

from enzpy.api import arguments, thunks
from enzpy.api.autodiff import autodiff
from enzpy.api.deferred import boxing, liveness  # noqa: F401  (`boxing` registers itself)
from enzpy.api.deferred.numba_types import AnnotationType, declare
from enzpy.data import shadows
from enzpy.errors import UnsupportedError
from enzpy.marks import annotations
from enzpy.marks.checkpoints import checkpoint

_FUNCTIONS: tuple[Any, ...] = (
    *arguments.CLASSES,
    annotations.ReverseSplitModified,
    annotations.ReverseSplitWidth,
    annotations.stop_gradient,
    autodiff,
    checkpoint,
    shadows.make_zero,
    shadows.make_zero_,
    thunks.autodiff_thunk,
)
_LOWERING = imputils.Registry("enzpy")


def install() -> None:
    declare(cpu_target.typing_context, _FUNCTIONS, AttributeTemplate)
    cpu_target.target_context.install_registry(_LOWERING)
    liveness.install()


@_LOWERING.lower_getattr_generic(AnnotationType)
def _lower_field(context: Any, builder: Any, kind: AnnotationType, value: Any, name: str) -> Any:
    part = builder.extract_value(value, list(kind.fields).index(name))
    return imputils.impl_ret_borrowed(context, builder, kind.fields[name], part)


@_LOWERING.lower_setattr_generic(AnnotationType)
def _refuse_assignment(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    raise UnsupportedError(f"compiled code cannot assign to `.{name}`; make a new annotation")


@_LOWERING.lower_cast(AnnotationType, AnnotationType)
def _lower_cast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    parts = [
        context.cast(builder, builder.extract_value(value, place), kind, target.fields[name])
        for place, (name, kind) in enumerate(source.fields.items())
    ]
    return context.make_tuple(builder, target, parts)


@_LOWERING.lower_constant(AnnotationType)
def _lower_constant(context: Any, builder: Any, kind: AnnotationType, value: Any) -> Any:
    parts = [
        context.get_constant_generic(builder, part, getattr(value, name))
        for name, part in kind.fields.items()
    ]
    return context.make_tuple(builder, kind, parts)
