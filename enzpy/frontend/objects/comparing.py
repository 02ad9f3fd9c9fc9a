"""`==`, `<` and their kin, `is` and `in`."""

import operator
from collections.abc import Callable
from enum import Enum
from functools import partial, reduce

import numpy as np

from enzpy.frontend.branches import branch, each_case, each_pair
from enzpy.frontend.heap.lessons import cure, pooling
from enzpy.frontend.lowering import NO, YES, Lowering
from enzpy.frontend.objects import dicts, fields, instances, keys, lists, snapshots
from enzpy.frontend.objects.operators import by_methods, for_numpy
from enzpy.frontend.python import mpi, objects
from enzpy.ir.nodes import FALSE, TRUE, Value, const
from enzpy.ir.types import BOOL
from enzpy.library import operators
from enzpy.library.algorithms import lists as list_algorithms
from enzpy.library.algorithms import tables
from enzpy.library.convert import is_huge, present, truth
from enzpy.library.merge import pick
from enzpy.library.references import OneOf, Packed, Ref, Row
from enzpy.library.registry import call
from enzpy.library.values import (
    NONE,
    Array,
    Handle,
    Number,
    Optional,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Text,
    Tuple,
    Undecided,
    is_none,
    literal,
)

_REFLECTED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


def _flag(answer: bool) -> Value:
    return const(answer, BOOL)


def _is_number(value: Symbol) -> bool:
    return isinstance(value, Scalar | Number | Array) or is_huge(value)


def _is_pinned(value: Symbol) -> bool:
    """Whether every later call will see this very object, or an equal one."""
    return isinstance(value, Static) and (
        value.path is None or isinstance(value.object, type | Enum)
    )


def _is_string(value: Symbol) -> bool:
    return isinstance(value, Static) and type(value.object) is str


def compare(c: Lowering, code: str, left: Symbol, right: Symbol) -> Symbol:
    if not _is_number(left) or not _is_number(right):
        left, right = keys.as_string(c, left), keys.as_string(c, right)
        if found := _of_choices(c, code, left, right) or by_methods(
            c, code, _REFLECTED[code], left, right
        ):
            return found
        if code == "ne" and (found := by_methods(c, "eq", "eq", left, right)):
            return Scalar(c("not", c.truth(found)))
        left, right = for_numpy(c, snapshots.as_number(c, left), snapshots.as_number(c, right))
    if operators.on_arrays(left, right) and (is_none(left) or is_none(right)):
        raise Refusal("comparing an array with None is not supported", "Write `is None`.")
    if operators.on_arrays(left, right) or (_is_number(left) and _is_number(right)):
        return operators.binary(c, code, left, right)
    if code not in ("eq", "ne"):
        return _ordered(c, code, present(c, left), present(c, right))
    same = _equal(c, left, right)
    return Scalar(same if code == "eq" else c("not", same))


def _of_choices(c: Lowering, code: str, left: Symbol, right: Symbol) -> Symbol | None:
    sides = [x.options if isinstance(x, OneOf) else (x,) for x in (left, right)]
    if len(sides[0]) == len(sides[1]) == 1:
        return None
    if all(map(_is_string, (*sides[0], *sides[1]))):  # by their ranks, with no branch for each pair
        ranks = sorted({keys.python_value(x) for side in sides for x in side})
        numbers = [
            pick(
                c,
                getattr(x, "index", const(0)),
                [literal(ranks.index(keys.python_value(y))) for y in side],
            )
            for x, side in zip((left, right), sides, strict=True)
        ]
        return operators.binary(c, code, *numbers)
    return each_pair(c, left, right, partial(compare, c, code))


def _are_sequences(left: Symbol, right: Symbol) -> bool:
    both = (left, right)
    return all(isinstance(x, Tuple) for x in both) or all(map(lists.is_list, both))


def _ordered(c: Lowering, code: str, left: Symbol, right: Symbol) -> Symbol:
    found = _of_choices(c, code, left, right) or by_methods(c, code, _REFLECTED[code], left, right)
    if found:
        return found
    if _is_string(left) and _is_string(right):
        return literal(getattr(operator, code)(*map(keys.python_value, (left, right))))
    first, second = (left, right) if code[0] == "l" else (right, left)
    if _are_sequences(left, right):
        return c.run(list_algorithms.precedes, first, second, code[1] == "e")
    if dicts.kind_of(left) == dicts.kind_of(right) == "set":
        return c.run(tables.issubset if code[1] == "e" else tables.is_proper_subset, first, second)
    return operators.binary(c, code, left, right)


def _if_present(
    c: Lowering, one: Optional, other: Symbol, test: Callable[[Symbol, Symbol], Value]
) -> Value:
    arms = (lambda: Scalar(test(one.value, other)), lambda: Scalar(identical(c, NONE, other)))
    return c.truth(branch(c, one.present, *arms))


def _equal(c: Lowering, left: Symbol, right: Symbol) -> Value:
    def alike(a: Symbol, b: Symbol) -> Value:
        return c.truth(compare(c, "eq", a, b))

    if isinstance(left, Handle) or isinstance(right, Handle):
        return objects.ask(c, "eq", left, right).value
    for one, other in ((left, right), (right, left)):
        if is_none(one):
            return identical(c, one, other)
        if isinstance(one, Optional):
            return _if_present(c, one, other, alike)
    if (same := mpi.are_one_communicator(c, left, right)) is not None:
        return same
    if isinstance(left, Tuple) and isinstance(right, Tuple):
        is_alike = len(left.items) == len(right.items)
        pairs = zip(left.items, right.items, strict=True) if is_alike else ()
        return c.all([_flag(is_alike), *(alike(a, b) for a, b in pairs)])
    if _are_sequences(left, right):
        return c.truth(c.run(list_algorithms.equal, left, right))
    if (kind := dicts.kind_of(left)) and kind == dicts.kind_of(right):
        return c.truth(c.run(tables.equal if kind == "dict" else tables.equal_sets, left, right))
    if _is_pinned(left) and _is_pinned(right):
        return _flag(bool(keys.python_value(left) == keys.python_value(right)))
    if (
        any(isinstance(x, Ref | Row | Packed) for x in (left, right))
        and not objects.is_object(left)
        and not objects.is_object(right)
    ):
        return identical(c, left, right)
    for one, other in ((left, right), (right, left)):
        if (_is_pinned(one) and isinstance(other, Scalar | Tuple | Static)) or (
            isinstance(one, Tuple) and isinstance(other, Scalar)
        ):
            return FALSE
    raise Refusal(
        f"comparing {left.describe()} with {right.describe()} is not supported",
        "Compare numbers or strings.",
    )


def identical(c: Lowering, left: Symbol, right: Symbol) -> Value:
    if any(isinstance(x.value if isinstance(x, Optional) else x, Handle) for x in (left, right)):
        return objects.ask(c, "is_", left, right).value
    for one, other in ((left, right), (right, left)):
        if is_none(one):
            return c("not", other.present) if isinstance(other, Optional) else _flag(is_none(other))
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Optional):
            return _if_present(c, one, other, partial(identical, c))
        if isinstance(one, OneOf):
            return c.truth(each_case(c, one, lambda x, y=other: Scalar(identical(c, x, y))))  # type: ignore[misc]
        if one in (YES, NO) and isinstance(other, Scalar):
            is_bool = other.weak and other.type == BOOL
            return truth(c, operators.binary(c, "eq", one, other)) if is_bool else FALSE
    if isinstance(left, Static) and isinstance(right, Static):
        if left == right or _is_pinned(left) or _is_pinned(right):
            return _flag(left.object is right.object or left == right)
    elif isinstance(left, Ref | Row | Packed) or isinstance(right, Ref | Row | Packed):
        return _same_object(c, left, right)
    elif (
        (_is_pinned(left) or _is_pinned(right))
        and not objects.is_object(left)
        and not objects.is_object(right)
    ):
        return FALSE
    raise Refusal(
        f"`is` of {left.describe()} and {right.describe()} is not supported",
        "Compare values with `==`, or pass a flag.",
    )


def _same_object(c: Lowering, left: Symbol, right: Symbol) -> Value:
    problem, advice = "enzpy cannot tell whether these are one object", "Compare indices or names."
    if left is right:
        return TRUE
    if objects.is_object(left) or objects.is_object(right):
        raise Refusal(problem, advice)
    if fields.kind_of(left) != fields.kind_of(right) or instances.class_of(
        c, left
    ) != instances.class_of(c, right):
        return FALSE
    if packed := [x for x in (left, right) if isinstance(x, Packed)]:
        if (
            len(packed) == 2
            and packed[0].path == packed[1].path
            and packed[0].route == packed[1].route
            and len(packed[0].parts) == 1
        ):
            c.compared_routes.add((packed[0].path, packed[0].route))
            return c.truth(operators.binary(c, "eq", packed[0].parts[0], packed[1].parts[0]))
        raise Undecided(problem, advice, cure("unpacked", packed[0].path))
    if isinstance(left, Row) and isinstance(right, Row):
        return c("eq", left.place, right.place) if left.family == right.family else FALSE
    refs = [x for x in (left, right) if isinstance(x, Ref)]
    if any(x.sealed for x in refs):
        raise Undecided(problem, advice)
    if len(refs) == 2 and refs[1] in c.heap.relatives(refs[0]):
        originals = [cure("apart", *x.sites) for x in refs if not x.is_copy]
        raise Undecided(problem, advice, *originals, pooling(refs[0].sites | refs[1].sites))
    c.compared.update(x for x in refs if x.path)
    return FALSE


def contains(c: Lowering, container: Symbol, item: Symbol) -> Value:
    if objects.is_object(container):
        return objects.ask(c, "contains", container, item).value
    container = present(c, container)
    if isinstance(container, dicts.View) and container.of == "keys":
        container = container.parts[0]
    if dicts.kind_of(container):
        return dicts.contains(c, container, item)
    if isinstance(container, OneOf):
        return c.truth(each_case(c, container, lambda option: Scalar(contains(c, option, item))))
    if method := instances.special(c, container, "__contains__"):
        return c.truth(c.invoke(method, item))
    if isinstance(container, Array):
        return call(c, np.any, call(c, np.equal, snapshots.plain(c, item), container)).value
    if _is_string(container) or isinstance(container, Text):
        if isinstance(item, OneOf):
            return c.truth(
                each_case(c, item, lambda option: Scalar(contains(c, container, option)))
            )
        whole, part = (keys.python_value(keys.as_string(c, c.sound(x))) for x in (container, item))
        if type(part) is not str:
            raise Raises(TypeError, "'in <string>' requires string as left operand")
        return _flag(part in whole)
    known = container.items if isinstance(container, Tuple) else None
    known = lists.fixed_items(c, container) if lists.is_list(container) else known
    if known is None:
        return c.truth(c.run(list_algorithms.contains, container, item))
    matches = [c.truth(compare(c, "eq", item, each)) for each in known]
    return reduce(lambda a, b: c("or", a, b), matches or [FALSE])
