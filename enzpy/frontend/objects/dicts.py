"""Dicts and sets. While the keys are known, each entry is a field. Otherwise there is a `Table`."""

from collections.abc import Callable
from dataclasses import dataclass

from enzpy.frontend.branches import branch, each_case, each_pair
from enzpy.frontend.heap.lessons import cure
from enzpy.frontend.heap.state import KEYS
from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import fields, keys, lists
from enzpy.ir.nodes import FALSE, TRUE, ZERO, Value, const
from enzpy.library import sequences, views
from enzpy.library.algorithms import lists as list_algorithms
from enzpy.library.algorithms import tables
from enzpy.library.convert import present
from enzpy.library.references import UNBOUND, Compound, Conflict, Fixed, OneOf, Ref
from enzpy.library.values import (
    NONE,
    Array,
    Raises,
    Scalar,
    Sequence,
    Static,
    Symbol,
    Tuple,
    Undecided,
    is_absent,
    is_none,
)

FACTORY = "%factory"  # of a `defaultdict`
_TABLES = {"dict": Static(tables.Table), "set": Static(tables.SetTable)}
_FIXED_ADVICE = "Make a new dict in the function, or give this one all its keys beforehand."


@dataclass(frozen=True)
class View(Compound):
    """The "keys", the "values" or the "items" of its one part."""

    of: str

    def describe(self) -> str:
        return f"the {self.of} of a dict"


def is_table(value: Symbol) -> bool:
    return fields.kind_of(value) == "object" and getattr(value, "cls", None) in _TABLES.values()


def kind_of(value: Symbol) -> str | None:
    """ "dict", "set" or None."""
    if isinstance(value, OneOf):
        found = set(map(kind_of, value.options))
        return found.pop() if len(found) == 1 else None
    if is_table(value):
        return next(kind for kind, cls in _TABLES.items() if cls == value.cls)  # type: ignore[attr-defined]
    return kind if (kind := fields.kind_of(value)) in _TABLES else None


def new(c: Lowering, kind: str, pairs: list[tuple[Symbol, Symbol]]) -> Symbol:
    if c.lessons.has("table", (c.site, kind, None)):
        made = c.invoke(_TABLES[kind])
    else:
        try:
            given = [(keys.fixed(c, key, pin=True), value) for key, value in pairs]
        except keys.Varies:
            given = []
        names = {keys.python_value(key): key for key, _ in reversed(given)}
        entries = {("entry", keys.python_value(key)): value for key, value in given}
        order = Fixed(tuple(names[name] for _, name in entries))
        made, pairs = fields.new(c, kind, {KEYS: order, **entries}), pairs[len(given) :]
    for key, value in pairs:
        put(c, made, key, value)
    return made


def fixed_keys(c: Lowering, table: Symbol) -> tuple[Symbol, ...]:
    found = fields.get(c, table, KEYS)
    if not isinstance(found, Fixed):  # nothing of this family has been made yet
        raise Raises(KeyError, "no such key")
    assert isinstance(found.data, tuple)
    return found.data


def _entry(key: Symbol) -> tuple[str, object]:
    return "entry", keys.python_value(key)


def _with_each_key(
    c: Lowering,
    table: Symbol,
    key: Symbol,
    action: Callable[[Symbol, Symbol], Symbol | None],
    otherwise: Callable[[], Symbol | None],
    pin: bool = False,
) -> Symbol:
    """`action(table, key)` for a key that is known, or `otherwise` if it is none of the table's."""
    if isinstance(table, OneOf) or (isinstance(key, OneOf) and not is_table(table)):
        return each_pair(
            c, table, key, lambda x, y: _with_each_key(c, x, y, action, otherwise, pin)
        )
    try:
        return (action(table, key if is_table(table) else keys.fixed(c, key, pin))) or NONE
    except keys.Varies:
        key = keys.as_string(c, key)
    if pin and not getattr(table, "path", None):
        c.lessons.learn(cure("table", *fields.sites_of(table)))

    def among(candidates: tuple[Symbol, ...]) -> Symbol:
        if not candidates:
            return otherwise() or NONE
        is_it = c.truth(c.run(list_algorithms.alike, candidates[0], key))
        return branch(c, is_it, lambda: action(table, candidates[0]), lambda: among(candidates[1:]))

    return among(fixed_keys(c, table))


def contains(c: Lowering, table: Symbol, key: Symbol) -> Value:
    def has(table: Symbol, key: Symbol) -> Symbol:
        if is_table(table):
            place = c.run(tables.Table.find, table, key)
            return Scalar(c("ge", place.value, 0)) if isinstance(place, Scalar) else place
        return Scalar(fields.is_bound(fields.get(c, table, _entry(key), _name(key))))

    return c.truth(_with_each_key(c, table, key, has, lambda: Scalar(FALSE)))


def _name(key: Symbol) -> str:
    return f"[{keys.python_value(key)!r}]"


def _missing() -> None:
    raise Raises(KeyError, "no such key")


def entry(c: Lowering, table: Symbol, key: Symbol) -> Symbol:
    def read(table: Symbol, key: Symbol) -> Symbol:
        if is_table(table):
            return c.run(tables.Table.get, table, key)
        found = fields.get(c, table, _entry(key), _name(key))
        if found is UNBOUND:
            raise Raises(KeyError, _name(key)[1:-1])
        c.raise_unless(fields.is_bound(found), KeyError, _name(key)[1:-1])
        return fields.bare(found)

    return _with_each_key(c, table, key, read, _missing)


def get(c: Lowering, table: Symbol, key: Symbol) -> Symbol:
    if isinstance(table, OneOf):
        return each_case(c, table, lambda option: get(c, option, key))
    if path := getattr(table, "path", None):
        factory = c.environment.read((*path, ("attribute", "default_factory")), "factory")
        factory = UNBOUND if is_absent(factory) or is_none(factory) else factory
    else:
        factory = fields.bare(fields.get(c, table, FACTORY))
    if factory is UNBOUND:
        return entry(c, table, key)
    if isinstance(factory, Scalar):  # a `Counter` adds nothing
        return c.run(tables.counted, table, key)
    return c.run(tables.made_by, table, key, factory)


def _change_keys(
    c: Lowering,
    table: Symbol,
    change: Callable[[tuple[Symbol, ...]], tuple[Symbol, ...]],
    is_sure: bool,
) -> None:
    """Their order may be lost, which matters only to what reads it."""
    held = c.held(table, KEYS) if isinstance(table, Ref) else fields.get(c, table, KEYS)
    if isinstance(held, Fixed) and is_sure:
        assert isinstance(held.data, tuple)
        fields.put(c, table, KEYS, Fixed(change(held.data)))
    elif not isinstance(held, Conflict):
        fields.put(c, table, KEYS, Conflict("keys in an unknown order"))


def put(c: Lowering, table: Symbol, key: Symbol, value: Symbol) -> None:
    def write(table: Symbol, key: Symbol) -> None:
        if is_table(table):
            c.run(tables.Table.put, table, key, value)
            return
        if isinstance(table, Ref):
            old = c.held(table, _entry(key))
            is_new = old is UNBOUND or (
                not isinstance(old, Conflict) and fields.is_bound(old) is not TRUE
            )
            is_new |= isinstance(old, Conflict) and isinstance(c.held(table, KEYS), Conflict)
        else:
            old, is_new = UNBOUND, _entry(key) not in map(_entry, fixed_keys(c, table))
        if is_new:
            _change_keys(c, table, lambda known: (*known, key), old is UNBOUND)
        fields.put(c, table, _entry(key), value)

    def refuse() -> None:
        problem = (
            "adding a key that is not known when the function is compiled is not supported here"
        )
        if not getattr(table, "path", None):
            raise Undecided(problem, "Keep the values to one type of number, array or object.")
        c.refuse_unless(FALSE, problem, _FIXED_ADVICE)

    _with_each_key(c, table, key, write, refuse, pin=True)


def delete(c: Lowering, table: Symbol, key: Symbol) -> None:
    def remove(table: Symbol, key: Symbol) -> None:
        if is_table(table):
            c.run(tables.Table.delete, table, key)
            return
        entry(c, table, key)
        _change_keys(
            c, table, lambda known: tuple(x for x in known if _entry(x) != _entry(key)), True
        )
        fields.put(c, table, _entry(key), UNBOUND)

    _with_each_key(c, table, key, remove, _missing, pin=True)


def list_of(c: Lowering, table: Symbol, name: str) -> Symbol:
    """The "keys" or the "values" of a `Table`."""
    return fields.bare(fields.get(c, table, ("field", "labels" if name == "keys" else "contents")))


def length(c: Lowering, table: Symbol) -> Value:
    if isinstance(table, OneOf):
        return sequences.length(c, as_sequence(c, table))
    if is_table(table):
        return lists.length(c, list_of(c, table, "keys"))
    return const(len(fixed_keys(c, table)))


def as_sequence(c: Lowering, table: Symbol, of: str = "keys") -> Sequence:
    def chosen(key: Callable[[], Symbol], value: Callable[[], Symbol]) -> Symbol:
        return key() if of == "keys" else value() if of == "values" else Tuple((key(), value()))

    def item(table: Symbol, index: Value) -> Symbol:
        if isinstance(table, OneOf):
            return each_case(c, table, lambda option: item(option, index))
        if is_table(table):
            index = index if order is None else views.read(c, order, [index]).value
            read = lambda name: lists.get(c, list_of(c, table, name), index)  # noqa: E731
            return chosen(lambda: read("keys"), lambda: read("values"))
        names = _in_order(table, fixed_keys(c, table))
        places = tuple(Scalar(const(n)) for n in range(len(names)))
        place = sequences.item_at(c, places, index)
        assert isinstance(place, Scalar)
        return each_case(
            c, OneOf(names, place.value), lambda x: chosen(lambda: x, lambda: entry(c, table, x))
        )

    def size() -> Value:
        if not isinstance(table, OneOf):
            return length(c, table)
        return present(c, each_case(c, table, lambda option: Scalar(length(c, option)))).value  # type: ignore[attr-defined]

    count, order = size(), _order_of_a_set(c, table)

    def check(more: Value) -> None:
        is_same = c("or", c("not", more), c("eq", size(), count))
        c.raise_unless(is_same, RuntimeError, "dictionary changed size during iteration")

    is_fixed = not is_table(table) and not isinstance(table, OneOf)
    unrolled = len(fixed_keys(c, table)) if is_fixed else None
    cures = lists.cures_for_length(list_of(c, table, "keys")) if is_table(table) else ()
    return Sequence(
        ZERO, count, lambda k: item(table, k), unrolled=unrolled, checks=(check,), cures=cures
    )


def _order_of_a_set(c: Lowering, table: Symbol) -> Array | None:
    """For one of integers that is filled at run time."""
    if not is_table(table) or kind_of(table) != "set":
        return None
    members = list_of(c, table, "keys")
    sample = lists.sample_item(c, members)
    is_ordered = isinstance(sample, Scalar) and sample.type.is_integer
    found = c.run(tables.in_pythons_order, members) if is_ordered else None
    return found if isinstance(found, Array) else None


def _in_order(table: Symbol, names: tuple[Symbol, ...]) -> tuple[Symbol, ...]:
    """A set of numbers has the order that Python gives it."""
    if kind_of(table) != "set" or getattr(table, "path", None):
        return names
    by_value = {keys.python_value(name): name for name in names}
    if "'" in repr(list(by_value)) or "<" in repr(list(by_value)):  # hashed anew in each process
        return names
    return tuple(by_value[value] for value in set(iter(by_value)))
