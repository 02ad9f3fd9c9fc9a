"""`print` and `raise`. Compiled code hands the values to Python, which formats them."""

from dataclasses import dataclass
from typing import Any

from enzpy.ir.nodes import FALSE, Value
from enzpy.ir.opcodes import ExceptionClass, HostCall, Joined, Operand, Template
from enzpy.kinds import builtin_base
from enzpy.library.registry import implements
from enzpy.library.values import (
    NONE,
    Array,
    Context,
    Number,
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


def _template(c: Context, value: Symbol, operands: list[Value]) -> Template:
    def joined(kind: str, *parts: Symbol) -> Joined:
        return Joined(kind, tuple(_template(c, part, operands) for part in parts))

    if isinstance(value, Scalar):
        operands.append(value.value)
        python = type(value.type.numpy.type(0).item()).__name__
        return Operand(python if value.weak else f"np.{value.type}")
    if isinstance(value, Array):
        copy = copied(c, value).buffer  # Python may keep it, so it cannot be in the workspace
        operands.append(copy)
        return Operand("np.asarray")
    if isinstance(value, Number):
        return joined("if", Scalar(value.is_int), Scalar(value.integer), Scalar(value.real))
    if isinstance(value, Optional):
        return joined("if", Scalar(value.present), value.value, NONE)
    if isinstance(value, Tuple):
        return joined("list" if value.container == "list" else "tuple", *value.items)
    if isinstance(value, Text):
        return joined(value.kind, *value.parts)
    if isinstance(value, Static):
        return None if is_none(value) else str(value.object)
    raise Refusal(
        f"{value.describe()} cannot be part of a message", "Show numbers, arrays and strings."
    )


def _call_host(
    c: Context,
    raises: ExceptionClass | None,
    args: tuple[Symbol, ...],
    keywords: dict[str, Symbol],
    stream: str = "stdout",
) -> None:
    operands: list[Value] = []
    templates = tuple(_template(c, arg, operands) for arg in args)
    named = tuple((name, _template(c, arg, operands)) for name, arg in keywords.items())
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
    if cls.__module__ == "builtins" and len(args) == len(texts) <= 1 and not exception.keywords:
        c.check(FALSE, cls.__name__, texts[0] if texts else None)
        return
    home = ("library", f"{cls.__module__}:{cls.__name__}")
    path = None if cls.__module__ == "builtins" else exception.cls.path or (home,)
    _call_host(c, ExceptionClass(cls.__name__, builtin_base(cls), path), args, exception.keywords)
