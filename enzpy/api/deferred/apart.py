"""Checks at run time that arrays share no memory.

Arrays are apart if their spans are, or if the spans are apart modulo one of the strides, as with
the columns of a matrix. Any others count as sharing.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from numba.core import cgutils

from enzpy.api.deferred import arrays
from enzpy.api.deferred.arrays import I64
from enzpy.api.deferred.frame import Frame, Value
from enzpy.errors import ArgumentError

_GROUP, _START, _STOP, _ITEMSIZE, _AXES = range(5)  # then a stride and a reach for each axis


class Claim(NamedTuple):
    """Arrays of one `group` may share. One with a `complaint` is tested against all later ones."""

    array: Value
    group: Any
    complaint: str = ""


def require_apart(frame: Frame, claims: Sequence[Claim]) -> None:
    """Those with a complaint come first. A table keeps the code linear in the number of arrays."""
    tested = sum(bool(claim.complaint) for claim in claims)
    if not tested or len(claims) < 2:
        return
    b, groups = frame.builder, [claim.group for claim in claims]
    rank = max(claim.array.type.ndim for claim in claims)
    width = _AXES + 2 * rank
    table = cgutils.alloca_once(b, I64, size=width * len(claims))
    for number, claim in enumerate(claims):
        row = [I64(groups.index(claim.group)), *_describe(frame, claim.array, rank)]
        for column, value in enumerate(row):
            b.store(value, b.gep(table, [I64(number * width + column)]))

    def load(number: Any) -> list[Any]:
        row = b.gep(table, [b.mul(number, I64(width))])
        return [b.load(b.gep(row, [I64(column)])) for column in range(width)]

    with (
        cgutils.for_range(b, I64(tested)) as i,
        cgutils.for_range(b, I64(len(claims)), b.add(i.index, I64(1))) as j,
    ):
        x, y = load(i.index), load(j.index)
        meet = b.and_(
            b.icmp_signed("<", x[_START], y[_STOP]), b.icmp_signed("<", y[_START], x[_STOP])
        )
        with b.if_then(b.and_(meet, b.icmp_signed("!=", x[_GROUP], y[_GROUP])), likely=False):
            periods = [*x[_AXES::2], *y[_AXES::2]]
            apart = reduce(b.or_, [_apart_modulo(b, x, y, p) for p in periods], cgutils.false_bit)
            for number, claim in enumerate(claims[:tested]):
                is_other = b.icmp_signed("!=", i.index, I64(number))
                frame.require(b.or_(apart, is_other), ArgumentError, claim.complaint)


def require_distinct_cells(frame: Frame, array: Value, complaint: str) -> None:
    """Each stride must clear all that the smaller ones reach."""
    if array.type.layout != "A":
        return
    b = frame.builder
    start, stop, itemsize, *axes = _describe(frame, array, array.type.ndim)
    lengths, steps, reaches = arrays.shape(frame, array), axes[::2], axes[1::2]
    distinct = cgutils.true_bit
    for axis, step in enumerate(steps):
        extent = itemsize
        for other in (other for other in range(len(steps)) if other != axis):
            is_within = b.icmp_signed("<=", steps[other], step)
            extent = b.add(extent, b.select(is_within, reaches[other], I64(0)))
        clear = b.or_(b.icmp_signed(">=", step, extent), b.icmp_signed("==", lengths[axis], I64(1)))
        distinct = b.and_(distinct, clear)
    frame.require(b.or_(distinct, b.icmp_signed("==", start, stop)), ArgumentError, complaint)


def _describe(frame: Frame, array: Value, rank: int) -> list[Any]:
    """A row of the table, without its group. An empty array spans nothing."""
    b, itemsize = frame.builder, arrays.fields(frame, array).itemsize
    start = arrays.address(frame, array)
    stop, is_empty, axes = b.add(start, itemsize), cgutils.false_bit, []
    for length, stride in zip(
        arrays.shape(frame, array), arrays.strides(frame, array), strict=True
    ):
        descends = b.icmp_signed("<", stride, I64(0))
        step = b.select(descends, b.neg(stride), stride)
        reach = b.mul(step, b.sub(length, I64(1)))
        start = b.sub(start, b.select(descends, reach, I64(0)))
        stop = b.add(stop, b.select(descends, I64(0), reach))
        is_empty = b.or_(is_empty, b.icmp_signed("==", length, I64(0)))
        axes += [step, reach]
    span = [b.select(is_empty, I64(0), end) for end in (start, stop)]
    return [*span, itemsize, *axes, *[I64(0)] * (2 * rank - len(axes))]


def _apart_modulo(b: Any, x: list[Any], y: list[Any], stride: Any) -> Any:
    period = b.select(b.icmp_signed("==", stride, I64(0)), I64(1), stride)

    def folded_size(row: list[Any]) -> Any:
        size = row[_ITEMSIZE]
        for step, reach in zip(row[_AXES::2], row[_AXES + 1 :: 2], strict=True):
            repeats = b.icmp_signed("==", b.urem(step, period), I64(0))
            size = b.add(size, b.select(repeats, I64(0), reach))
        return size

    gap = b.urem(b.sub(b.add(y[_START], period), b.urem(x[_START], period)), period)
    ends_before = b.icmp_signed("<=", folded_size(x), gap)
    return b.and_(ends_before, b.icmp_signed("<=", b.add(gap, folded_size(y)), period))
