"""What the caller's lists, dicts, objects and variables hold when the function starts."""

from typing import Any

from enzpy.data import kinds, structures
from enzpy.data.structures import Step
from enzpy.frontend.heap.lessons import cure, path_of
from enzpy.frontend.heap.state import ITEMS, KEYS, LENGTH
from enzpy.frontend.lowering import Lowering, lowers
from enzpy.frontend.objects import keys, lists, sparse
from enzpy.library.references import UNBOUND, Fixed, Ref
from enzpy.library.values import (
    NONE,
    Refusal,
    Symbol,
    Tuple,
    is_absent,
    literal,
)


@lowers("initial keys")
def _initial_keys(c: Lowering, ref: Ref) -> list[Any]:
    assert ref.path is not None
    if sparse.is_callers(ref):
        return [*sparse.STEPS, sparse.HIDDEN]
    if ref.kind == "object":
        return [("field", name) for name in c.environment.pin(ref.path, "fields")]
    if ref.kind in ("dict", "set"):
        return [KEYS, *(("entry", keys.python_value(key)) for key in _keys(c, ref))]
    return [ITEMS] if ref.kind == "list" and not ref.growing else []


def _keys(c: Lowering, ref: Ref) -> tuple[Symbol, ...]:
    assert ref.path is not None
    c.environment.pin(ref.path, "keys")
    return tuple(
        literal(key)
        if structures.is_literal(key)
        else keys.known(c, c.environment.read((*ref.path, ("key", n)), "key"))
        for n, key in enumerate(ref.sample)
    )


@lowers("initial")
def initial(c: Lowering, ref: Ref, key: Any) -> Symbol:
    path, environment = ref.path, c.environment
    assert path is not None
    if (ref, key) in environment.initial:
        return environment.initial[ref, key]
    found: Symbol = UNBOUND
    if key == ITEMS:
        count = 0 if path[-1] == lists.ADDED else environment.pin(path, "count")
        if count > kinds.LONGEST_SEQUENCE:
            problem = f"a list of more than {kinds.LONGEST_SEQUENCE} unlike items is not supported"
            raise Refusal(problem, "Keep its items to one type.", cure("opaque", path))
        name = environment.name_of(path)
        found = Tuple(
            tuple(environment.read((*path, ("item", n)), f"{name}_{n}") for n in range(count)),
            "list",
        )
    elif key == sparse.HIDDEN and sparse.is_callers(ref):
        found = literal(0)
    elif key == KEYS:
        found = Fixed(_keys(c, ref))
    elif ref.kind == "set" and type(key) is tuple:
        found = NONE if key[1] in map(keys.python_value, _keys(c, ref)) else UNBOUND
    elif type(key) is tuple and (step := step_to(c, ref, key)):
        name = key[1] if type(key[1]) is str else environment.name_of(path)
        owner = environment.name_of(path) if sparse.is_callers(ref) else ""
        found = environment.read((*path, step), owner + name)
    environment.initial[ref, key] = UNBOUND if is_absent(found) else found
    return environment.initial[ref, key]


def step_to(c: Lowering, ref: Ref, key: Step) -> Step | None:
    if sparse.is_callers(ref):
        return sparse.STEPS.get(key)
    if key[0] != "entry" or structures.is_literal(key[1]):
        return key
    known = list(map(keys.python_value, _keys(c, ref)))
    return ("nth", known.index(key[1])) if key[1] in known else None


def load_growing_lists(c: Lowering) -> None:
    """A list from outside that has to be in memory is put there before anything else runs."""
    for kind, site in list(c.lessons.facts):
        path = path_of(site) if kind == "growing" and c.lessons.has(kind, site) else None
        is_added = path is not None and path[-1] == lists.ADDED
        ref = path and c.environment.read(path[: len(path) - is_added], "items")
        if isinstance(ref, Ref) and is_added:
            c.heap.put(lists.added_to(c, ref), LENGTH, literal(0))
        elif isinstance(ref, Ref) and ref.growing:
            items = initial(c, ref, ITEMS)
            assert isinstance(items, Tuple)
            lists.fill(c, ref, items.items)
            c.written_at.pop(ref, None)
