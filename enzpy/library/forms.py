"""A form is the compile-time part of a value. This module finds one that fits several values.

Values of one form differ only in their leaves, which are IR values and can pass through branches,
loops and memory.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from enzpy.errors import Position
from enzpy.ir.nodes import ONE, ZERO, Const
from enzpy.ir.types import FLOAT, INT, BufferType, ScalarType
from enzpy.library.convert import is_huge
from enzpy.library.references import (
    UNBOUND,
    Compound,
    Conflict,
    Copy,
    Fixed,
    MaybeUnbound,
    Mixed,
    OneOf,
    Ref,
    Unbound,
)
from enzpy.library.values import (
    NONE,
    Array,
    Handle,
    Maker,
    Number,
    Opaque,
    Optional,
    Scalar,
    Static,
    Symbol,
    Tuple,
    is_none,
    scalar_type,
)
from enzpy.library.views import mapping


@dataclass(frozen=True)
class ScalarForm:
    type: ScalarType
    weak: bool
    unsure: bool = False
    boxes: frozenset[Position | None] = Scalar.boxes
    maybe_int: bool = False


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
    origins: frozenset[Hashable] = frozenset()  # if it has any, its buffer is the arena
    home: Hashable = None  # names its buffer, if that is another that needs no leaf


@dataclass(frozen=True)
class MixedForm:
    number: Form
    array: Form | None


@dataclass(frozen=True)
class TupleForm:
    """Of a `Tuple` or a `Compound`. `shell` is that value without its contents."""

    items: tuple[Form, ...]
    shell: Tuple | Compound


@dataclass(frozen=True)
class OneOfForm:
    items: tuple[Form, ...]


@dataclass(frozen=True)
class FlaggedForm:
    """A value that may be missing: `missing` is None or unbound."""

    inner: Form
    missing: Symbol


# A `Copy` has forms for its fields. Any other symbol has no leaves, and is its own form.
Form = (
    ScalarForm
    | NumberForm
    | HandleForm
    | ArrayForm
    | MixedForm
    | TupleForm
    | OneOfForm
    | FlaggedForm
    | Symbol
)


def contents_of(value: Tuple | Compound) -> tuple[Symbol, ...]:
    return value.items if isinstance(value, Tuple) else value.parts


def with_contents(value: Tuple | Compound, contents: tuple[Symbol, ...]) -> Tuple | Compound:
    if isinstance(value, Tuple):
        return replace(value, items=contents)
    return replace(value, parts=contents)


def form_of(value: Symbol) -> Form:
    if isinstance(value, Scalar):
        return ScalarForm(value.type, value.weak, value.unsure, value.boxes, value.maybe_int)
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
        form = ArrayForm(value.buffer.buffer_type, value.rank, *flags, steps, home=value.home)
        if value.is_in_arena:
            return replace(form, origins=value.origins)
        return in_the_arena(form, "joined") if value.origins else form
    if isinstance(value, Mixed):
        return MixedForm(form_of(value.number), value.array and form_of(value.array))
    if isinstance(value, Tuple | Compound):
        return _grouped(tuple(map(form_of, contents_of(value))), with_contents(value, ()))
    if isinstance(value, Copy):
        return replace(value, fields=tuple((key, form_of(x)) for key, x in value.fields))
    if isinstance(value, OneOf):
        return reduce(join, map(form_of, value.options))
    if isinstance(value, Optional | MaybeUnbound):
        return _flagged(form_of(value.value), NONE if isinstance(value, Optional) else UNBOUND)
    return NONE if is_none(value) else value


def _grouped(items: tuple[Form, ...], shell: Tuple | Compound) -> Form:
    return next((x for x in items if isinstance(x, Conflict)), TupleForm(items, shell))


def _flagged(inner: Form, missing: Symbol) -> Form:
    return inner if isinstance(inner, Conflict) else FlaggedForm(inner, missing)


def within(form: Form) -> Iterator[Form]:
    """`form` and all the forms inside it."""
    yield form
    if isinstance(form, TupleForm | OneOfForm):
        inner = list(form.items)
    elif isinstance(form, Copy):
        inner = [each for _, each in form.fields]
    else:
        inner = [form.inner] if isinstance(form, FlaggedForm) else []
    for each in inner:
        yield from within(each)


def mapped(form: Form, convert: Callable[[Form], Form]) -> Form:
    """With `convert` of each form that holds no other."""
    if isinstance(form, TupleForm):
        return _grouped(tuple(mapped(x, convert) for x in form.items), form.shell)
    if isinstance(form, OneOfForm):
        return reduce(join, (mapped(x, convert) for x in form.items))
    if isinstance(form, Copy):
        return replace(form, fields=tuple((key, mapped(x, convert)) for key, x in form.fields))
    if isinstance(form, FlaggedForm):
        return _flagged(mapped(form.inner, convert), form.missing)
    return convert(form)


def describe(form: Form) -> str:
    if isinstance(form, ScalarForm | NumberForm):
        return "a number"
    if isinstance(form, HandleForm):
        return f"what `{form.maker.name}` returns, whose type needs `enzpy.inactive`,"
    if isinstance(form, MixedForm):
        return describe(form.array or form.number)
    if isinstance(form, ArrayForm):
        return f"a {form.rank}-D array of {form.buffer.element}" + " with no gradient" * form.frozen
    if isinstance(form, TupleForm):
        return with_contents(form.shell, (NONE,) * len(form.items)).describe()
    if isinstance(form, OneOfForm):
        return describe(form.items[0])
    return describe(form.inner) if isinstance(form, FlaggedForm) else form.describe()


def only_on_one_path(form: Form) -> Form:
    """What is left of `form` outside the block that made the value."""

    def leaving(part: Form) -> Form:
        travels = Static | Opaque | Unbound | Conflict | Ref | Fixed
        if isinstance(part, travels) or not isinstance(part, Symbol):
            return part
        return Conflict(f"{describe(part)} that is made on one path only")

    return mapped(form, leaving)


def in_the_arena(form: ArrayForm, label: Hashable) -> ArrayForm:
    """The form of `form`'s array, or of a copy that is known by `label`, in the arena."""
    if form.origins:
        return form
    steps = (*[None] * (form.rank - 1), ONE)[: form.rank]
    is_sure = form.rank < 2 or (form.order_known and form.whole and form.buffer.layout == "C")
    buffer = BufferType(form.buffer.element, 1)
    return ArrayForm(buffer, form.rank, False, form.frozen, is_sure, (steps,), frozenset([label]))


def join(a: Form, b: Form) -> Form:
    if a == b or isinstance(a, Conflict):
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
            return _flagged(inner, missing)
    joined = _join_alike(a, b) or _either(a, b)
    if joined is not None:
        return joined
    first, second = describe(a), describe(b)
    return Conflict(
        f"{first} on one path and {'a different one' if first == second else second} on another"
    )


def family_of(form: Form) -> Hashable:
    """Among the options of a `OneOf`, no two have the same."""
    if isinstance(form, TupleForm):
        return form.shell, len(form.items)
    if isinstance(form, Copy):
        return form.kind, form.cls, form.captured
    if isinstance(form, ArrayForm):
        return form.rank, form.buffer.element
    return "number" if isinstance(form, ScalarForm | NumberForm) else form


def _is_an_option(form: Form) -> bool:
    """Numbers, arrays and tuples that differ have better cures than a choice at run time."""
    if isinstance(form, TupleForm):
        return isinstance(form.shell, Compound) or form.shell.cls is not None
    return isinstance(form, Static | Ref | Copy | OneOfForm) and not (
        isinstance(form, Static) and is_huge(form)
    )


def _either(a: Form, b: Form) -> Form | None:
    if not _is_an_option(a) and not _is_an_option(b):
        return None
    options: dict[Hashable, Form] = {}
    for form in (x for f in (a, b) for x in (f.items if isinstance(f, OneOfForm) else (f,))):
        if isinstance(form, MixedForm | HandleForm | Fixed):
            return None
        family = family_of(form)
        options[family] = only_on_one_path(join(options.get(family, form), form))
    conflicts = (x for x in options.values() if isinstance(x, Conflict))
    return next(conflicts, OneOfForm(tuple(options.values())))


def _join_scalars(a: ScalarForm, b: ScalarForm) -> ScalarForm:
    samples = [f.type.numpy.type(0).item() if f.weak else f.type.numpy for f in (a, b)]
    joined, weak = scalar_type(np.result_type(*samples)), a.weak and b.weak
    if joined.is_integer and joined.size < 8 and ScalarForm(INT, True) in (a, b):
        return ScalarForm(INT, True)  # the Python int may not fit in the narrow type
    unsure = not weak and any(f.weak or f.unsure for f in (a, b))
    maybe_int = joined.is_float and any(f.maybe_int or f.type.is_integer for f in (a, b))
    return ScalarForm(joined, weak, unsure, a.boxes | b.boxes, maybe_int)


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


def _join_arrays(a: ArrayForm, b: ArrayForm) -> Form | None:
    if (a.buffer.element, a.rank, a.frozen) != (b.buffer.element, b.rank, b.frozen):
        return None
    if a.origins or b.origins or a.home != b.home:
        a, b = in_the_arena(a, "joined"), in_the_arena(b, "joined")
    layout = a.buffer.layout if a.buffer.layout == b.buffer.layout else "A"
    buffer = BufferType(a.buffer.element, max(a.buffer.rank, b.buffer.rank), layout)
    padded = (((ZERO,) * a.rank,) * (buffer.rank - f.buffer.rank) + f.steps for f in (a, b))
    steps = tuple(
        tuple(x if x is y else None for x, y in zip(*rows, strict=True))
        for rows in zip(*padded, strict=True)
    )
    flags = a.whole and b.whole, a.frozen, a.order_known and b.order_known
    return ArrayForm(buffer, a.rank, *flags, steps, a.origins | b.origins, a.home)


def _join_copies(a: Copy, b: Copy) -> Copy:
    first, second = dict(a.fields), dict(b.fields)
    fields = tuple(
        (key, join(first.get(key, UNBOUND), second.get(key, UNBOUND))) for key in first | second
    )
    sites, tags = a.sites | b.sites, a.tags | b.tags
    return replace(a, fields=fields, sites=sites, tags=tags, sealed=a.sealed or b.sealed)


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
            either = ScalarForm(FLOAT, True, maybe_int=True)
            return join(other, either) if other.type.is_float else NumberForm()
    if isinstance(a, ArrayForm) and isinstance(b, ArrayForm):
        return _join_arrays(a, b)
    if isinstance(a, TupleForm) and isinstance(b, TupleForm) and family_of(a) == family_of(b):
        return _grouped(tuple(map(join, a.items, b.items)), a.shell)
    if isinstance(a, Copy) and isinstance(b, Copy) and family_of(a) == family_of(b):
        return _join_copies(a, b)
    return None
