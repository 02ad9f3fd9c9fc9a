"""`print` and `raise`. Compiled code hands the values to Python, which formats them."""

from dataclasses import dataclass, replace
from typing import Any

from numpy.linalg import LinAlgError

from enzpy.data.kinds import builtin_base
from enzpy.ir.nodes import FALSE, Value
from enzpy.ir.opcodes import ExceptionClass, HostCall
from enzpy.library.context import Context
from enzpy.library.registry import implements
from enzpy.library.templates import Built, template
from enzpy.library.values import (
    NONE,
    Array,
    Optional,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Text,
    Tuple,
    is_none,
)
from enzpy.library.views import copied


@dataclass(frozen=True)
class Stream(Symbol):
    name: str


@dataclass(frozen=True, eq=False)
class Raisable(Symbol):
    cls: Static
    args: tuple[Symbol, ...]
    keywords: dict[str, Symbol]

    def describe(self) -> str:
        return "an exception"


def is_exception_class(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, BaseException)


def _snapshot(c: Context, value: Symbol) -> Symbol:
    if isinstance(value, Tuple):
        return replace(value, items=tuple(_snapshot(c, item) for item in value.items))
    if isinstance(value, Built):
        return replace(value, parts=tuple(_snapshot(c, part) for part in value.parts))
    if isinstance(value, Optional):
        return replace(value, value=_snapshot(c, value.value))
    if isinstance(value, Scalar) and value.type.is_float:
        return replace(value, value=c("stop", value.value))
    if isinstance(value, Array):
        return replace(copied(c, value), frozen=value.element.is_float)
    return value


def with_derivatives(value: Symbol) -> Symbol:
    """A string's parts, without the stops that `text` put on them."""
    if isinstance(value, Text | Built):
        return replace(value, parts=tuple(map(with_derivatives, value.parts)))
    if isinstance(value, Tuple):
        return replace(value, items=tuple(map(with_derivatives, value.items)))
    if isinstance(value, Scalar) and (stop := value.value.made_by("stop")):
        return replace(value, value=stop.args[0])
    return replace(value, frozen=False) if isinstance(value, Array) else value


def text(c: Context, kind: str, parts: tuple[Symbol, ...]) -> Text:
    """A string is formatted when it is used, but shows arrays as they were when it was made.

    It carries no derivative.
    """
    return Text(kind, tuple(_snapshot(c, part) for part in parts))


def _call_host(
    c: Context,
    raises: ExceptionClass | None,
    args: tuple[Symbol, ...],
    keywords: dict[str, Symbol],
    stream: str = "stdout",
) -> None:
    operands: list[Value] = []
    templates = tuple(template(c, arg, operands, raises is None) for arg in args)
    named = tuple((name, template(c, arg, operands, False)) for name, arg in keywords.items())
    c.effect("host", *operands, call=HostCall(raises, templates, named, stream))


@implements(print)
def _print(c: Context, *args: Symbol, file: Symbol = NONE, **keywords: Symbol) -> Symbol:
    if not is_none(file) and not isinstance(file, Stream):
        raise Refusal("printing to a file is not supported", "Print to sys.stdout or sys.stderr.")
    _call_host(c, None, args, keywords, file.name if isinstance(file, Stream) else "stdout")
    return NONE


def throw(c: Context, exception: Symbol) -> None:
    if isinstance(exception, Static) and is_exception_class(exception.object):
        exception = Raisable(exception, (), {})
    if not isinstance(exception, Raisable):
        raise Refusal(
            f"raising {exception.describe()} is not supported", 'Write `raise ValueError("...")`.'
        )
    cls, args = exception.cls.object, exception.args
    texts = [arg.object for arg in args if isinstance(arg, Static) and type(arg.object) is str]
    is_known = cls.__module__ == "builtins" or cls is LinAlgError
    if is_known and len(args) == len(texts) <= 1 and not exception.keywords:
        c.check(FALSE, cls.__name__, texts[0] if texts else None)
        return
    home = ("library", f"{cls.__module__}:{cls.__name__}")
    path = None if cls.__module__ == "builtins" else exception.cls.path or (home,)
    _call_host(c, ExceptionClass(cls.__name__, builtin_base(cls), path), args, exception.keywords)
