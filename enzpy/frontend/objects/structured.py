"""Arrays with named fields. Each field is an array of its own, and a record is their 0-d views."""

from dataclasses import replace
from typing import Any

import numpy as np

from enzpy.frontend.lowering import Lowering
from enzpy.ir.nodes import ZERO, Const
from enzpy.library import indexing, sequences, slicing, views
from enzpy.library.creation import as_integers
from enzpy.library.references import Structured
from enzpy.library.registry import call
from enzpy.library.values import (
    Array,
    Method,
    Raises,
    Refusal,
    Scalar,
    Sequence,
    Static,
    Symbol,
    Tuple,
    literal,
)

_ADVICE = 'Use its fields, as in `a["x"]`.'
_ALL = Static(Ellipsis)


def _first(value: Structured) -> Array:
    part = value.parts[0]
    return _first(part) if isinstance(part, Structured) else part  # type: ignore[return-value]


def _field(value: Structured, name: str) -> Symbol:
    if name not in value.dtype.names:
        raise Raises(ValueError, f"no field of name {name}")
    return value.parts[value.dtype.names.index(name)]


def _name(index: Symbol, value: Structured) -> str | None:
    if isinstance(index, Static) and type(index.object) is str:
        return index.object
    if not value.rank and isinstance(index, Scalar) and isinstance(index.value, Const):
        return str(value.dtype.names[index.value.value])
    return None


def _padded(value: Structured, index: Symbol) -> Tuple:
    """The same subscript for a field, which may have more axes. It always gives an array."""
    parts = indexing.parts_of(index)
    if any(map(slicing.is_ellipsis, parts)):
        parts = slicing.for_every_axis(parts, value.rank)
    return Tuple((*parts, _ALL))


def get_item(c: Lowering, value: Structured, index: Symbol) -> Symbol:
    if name := _name(index, value):
        found = _field(value, name)
        return views.scalar_if_0d(c, found) if isinstance(found, Array) else found
    where = _padded(value, index)
    parts = tuple(
        get_item(c, x, where) if isinstance(x, Structured) else indexing.get_item(c, x, where)
        for x in value.parts
    )
    found = replace(value, parts=parts)
    return replace(found, rank=value.rank + _first(found).rank - _first(value).rank)


def set_item(c: Lowering, value: Structured, index: Symbol, new: Symbol) -> None:
    def put(target: Symbol, where: Symbol, source: Symbol) -> None:
        if isinstance(target, Structured):
            set_item(c, target, where, source)
        else:
            indexing.set_item(c, target, where, source)

    if name := _name(index, value):
        put(_field(value, name), _ALL, new)
        return
    is_record = isinstance(new, Tuple) and new.container != "list"
    sources = (
        new.parts
        if isinstance(new, Structured)
        else getattr(new, "items", ())
        if is_record
        else (new,) * len(value.parts)
    )
    if len(sources) != len(value.parts):
        raise Raises(ValueError, "could not assign a record with another number of fields")
    for part, source in zip(value.parts, sources, strict=True):
        put(part, _padded(value, index), source)


def as_sequence(c: Lowering, value: Structured) -> Sequence:
    if not value.rank:
        return sequences.as_sequence(
            c, Tuple(tuple(get_item(c, value, Static(x)) for x in value.dtype.names))
        )
    return Sequence(ZERO, _first(value).shape[0], lambda k: get_item(c, value, Scalar(k)))


def copy(c: Lowering, value: Symbol, /) -> Symbol:
    if isinstance(value, Structured):
        return replace(value, parts=tuple(copy(c, part) for part in value.parts))
    assert isinstance(value, Array)
    return views.copied(c, value)


def attribute(c: Lowering, value: Structured, name: str) -> Symbol:
    shape = _first(value).shape[: value.rank]
    if name in ("shape", "ndim", "size", "dtype"):
        size = views.size(c, replace(_first(value), shape=shape))
        return literal(
            {"shape": shape, "ndim": value.rank, "size": size, "dtype": value.dtype}[name]
        )
    if name == "copy":
        return Method(value, copy, "`.copy()`")
    if value.has_attributes and name in value.dtype.names:
        return get_item(c, value, Static(name))
    raise Refusal(f"`.{name}` of a structured array is not supported", _ADVICE)


def zeros(c: Lowering, shape: Symbol, dtype: Any) -> Structured:
    lengths = as_integers(c, shape)

    def part(field: Any) -> Symbol:
        whole = literal((*lengths, *field.shape))
        return (
            zeros(c, whole, field.base)
            if field.base.names
            else call(c, np.zeros, whole, field.base)
        )

    return Structured(tuple(part(dtype[name]) for name in dtype.names), dtype, len(lengths), False)


def zeros_like(c: Lowering, value: Structured) -> Structured:
    return zeros(c, attribute(c, value, "shape"), value.dtype)


def from_records(c: Lowering, records: Symbol, dtype: Any) -> Structured:
    rows = sequences.items_of(c, records)
    made = zeros(c, literal(len(rows)), dtype)
    for number, row in enumerate(rows):
        set_item(c, made, literal(number), row)
    return made
