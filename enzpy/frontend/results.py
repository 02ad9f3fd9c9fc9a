"""What the function returns: its form for the API, and its leaves for compiled code."""

from enum import Enum

from numpy.lib import recfunctions

from enzpy import interface, limits
from enzpy.data import structures
from enzpy.data.kinds import ArrayKind, ScalarKind
from enzpy.frontend.lowering import REFUSED, Lowering
from enzpy.frontend.objects import dicts, keys, lists, snapshots, sparse
from enzpy.interface import Constant, Either, Named, NumberKind, Result, Rows
from enzpy.ir.nodes import ZERO, Value
from enzpy.ir.types import element_of
from enzpy.library import storing, views
from enzpy.library.convert import as_scalar, present
from enzpy.library.references import OneOf, Structured
from enzpy.library.values import (
    Array,
    Handle,
    Number,
    Optional,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Text,
    Tuple,
    Undecided,
)

_NAMESPACE = (("library", "types:SimpleNamespace"),)
_RAGGED = "the arrays or lists in this list differ in length, which a result may not"


def result_of(c: Lowering, value: Symbol, yields: list[Value], is_row: bool = False) -> Result:
    value = snapshots.whole(c, value, lambda part: None if part is value else part)
    if isinstance(value, Optional):
        advice = "Return a value of one type on every path."
        c.refuse_unless(
            value.present, "the function returned None on the path that it took", advice
        )
        return result_of(c, value.value, yields, is_row)
    if isinstance(value, Scalar) and value.is_boxed:
        return result_of(c, storing.to_array(c, value), yields)
    if isinstance(value, Scalar) or (isinstance(value, Number) and is_row):
        number = as_scalar(c, value)
        yields.append(number.value)
        return ScalarKind(number.type.name, number.weak)
    if isinstance(value, Number):
        yields += [value.real, value.is_int, value.integer]
        return NumberKind()
    if isinstance(value, Array):
        is_whole = value.starts is None and not value.frozen
        yields.append(value.buffer if is_whole else views.copied(c, value).buffer)
        return ArrayKind(value.element.name, value.rank)
    if isinstance(value, Tuple):
        with c.setting(branch_depth=c.branch_depth + 1):
            c.limit(
                c.branch_depth, limits.RESULT_DEPTH, "levels in its result, which may hold itself"
            )
            items = tuple(result_of(c, item, yields, is_row) for item in value.items)
        container = "tuple" if value.fields else value.container
        cls = Named(value.cls.path or _NAMESPACE) if value.cls else None
        return interface.Sequence(items, container, tuple(_constant(c, x) for x in value.keys), cls)
    if isinstance(value, Structured):
        items = tuple(result_of(c, part, yields) for part in value.parts)
        described = (
            Constant(repr(recfunctions.repack_fields(value.dtype, recurse=True).descr)),
            Constant(value.rank),
        )
        return interface.Sequence(items, "structured", described)
    if sparse.is_matrix(value) and not is_row:
        # A tangent needs a place for an entry that is zero only at this point.
        name, parts = sparse.parts(c, value, keeps_zeros="forward" in c.modes)
        items = tuple(result_of(c, part, yields) for part in parts)
        return interface.Sequence(items, "sparse", (Constant(name),))
    if lists.is_list(value):
        return _rows(c, value, yields)
    if dicts.is_table(value):
        items = tuple(result_of(c, dicts.list_of(c, value, x), yields) for x in ("keys", "values"))
        return interface.Sequence(items, f"{dicts.kind_of(value)} table")
    if isinstance(value, OneOf) and all(isinstance(x, Static) for x in value.options):
        yields.append(value.index)
        return Either(tuple(_constant(c, option) for option in value.options))
    if isinstance(value, Static | Text):
        return _constant(c, keys.as_string(c, value))
    c.spoiled += value is REFUSED
    if isinstance(value, Handle):  # the call is the line to change, not the `def`
        c.position = value.maker.position or c.position
    raise _refusal(present(c, value))


def _refusal(value: Symbol) -> Refusal:
    return Refusal(
        f"returning {value.describe()} is not supported",
        "Return numbers and arrays, or tuples, lists, dicts and objects of those.",
    )


def _constant(c: Lowering, value: Symbol) -> Constant | Named:
    held = keys.python_value(value)
    if isinstance(value, Static) and value.path and isinstance(held, Enum | type):
        return Named(value.path)
    if not structures.is_literal(held):
        raise _refusal(value)
    return Constant(held)


def _rows(c: Lowering, items: Symbol, yields: list[Value]) -> Result:
    """Each leaf of the items goes in an array, whose shape the first item gives."""
    count, leaves = lists.length(c, items), list[Value]()
    if lists.sample_item(c, items) is None:
        return interface.Sequence((), "list")
    first = c.branch(c("gt", count, 0))
    with c.inside(first.blocks[0]):
        item = result_of(c, lists.get(c, items, ZERO), leaves, is_row=True)
        shapes = [c.shape(leaf) if leaf.is_buffer else [] for leaf in leaves]
    if not leaves:
        raise Undecided(
            "returning a list of constants whose length varies is not supported",
            "Return their count.",
            *lists.cures_for_length(items),
        )
    columns = [
        views.allocate(c, element_of(leaf.type), [count, *(first.merge(n, ZERO) for n in shape)])
        for leaf, shape in zip(leaves, shapes, strict=True)
    ]
    loop, leaves = c.for_loop(ZERO, count), []
    with c.inside(loop.body):
        result_of(c, lists.get(c, items, loop.counter), leaves, is_row=True)
        for column, leaf in zip(columns, leaves, strict=True):
            shape = c.shape(leaf) if leaf.is_buffer else []
            is_alike = c.all([c("eq", *pair) for pair in zip(shape, column.shape[1:], strict=True)])
            c.refuse_unless(is_alike, _RAGGED, "Pad them, or concatenate them.")
            with c.nest(column.shape[1:]) as index:
                views.write(
                    c,
                    column,
                    [loop.counter, *index],
                    c.load(leaf, index) if leaf.is_buffer else leaf,
                )
    yields += [column.buffer for column in columns]
    return Rows(item)
