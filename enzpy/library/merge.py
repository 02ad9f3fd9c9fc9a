"""Takes a value apart into the leaves of a form, and puts it together again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

from enzpy.ir.nodes import FALSE, TRUE, ZERO, Const, Value, const
from enzpy.ir.types import FLOAT, INT
from enzpy.library import arena
from enzpy.library.context import Context
from enzpy.library.forms import (
    ArrayForm,
    FlaggedForm,
    Form,
    HandleForm,
    MixedForm,
    NumberForm,
    OneOfForm,
    ScalarForm,
    TupleForm,
    contents_of,
    family_of,
    form_of,
    join,
    with_contents,
)
from enzpy.library.references import UNBOUND, Compound, Conflict, Copy, MaybeUnbound, Mixed, OneOf
from enzpy.library.values import (
    NONE,
    Array,
    Handle,
    Number,
    Optional,
    Scalar,
    Symbol,
    Tuple,
    Undecided,
    is_none,
)
from enzpy.library.views import mapping

CONFLICT_ADVICE = "Give it one type on every path, or use two variables."
STARTING_ADVICE = "Start the variable with its final type, as with `np.zeros(n)` in place of 0."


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
    if isinstance(form, OneOfForm):
        return _leaves_of_options(c, value, form)
    if isinstance(value, OneOf):
        return _picked(c, value.index, {n: leaves(c, x, form) for n, x in enumerate(value.options)})
    if isinstance(form, TupleForm):
        is_there = isinstance(value, Tuple | Compound)
        items = contents_of(value) if is_there else [UNBOUND] * len(form.items)  # type: ignore[arg-type]
        return [x for item, f in zip(items, form.items, strict=True) for x in leaves(c, item, f)]
    if isinstance(form, Copy):
        fields = dict(value.fields) if isinstance(value, Copy) else {}
        return [x for key, f in form.fields for x in leaves(c, fields.get(key, UNBOUND), f)]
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


def _picked(c: Context, index: Value, choices: dict[int, Sequence[Value]]) -> list[Value]:
    (_, chosen), *others = choices.items()
    for number, values in others:
        pairs = zip(values, chosen, strict=True)
        chosen = [a if a is b else c("select", c("eq", index, number), a, b) for a, b in pairs]
    return list(chosen)


def _leaves_of_options(c: Context, value: Symbol, form: OneOfForm) -> list[Value]:
    given = value if isinstance(value, OneOf) else OneOf((value,), ZERO)
    families = list(map(family_of, form.items))
    places = [-1 if x is UNBOUND else families.index(family_of(form_of(x))) for x in given.options]
    found = [given.index]
    if places != list(range(len(places))):
        found = _picked(c, given.index, {n: [const(max(x, 0))] for n, x in enumerate(places)})
    for place, item in enumerate(form.items):
        own = {n: leaves(c, x, item) for n, x in enumerate(given.options) if places[n] == place}
        found += _picked(c, given.index, {**own}) if own else leaves(c, UNBOUND, item)
    return found


def _mixed_leaves(c: Context, value: Symbol, form: MixedForm) -> list[Value]:
    if not isinstance(value, Mixed):
        zero = Scalar(ZERO)
        number = value if isinstance(value, Scalar) else zero
        value = Mixed(zero, value, TRUE) if isinstance(value, Array) else Mixed(number)
    rest = [value.is_array, *leaves(c, value.array or UNBOUND, form.array)] if form.array else []
    return [*leaves(c, value.number, form.number), *rest]


def _array_leaves(c: Context, value: Symbol, form: ArrayForm) -> list[Value]:
    has_buffer = form.home is None and not form.origins
    if not isinstance(value, Array):
        nothing = c.alloc(form.buffer._replace(layout="C"), [ZERO] * form.buffer.rank, False)
        steps = ((ZERO,) * form.rank,) * form.buffer.rank
        value = Array(nothing, (ZERO,) * form.rank, (ZERO,) * form.buffer.rank, steps)
    elif form.origins and not arena.holds(c, value):
        value = arena.standing_in(c, value, form.origins)
    found = [c("relayout", value.buffer, to=form.buffer)] if has_buffer else []
    found += [value.writable, *value.shape]
    if not form.whole:
        starts, rows = mapping(value)
        added = form.buffer.rank - len(starts)
        found += [*[ZERO] * added, *starts]
        for row, fixed in zip(((ZERO,) * form.rank,) * added + rows, form.steps, strict=True):
            found += [step for step, known in zip(row, fixed, strict=True) if known is None]
    return found


def rebuild(c: Context, form: Form, source: Iterator[Value]) -> Symbol:
    def take(count: int) -> tuple[Value, ...]:
        return tuple(next(source) for _ in range(count))

    if isinstance(form, FlaggedForm):
        flag, inner = next(source), rebuild(c, form.inner, source)
        return Optional(inner, flag) if form.missing is NONE else MaybeUnbound(inner, flag)
    if isinstance(form, TupleForm):
        return with_contents(form.shell, tuple(rebuild(c, item, source) for item in form.items))
    if isinstance(form, Copy):
        return replace(form, fields=tuple((key, rebuild(c, f, source)) for key, f in form.fields))
    if isinstance(form, OneOfForm):
        index = next(source)
        return OneOf(tuple(rebuild(c, item, source) for item in form.items), index)
    if isinstance(form, MixedForm):
        number, is_array = rebuild(c, form.number, source), next(source) if form.array else FALSE
        array = form.array and rebuild(c, form.array, source)
        assert isinstance(number, Scalar) and isinstance(array, Array | None)
        return Mixed(number, array, is_array)
    if isinstance(form, ArrayForm):
        home = arena.buffer_for(c, form.buffer.element) if form.origins else None
        home = c.buffer_at(form.home) if form.home else home
        buffer, writable = home or next(source), next(source)
        flags = writable, form.frozen, form.order_known, form.origins
        array = Array(buffer, take(form.rank), None, (), *flags)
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
        return Scalar(next(source), form.weak, form.unsure, form.boxes, form.maybe_int)
    return form


def select(c: Context, condition: Value, then: Symbol, otherwise: Symbol) -> Symbol:
    """One of two values that are both already computed."""
    if condition in (TRUE, FALSE):
        return then if condition is TRUE else otherwise
    form = _common_form([then, otherwise])
    pairs = zip(leaves(c, then, form), leaves(c, otherwise, form), strict=True)
    return rebuild(c, form, iter([c("select", condition, a, b) for a, b in pairs]))


def pick(c: Context, index: Value, items: Sequence[Symbol]) -> Symbol:
    """`items[index]`, for an index that is in range."""
    if isinstance(index, Const):
        return items[min(max(int(index.value), 0), len(items) - 1)]  # it may be in dead code
    form = _common_form(items)
    found = _picked(c, index, {number: leaves(c, x, form) for number, x in enumerate(items)})
    return rebuild(c, form, iter(found))


def _common_form(values: Sequence[Symbol]) -> Form:
    form = reduce(join, map(form_of, values))
    if isinstance(form, Conflict):
        raise Undecided(f"this value is {form.reason}", CONFLICT_ADVICE, *form.cures)
    return form
