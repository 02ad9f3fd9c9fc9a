"""The constructors, methods and operators of dicts and sets."""

import collections
from typing import Any

from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import dicts, fields
from enzpy.frontend.objects.dicts import View
from enzpy.frontend.objects.meanings import compiled, intrinsic, method_of
from enzpy.library.algorithms import tables
from enzpy.library.references import UNBOUND, OneOf
from enzpy.library.values import NONE, Static, Symbol, is_none, literal

of_dicts, of_sets = method_of("dict"), method_of("set")
SET_OPERATORS: dict[str, Any] = {
    "or": tables.union,
    "and": tables.intersection,
    "sub": tables.difference,
    "xor": tables.symmetric_difference,
    "le": tables.issubset,
    "ge": tables.issuperset,
}


@intrinsic(dict, collections.OrderedDict)
def make_dict(c: Lowering, source: Symbol | None = None, /, **more: Symbol) -> Symbol:
    if source is None:
        return dicts.new(c, "dict", [(Static(name), value) for name, value in more.items()])
    made = dicts.new(c, "dict", [])
    update(c, made, source, **more)
    return made


@intrinsic(collections.defaultdict)
def _defaultdict(c: Lowering, factory: Symbol = NONE, /, *source: Symbol, **more: Symbol) -> Symbol:
    made = make_dict(c, *source, **more)
    if not is_none(factory):
        fields.put(c, made, dicts.FACTORY, factory)
    return made


@intrinsic(collections.Counter)
def _counter(c: Lowering, source: Symbol | None = None, /) -> Symbol:
    is_mapping = source is not None and dicts.kind_of(source) == "dict"
    made = make_dict(c, source if is_mapping else None)
    fields.put(c, made, dicts.FACTORY, literal(0))
    if source is not None and not is_mapping:
        c.run(tables.count_all, made, source)
    return made


@of_dicts("update")
def update(c: Lowering, table: Symbol, source: Symbol | None = None, /, **more: Symbol) -> Symbol:
    if source is not None:
        pairs = View((source,), "items") if dicts.kind_of(source) == "dict" else source
        is_counter = isinstance(_factory(c, table), type(literal(0)))
        if is_counter:
            c.run(tables.add_counts if pairs is not source else tables.count_all, table, pairs)
        else:
            c.run(tables.update, table, pairs)
    for name, value in more.items():
        dicts.put(c, table, Static(name), value)
    return NONE


def _factory(c: Lowering, table: Symbol) -> Symbol:
    is_plain = isinstance(table, OneOf) or getattr(table, "path", None)
    return UNBOUND if is_plain else fields.bare(fields.get(c, table, dicts.FACTORY))


@of_dicts("copy")
def copy(c: Lowering, table: Symbol, /) -> Symbol:
    made = make_dict(c, table)
    if (factory := _factory(c, table)) is not UNBOUND:
        fields.put(c, made, dicts.FACTORY, factory)
    return made


@intrinsic(set, frozenset)
def make_set(c: Lowering, source: Symbol | None = None, /) -> Symbol:
    made = dicts.new(c, "set", [])
    if source is not None:
        c.run(tables.add_all, made, source)
    return made


@intrinsic(tables.put_entry)
def _put(c: Lowering, table: Symbol, key: Symbol, value: Symbol) -> Symbol:
    dicts.put(c, table, key, value)
    return NONE


@of_sets("remove")
@intrinsic(tables.discard_entry)
def _remove(c: Lowering, table: Symbol, key: Symbol, /) -> Symbol:
    dicts.delete(c, table, key)
    return NONE


intrinsic(tables.entry)(dicts.entry)
intrinsic(dict.fromkeys)(compiled(tables.fromkeys))
of_sets("add")(lambda c, members, key, /: _put(c, members, key, NONE))
of_sets("copy")(make_set)
of_sets("update")(compiled(tables.add_all))
of_sets("pop")(compiled(tables.pop_member))
for _name in ("keys", "values", "items"):
    of_dicts(_name)(lambda c, table, /, _of=_name: View((table,), _of))
for _name in "get setdefault pop popitem clear".split():
    of_dicts(_name)(compiled(getattr(tables, _name)))
for _name in """discard clear union intersection difference symmetric_difference issubset issuperset
isdisjoint""".split():
    of_sets(_name)(compiled(getattr(tables, _name)))
