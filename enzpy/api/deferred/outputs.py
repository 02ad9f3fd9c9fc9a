"""What a compiled call returns, built from the flat results of generated code.

An outline is the returned structure, of tuples, None and strings, with a `Slot` for each number or
array. It gives the type before any code exists, and then the value.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from numba.core import cgutils, types

from enzpy import interface
from enzpy.api import results
from enzpy.api.deferred import arrays, complexes
from enzpy.api.deferred.frame import Frame, Value
from enzpy.api.deferred.inputs import numba_type
from enzpy.api.deferred.samples import layout_of
from enzpy.data import kinds
from enzpy.interface import Constant, NumberKind, Result
from enzpy.marks.annotations import Active


@dataclass(frozen=True)
class Slot:
    type: Any
    places: tuple[int, ...]  # among the flat results
    zeroed: bool = False  # only its shape is used


def _tuple(form: interface.Sequence, items: list[Any]) -> Any:
    # numba builds a named tuple by calling its class, which would run a subclass's `__new__` again.
    is_named = form.cls is not None and "_fields" in vars(form.cls.value)
    return tuple.__new__(form.cls.value if form.cls and is_named else tuple, items)


def of_result(form: Result, places: Iterator[int]) -> Any:
    if isinstance(form, interface.Sequence):
        return _tuple(form, [of_result(item, places) for item in form.items])
    if isinstance(form, Constant):
        return form.value
    assert isinstance(form, kinds.Leaf | NumberKind)  # `Call` has refused the rest
    kind = types.float64 if isinstance(form, NumberKind) else numba_type(form)
    return Slot(kind, tuple(itertools.islice(places, interface.flat_count(form))))


def of_tangent(form: Result, places: Iterator[int]) -> Any:
    if isinstance(form, interface.Sequence):
        return _tuple(form, [of_tangent(item, places) for item in form.items])
    if not interface.has_seeds(form):
        return None
    if isinstance(form, NumberKind):
        return Slot(types.float64, (next(places),))
    return of_result(form, places)


def of_derivatives(args: Sequence[Any], first: int, width: int) -> tuple[Any, ...]:
    """For each of the samples `args`, its derivative if it is Active."""

    def in_lane(places: Iterator[int]) -> list[Any]:
        def slot(leaf: Any) -> Any:
            kind = kinds.kind_of(leaf)
            assert isinstance(kind, kinds.ScalarKind)
            return of_result(kind, places)

        return [results.shaped_like(a.val, slot) if type(a) is Active else None for a in args]

    lanes = [in_lane(places) for places in by_lane(first, width)]
    return tuple(
        found if width and type(arg) is Active else found[0]
        for arg, found in zip(args, zip(*lanes, strict=True), strict=True)
    )


def by_lane(first: int, width: int) -> list[Iterator[int]]:
    return [itertools.count(first + lane, width or 1) for lane in range(width or 1)]


def zeroed(outline: Any) -> Any:
    """A shadow for the floats of `outline`."""
    if isinstance(outline, tuple):
        return tuple(map(zeroed, outline))
    element = isinstance(outline, Slot) and getattr(outline.type, "dtype", None)
    return (
        replace(outline, zeroed=True) if isinstance(element, types.Float | types.Complex) else None
    )


def type_of(outline: Any) -> Any:
    if isinstance(outline, tuple):
        return types.BaseTuple.from_types(list(map(type_of, outline)), _named(outline))
    if isinstance(outline, Slot):
        return outline.type
    return types.none if outline is None else types.unicode_type


def _named(outline: tuple[Any, ...]) -> type | None:
    return None if type(outline) is tuple else type(outline)


def build(
    frame: Frame, outline: Any, flat: Sequence[Value], read_only: Sequence[Value] = ()
) -> Value:
    """A result that is one of the `read_only` arrays is copied, as results are writable."""
    if isinstance(outline, tuple):
        return frame.pack([build(frame, x, flat, read_only) for x in outline], _named(outline))
    if not isinstance(outline, Slot):
        return frame.dummy() if outline is None else frame.constant(types.unicode_type, outline)
    parts = [flat[place] for place in outline.places]
    if isinstance(outline.type, types.Array):
        array = _array(frame, outline, parts[0], read_only)
        is_complex = complexes.is_complex(outline.type)
        return complexes.paired(frame, array, outline.type) if is_complex else array
    return _number(frame, outline.type, parts)


def _array(frame: Frame, slot: Slot, array: Value, read_only: Sequence[Value]) -> Value:
    if slot.zeroed:
        return arrays.zeros_like(frame, array, "C")
    b, start = frame.builder, arrays.address(frame, array)
    same = [b.icmp_unsigned("==", start, arrays.address(frame, other)) for other in read_only]
    in_other_order = cgutils.bool_t(layout_of(array.type) != "C")
    return arrays.copied_if(frame, reduce(b.or_, same, in_other_order), array)


def _number(frame: Frame, kind: Any, parts: Sequence[Value]) -> Value:
    if isinstance(kind, types.Complex):
        return frame.struct(kind, [frame.cast(part, kind.underlying_float) for part in parts])
    if len(parts) == 1:
        return frame.cast(parts[0], kind)
    real, is_int, integer = map(frame.cast, parts, (kind, types.boolean, kind))
    return Value(kind, frame.builder.select(is_int.llvm, integer.llvm, real.llvm))
