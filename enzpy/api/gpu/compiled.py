"""Tells numba-cuda's compiler about enzpy's names, so that a kernel can call them."""

import inspect
from collections.abc import Sequence
from functools import cache
from typing import Any

from numba import cuda
from numba.core import types
from numba.cuda import cgutils
from numba.cuda.core import imputils
from numba.cuda.descriptor import cuda_target
from numba.cuda.extending import core_models, register_model
from numba.cuda.typing.templates import AttributeTemplate, signature

from enzpy.api import arguments, thunks
from enzpy.api.autodiff import autodiff, split_return
from enzpy.api.deferred import functions, samples
from enzpy.api.deferred.numba_types import AnnotationType, Function, Known, declare
from enzpy.api.gpu import glue, simulated
from enzpy.api.gpu.call import mapped
from enzpy.marks import annotations

_KNOWN_AT_ONCE: tuple[Any, ...] = (thunks.autodiff_thunk, annotations.ReverseSplitModified)
_NAMES: tuple[Any, ...] = (*arguments.CLASSES, *_KNOWN_AT_ONCE, annotations.stop_gradient, autodiff)
_LOWERING = imputils.Registry("enzpy")


def install() -> None:
    declare(cuda_target.typing_context, _NAMES, AttributeTemplate)
    cuda_target.target_context.install_registry(_LOWERING)


@register_model(AnnotationType)
class _FieldsModel(core_models.StructModel):
    def __init__(self, manager: Any, kind: AnnotationType) -> None:
        super().__init__(manager, kind, list(kind.fields.items()))


register_model(Known)(core_models.OpaqueModel)
register_model(Function)(core_models.OpaqueModel)


@_LOWERING.lower_getattr_generic(AnnotationType)
def _lower_field(context: Any, builder: Any, kind: AnnotationType, value: Any, name: str) -> Any:
    return builder.extract_value(value, list(kind.fields).index(name))


def _sample(kind: Any) -> Any:
    """Layouts do not matter on a GPU."""
    return mapped(simulated.sample, samples.sample(kind))


@cache
def _device_function(function: Any, kinds: tuple[Any, ...], names: tuple[str, ...]) -> Any:
    if isinstance(function, thunks.Thunk):
        given = [samples.anticipating_floats(_sample(x)) for x in kinds[: len(function.classes)]]
        return cuda.jit(device=True)(glue.for_thunk(function, given))
    placed = kinds[: len(kinds) - len(names)]
    inspect.signature(autodiff).bind(*placed, **dict.fromkeys(names))
    mode, f, *given = (samples.anticipating_floats(_sample(kind)) for kind in placed)
    leading = len(placed) - len(split_return(given)[1])
    return cuda.jit(device=True)(glue.for_autodiff(mode, f, given, bool(names), leading))


def _compiled(function: Any, kinds: Sequence[Any], names: tuple[str, ...]) -> Any:
    return _device_function(function, tuple(kinds), names).compile_device(tuple(kinds))


def signature_of(function: Function, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    kinds, called, names = [*args, *keywords.values()], function.value, tuple(keywords)
    if any(kind == types.unknown or not kind.is_precise() for kind in kinds):
        return None
    if called is autodiff or isinstance(called, thunks.Thunk):
        kinds = list(map(types.unliteral, kinds))
        result = _compiled(called, kinds, names).signature.return_type
    else:
        result = functions.plan(called, kinds, {}, is_final=True).result
    named = [*(f"_{place}" for place in range(len(args))), *keywords]
    parameters = [inspect.Parameter(n, inspect.Parameter.POSITIONAL_OR_KEYWORD) for n in named]
    found = signature(result, *kinds).replace(pysig=inspect.Signature(parameters))
    _define_lowering(function, function.get_impl_key(found), names)
    return found


@cache
def _define_lowering(function: Function, key: Any, names: tuple[str, ...]) -> None:
    def lower(context: Any, builder: Any, found: Any, args: Sequence[Any]) -> Any:
        called = function.value
        if called in _KNOWN_AT_ONCE:
            return context.get_constant_null(found.return_type)
        if called is annotations.stop_gradient:
            return args[0]
        if called in arguments.CLASSES:
            return cgutils.make_anonymous_struct(builder, args)
        callee = _compiled(called, found.args, names)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, callee.signature, args)

    cuda_target.target_context.insert_func_defn([(lower, key, (types.VarArg(types.Any),))])
