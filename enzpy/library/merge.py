"""Joins the values that a name has on different paths.

A form is the compile-time part of a value. Values of one form differ only in their leaves, which
are IR values and can pass through branches and loops.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from enzpy.errors import Position
from enzpy.ir.nodes import FALSE, TRUE, ZERO, Const, Value
from enzpy.ir.types import FLOAT, INT, BufferType, ScalarType
from enzpy.library.values import (
    NONE,
    Array,
    Context,
    Handle,
    Maker,
    Number,
    Opaque,
    Optional,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    is_none,
    scalar_type,
)
from enzpy.library.views import mapping


@dataclass(frozen=True)
class Unbound(Symbol):
    """A variable that has no value."""


@dataclass(frozen=True)
class MaybeUnbound(Symbol):
    value: Symbol
    bound: Value


@dataclass(frozen=True)
class Mixed(Symbol):
    """A variable that holds a number until a loop makes an array of it."""

    number: Scalar
    array: Array | None = None
    is_array: Value = FALSE

    def describe(self) -> str:
        return "a number or an array"


@dataclass(frozen=True)
class Conflict(Symbol):
    """A variable whose values cannot be joined. It is an error only to read it."""

    reason: str


UNBOUND = Unbound()
CONFLICT_ADVICE = "Give it one type on every path, or use two variables."
STARTING_ADVICE = "Start the variable with its final type, as with `np.zeros(n)` in place of 0."


@dataclass(frozen=True)
class ScalarForm:
    type: ScalarType
    weak: bool
    unsure: bool = False
    boxes: frozenset[Position | None] = Scalar.boxes


@dataclass(frozen=True)
class NumberForm:
    pass


@dataclass(frozen=True)
class HandleForm:
    maker: Maker


@dataclass(frozen=True)
class ArrayForm:
    buffer: BufferType
    rank: int
    whole: bool
    frozen: bool
    order_known: bool
    steps: tuple[tuple[Const | None, ...], ...]  # those that are the same on every path


@dataclass(frozen=True)
class MixedForm:
    number: Form
    array: Form | None


@dataclass(frozen=True)
class TupleForm:
    items: tuple[Form, ...]
    container: str
    fields: tuple[str, ...]


@dataclass(frozen=True)
class FlaggedForm:
    """A value that may be missing: `missing` is None or unbound."""

    inner: Form
    missing: Symbol


# Any other symbol has no leaves, and is its own form.
Form = (
    ScalarForm | NumberForm | HandleForm | ArrayForm | MixedForm | TupleForm | FlaggedForm | Symbol
)


def form_of(value: Symbol) -> Form:
    if isinstance(value, Scalar):
        return ScalarForm(value.type, value.weak, value.unsure, value.boxes)
    if isinstance(value, Number):
        return NumberForm()
    if isinstance(value, Handle):
        return HandleForm(value.maker)
    if isinstance(value, Array):
        steps = tuple(
            tuple(step if isinstance(step, Const) else None for step in row)
            for row in mapping(value)[1]
        )
        flags = value.starts is None, value.frozen, value.order_known
        return ArrayForm(value.buffer.buffer_type, value.rank, *flags, steps)
    if isinstance(value, Mixed):
        return MixedForm(form_of(value.number), value.array and form_of(value.array))
    if isinstance(value, Tuple):
        return TupleForm(tuple(map(form_of, value.items)), value.container, value.fields)
    if isinstance(value, Optional | MaybeUnbound):
        return FlaggedForm(form_of(value.value), NONE if isinstance(value, Optional) else UNBOUND)
    return NONE if is_none(value) else value


def _describe(form: Form) -> str:
    if isinstance(form, ScalarForm | NumberForm):
        return "a number"
    if isinstance(form, HandleForm):
        return f"what `{form.maker.name}` returns, whose type needs `enzpy.inactive`,"
    if isinstance(form, MixedForm):
        return _describe(form.array or form.number)
    if isinstance(form, ArrayForm):
        return f"a {form.rank}-D array of {form.buffer.element}" + " with no gradient" * form.frozen
    if isinstance(form, TupleForm):
        return f"a {form.container} of {len(form.items)}"
    return _describe(form.inner) if isinstance(form, FlaggedForm) else form.describe()


def travels(form: Form) -> bool:
    """Whether a value of this form can leave the block that made it."""
    if isinstance(form, TupleForm):
        return all(map(travels, form.items))
    if isinstance(form, FlaggedForm):
        return travels(form.inner)
    return not isinstance(form, Symbol) or isinstance(form, Static | Opaque | Unbound | Conflict)


def only_on_one_path(form: Form) -> Form:
    return form if travels(form) else Conflict(f"{_describe(form)} that is made on one path only")


def join(a: Form, b: Form) -> Form:
    if a == b or _same_static(a, b) or isinstance(a, Conflict):
        return a
    if isinstance(b, Conflict):
        return b
    for missing in (UNBOUND, NONE):
        bare = [
            f.inner if isinstance(f, FlaggedForm) and f.missing is missing else f for f in (a, b)
        ]
        if bare != [a, b] or missing in bare:
            others = [form for form in bare if form is not missing]
            inner = join(*others) if len(others) == 2 else only_on_one_path(others[0])
            return inner if isinstance(inner, Conflict) else FlaggedForm(inner, missing)
    joined = _join_alike(a, b)
    if joined is not None:
        return joined
    first, second = _describe(a), _describe(b)
    return Conflict(
        f"{first} on one path and {'a different one' if first == second else second} on another"
    )


def _same_static(a: Form, b: Form) -> bool:
    if not isinstance(a, Static) or not isinstance(b, Static):
        return False
    return (a.object is b.object and a.path == b.path) or (
        type(a.object) is type(b.object) is str and a.object == b.object
    )


def _join_scalars(a: ScalarForm, b: ScalarForm) -> ScalarForm:
    samples = [f.type.numpy.type(0).item() if f.weak else f.type.numpy for f in (a, b)]
    joined, weak = scalar_type(np.result_type(*samples)), a.weak and b.weak
    if joined.is_integer and joined.size < 8 and ScalarForm(INT, True) in (a, b):
        return ScalarForm(INT, True)  # the Python int may not fit in the narrow type
    unsure = not weak and any(f.weak or f.unsure for f in (a, b))
    return ScalarForm(joined, weak, unsure, a.boxes | b.boxes)


def _join_mixed(a: MixedForm, b: Form) -> Form | None:
    number, array = a.number, a.array
    for part in (b.number, b.array) if isinstance(b, MixedForm) else (b,):
        if isinstance(part, ScalarForm):
            number = join(number, part)
        elif isinstance(part, ArrayForm):
            array = join(array or part, part)
        elif part is not None:
            return None
    return array if isinstance(array, Conflict) else MixedForm(number, array)


def _join_alike(a: Form, b: Form) -> Form | None:
    if isinstance(a, MixedForm):
        return _join_mixed(a, b)
    if isinstance(b, MixedForm):
        return _join_mixed(b, a)
    if isinstance(a, HandleForm) and isinstance(b, HandleForm):
        return a if a.maker[2:4] == b.maker[2:4] else HandleForm(Maker(*a.maker[:2]))
    if isinstance(a, ScalarForm) and isinstance(b, ScalarForm):
        return _join_scalars(a, b)
    if isinstance(a, NumberForm) or isinstance(b, NumberForm):
        other = b if isinstance(a, NumberForm) else a
        if isinstance(other, ScalarForm):
            return join(other, ScalarForm(FLOAT, True)) if other.type.is_float else NumberForm()
    if isinstance(a, ArrayForm) and isinstance(b, ArrayForm):
        if (a.buffer.element, a.rank, a.frozen) != (b.buffer.element, b.rank, b.frozen):
            return None
        layout = a.buffer.layout if a.buffer.layout == b.buffer.layout else "A"
        buffer = BufferType(a.buffer.element, max(a.buffer.rank, b.buffer.rank), layout)
        padded = (((ZERO,) * a.rank,) * (buffer.rank - f.buffer.rank) + f.steps for f in (a, b))
        steps = tuple(
            tuple(x if x is y else None for x, y in zip(*rows, strict=True))
            for rows in zip(*padded, strict=True)
        )
        order_known = a.order_known and b.order_known
        return ArrayForm(buffer, a.rank, a.whole and b.whole, a.frozen, order_known, steps)
    if isinstance(a, TupleForm) and isinstance(b, TupleForm):
        if (len(a.items), a.container, a.fields) != (len(b.items), b.container, b.fields):
            return None
        items = tuple(map(join, a.items, b.items))
        return next((i for i in items if isinstance(i, Conflict)), replace(a, items=items))
    return None


def leaves(c: Context, value: Symbol, form: Form) -> list[Value]:
    """The leaves of `value`, converted to `form`. An unbound value gives placeholders."""
    if isinstance(form, FlaggedForm):
        if isinstance(value, MaybeUnbound) and form.missing is UNBOUND:
            return [value.bound, *leaves(c, value.value, form.inner)]
        if isinstance(value, Optional) and form.missing is NONE:
            return [value.present, *leaves(c, value.value, form.inner)]
        if value is UNBOUND or (form.missing is NONE and is_none(value)):
            return [FALSE, *leaves(c, UNBOUND, form.inner)]
        return [TRUE, *leaves(c, value, form.inner)]
    if isinstance(form, TupleForm):
        items = value.items if isinstance(value, Tuple) else [UNBOUND] * len(form.items)
        return [x for item, f in zip(items, form.items, strict=True) for x in leaves(c, item, f)]
    if isinstance(form, MixedForm):
        return _mixed_leaves(c, value, form)
    if isinstance(form, ArrayForm):
        return _array_leaves(c, value, form)
    if isinstance(form, HandleForm):
        return [value.value if isinstance(value, Handle) else ZERO]
    if isinstance(form, NumberForm):
        if isinstance(value, Number):
            return [value.is_int, value.integer, value.real]
        whole = value.value if isinstance(value, Scalar) else ZERO
        return [TRUE, c.cast(whole, INT), c.cast(whole, FLOAT)]
    if isinstance(form, ScalarForm):
        given = value.real if isinstance(value, Number) else getattr(value, "value", ZERO)
        if isinstance(value, Scalar | Number):
            c.kinds_merged += isinstance(value, Number) or value.type.kind != form.type.kind
        return [c.cast(given, form.type)]
    return []


def _mixed_leaves(c: Context, value: Symbol, form: MixedForm) -> list[Value]:
    if not isinstance(value, Mixed):
        zero = Scalar(ZERO)
        number = value if isinstance(value, Scalar) else zero
        value = Mixed(zero, value, TRUE) if isinstance(value, Array) else Mixed(number)
    rest = [value.is_array, *leaves(c, value.array or UNBOUND, form.array)] if form.array else []
    return [*leaves(c, value.number, form.number), *rest]


def _array_leaves(c: Context, value: Symbol, form: ArrayForm) -> list[Value]:
    if not isinstance(value, Array):
        nothing = c.alloc(form.buffer._replace(layout="C"), [ZERO] * form.buffer.rank, False)
        steps = ((ZERO,) * form.rank,) * form.buffer.rank
        value = Array(nothing, (ZERO,) * form.rank, (ZERO,) * form.buffer.rank, steps)
    found = [c("relayout", value.buffer, to=form.buffer), value.writable, *value.shape]
    if not form.whole:
        starts, rows = mapping(value)
        added = form.buffer.rank - len(starts)
        found += [*[ZERO] * added, *starts]
        for row, fixed in zip(((ZERO,) * form.rank,) * added + rows, form.steps, strict=True):
            found += [step for step, known in zip(row, fixed, strict=True) if known is None]
    return found


def rebuild(form: Form, source: Iterator[Value]) -> Symbol:
    def take(count: int) -> tuple[Value, ...]:
        return tuple(next(source) for _ in range(count))

    if isinstance(form, FlaggedForm):
        flag, inner = next(source), rebuild(form.inner, source)
        return Optional(inner, flag) if form.missing is NONE else MaybeUnbound(inner, flag)
    if isinstance(form, TupleForm):
        return Tuple(
            tuple(rebuild(item, source) for item in form.items), form.container, form.fields
        )
    if isinstance(form, MixedForm):
        number, is_array = rebuild(form.number, source), next(source) if form.array else FALSE
        array = form.array and rebuild(form.array, source)
        assert isinstance(number, Scalar) and isinstance(array, Array | None)
        return Mixed(number, array, is_array)
    if isinstance(form, ArrayForm):
        buffer, writable = take(2)
        array = Array(buffer, take(form.rank), None, (), writable, form.frozen, form.order_known)
        if form.whole:
            return array
        starts = take(form.buffer.rank)
        steps = tuple(tuple(step or next(source) for step in row) for row in form.steps)
        return replace(array, starts=starts, steps=steps)
    if isinstance(form, NumberForm):
        return Number(*take(3))
    if isinstance(form, HandleForm):
        return Handle(next(source), form.maker)
    if isinstance(form, ScalarForm):
        return Scalar(next(source), form.weak, form.unsure, form.boxes)
    return form


def select(c: Context, condition: Value, then: Symbol, otherwise: Symbol) -> Symbol:
    """One of two values that are both already computed."""
    if condition in (TRUE, FALSE):
        return then if condition is TRUE else otherwise
    form = join(form_of(then), form_of(otherwise))
    if isinstance(form, Conflict):
        raise Refusal(f"this value is {form.reason}", CONFLICT_ADVICE)
    pairs = zip(leaves(c, then, form), leaves(c, otherwise, form), strict=True)
    return rebuild(form, iter([c("select", condition, a, b) for a, b in pairs]))
