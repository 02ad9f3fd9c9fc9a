"""What can be iterated over, and the built-in iterators.

Whatever has a length is a `Sequence`, whose items are made when a loop asks for them. Anything
else is a generator, which runs the loop's body itself.
"""

from contextlib import suppress
from dataclasses import replace
from functools import reduce

from enzpy.data import structures
from enzpy.frontend.branches import branch, each_case
from enzpy.frontend.lowering import Lowering, Unreachable, lowers
from enzpy.frontend.objects import dicts, fields, instances, keys, lists, structured
from enzpy.frontend.objects.meanings import intrinsic
from enzpy.ir import opcodes
from enzpy.ir.nodes import ENDLESS, TRUE, ZERO, Const, Value
from enzpy.ir.traverse import walk
from enzpy.ir.types import INT
from enzpy.library import sequences
from enzpy.library.algorithms import iterators
from enzpy.library.algorithms import lists as list_algorithms
from enzpy.library.convert import as_index, present
from enzpy.library.references import OneOf, Ref, Structured
from enzpy.library.registry import FUNCTIONS
from enzpy.library.values import (
    NONE,
    Array,
    Raises,
    Refusal,
    Scalar,
    Sequence,
    Static,
    Symbol,
    Tuple,
    literal,
)

_ITEMS, _PLACE = "%sequence", "%place"  # of an iterator
_TWO_AT_ONCE = "a `zip` of a generator is not supported with another iterator, or if it is strict"
_ZERO, _NO = literal(0), literal(False)
_ZIP, _ENUMERATE, _REVERSED = (FUNCTIONS[function] for function in (zip, enumerate, reversed))


def is_generator(value: Symbol) -> bool:
    return isinstance(value, Ref) and value.kind == "generator"


def storable(c: Lowering, value: Symbol) -> Symbol:
    """An iterator that is kept remembers how far it has got."""
    is_iterator = isinstance(value, Sequence) and value.name != "range"
    return (
        _iterator(c, value)
        if is_iterator and c.frame.is_users and not c.frame.code.is_implicit
        else value
    )


def _iterator(c: Lowering, sequence: Symbol) -> Symbol:
    made = c.heap.born_at((c.site, "iterator"), "iterator")
    c.heap.apply({(made, _ITEMS): sequence, (made, _PLACE): _ZERO})
    return made


def _state(c: Lowering, iterator: Ref) -> tuple[Sequence, Value]:
    sequence, place = (fields.get(c, iterator, key, "this iterator") for key in (_ITEMS, _PLACE))
    if not isinstance(sequence, Sequence) or not isinstance(place, Scalar):
        raise Refusal("only an echo", "")
    return sequence, place.value


def _rest_of(c: Lowering, iterator: Ref) -> Sequence:
    inner, first = _state(c, iterator)

    def item(k: Value) -> Symbol:
        index, place = c("add", k, first), c.held(iterator, _PLACE)
        c.refuse_unless(
            c("eq", getattr(place, "value", index), index),
            "this iterator is advanced by two loops at once",
            "Make a list of it, and index that.",
        )
        fields.put(c, iterator, _PLACE, Scalar(c("add", index, 1)))
        return sequences.nth(c, inner, index)

    count = c("max", c("sub", sequences.length(c, inner), first), 0)
    found = sequences.derived(count, item, "iterator", inner)
    return replace(
        found,
        unrolled=count.value if isinstance(count, Const) and found.unrolled is not None else None,
    )


def _fixed(c: Lowering, items: tuple[Symbol, ...]) -> Sequence:
    return sequences.as_sequence(c, Tuple(items))


def source_of(c: Lowering, value: Symbol) -> Sequence | Ref:
    """A sequence, or a generator."""
    value = keys.as_string(c, present(c, value))
    if isinstance(value, Ref) and value.kind in ("generator", "iterator"):
        return value if value.kind == "generator" else source_of(c, _rest_of(c, value))
    for check in value.checks if isinstance(value, Sequence) else ():
        check(TRUE)  # what it runs over may have changed since it was made
    if lists.is_list(value):
        is_live = lists.is_live(c, value)
        return source_of(c, lists.live(c, value)) if is_live else lists.as_sequence(c, value)
    if dicts.kind_of(value):
        return dicts.as_sequence(c, value)
    if isinstance(value, dicts.View):
        return dicts.as_sequence(c, value.parts[0], value.of)
    if isinstance(value, Structured):
        return structured.as_sequence(c, value)
    if isinstance(value, OneOf):
        return _of_a_choice(c, value)
    if isinstance(value, Static) and type(value.object) is str:
        return _fixed(c, tuple(map(Static, value.object)))
    if isinstance(value, Static) and instances.is_class(value) and structures.is_enum(value.object):
        return _fixed(c, instances.members_of(c, value))
    if method := instances.special(c, value, "__iter__"):
        found = c.invoke(method)
        if found is not value:
            return source_of(c, found)
    elif not isinstance(value, Tuple) and (method := instances.special(c, value, "__getitem__")):
        count = as_index(c, c.invoke(Static(len), value))
        return Sequence(ZERO, count, lambda k: c.invoke(method, Scalar(k)))
    if isinstance(value, Sequence | Array | Tuple | Scalar) or value == NONE:
        return sequences.as_sequence(c, value)
    raise Refusal(
        f"iterating over {value.describe()} is not supported",
        "Use a list, an array, `range` or a generator.",
    )


def _of_a_choice(c: Lowering, choice: OneOf) -> Sequence:
    def sequence(option: Symbol) -> Sequence:
        found = source_of(c, option) if not instances.special(c, option, "__iter__") else None
        if not isinstance(found, Sequence) or found.name != "range":
            raise Refusal(f"iterating over {choice.describe()} is not supported", "Use a list.")
        return found

    count = each_case(c, choice, lambda x: Scalar(sequences.length(c, sequence(x))))
    return Sequence(
        ZERO,
        as_index(c, count),
        lambda k: each_case(c, choice, lambda x: sequences.nth(c, sequence(x), k)),
    )


@lowers("sequence")
def _all_at_once(c: Lowering, value: Symbol) -> Sequence:
    source = source_of(c, value)
    if isinstance(source, Sequence):
        return source
    return lists.as_sequence(c, c.run(list_algorithms.copied, source))


def _would_show(c: Lowering, iterable: Symbol) -> bool:
    """Whether taking one more item, and dropping it, could be seen."""
    if not isinstance(iterable, Sequence) or iterable.name == "range":
        return isinstance(iterable, Ref) and iterable.kind == "iterator"
    mark, serial = c.mark(), c.heap.serial
    with suppress(Refusal, Raises, Unreachable):
        sequences.nth(c, iterable, ZERO if iterable.unrolled is not None else Value(INT))
    changed = (x for x, _ in c.heap.changes(mark.trail) if x.serial <= serial and x.kind != "tops")
    ops, is_changed = list(walk(c.block.ops[mark.ops :])), any(changed)
    own = {op.result for op in ops if op.code == "alloc"}
    c.rewind(mark)
    return is_changed or any(
        opcodes.has_effects(op)
        or (op.code in opcodes.WRITES and op.args[0] not in own and not opcodes.is_pool(op.args[0]))
        for op in ops
    )


@intrinsic(zip)
def _zip(c: Lowering, *iterables: Symbol, strict: Symbol = _NO) -> Symbol:
    # It takes an item from an early iterator before it finds that a later one has ended.
    if any(_would_show(c, x) for x in iterables[:-1]):
        kept = Tuple(tuple(_iter(c, iterable) for iterable in iterables))
        if not any(map(is_generator, kept.items)):
            return c.run(iterators.stepped, kept, strict)
        raise Refusal(_TWO_AT_ONCE, "Wrap one in `list(...)`.")
    sources = [source_of(c, iterable) for iterable in iterables]
    lazy = [place for place, source in enumerate(sources) if is_generator(source)]
    if not lazy:
        return _ZIP(c, *sources, strict=strict)
    if len(lazy) > 1 or strict != _NO:
        raise Refusal(_TWO_AT_ONCE, "Wrap one in `list(...)`.")
    endless = Sequence(ZERO, ENDLESS, lambda _: Tuple(()))
    before, after = (
        _ZIP(c, *x) if x else endless for x in (sources[: lazy[0]], sources[lazy[0] + 1 :])
    )
    count = c("min", *(sequences.length(c, sequences.as_sequence(c, x)) for x in (before, after)))
    return c.run(iterators.zipped, before, sources[lazy[0]], after, count, lazy[0] == 0)


def transposed(c: Lowering, rows: Symbol, strict: Symbol = _NO) -> Symbol:
    """`zip(*rows)`, if they are tuples in a list whose length varies."""
    if isinstance(rows, Tuple | Array):
        return _zip(c, *sequences.items_of(c, rows), strict=strict)
    rows = rows if lists.is_list(rows) else c.run(list_algorithms.copied, rows)
    is_fixed = isinstance(rows, OneOf) or lists.fixed_items(c, rows) is not None
    if is_fixed or not isinstance(lists.sample_item(c, rows), Tuple):
        return _zip(c, *sequences.items_of(c, rows), strict=strict)
    problem = "`zip(*rows)` of no rows is not supported, where their number varies"
    c.refuse_unless(c("gt", lists.length(c, rows), 0), problem, "Test for that first.")
    return c.run(iterators.transposed, rows)


@intrinsic(iterators.nth)
def _nth(c: Lowering, sequence: Symbol, place: Symbol) -> Symbol:
    return sequences.nth(c, sequences.as_sequence(c, sequence), as_index(c, place))


@intrinsic(iterators.has_more)
def _has_more(c: Lowering, iterator: Symbol) -> Symbol:
    return Scalar(c("gt", sequences.length(c, sequences.as_sequence(c, iterator)), 0))


@intrinsic(iterators.has_length)
def _has_length(c: Lowering, items: Symbol) -> Symbol:
    return literal(not is_generator(items) and not instances.special(c, items, "__iter__"))


@intrinsic(enumerate)
def _enumerate(c: Lowering, iterable: Symbol, start: Symbol = _ZERO) -> Symbol:
    source = source_of(c, iterable)
    if is_generator(source):
        return c.run(iterators.enumerated, source, as_index(c, start))
    return _ENUMERATE(c, source, start)


@intrinsic(reversed)
def _reversed(c: Lowering, iterable: Symbol, /) -> Symbol:
    if method := instances.special(c, iterable, "__reversed__"):
        return c.invoke(method)
    source = source_of(c, iterable)
    if is_generator(source):
        raise Raises(TypeError, "a generator is not reversible")
    return _REVERSED(c, source)


def applied(c: Lowering, function: Symbol, source: Sequence, starred: bool) -> Sequence:
    """The function is called where the items are taken, but belongs to this place."""
    position = c.position

    def item(k: Value) -> Symbol:
        given = sequences.nth(c, source, k)
        with c.setting(position=position):
            return c.invoke(function, *(sequences.items_of(c, given) if starred else [given]))

    return sequences.derived(sequences.length(c, source), item, "map", source)


@intrinsic(map)
def map_(c: Lowering, function: Symbol, first: Symbol, /, *others: Symbol) -> Symbol:
    source = source_of(c, _zip(c, first, *others) if others else first)
    if isinstance(source, Sequence):
        return applied(c, function, source, starred=bool(others))
    return c.run(iterators.starred if others else iterators.mapped, function, source)


@intrinsic(filter)
def _filter(c: Lowering, function: Symbol, iterable: Symbol, /) -> Symbol:
    return c.run(iterators.filtered, function, source_of(c, iterable))


@intrinsic(iter)
def _iter(c: Lowering, iterable: Symbol, /) -> Symbol:
    if isinstance(iterable, Ref) and iterable.kind == "iterator":
        return iterable
    source = source_of(c, iterable)
    return _iterator(c, source) if isinstance(source, Sequence) else source


@intrinsic(next)
def _next(c: Lowering, iterator: Symbol, default: Symbol | None = None, /) -> Symbol:
    if method := instances.special(c, iterator, "__next__"):
        if default is None:
            return c.invoke(method)
        raise Refusal("`next` of an object, with a default, is not supported", "Use a generator.")
    source = source_of(c, iterator)
    if not isinstance(source, Sequence):
        return c.run(iterators.first, source, *[default] * (default is not None))
    if source.name == "range":
        raise Raises(TypeError, f"{iterator.describe()} is not an iterator")

    def exhausted() -> Symbol:
        if default is None:
            raise Raises(StopIteration, "the iterator is exhausted")
        return default

    has_more = c("gt", sequences.length(c, source), 0)
    return branch(c, has_more, lambda: sequences.nth(c, source, ZERO), exhausted)


@intrinsic(reduce)
def _reduce(c: Lowering, function: Symbol, iterable: Symbol, /, *initial: Symbol) -> Symbol:
    return c.run(iterators.reduce, function, iterable, *initial)
