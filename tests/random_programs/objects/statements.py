"""Statements that make objects, share them, and change them through one of their names."""

from ..choices import Menu
from ..scope import Int
from .expressions import (
    addition,
    condition,
    constant,
    fresh,
    holding,
    is_dict,
    is_list,
    is_table,
    number,
    shared,
    value,
)
from .kinds import ARRAY, FLOAT, has_methods
from .scope import Place

statement = Menu()
effect = Menu()  # statements that change something that outlives the block


def is_mutable(kind):
    return kind.mutable


def some_kind(s):
    return s.choose.pick(s.module.kinds)


def _held_kind(s):
    return s.choose.pick([kind for kind in s.module.kinds if s.has(kind)] or [FLOAT])


# Changes in place


def mutate(s, root=None):
    """Changes an object in place: any, or one that `root` leads to."""
    place = s.place_where(is_mutable, root)
    _MUTATIONS[place.kind.form](s, place)


def _assign(s, target, kind):
    if kind == FLOAT and s.choose.chance(0.5):
        s.emit(f"{target} {s.choose.one_of('+=', '+=', '-=', '*=')} math.sin({number(s)})")
    else:
        s.emit(f"{target} = {value(s, kind)}")


def _mutate_array(s, array):
    if s.choose.chance(0.7):
        _assign(s, f"{array}[{s.index(array)}]", FLOAT)
        return
    whole = array if array.assignable and s.choose.chance(0.7) else f"{array}[:]"
    other = s.place(ARRAY) if s.has(ARRAY) else array
    s.emit(s.choose.one_of(f"{whole} *= {constant(s)}", f"{whole} += 0.3 * {other}"))


def _mutate_list(s, items):
    kind = items.kind.item
    form = s.choose.pick(
        ["item", "item", "item", "exchange"]
        + ["append", "append", "append", "insert", "join", "join", "pop", "pop"] * s.resizable
    )
    if form == "item":
        _assign(s, f"{items}[{s.index(items)}]", kind)
    elif form == "exchange":
        first, second = f"{items}[0]", f"{items}[{s.integer()} % len({items})]"
        s.emit(f"{first}, {second} = {second}, {first}")
    elif form == "append":
        s.emit(f"{items}.append({value(s, kind)})")
    elif form == "insert":
        s.emit(f"{items}.insert({s.choose.one_of('0', '-1', s.integer())}, {value(s, kind)})")
    elif form == "join":
        more = addition(s, items.kind)
        augmented = items.assignable and s.choose.chance(0.6)
        s.emit(f"{items} += {more}" if augmented else f"{items}.extend({more})")
    else:
        _pop(s, items)


def _pop(s, items):
    kind = items.kind.item
    popped = f"{items}.pop({s.choose.one_of('', '', '0', s.index(items))})"
    if s.trips == 1 and s.choose.chance(0.5):
        s.declare(kind, popped)
        return
    names = [variable for variable in s.variables if variable.kind == kind]
    body = s.block(f"if len({items}) > 1")
    body.emit(f"{s.choose.pick(names)} = {popped}" if names else popped)


def _mutate_record(s, record):
    if has_methods(record.kind) and s.choose.chance(0.45):
        calls = f"push({number(s)})", f"absorb({s.place(record.kind)})"
        s.emit(f"{record}.{s.choose.pick(calls)}")
    else:
        selector, kind = s.choose.pick(record.kind.fields)
        _assign(s, f"{record}{selector}", kind)


def _mutate_entry(s, entries, key):
    """Changes an entry that may be missing."""
    kind = entries.kind.parts()[0]
    entry = Place(f"{entries}[{key}]", kind)
    form = s.choose.pick(["present"] + ["add", "add", "default", "default"] * s.resizable)
    if form == "present":
        body = s.block(f"if {key} in {entries}")
        if kind.mutable:
            mutate(body, entry)
        else:
            _assign(body, entry, kind)
    elif form == "add":
        body = s.block(f"if {condition(s)}") if s.choose.chance(0.6) else s
        body.emit(f"{entry} = {value(s, kind)}")
    elif kind == FLOAT:
        s.emit(f"{entry} = {entries}.get({key}, 0.0) + {number(s)}")
    else:
        s.block(f"if {key} not in {entries}").emit(f"{entry} = {value(s, kind)}")
        if kind.mutable:
            mutate(s, entry)


def _mutate_dict(s, entries):
    if s.choose.chance(0.4):
        _mutate_entry(s, entries, "'extra'")
    else:
        _mutate_record(s, entries)


_MUTATIONS = {
    "array": _mutate_array,
    "list": _mutate_list,
    "record": _mutate_record,
    "dict": _mutate_dict,
    "table": lambda s, table: _mutate_entry(s, table, s.key()),
}


@effect.add(12, when=holding(is_mutable))
def _mutation(s):
    mutate(s)


def _is_container(kind):
    return is_list(kind) or is_table(kind) or is_dict(kind)


@effect.add(5, when=holding(_is_container))
def _container_mutation(s):
    place = s.place_where(_is_container)
    _MUTATIONS[place.kind.form](s, place)


# Variables


@statement.add(12)
def _effect(s):
    effect(s)


@effect.add(3)
def update_float(s):
    _assign(s, s.float_variable(), FLOAT)


@effect.add(3)
def _rebind(s):
    kind = _held_kind(s)
    s.emit(f"{s.target(kind)} = {value(s, kind)}")


@effect.add(3)
def _swap(s):
    kind = _held_kind(s)
    names = [variable for variable in s.variables if variable.kind == kind]
    if len(names) < 2:
        _rebind(s)
        return
    first, second = s.choose.shuffled(names)[:2]
    s.emit(f"{first}, {second} = {second}, {s.choose.one_of(first, first, value(s, kind))}")


@statement.add(2)
def _new_object(s):
    kind = some_kind(s)
    s.declare(kind, fresh(s, kind))


@statement.add(1)
def _new_float(s):
    s.declare(FLOAT, number(s))


@statement.add(1)
def _new_integer(s):
    """An index or key that the data decides."""
    options = f"int(1.5 + 1.4 * math.sin({number(s)}))", f"2 if {condition(s)} else 1"
    s.ints.append(Int(s.let("k", s.choose.pick(options)), 0, 2))


@statement.add(2, when=holding(lambda kind: kind.form == "tuple"))
def _unpack(s):
    packed = s.place_where(lambda kind: kind.form == "tuple")
    s.emit(f"{', '.join(s.bind(part).text for part in packed.kind.parts())} = {packed}")


# Sharing


@statement.add(6, when=holding(is_mutable))
def _alias_then_mutate(s):
    kind = s.place_where(is_mutable).kind
    alias = s.declare(kind, shared(s, kind))
    if s.choose.chance(0.3):
        effect(s)
    mutate(s, alias if s.choose.chance(0.7) else s.place(kind))


def _holds_objects(kind):
    return kind.mutable and any(part.mutable for part in kind.parts())


@effect.add(6, when=lambda s: s.resizable and s.holders(_holds_objects))
def _store_then_mutate(s):
    holder = s.place_where(_holds_objects)
    fields = [field for field in holder.kind.fields if field[1].mutable]
    selector, kind = s.choose.pick(fields) if fields else (f"[{s.key()}]", holder.kind.item)
    stored = s.declare(kind, value(s, kind))
    if is_list(holder.kind):
        s.emit(f"{holder}.append({stored})")
        selector = "[-1]"
    else:
        s.emit(f"{holder}{selector} = {stored}")
    mutate(s, stored if s.choose.chance(0.6) else Place(f"{holder}{selector}", kind))
