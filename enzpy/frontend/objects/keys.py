"""The keys of dicts and sets: as Python's own values where they are known, and their hashes."""

import zlib
from enum import Enum
from typing import Any

from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects.meanings import intrinsic
from enzpy.ir.nodes import ZERO, Const, Value, const
from enzpy.ir.types import FLOAT, INT
from enzpy.library.algorithms import tables
from enzpy.library.merge import pick
from enzpy.library.references import OneOf, Ref, Row
from enzpy.library.values import (
    Array,
    Optional,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Text,
    Tuple,
    Undecided,
    literal,
)

_MODULUS, _MULTIPLIER = 2**31 - 1, 1_000_003
_KEY_ADVICE = "Use numbers, strings, members of enums, or tuples of those."


class Varies(Exception):
    """The value is not known when the function is compiled."""


def fixed(c: Lowering, key: Symbol, pin: bool) -> Symbol:
    """`key` with constants for its numbers. With `pin`, the code may be specialised on them."""
    if isinstance(key, Tuple):
        return Tuple(tuple(fixed(c, x, pin) for x in key.items), key.container, key.fields, key.cls)
    if isinstance(key, Text):
        pattern, *parts = (python_value(fixed(c, part, True)) for part in key.parts)
        try:
            return Static(pattern % parts[0] if key.kind == "%" else pattern.format(*parts))
        except (TypeError, ValueError) as error:
            raise Raises(type(error), str(error)) from None
    if isinstance(key, Scalar):
        found = key.value if isinstance(key.value, Const) else pin and c.constant(key.value)
        if found:
            return Scalar(found, key.weak)
    elif isinstance(key, Static) or _is_hashed_by_identity(c, key):
        return key
    elif isinstance(key, Array) or getattr(key, "kind", None) in ("list", "dict"):
        raise Raises(TypeError, f"unhashable type: {key.describe()}")
    raise Varies


def _is_hashed_by_identity(c: Lowering, key: Symbol) -> bool:
    if not isinstance(key, Ref) or key.cls is None or key.cls.object.__eq__ is not object.__eq__:
        return False
    c.compared.update([key] if key.path else [])
    return not key.is_copy and bool(key.path or not (c.branch_depth or c.loop_depth))


def python_value(key: Symbol) -> Any:
    """Of a key that is `fixed`."""
    if isinstance(key, Tuple):
        return tuple(map(python_value, key.items))
    if isinstance(key, Scalar):
        assert isinstance(key.value, Const)
        return key.value.value
    return key.object if isinstance(key, Static) else key


def known(c: Lowering, key: Symbol) -> Symbol:
    try:
        return fixed(c, key, pin=True)
    except Varies:
        raise Refusal(f"{key.describe()} is not supported as a key", _KEY_ADVICE) from None


def as_string(c: Lowering, value: Symbol) -> Symbol:
    """A formatted string has to be known, to be anything but a message."""
    if not isinstance(value, Text):
        return value
    try:
        return fixed(c, value, pin=True)
    except Varies:
        raise Undecided(
            "this string holds a number that is not known when the function is compiled",
            "Use the number itself, as in a key `(name, i)`.",
        ) from None


def _mixed(c: Lowering, number: Value) -> Value:
    return c("mod", number, _MODULUS)


@intrinsic(tables.hashed)
def _hashed(c: Lowering, key: Symbol) -> Symbol:
    return Scalar(_hash(c, key))


def _hash(c: Lowering, key: Symbol) -> Value:
    key = as_string(c, key)
    if isinstance(key, Tuple):
        total: Value = ZERO
        for item in key.items:
            total = _mixed(c, c("add", c("mul", total, _MULTIPLIER), _hash(c, item)))
        return total
    if isinstance(key, Scalar) and key.type.is_float:  # 2.0 is the same key as 2
        real = c.cast(c("stop", key.value), FLOAT)
        whole = c.cast(c("select", c("lt", c("abs", real), 2.0**62), real, 0.0), INT)
        fraction = c("mul", c("sub", real, c("trunc", real)), 2.0**31)
        rest = c.cast(c("select", c("lt", c("abs", fraction), 2.0**62), fraction, 0.0), INT)
        return _mixed(c, c("add", whole, rest))
    if isinstance(key, Scalar):
        return _mixed(c, c.cast(key.value, INT))
    if isinstance(key, OneOf):
        return pick(c, key.index, [Scalar(_hash(c, x)) for x in key.options]).value  # type: ignore[attr-defined]
    if isinstance(key, Optional):
        return c("select", key.present, _hash(c, key.value), ZERO)
    if isinstance(key, Static):
        if isinstance(key.object, Enum) and isinstance(key.object, int | str):
            return _hash(c, literal(key.object.value))
        return const(zlib.crc32(key.object.encode()) % _MODULUS if type(key.object) is str else 0)
    if isinstance(key, Ref | Row) and key.cls is not None:
        by_place = isinstance(key, Row) and key.cls.object.__eq__ is object.__eq__
        return key.place if by_place else ZERO  # type: ignore[union-attr]
    raise Refusal(f"{key.describe()} is not supported as a key", _KEY_ADVICE)
