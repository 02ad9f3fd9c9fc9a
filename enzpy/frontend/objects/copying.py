"""`copy.copy` and `copy.deepcopy`."""

import copy
import dataclasses

from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import (
    dict_methods,
    dicts,
    fields,
    instances,
    list_methods,
    lists,
    structured,
)
from enzpy.frontend.objects.classes import by_case
from enzpy.frontend.objects.meanings import intrinsic
from enzpy.frontend.python import objects
from enzpy.library import views
from enzpy.library.references import UNBOUND, OneOf, Ref, Structured
from enzpy.library.values import (
    Array,
    Number,
    Optional,
    Refusal,
    Scalar,
    Symbol,
    Tuple,
    Undecided,
)


def _copy(c: Lowering, value: Symbol) -> Symbol:
    if isinstance(value, Array):
        return views.copied_alike(c, value)
    if isinstance(value, Structured):
        return structured.copy(c, value)
    if lists.is_list(value):
        return list_methods.made_from(c, value)
    if kind := dicts.kind_of(value):
        return dict_methods.copy(c, value) if kind == "dict" else dict_methods.make_set(c, value)
    if fields.kind_of(value) == "object":
        held = {key: fields.get(c, value, key) for key in fields.keys_of(c, value)}
        return fields.new(c, "object", held, instances.class_of(c, value))
    if objects.is_object(value) or isinstance(value, Ref):
        raise Refusal(f"copying {value.describe()} is not supported", "Copy it outside.")
    return value


@intrinsic(copy.copy)
def _shallow_copy(c: Lowering, value: Symbol, /) -> Symbol:
    def one(option: Symbol) -> Symbol:
        method = instances.special(c, option, "__copy__")
        return c.invoke(method) if method else _copy(c, option)

    return value if isinstance(value, Number) else by_case(c, value, one)


@intrinsic(copy.deepcopy)
def _deep_copy(c: Lowering, value: Symbol, /) -> Symbol:
    """What is shared stays shared, so it takes the whole structure being known."""
    made: dict[int, tuple[Symbol, Symbol]] = {}

    def visit(part: Symbol) -> Symbol:
        if id(part) in made:
            return made[id(part)][1]
        if isinstance(part, Tuple):
            return dataclasses.replace(part, items=tuple(map(visit, part.items)))
        if isinstance(part, Optional) and isinstance(part.value, Scalar):
            return part
        if isinstance(part, Optional | OneOf):
            return by_case(c, part, visit)
        if instances.special(c, part, "__deepcopy__"):
            raise Refusal("`__deepcopy__` is not supported", "Write a method that makes the copy.")
        if isinstance(part, Ref) and part.path:
            c.compared.add(part)
        with c.setting(node=(c.node, len(made))):
            new = _copy(c, part)
        made[id(part)] = part, new
        known_items = lists.fixed_items(c, new) if lists.is_list(new) else ()
        if known_items is None or dicts.is_table(new):
            held = new if known_items is None else dicts.list_of(c, new, "values")
            if not isinstance(lists.sample_item(c, held), Scalar | None):
                problem = "a deep copy of a list of objects whose length varies is not supported"
                raise Undecided(
                    problem,
                    "Copy its items in a comprehension.",
                    *lists.cures_for_length(held),
                    *lists.cures_for_length(part),
                )
        elif known_items:
            lists.set_items(c, new, [visit(item) for item in known_items])
        elif fields.kind_of(new) in ("dict", "object"):
            for key in (x for x in fields.keys_of(c, new) if type(x) is tuple):
                if (held := fields.get(c, new, key)) is not UNBOUND:
                    fields.put(c, new, key, visit(fields.bare(held)))
        return new

    return visit(value)
