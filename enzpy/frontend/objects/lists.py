"""Where a list keeps its items, and the few operations that all others are written with.

A list starts out as a tuple of symbols in the heap. It may instead be `growing`, with pools of its
own, or a row that has a range of its family's pools, or a long list from outside.
"""

from collections.abc import Sequence as Items
from contextlib import suppress
from dataclasses import replace

from enzpy.data import packing
from enzpy.data.kinds import LONGEST_SEQUENCE
from enzpy.frontend.branches import branch, each_case
from enzpy.frontend.heap.columns import Column
from enzpy.frontend.heap.lessons import cure, outside_site
from enzpy.frontend.heap.state import ITEMS, LENGTH
from enzpy.frontend.lowering import Lowering, Unreachable
from enzpy.frontend.objects import fields, packed, short_lists
from enzpy.ir.nodes import FALSE, ZERO, Const, Value, const
from enzpy.ir.types import INT
from enzpy.library import sequences
from enzpy.library.algorithms import lists as algorithms
from enzpy.library.merge import select
from enzpy.library.references import UNBOUND, Conflict, OneOf, Packed, Ref, Row
from enzpy.library.values import Cure, Raises, Scalar, Symbol, Tuple, Undecided

_MOST_SELECTED = 12  # a longer list goes to memory if it is indexed at run time
ADDED = ("added", None)  # the step to what is appended to a list that is never read
_CHANGING_ADVICE = "Loop over a copy, or write `while i < len(items)`."


def is_list(value: Symbol) -> bool:
    return fields.kind_of(value) == "list"


def new(c: Lowering, items: Items[Symbol] = (), growing: bool = False) -> Symbol:
    site, made = (c.site, "list"), Symbol()
    growing = c.lessons.has("growing", site) or (
        growing and c.lessons.has_memory and not c.lessons.is_fixed(site)
    )
    if growing and c.depth is not ZERO:  # each call needs pools of its own
        c.lessons.learn(cure("pooled", site))
    if c.lessons.has("pooled", site):
        made = fields.new_row(c, "list", site)
        start = c.take_from(_column(c, made).pools, const(len(items)))
        for name, value in (("start", start), ("room", const(len(items))), ("length", ZERO)):
            _set_header(c, made, name, value)
    elif growing:
        made = c.heap.born_at(site, "list", growing=True)
    else:
        made = c.heap.born_at(site, "list")
        c.heap.put(made, ITEMS, Tuple(tuple(items), "list"))
        return made
    fill(c, made, items)
    return made


def fill(c: Lowering, made: Symbol, items: Items[Symbol]) -> None:
    """For a list in memory that has the room."""
    if isinstance(made, Ref) and items:
        c.claim(made, const(len(items)))
    _set_length(c, made, const(len(items)))
    for number, value in enumerate(items):
        put(c, made, const(number), value)


def _column(c: Lowering, items: Symbol) -> Column:
    if isinstance(items, Row):
        return Column(items.family, ITEMS, (items.family, ITEMS))
    return Column(c.lessons.family(*fields.sites_of(items)), ITEMS, items)


def _header(c: Lowering, row: Row, name: str) -> Value:
    return c.load(c.pool(row.family, name, INT), [row.place])


def _set_header(c: Lowering, row: Row, name: str, value: Value) -> None:
    c.store(c.pool(row.family, name, INT), [row.place], value)


def _set_length(c: Lowering, items: Symbol, count: Value) -> None:
    if isinstance(items, Row):
        _set_header(c, items, "length", count)
    else:
        fields.put(c, items, LENGTH, Scalar(count))


def opened(c: Lowering, items: Symbol) -> Symbol:
    """A list that is about to be read."""
    if not isinstance(items, Ref) or not items.path or items.path[-1] == ADDED:
        return items
    c.lists_read.add(items)
    if added_to(c, items) in c.written_at:
        c.lessons.learn(cure("read", items.path))
    name = c.environment.name_of(items.path)
    return (not items.growing and c.environment.as_packed(items.path, name)) or items


def added_to(c: Lowering, items: Ref) -> Ref:
    """What is appended to a list from outside, which then need not have a fixed length."""
    assert items.path is not None
    path = (*items.path, ADDED)
    sites, growing = frozenset([outside_site(path)]), c.lessons.has("growing", outside_site(path))
    made = Ref("list", None, sites, sites, path=path, sample=[], growing=growing)
    return c.lessons.outside.setdefault((path, None, growing), made)


def fixed_items(c: Lowering, items: Symbol) -> tuple[Symbol, ...] | None:
    """None if its length is not known now."""
    items = opened(c, items)
    if not isinstance(items, Ref) or items.growing:
        return None
    found = fields.get(c, items, ITEMS)
    assert isinstance(found, Tuple)
    return found.items


def set_items(c: Lowering, holder: Symbol, items: Items[Symbol]) -> None:
    if len(items) > LONGEST_SEQUENCE:
        problem = f"this list has more than {LONGEST_SEQUENCE} items that differ in type"
        raise Undecided(problem, "Keep them to one type.", to_memory(holder))
    fields.put(c, holder, ITEMS, Tuple(tuple(items), "list"))


def to_memory(items: Symbol) -> Cure:
    return cure(
        "pooled" if getattr(items, "is_copy", False) else "growing", *fields.sites_of(items)
    )


def cures_for_length(items: Symbol) -> tuple[Cure, ...]:
    """What would make it known when the function is compiled."""
    if isinstance(items, OneOf):
        return tuple(each for option in items.options for each in cures_for_length(option))
    if isinstance(items, Packed):
        return (cure("unpacked", items.path),)
    is_in_memory = isinstance(items, Row) or getattr(items, "growing", False)
    return (cure("fixed", *fields.sites_of(items)),) if is_in_memory else ()


def length(c: Lowering, items: Symbol) -> Value:
    items = opened(c, items)
    if isinstance(items, Packed):
        return packed.length(c, items)
    if isinstance(items, Row):
        return _header(c, items, "length")
    if isinstance(items, OneOf):
        found = each_case(c, items, lambda option: Scalar(length(c, option)))
    elif (known := fixed_items(c, items)) is not None:
        return const(len(known))
    else:
        found = fields.get(c, items, LENGTH)
    if not isinstance(found, Scalar):
        raise Undecided("only an echo", "")
    return found.value


def _cell(c: Lowering, items: Symbol, index: Value) -> Value:
    return c("add", _header(c, items, "start"), index) if isinstance(items, Row) else index


def _prefer_memory(c: Lowering, items: Symbol, count: int, index: Value) -> None:
    if not isinstance(index, Const) and count > _MOST_SELECTED and not getattr(items, "path", None):
        c.lessons.learn(to_memory(items))


def get(c: Lowering, items: Symbol, index: Value) -> Symbol:
    """For an index that is in range."""
    items = opened(c, items)
    if isinstance(items, OneOf):
        return each_case(c, items, lambda option: get(c, option, index))
    if isinstance(items, Packed):
        return packed.item(c, items, index)
    if (known := fixed_items(c, items)) is not None:
        _prefer_memory(c, items, len(known), index)
        if not isinstance(index, Const):
            short_lists.pack(c, short_lists.holding(c, Tuple(known[:1]), packing.SHORTEST))
        return sequences.item_at(c, known, index)
    found = _column(c, items).read(c, _cell(c, items, index))
    if found is UNBOUND:  # nothing is ever put in it
        raise Raises(IndexError, "list index out of range")
    if isinstance(found, Conflict):
        problem = f"an item of this list or dict, whose length varies, is {found.reason}"
        advice = "Keep its items to one type of number, array, tuple or object."
        raise Undecided(problem, advice, *found.cures)
    return found


def sample_item(c: Lowering, items: Symbol) -> Symbol | None:
    """A symbol like any item of a list, which is not to be used. None if it never has one."""
    found: list[Symbol] = []
    mark = c.mark()
    with suppress(Raises, Unreachable):
        found.append(get(c, items, Value(INT)))
    del c.block.ops[mark.ops :]
    c.heap.undo(mark.trail)
    return found[0] if found else None


def put(c: Lowering, items: Symbol, index: Value, value: Symbol) -> None:
    items = opened(c, items)
    if isinstance(items, OneOf):
        each_case(c, items, lambda option: put(c, option, index, value))
    elif isinstance(items, Packed):
        packed.put_item(c, items, index, value)
    elif (known := fixed_items(c, items)) is None:
        if isinstance(items, Ref) and items.path:
            c.written_at[items] = c.position
        _column(c, items).write(c, _cell(c, items, index), value)
    else:
        _prefer_memory(c, items, len(known), index)
        try:
            new_items = [select(c, c("eq", index, n), value, x) for n, x in enumerate(known)]
        except Undecided:
            if (fixed := c.constant(index)) is None:
                raise
            new_items = [value if n == fixed.value else x for n, x in enumerate(known)]
        if any(a is not b for a, b in zip(new_items, known, strict=True)):
            set_items(c, items, new_items)


def _for_appending(c: Lowering, items: Symbol) -> Symbol:
    if isinstance(items, Ref) and items.path and items.path[-1] != ADDED:
        is_read = items in c.lists_read or c.lessons.has("read", items.path)
        if not is_read and not c.environment.call.is_active(items.path):
            return added_to(c, items)
    return opened(c, items)


def append(c: Lowering, items: Symbol, value: Symbol) -> None:
    items = _for_appending(c, items)
    if isinstance(items, OneOf):
        each_case(c, items, lambda option: append(c, option, value))
    elif (known := fixed_items(c, items)) is not None:
        set_items(c, items, (*known, value))
    else:
        count = length(c, items)
        resize(c, items, c("add", count, 1))
        put(c, items, count, value)


def resize(c: Lowering, items: Symbol, count: Value, grows: bool = True) -> None:
    """New items have no value yet."""
    items = opened(c, items)
    if isinstance(items, OneOf):
        each_case(c, items, lambda option: resize(c, option, count, grows))
        return
    if isinstance(items, Packed):
        raise packed.refusal(items, "changing the length")
    if (known := fixed_items(c, items)) is not None:
        if (fixed := c.constant(count)) is None:
            problem = "the length of this list is not known when the function is compiled"
            raise Undecided(problem, "Keep its items to one type.", to_memory(items))
        set_items(c, items, known[: fixed.value])
        return
    if grows and isinstance(items, Row):
        row, is_full = items, c("gt", count, _header(c, items, "room"))
        branch(c, is_full, lambda: _move(c, row, c("add", count, count)), lambda: None)
    elif grows:
        c.claim(items, count)
    _set_length(c, items, count)


def _move(c: Lowering, row: Row, room: Value) -> None:
    column, start = _column(c, row), _header(c, row, "start")
    c.escapes += 1
    fresh = c.take_from(column.pools, room)
    with c.nest([_header(c, row, "length")], mark="serial") as (index,):
        column.copy(c, c("add", start, index), c("add", fresh, index))
    _set_header(c, row, "start", fresh)
    _set_header(c, row, "room", room)


def as_sequence(c: Lowering, items: Symbol) -> sequences.Sequence:
    count, known = length(c, items), fixed_items(c, items)

    def check(more: Value) -> None:
        is_same = c("or", c("not", more), c("eq", length(c, items), count))
        problem = "this loop changes the length of the list that it runs over"
        if not isinstance(is_same, Const) or is_same is FALSE:
            if isinstance(items, Ref) and length(c, items) is not count:
                raise Undecided(problem, _CHANGING_ADVICE, cure("live", *items.sites))
            c.refuse_unless(is_same, problem, _CHANGING_ADVICE)

    def item(index: Value) -> Symbol:
        now = fixed_items(c, items)
        return get(c, items, index) if now is None else sequences.item_at(c, now, index)

    found = sequences.Sequence(ZERO, count, item, checks=(check,), cures=cures_for_length(items))
    return replace(found, unrolled=None if known is None else len(known))


def is_live(c: Lowering, items: Symbol) -> bool:
    return any(c.lessons.has("live", site) for site in fields.sites_of(items))


def live(c: Lowering, items: Symbol) -> Symbol:
    return c.run(algorithms.live, items)
