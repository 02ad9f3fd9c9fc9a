"""Indices and lengths."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from numba.core import types

from enzpy.runtime.primitive import primitive, returns


@primitive(returns(types.boolean), lambda _, builder, __, args: builder.icmp_unsigned("<", *args))
def within(index: int, length: int) -> bool:
    return 0 <= index < length


def _lower_wrap(_: Any, builder: Any, __: Any, args: Sequence[Any]) -> Any:
    negative = builder.icmp_signed("<", args[0], args[0].type(0))
    return builder.select(negative, builder.add(*args), args[0])


@primitive(returns(types.int64), _lower_wrap)
def wrap(index: int, length: int) -> int:
    """An index as Python reads it: a negative one counts from the end."""
    return index + length if index < 0 else index


def _is_one(builder: Any, length: Any) -> Any:
    return builder.icmp_signed("==", length, length.type(1))


def _lower_broadcast(_: Any, builder: Any, __: Any, args: Sequence[Any]) -> Any:
    return reduce(lambda a, b: builder.select(_is_one(builder, a), b, a), args)


@primitive(returns(types.int64), _lower_broadcast)
def broadcast(*lengths: int) -> int:
    """The length that these broadcast to."""
    return next((length for length in lengths if length != 1), lengths[0])


def _lower_broadcasts(_: Any, builder: Any, __: Any, args: Sequence[Any]) -> Any:
    return builder.or_(builder.icmp_signed("==", *args), _is_one(builder, args[0]))


@primitive(returns(types.boolean), _lower_broadcasts)
def broadcasts(length: int, to: int) -> bool:
    return length in (to, 1)


def _lower_spread(_: Any, builder: Any, __: Any, args: Sequence[Any]) -> Any:
    return builder.select(_is_one(builder, args[1]), args[0].type(0), args[0])


@primitive(returns(types.int64), _lower_spread)
def spread(index: int, length: int) -> int:
    """The index into an axis that is broadcast if its length is 1."""
    return 0 if length == 1 else index
