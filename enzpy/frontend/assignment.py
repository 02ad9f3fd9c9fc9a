"""Assignment, and the other statements that stay on one path."""

import libcst as cst

from enzpy.frontend import boxes, syntax
from enzpy.frontend.branches import branch, condition
from enzpy.frontend.expressions import BINARY, operate, subscript
from enzpy.frontend.lowering import REFUSED, Lowering, Unreachable, lowers
from enzpy.frontend.mixed import in_each_case
from enzpy.frontend.names import bind
from enzpy.frontend.python import objects
from enzpy.library import indexing, messages, operators, sequences
from enzpy.library.convert import present
from enzpy.library.merge import UNBOUND
from enzpy.library.values import EVERYTHING, Array, Refusal, Scalar, Static, Symbol, Tuple


def assign(c: Lowering, target: cst.BaseExpression, value: Symbol) -> None:
    def store() -> bool:
        c.spoiled += value is REFUSED
        if isinstance(target, cst.Name):
            bind(c, syntax.name_of(target), value)
        elif isinstance(target, cst.Subscript):
            container = c.lower(target.value)
            put = objects.set_item if objects.is_object(container) else indexing.set_item
            put(c, container, subscript(c, target), value)
        elif isinstance(target, cst.Tuple | cst.List):
            for element, item in zip(target.elements, _unpacked(c, target, value), strict=True):
                assign(c, element.value, item)
        elif isinstance(target, cst.Attribute) and syntax.name_of(target.attr) == "flat":
            indexing.set_item(c, c.lower(target), EVERYTHING, value)
        elif isinstance(target, cst.Attribute) and syntax.name_of(target.attr) in ("real", "imag"):
            indexing.set_item(c, c.lower(target), Static(Ellipsis), value)
        else:
            raise Refusal(
                "assigning to an attribute is not supported", "Use a variable or an array element."
            )
        return True

    if not c.attempt(store, False):
        names = syntax.assigned_names(cst.AssignTarget(target))  # type: ignore[arg-type]
        c.frame.variables.update(dict.fromkeys(names, REFUSED))


def _unpacked(c: Lowering, target: cst.Tuple | cst.List, value: Symbol) -> list[Symbol]:
    starred = [isinstance(element, cst.StarredElement) for element in target.elements]
    if not any(starred) and objects.is_object(value):
        return objects.unpack(c, value, len(starred))
    if not any(starred):
        return sequences.unpack(c, value, len(starred))
    items, first = sequences.items_of(c, value), starred.index(True)
    last = max(len(items) - (len(starred) - first - 1), first)
    grouped = (*items[:first], Tuple(tuple(items[first:last]), "list"), *items[last:])
    return sequences.unpack(
        c, Tuple(grouped if len(items) >= len(starred) - 1 else ()), len(starred)
    )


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
        if isinstance(old, Tuple) and old.container == "list":
            raise Refusal(
                "changing a list is not supported", "Use a NumPy array, such as `np.zeros(n)`."
            )
        code = BINARY[type(node.operator).__name__.removesuffix("Assign")]
        if isinstance(old, Scalar) and old.places:
            return boxes.updated(c, code, old, operand)
        if not isinstance(old, Array):
            return operate(c, code, old, operand)
        operators.in_place(c, code, old, operand)
        return old

    target, spoiled = node.target, c.spoiled
    if isinstance(target, cst.Subscript):
        container, index = c.lower(target.value), subscript(c, target)
        old = c.attempt(lambda: indexing.get_item(c, container, index), REFUSED, since=spoiled)
        new = updated(old)
        is_view = isinstance(container, Array) and isinstance(old, Array)
        if not is_view or indexing.copies(indexing.parts_of(index)):
            indexing.set_item(c, container, index, new)
    else:
        assign(c, target, c.attempt(lambda: updated(c.lower(target)), REFUSED))


@lowers(cst.Del)
def _delete(c: Lowering, node: cst.Del) -> None:
    target = node.target
    for item in [e.value for e in target.elements] if isinstance(target, cst.Tuple) else [target]:
        if not isinstance(item, cst.Name):
            raise Refusal("`del` of anything but a variable is not supported", "Leave it out.")
        c.lower(item)
        bind(c, syntax.name_of(item), UNBOUND)


@lowers(cst.Expr)
def _expression_statement(c: Lowering, node: cst.Expr) -> None:
    c.discarded = node.value
    c.lower(node.value)


@lowers(cst.Pass, cst.Global)
def _nothing(c: Lowering, node: cst.CSTNode) -> None:
    """`global` has done its work in the function's scope."""


@lowers(cst.Assert)
def _assert(c: Lowering, node: cst.Assert) -> None:
    def fail() -> None:
        args = (c.lower(node.msg),) if node.msg else ()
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
