"""Calls from compiled code back into Python, to print, to raise or to call a function."""

from collections.abc import Callable, Sequence
from typing import Any

from numba.core import cgutils, types

from enzpy.runtime.primitive import Primitive, returns
from enzpy.runtime.slots import BYTES, I64, WORDS
from enzpy.runtime.workspace import NAMESPACE


class _Constants:
    """Gives numba's boxing the objects that it needs. Inner kernels have no environment."""

    def __init__(self, python: Any) -> None:
        self._python = python

    def add_const(self, value: Any) -> Any:
        return value

    def read_const(self, value: Any) -> Any:
        return self._python.unserialize(self._python.serialize_object(value))


def in_python(function: Callable[..., Any]) -> Primitive:
    """Let kernels call `function(ws, ...)`, which stays Python and takes the GIL.

    Compiled code finds it by name in its module, so that the code can be cached. The function's
    return annotation, if it has one, is a tuple of numba's types.
    """
    annotation = function.__annotations__.get("return")
    returned = types.BaseTuple.from_types(annotation) if annotation else types.none

    def lower(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        python = context.get_python_api(builder)
        gil = python.gil_ensure()
        header = builder.inttoptr(args[0], WORDS)
        namespace = builder.inttoptr(builder.load(builder.gep(header, [I64(NAMESPACE)])), BYTES)
        callee = python.dict_getitem_string(namespace, function.__name__)
        environment = _Constants(python)
        boxed = []
        for kind, value in zip(signature.args, args, strict=True):
            context.nrt.incref(builder, kind, value)  # boxing takes a reference
            boxed.append(python.from_native_value(types.unliteral(kind), value, environment))
        result = python.call_function_objargs(callee, boxed)
        failed = cgutils.alloca_once_value(builder, cgutils.is_null(builder, result))
        native = cgutils.alloca_once(builder, context.get_value_type(returned), zfill=True)
        with builder.if_then(builder.not_(builder.load(failed))):
            if annotation:
                unboxed = python.to_native_value(returned, result)
                builder.store(unboxed.value, native)
                builder.store(unboxed.is_error, failed)
        for item in (*boxed, result):
            python.decref(item)
        python.gil_release(gil)
        with builder.if_then(builder.load(failed), likely=False):
            context.call_conv.return_exc(builder)
        return builder.load(native)

    return Primitive(function, returns(returned), lower)
