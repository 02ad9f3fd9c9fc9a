"""How a value goes to Python: a template to build it by, and the operands that fill that."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from string import Formatter
from types import SimpleNamespace

import numpy as np

from enzpy.ir.nodes import ONE, ZERO, Value
from enzpy.ir.opcodes import Joined, Operand, Outside, Template
from enzpy.library import sequences
from enzpy.library.complexes.splitting import to_reals
from enzpy.library.context import Context
from enzpy.library.convert import as_index
from enzpy.library.references import OneOf
from enzpy.library.values import (
    NONE,
    Array,
    Handle,
    Number,
    Opaque,
    Optional,
    Raises,
    Refusal,
    Scalar,
    Sequence,
    Slice,
    Static,
    Symbol,
    Text,
    Tuple,
    is_none,
)
from enzpy.library.views import copied


@dataclass(frozen=True, eq=False)
class Built(Symbol):
    """What Python makes by applying the function of this name to the parts."""

    name: str
    parts: tuple[Symbol, ...] = ()


@dataclass(frozen=True, eq=False)
class Writable(Symbol):
    """An array that Python may change."""

    array: Array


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


def template(
    c: Context,
    value: Symbol,
    operands: list[Value],
    as_str: bool,
    mutable: dict[int, Array] | None = None,
) -> Template:
    """`as_str` says that only `str(value)` will be shown. `mutable` collects what is `Writable`."""

    def joined(kind: str, *parts: Symbol, as_str: bool = as_str) -> Joined:
        return Joined(kind, tuple(template(c, part, operands, as_str, mutable) for part in parts))

    if isinstance(value, Scalar) and value.type.is_complex:
        whole = joined("complex", *map(Scalar, to_reals(c, value.value)))
        return whole if value.weak else Joined(f"np.{value.type}", (whole,))
    if isinstance(value, Scalar):
        operands.append(value.value)
        python = type(value.type.numpy.type(0).item()).__name__
        return Operand(python if value.weak else f"np.{value.type}")
    if isinstance(value, Writable) and mutable is not None:
        value = mutable[len(operands)] = value.array
    if isinstance(value, Array):
        copy = copied(c, value).buffer  # Python may keep it, so it cannot be in the workspace
        operands += to_reals(c, copy)
        return Operand("paired" if value.element.is_complex else "np.asarray")
    if isinstance(value, Number):
        return joined("if", Scalar(value.is_int), Scalar(value.integer), Scalar(value.real))
    if isinstance(value, Optional):
        return joined("if", Scalar(value.present), value.value, NONE)
    if isinstance(value, OneOf):
        return joined("host.picked", Scalar(value.index), *value.options)
    if (
        isinstance(value, Tuple)
        and value.container in ("dict", "set", "object")
        and not value.fields
    ):
        pairs = Built("zip", (Tuple(value.keys), Tuple(value.items)))
        if value.cls is not None:
            return joined("host.instance", value.cls, pairs, as_str=False)
        return joined(value.container, pairs if value.container == "dict" else Tuple(value.keys))
    if isinstance(value, Tuple) and value.cls is not None:
        return joined("tuple.__new__", value.cls, Tuple(value.items), as_str=False)
    if isinstance(value, Tuple) and not value.fields:
        return joined("list" if value.container == "list" else "tuple", *value.items, as_str=False)
    if isinstance(value, Tuple) and as_str:
        pattern = f"{value.container}({', '.join(name + '={!r}' for name in value.fields)})"
        return joined("format", Static(pattern), *value.items, as_str=False)
    if isinstance(value, Built):
        return joined(value.name, *value.parts, as_str=False)
    if isinstance(value, Handle):
        operands.append(value.value)
        return Operand("object")
    if isinstance(value, Opaque):
        return Outside(c.outside(value.path))
    if isinstance(value, Slice):
        return joined("slice", value.start, value.stop, value.step, as_str=False)
    if isinstance(value, Sequence) and value.name == "range":
        first, second = (as_index(c, sequences.nth(c, value, k)) for k in (ZERO, ONE))
        step = c("sub", second, first)
        stop = c("add", first, c("mul", step, sequences.length(c, value)))
        return joined("range", *map(Scalar, (first, stop, step)))
    if isinstance(value, Text):
        parts = list(value.parts)
        if value.kind == "%" and isinstance(parts[1], Tuple) and parts[1].fields:
            parts[1] = Tuple(parts[1].items)
        shown = zip(parts, [True, *_shown_as_str(value)], strict=True)
        return Joined(value.kind, tuple(template(c, x, operands, plain) for x, plain in shown))
    if isinstance(value, Static):
        if is_none(value) or type(value.object) is str:
            return value.object
        if as_str and isinstance(value.object, int | type | np.dtype):
            return str(value.object)
        if value.object is SimpleNamespace:
            return Outside(c.outside((("library", "types:SimpleNamespace"),)))
        if path := value.path or value.origin:
            return Outside(c.outside(path))
    raise Refusal(
        f"{value.describe()} cannot be part of a message, or be passed to Python",
        "Use numbers, arrays, strings, tuples of those, or objects from outside the function.",
    )
