"""Calls from compiled code back into Python, to print or to raise the user's exceptions."""

from collections.abc import Callable, Sequence
from typing import Any

from numba.core import cgutils, types

from enzpy.runtime.memory import BYTES, I64, WORDS
from enzpy.runtime.primitive import Primitive, returns
from enzpy.runtime.workspace import NAMESPACE


class _Constants:
    """Gives numba's boxing the objects that it needs. Inner kernels have no environment."""

    def __init__(self, python: Any) -> None:
        self._python = python

    def add_const(self, value: Any) -> Any:
        return value

    def read_const(self, value: Any) -> Any:
        return self._python.unserialize(self._python.serialize_object(value))


def in_python(function: Callable[..., None]) -> Primitive:
    """Let kernels call `function(ws, ...)`, which stays Python and takes the GIL.

    Compiled code finds it by name in its module, so that the code can be cached.
    """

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
        for item in (*boxed, result):
            python.decref(item)
        python.gil_release(gil)
        with builder.if_then(cgutils.is_null(builder, result), likely=False):
            context.call_conv.return_exc(builder)
        return context.get_dummy_value()

    return Primitive(function, returns(types.none), lower)
