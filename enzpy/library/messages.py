"""`print` and `raise`. Compiled code hands the values to Python, which formats them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from string import Formatter
from typing import Any

import numpy as np

from enzpy.ir.nodes import FALSE, Value
from enzpy.ir.opcodes import ExceptionClass, HostCall, Joined, Operand, Template
from enzpy.kinds import builtin_base
from enzpy.library.complexes.splitting import to_reals
from enzpy.library.registry import implements
from enzpy.library.values import (
    NONE,
    Array,
    Context,
    Number,
    Optional,
    Raises,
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
    if isinstance(value, Optional):
        return replace(value, value=_snapshot(c, value.value))
    return copied(c, value) if isinstance(value, Array) else value


def text(c: Context, kind: str, parts: tuple[Symbol, ...]) -> Text:
    """A string is formatted when it is used, but shows arrays as they were when it was made."""
    return Text(kind, tuple(_snapshot(c, part) for part in parts))


def _fields(pattern: str) -> Iterator[tuple[str, bool]]:
    """The name in each replacement field, and whether it shows just its operand's `str`."""
    for _, field, spec, conversion in Formatter().parse(pattern):
        if field is not None:
            name = re.split(r"[.\[]", field)[0]
            yield name, conversion in (None, "s") and name == field and not spec
            yield from _fields(spec or "")


def _shown_as_str(value: Text) -> list[bool]:
    """For each operand, whether its `str` could stand in for it."""
    pattern, *operands = value.parts
    if not isinstance(pattern, Static):
        return [False] * len(operands)
    if value.kind == "%":
        return [not re.search("%[^s]", pattern.object.replace("%%", ""))]
    try:
        fields = list(_fields(pattern.object))
    except ValueError as error:
        raise Raises(ValueError, str(error)) from None
    needed = {name or str(place) for place, (name, plain) in enumerate(fields) if not plain}
    return [str(place) not in needed for place in range(len(operands))]


def _template(c: Context, value: Symbol, operands: list[Value], as_str: bool) -> Template:
    """`as_str` says that only `str(value)` will be shown."""

    def joined(kind: str, *parts: Symbol, as_str: bool = as_str) -> Joined:
        return Joined(kind, tuple(_template(c, part, operands, as_str) for part in parts))

    if isinstance(value, Scalar) and value.type.is_complex:
        whole = joined("complex", *map(Scalar, to_reals(c, value.value)))
        return whole if value.weak else Joined(f"np.{value.type}", (whole,))
    if isinstance(value, Scalar):
        operands.append(value.value)
        python = type(value.type.numpy.type(0).item()).__name__
        return Operand(python if value.weak else f"np.{value.type}")
    if isinstance(value, Array):
        copy = copied(c, value).buffer  # Python may keep it, so it cannot be in the workspace
        operands += to_reals(c, copy)
        return Operand("paired" if value.element.is_complex else "np.asarray")
    if isinstance(value, Number):
        return joined("if", Scalar(value.is_int), Scalar(value.integer), Scalar(value.real))
    if isinstance(value, Optional):
        return joined("if", Scalar(value.present), value.value, NONE)
    if isinstance(value, Tuple) and not value.fields:
        return joined("list" if value.container == "list" else "tuple", *value.items, as_str=False)
    if isinstance(value, Tuple) and as_str:
        pattern = f"{value.container}({', '.join(name + '={!r}' for name in value.fields)})"
        return joined("format", Static(pattern), *value.items, as_str=False)
    if isinstance(value, Text):
        parts = list(value.parts)
        if value.kind == "%" and isinstance(parts[1], Tuple) and parts[1].fields:
            parts[1] = Tuple(parts[1].items)
        pairs = zip(parts, [True, *_shown_as_str(value)], strict=True)
        return Joined(value.kind, tuple(_template(c, x, operands, plain) for x, plain in pairs))
    if isinstance(value, Static):
        if is_none(value) or type(value.object) is str:
            return value.object
        if as_str and isinstance(value.object, int | type | np.dtype):
            return str(value.object)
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
    templates = tuple(_template(c, arg, operands, raises is None) for arg in args)
    named = tuple((name, _template(c, arg, operands, False)) for name, arg in keywords.items())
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
