"""Gives the caller's lists, dicts, objects and variables their final values, through Python."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from enzpy.data import paths, structures
from enzpy.data.kinds import Path
from enzpy.data.structures import Route, Step
from enzpy.frontend.heap.state import ITEMS, KEYS
from enzpy.frontend.lowering import REFUSED, Closure, Lowering
from enzpy.frontend.objects import dicts, fields, keys, lists, outside, snapshots, sparse
from enzpy.frontend.python.calling import call_python
from enzpy.interface import SameAs
from enzpy.ir.nodes import ZERO
from enzpy.library import views
from enzpy.library.convert import as_scalar
from enzpy.library.references import UNBOUND, OneOf, Partial, Ref
from enzpy.library.templates import Built
from enzpy.library.values import (
    NONE,
    Array,
    Maker,
    Number,
    Opaque,
    Optional,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Text,
    Tuple,
    literal,
)

_ON_COPIES = "Use `grad`, `vjp` or `jvp`, which work on copies."
Write = tuple[Symbol, Symbol]  # what `Host.write_back` is to do, and with what


def changed(c: Lowering) -> list[Ref]:
    return [ref for ref in c.written_at if c.heap.fields[ref]]


def owner_of(ref: Ref) -> Path:
    assert ref.path is not None
    return ref.path[:-1] if ref.path[-1] == lists.ADDED else ref.path


def write_back(c: Lowering) -> None:
    roles = c.environment.call.request.roles
    for ref in changed(c):
        argument = paths.argument_of(owner_of(ref))
        if argument is None or roles[argument].kept or roles[argument].seeded:
            c.position = c.written_at[ref]
            c.attempt(partial(_write, c, ref), None)


def _write(c: Lowering, ref: Ref) -> None:
    holder, maker = Opaque(ref.describe(), owner_of(ref), ref.sample), Maker("=", c.position)
    effect = "random" if ref.kind == "namespace" else "sink"  # no derivative may reach the first
    for action, value in _of_a_list(c, ref) if ref.kind == "list" else _of_fields(c, ref):
        function, args = Built("host.write_back"), [holder, action, value]
        call_python(c, function, args, {}, None, effect, maker, keeps=True)
        if ref.kind == "namespace":
            name, attrs = keys.python_value(action)[1], c.block.ops[-1].attrs
            problem = f"a value that carries derivatives is stored in the global `{name}`"
            advice = "Return the value, or store `enzpy.stop_gradient(...)` of it."
            attrs["call"] = attrs["call"]._replace(refusal=c.describe(problem, advice))


def _sent(c: Lowering, value: Symbol) -> Symbol:
    return snapshots.for_python(c, value, lambda _: False)


def _of_a_list(c: Lowering, ref: Ref) -> Iterator[Write]:
    assert ref.path is not None
    now, before = lists.fixed_items(c, ref), outside.initial(c, ref, ITEMS)
    assert isinstance(before, Tuple)
    if now is not None and len(now) == len(before.items):
        for number, pair in enumerate(zip(before.items, now, strict=True)):
            yield from _of_a_part(c, ref, ("item", number), literal(number), *pair)
    elif c.environment.call.is_active(ref.path):
        raise Refusal("`autodiff` cannot change the length of a list that has a shadow", _ON_COPIES)
    else:
        items = snapshots.list_for_python(c, ref) if now is None else _sent(c, Tuple(now, "list"))
        yield literal(("extend" if ref.path[-1] == lists.ADDED else "replace", None)), items


def _of_fields(c: Lowering, ref: Ref) -> Iterator[Write]:
    held = list(c.heap.fields[ref])
    names = (
        {keys.python_value(x): x for x in dicts.fixed_keys(c, ref)}
        if ref.kind in ("dict", "set")
        else {}
    )
    if KEYS in held:
        yield literal(("keep", None)), _sent(c, Tuple(tuple(names.values())))
    for key in (key for key in held if type(key) is tuple):
        name = names.get(key[1]) or literal(key[1] if structures.is_literal(key[1]) else None)
        pair = outside.initial(c, ref, key), fields.get(c, ref, key, str(key[1]))
        yield from _of_a_part(c, ref, key, name, *pair)


def _of_a_part(
    c: Lowering, ref: Ref, key: Step, name: Symbol, before: Symbol, after: Symbol
) -> Iterator[Write]:
    assert ref.path is not None
    if after is before or after is REFUSED:
        return
    if sparse.is_callers(ref):
        if key == sparse.HIDDEN:
            return
        if sparse.STEPS.get(key) != structures.DATA:
            problem = "changing which entries the caller's sparse matrix stores is not supported"
            raise Refusal(problem, "Change a `.copy()` of it.")
        name = Static(structures.DATA[1])
    if c.environment.call.is_active(ref.path) and not _has_been_moved(c, ref.path):
        _pass_derivatives(c, ref, outside.step_to(c, ref, key) or key, before, fields.bare(after))
    value = NONE if after is UNBOUND else _sent(c, fields.bare(after))
    yield Tuple((Static(key[0]), _sent(c, name))), Tuple((Scalar(fields.is_bound(after)), value))


def _replaced_places(c: Lowering) -> Iterator[Path]:
    for ref in (x for x in changed(c) if x.path and c.environment.call.is_active(x.path)):
        assert ref.path is not None
        if ref.kind == "list":
            now, before = lists.fixed_items(c, ref) or (), outside.initial(c, ref, ITEMS)
            pairs = enumerate(zip(getattr(before, "items", ()), now, strict=False))
            yield from ((*ref.path, ("item", n)) for n, (old, new) in pairs if old is not new)
        for key in (key for key in list(c.heap.fields[ref]) if type(key) is tuple):
            if c.held(ref, key) is not outside.initial(c, ref, key):
                yield (*ref.path, outside.step_to(c, ref, key) or key)


def _has_been_moved(c: Lowering, path: Path) -> bool:
    """Then its final numbers get their derivatives at the place where it is now, if at any."""
    if not any(path[: len(place)] == place for place in _replaced_places(c)):
        return False
    shared = (x.path for x in c.environment.assumptions.values() if isinstance(x, SameAs))
    if any(path[: len(first)] == first for first in shared):
        problem = "`autodiff` cannot move and change an object that is held in two places"
        raise Refusal(problem, _ON_COPIES)
    return True


def _floats(c: Lowering, value: Symbol, route: Route) -> dict[Route, Symbol]:
    """By the way to each. It also has whatever could not be looked into."""
    if isinstance(value, Optional):
        inner = _floats(c, value.value, route)
        scalars = {way: x for way, x in inner.items() if isinstance(x, Scalar)}
        return inner | {
            way: replace(x, value=c("select", value.present, x.value, 0))
            for way, x in scalars.items()
        }
    if isinstance(value, Tuple):
        action = {"object": "field", "dict": "entry"}.get(value.container, "item")
        names = list(map(keys.python_value, value.keys)) or range(len(value.items))
        parts = (
            _floats(c, x, (*route, (action, n))) for n, x in zip(names, value.items, strict=True)
        )
        return {way: x for part in parts for way, x in part.items()}
    if isinstance(value, Number | Scalar):
        return {route: number} if (number := as_scalar(c, value)).type.is_float else {}
    if isinstance(value, Array):
        return {route: value} if value.element.is_float else {}
    options = value.options if isinstance(value, OneOf) else (value,)
    is_inert = all(isinstance(x, Static | Opaque | Closure | Partial | Text) for x in options)
    return {} if is_inert or value is UNBOUND else {route: value}


def _pass_derivatives(c: Lowering, ref: Ref, step: Step, before: Symbol, after: Symbol) -> None:
    """Each new number goes in an array of one element, whose shadow has its seed or its tangent."""
    assert ref.path is not None
    with c.heap.as_at_first():
        old = _floats(c, snapshots.whole(c, before), (step,))
    new = _floats(c, snapshots.whole(c, after), (step,))
    for route in old | new:
        was, value = old.get(route), new.get(route)
        if isinstance(value, Scalar) and isinstance(was, Scalar | None):
            path = (*ref.path, ("box", (route, value.type.name)))
            box = c.environment.read(path, f"{step[1]}_final")
            assert isinstance(box, Array)
            views.write(c, box, [ZERO], value.value)
        elif value != was or not isinstance(value, Array):
            raise Refusal(
                f"`autodiff` cannot put another array in `{step[1]}`, or take floats from it, "
                "as it has a shadow",
                f"Write into the array, with `[...] =`. Or {_ON_COPIES.lower()}",
            )
