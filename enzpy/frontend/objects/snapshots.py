"""What lists and objects hold at one moment, for code that knows only arrays and tuples."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from typing import Any

from enzpy.data.shadows import holds_floats
from enzpy.frontend.heap.state import ITEMS, KEYS
from enzpy.frontend.lowering import Lowering, lowers
from enzpy.frontend.objects import dicts, fields, instances, keys, lists, sparse
from enzpy.frontend.python.calling import call_python
from enzpy.ir.nodes import ZERO
from enzpy.library import views
from enzpy.library.algorithms import lists as algorithms
from enzpy.library.convert import as_typed, present
from enzpy.library.references import UNBOUND, Fixed, OneOf, Partial, Ref, Row
from enzpy.library.templates import Built
from enzpy.library.values import (
    Maker,
    Number,
    Opaque,
    Optional,
    Raises,
    Scalar,
    Static,
    Symbol,
    Tuple,
    Undecided,
    literal,
)

Keeps = Callable[[Symbol], Symbol | None]


def as_number(c: Lowering, value: Symbol) -> Symbol:
    """A member of an `IntEnum` or a `StrEnum` as its value. Anything else as it is."""
    held = value.object if isinstance(value, Static) else None
    return (
        literal(held.value)
        if isinstance(held, Enum) and isinstance(held, int | str | float)
        else value
    )


def plain(c: Lowering, value: Symbol) -> Symbol:
    """For the library. A list becomes a `Tuple`, or an array if its length is not known."""
    if isinstance(value, Optional) and lists.is_list(value.value):
        value = present(c, value)
    if isinstance(value, Tuple):
        items = tuple(plain(c, item) for item in value.items)
        is_same = all(a is b for a, b in zip(items, value.items, strict=True))
        return value if is_same else replace(value, items=items)
    if instances.imitated(value) and (method := instances.special(c, value, "__array__")):
        return c.invoke(method)
    if not lists.is_list(value):
        return as_number(c, value)
    known = None if isinstance(value, OneOf) else lists.fixed_items(c, value)
    return _as_array(c, value) if known is None else plain(c, Tuple(known, "list"))


def _as_array(c: Lowering, items: Symbol) -> Symbol:
    sample, count = lists.sample_item(c, items), lists.length(c, items)
    if sample is None:
        return Tuple((), "list")
    if isinstance(sample, Scalar | Number):
        return views.tabulate(c, [count], lambda i: as_typed(c, lists.get(c, items, i[0])).value)
    problem = "this list is empty, so the array that is made of it has no rank"
    c.refuse_unless(c("gt", count, 0), problem, "Test for that first.")
    return c.run(algorithms.stacked, items)


def in_memory(c: Lowering, value: Symbol) -> list[Symbol]:
    """The lists in `value` that `plain` makes arrays of."""
    if isinstance(value, Tuple):
        return [found for item in value.items for found in in_memory(c, item)]
    if not lists.is_list(value):
        return []
    known = None if isinstance(value, OneOf) else lists.fixed_items(c, value)
    return [value] if known is None else in_memory(c, Tuple(known))


def whole(
    c: Lowering, value: Symbol, keeps: Keeps | None = None, around: tuple[Symbol, ...] = ()
) -> Symbol:
    """Lists, dicts and objects all become `Tuple`s, except where that cannot be done now."""

    def convert(part: Symbol) -> Symbol:
        if keeps and (kept := keeps(part)):
            return kept
        found = None if any(part is x for x in around) else _contents(c, part)
        if found is None:
            return part
        return replace(found, items=tuple(whole(c, x, keeps, (*around, part)) for x in found.items))

    if isinstance(value, Tuple):
        return replace(value, items=tuple(whole(c, x, keeps, around) for x in value.items))
    if isinstance(value, Optional):
        inner = present(c, value) if isinstance(value.value, Row) else None
        return (
            whole(c, inner, keeps, around)
            if inner
            else replace(value, value=whole(c, value.value, keeps, around))
        )
    return convert(value)


def as_values(c: Lowering, value: Symbol, as_arrays: bool = False) -> Symbol:
    """For enzpy's own functions. An object from outside that holds no floats stays as it is."""

    def keeps(part: Symbol) -> Symbol | None:
        if is_in_memory(c, part) and not as_arrays:
            problem = "a list whose length varies is not supported here"
            raise Undecided(problem, "Make an array of it.", *lists.cures_for_length(part))
        if is_in_memory(c, part):
            return plain(c, part)
        if not isinstance(part, Ref) or not part.path or c.written_at or lists.is_list(part):
            return None
        return None if holds_floats(part.sample) else part

    return whole(c, value, keeps)


def is_in_memory(c: Lowering, value: Symbol) -> bool:
    """Whether it is a list whose length is not known."""
    return lists.is_list(value) and (
        isinstance(value, OneOf) or lists.fixed_items(c, value) is None
    )


def _contents(c: Lowering, value: Symbol) -> Tuple | None:
    kind = fields.kind_of(value)
    if isinstance(value, OneOf):
        if kind != "object" or (cls := instances.class_of(c, value)) is None:
            return None
        return _of_object(c, value, cls, fields.keys_of(c, value.options[0]))
    if kind == "list":
        known = lists.fixed_items(c, value)
        return None if known is None else Tuple(known, "list")
    if kind in ("dict", "set"):
        names = dicts.fixed_keys(c, value)
        return Tuple(tuple(dicts.entry(c, value, x) for x in names), kind, keys=names)
    if kind == "object" and not dicts.is_table(value) and not instances.imitated(value):
        return _of_object(c, value, instances.class_of(c, value), fields.keys_of(c, value))
    return None


def _of_object(c: Lowering, value: Symbol, cls: Static | None, names: list[Any]) -> Tuple:
    found = {key[1]: fields.get(c, value, key, f".{key[1]}") for key in names}
    found = {name: held for name, held in found.items() if held is not UNBOUND}
    for name, held in found.items():
        problem = f"this object has the attribute `{name}` on some paths only"
        c.refuse_unless(fields.is_bound(held), problem, "Set it in `__init__`.")
    items = tuple(map(fields.bare, found.values()))
    return Tuple(items, "object", cls=cls, keys=tuple(map(Static, found)))


def revived(c: Lowering, value: Symbol, sealed: bool = False) -> Symbol:
    """The reverse of `whole`. What is `sealed` may only be read."""
    if isinstance(value, Optional):
        return replace(value, value=revived(c, value.value, sealed))
    if not isinstance(value, Tuple):
        return value
    with c.setting(node=(c.node, "item")):
        items = tuple(revived(c, item, sealed) for item in value.items)
    if value.container not in ("list", "dict", "set", "object") or value.fields:
        is_same = all(a is b for a, b in zip(items, value.items, strict=True))
        return value if is_same else replace(value, items=items)
    if value.container == "list" and not sealed:
        return lists.new(c, items)
    contents: dict[Any, Symbol] = {ITEMS: Tuple(items, "list")}
    if value.container == "object":
        contents = {
            ("field", keys.python_value(x)): y for x, y in zip(value.keys, items, strict=True)
        }
    elif value.container != "list":
        entries = (("entry", keys.python_value(key)) for key in value.keys)
        contents = {KEYS: Fixed(value.keys), **dict(zip(entries, items, strict=True))}
    if not sealed:
        return fields.new(c, value.container, contents, value.cls)
    made = c.heap.born_at((c.site, "sealed"), value.container, cls=value.cls, sealed=True)
    c.heap.apply({(made, key): held for key, held in contents.items()})
    return made


@lowers("for Python")
def for_call(c: Lowering, value: Symbol, is_watched: bool) -> Symbol:
    """If no derivative may reach the callee, what could carry one goes by value, to be seen."""

    def by_value(ref: Ref) -> bool:
        return (
            is_watched and c.environment.call.is_active(ref.path or ()) and holds_floats(ref.sample)
        )

    with c.setting(is_watched=is_watched):
        return for_python(c, value, by_value)


def for_python(c: Lowering, value: Symbol, by_value: Callable[[Ref], bool]) -> Symbol:
    """What is from outside goes as itself, unless it is to go `by_value`."""

    def keeps(part: Symbol) -> Symbol | None:
        if isinstance(part, Ref) and part.path and not by_value(part):
            return Opaque(part.describe(), part.path, part.sample)
        if sparse.is_matrix(part):
            matrix = sparse.for_python(c, part)
            return Built("host.frozen_matrix", (matrix,)) if c.is_watched else matrix
        if isinstance(part, Partial) and part.path:
            return Opaque("a function", part.path, c.environment.call.follow(part.path))
        if isinstance(part, Partial):
            given = (Tuple(part.parts), literal(part.keywords))
            return Built("host.partial", tuple(for_python(c, x, by_value) for x in given))
        if isinstance(part, dicts.View):
            table = for_python(c, part.parts[0], by_value)
            return Built(f"dict.{part.of}", (table,))
        if dicts.is_table(part):
            pairs = (for_python(c, dicts.list_of(c, part, x), by_value) for x in ("keys", "values"))
            table = Built("dict", (Built("zip", tuple(pairs)),))
            return table if dicts.kind_of(part) == "dict" else Built("set", (table,))
        if is_in_memory(c, part):
            return list_for_python(c, part)
        return None

    return whole(c, value, keeps)


def list_for_python(c: Lowering, items: Symbol) -> Symbol:
    """One whose length is not known. Python puts it together, an item at a time."""
    made, effect = Maker("list", c.position), "random" if c.is_watched else "sink"
    handle = call_python(c, Built("list"), [], {}, "object", "sink", made)
    loop = c.for_loop(ZERO, lists.length(c, items))
    with c.inside(loop.body), suppress(Raises):
        item = for_python(c, lists.get(c, items, loop.counter), lambda _: False)
        call_python(c, Built("list.append"), [handle, item], {}, None, effect, made, keeps=True)
    return Built("host.unchanging", (handle,)) if c.is_watched else handle


def for_message(c: Lowering, value: Symbol) -> Symbol:
    return for_python(c, value, lambda ref: bool(c.written_at))
