"""Assignment, and the other statements that stay on one path."""

import libcst as cst

from enzpy.frontend import boxes, names, syntax
from enzpy.frontend.branches import branch, condition
from enzpy.frontend.expressions import BINARY, subscript
from enzpy.frontend.lowering import REFUSED, Lowering, Unreachable, lowers
from enzpy.frontend.mixed import in_each_case
from enzpy.frontend.names import bind
from enzpy.frontend.objects import list_methods, lists, operators, subscripts
from enzpy.frontend.objects.iteration import storable
from enzpy.frontend.objects.snapshots import for_message, plain
from enzpy.frontend.python import objects
from enzpy.library import indexing, messages, sequences
from enzpy.library.convert import present
from enzpy.library.references import UNBOUND
from enzpy.library.values import (
    NONE,
    Array,
    Refusal,
    Scalar,
    Slice,
    Static,
    Symbol,
    literal,
)


def assign(c: Lowering, target: cst.BaseExpression, value: Symbol) -> None:
    def store() -> bool:
        c.spoiled += value is REFUSED
        if isinstance(target, cst.Name):
            bind(c, syntax.name_of(target), value)
        elif isinstance(target, cst.Subscript):
            subscripts.set_item(c, c.lower(target.value), subscript(c, target), storable(c, value))
        elif isinstance(target, cst.Tuple | cst.List):
            with c.setting(node=target):
                items = _unpacked(c, target, value)
            for element, item in zip(target.elements, items, strict=True):
                assign(c, element.value, item)
        else:
            assert isinstance(target, cst.Attribute)
            names.set_attribute(c, c.lower(target.value), names.attribute_name(c, target), value)
        return True

    if not c.attempt(store, False):
        lost = syntax.assigned_names(cst.AssignTarget(target))  # type: ignore[arg-type]
        c.frame.variables.update(dict.fromkeys(lost, REFUSED))


def _unpacked(c: Lowering, target: cst.Tuple | cst.List, value: Symbol) -> list[Symbol]:
    starred = [isinstance(element, cst.StarredElement) for element in target.elements]
    if not any(starred) and objects.is_object(value):
        return objects.unpack(c, value, len(starred))
    if not any(starred):
        return sequences.unpack(c, value, len(starred))
    whole, before = list_methods.made_from(c, value), starred.index(True)
    after = len(starred) - before - 1
    is_enough = c("ge", lists.length(c, whole), before + after)
    c.raise_unless(is_enough, ValueError, "not enough values to unpack")
    middle = Slice(literal(before), literal(-after) if after else NONE, NONE)
    places = [*map(literal, range(before)), middle, *map(literal, range(-after, 0))]
    return [list_methods.get_item(c, whole, place) for place in places]


@lowers(cst.Assign)
@in_each_case
def _assign(c: Lowering, node: cst.Assign) -> None:
    value = c.lower(node.value)
    for target in node.targets:
        assign(c, target.target, value)


@lowers(cst.AnnAssign, cst.NamedExpr)
def _assign_one(c: Lowering, node: cst.AnnAssign | cst.NamedExpr) -> Symbol | None:
    if node.value is None:
        return None
    value = c.lower(node.value)
    assign(c, node.target, value)
    return value


@lowers(cst.AugAssign)
@in_each_case
def _augmented(c: Lowering, node: cst.AugAssign) -> None:
    def updated(old: Symbol) -> Symbol:
        old, operand = present(c, old), c.lower(node.value)
        code = BINARY[type(node.operator).__name__.removesuffix("Assign")]
        if isinstance(old, Scalar) and old.places:
            return boxes.updated(c, code, old, operand)
        return operators.in_place(c, code, old, operand)

    target, spoiled = node.target, c.spoiled
    if isinstance(target, cst.Subscript):
        container, index = c.lower(target.value), subscript(c, target)
        old = c.attempt(lambda: subscripts.get_item(c, container, index), REFUSED, since=spoiled)
        new = updated(old)
        is_view = isinstance(container, Array) and isinstance(old, Array)
        if not is_view or indexing.copies(indexing.parts_of(plain(c, index))):
            subscripts.set_item(c, container, index, new)
    elif isinstance(target, cst.Attribute):
        owner, name = c.lower(target.value), names.attribute_name(c, target)
        old = c.attempt(lambda: names.attribute_of(c, owner, name), REFUSED, since=spoiled)
        names.set_attribute(c, owner, name, updated(old))
    else:
        assign(c, target, c.attempt(lambda: updated(c.lower(target)), REFUSED))


@lowers(cst.Del)
def _delete(c: Lowering, node: cst.Del) -> None:
    target = node.target
    for item in [e.value for e in target.elements] if isinstance(target, cst.Tuple) else [target]:
        if isinstance(item, cst.Subscript):
            subscripts.delete_item(c, c.lower(item.value), subscript(c, item))
        elif isinstance(item, cst.Name | cst.Attribute):
            c.lower(item)
            assign(c, item, UNBOUND)
        else:
            raise Refusal("this form of `del` is not supported", "Delete each by itself.")


@lowers(cst.Expr)
def _expression_statement(c: Lowering, node: cst.Expr) -> None:
    c.discarded = node.value
    c.lower(node.value)


@lowers(cst.Pass, cst.Global, cst.Nonlocal)
def _nothing(c: Lowering, node: cst.CSTNode) -> None:
    """`global` and `nonlocal` have done their work in the function's scope."""


@lowers(cst.Assert)
def _assert(c: Lowering, node: cst.Assert) -> None:
    def fail() -> None:
        args = (for_message(c, c.lower(node.msg)),) if node.msg else ()
        _throw(c, messages.Raisable(Static(AssertionError), args, {}))

    if __debug__:
        branch(c, c("not", condition(c, node.test)), fail, lambda: None)


@lowers(cst.Raise)
def _raise(c: Lowering, node: cst.Raise) -> None:
    if node.exc is None:
        raise Refusal("a bare `raise` is not supported", "Name the exception.")
    _throw(c, c.lower(node.exc))


def _throw(c: Lowering, exception: Symbol) -> None:
    c.attempt(lambda: None if exception is REFUSED else messages.throw(c, exception), None)
    raise Unreachable
