"""Functions that have a Python body for uncompiled code and an LLVM body for compiled code."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, signature
from numba.extending import typeof_impl

F = TypeVar("F", bound=Callable[..., Any])
Typer = Callable[..., Any]
Lowering = Callable[[Any, Any, Any, Sequence[Any]], Any]


class Primitive:
    """`typer` maps argument types to the result's; `lower` is as for numba's `intrinsic`."""

    def __init__(self, python: Callable[..., Any], typer: Typer, lower: Lowering) -> None:
        self.python, self.lower = python, lower
        self.__name__, self.__doc__ = python.__name__, python.__doc__

        def generic(_: Any, args: Sequence[Any], keywords: Any) -> Any:
            return signature(typer(*args), *args)

        members = {"key": self, "generic": generic, "prefer_literal": True}
        self.template = type(self.__name__, (AbstractTemplate,), members)

    def __call__(self, *args: Any) -> Any:
        return self.python(*args)

    def __repr__(self) -> str:
        return f"enzpy.runtime.{self.__name__}"


@typeof_impl.register(Primitive)
def _typeof_primitive(primitive: Primitive, _: Any) -> Any:
    return types.Function(primitive.template)


def primitive_of(numba_type: Any) -> Primitive | None:
    key = numba_type.typing_key if isinstance(numba_type, types.Function) else None
    return key if isinstance(key, Primitive) else None


def primitive(typer: Typer, lower: Lowering) -> Callable[[Callable[..., Any]], Primitive]:
    return lambda python: Primitive(python, typer, lower)


def first_type(first: Any, *_: Any) -> Any:
    return types.unliteral(first)


def returns(result: Any) -> Typer:
    return lambda *_: result


def call_c(builder: Any, name: str, result: Any, args: Sequence[Any], pure: bool = False) -> Any:
    prototype = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, prototype, name)
    if pure and not name.startswith("llvm."):
        function.attributes.add("readnone")
        function.attributes.add("nounwind")
    return builder.call(function, args)


def raise_unless(context: Any, builder: Any, ok: Any, error: type, *message: str) -> None:
    with builder.if_then(builder.not_(ok), likely=False):
        context.call_conv.return_user_exc(builder, error, message)
