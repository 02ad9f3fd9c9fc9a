"""Literals, operators, comparisons and subscripts."""

import ast
from dataclasses import replace
from functools import reduce

import libcst as cst
import numpy as np

from enzpy.frontend.branches import branch, condition
from enzpy.frontend.lowering import NO, Lowering, lowers
from enzpy.frontend.names import storable
from enzpy.frontend.python import objects
from enzpy.ir.nodes import FALSE, Const, Value, const
from enzpy.ir.types import BOOL
from enzpy.kinds import LONGEST_SEQUENCE
from enzpy.library import indexing, messages, operators, sequences
from enzpy.library.convert import is_huge, truth
from enzpy.library.registry import call
from enzpy.library.values import (
    NONE,
    Array,
    Handle,
    Number,
    Optional,
    Refusal,
    Scalar,
    Slice,
    Static,
    Symbol,
    Text,
    Tuple,
    is_none,
    known,
    literal,
)

BINARY = {
    "Add": "add",
    "Subtract": "sub",
    "Multiply": "mul",
    "Divide": "div",
    "FloorDivide": "floordiv",
    "Modulo": "mod",
    "Power": "pow",
    "BitAnd": "and",
    "BitOr": "or",
    "BitXor": "xor",
    "LeftShift": "lshift",
    "RightShift": "rshift",
    "MatrixMultiply": "matmul",
}
_UNARY = {cst.Minus: "neg", cst.Plus: "pos", cst.BitInvert: "invert"}
_ORDERINGS = {
    cst.LessThan: "lt",
    cst.LessThanEqual: "le",
    cst.GreaterThan: "gt",
    cst.GreaterThanEqual: "ge",
}


@lowers(cst.Integer, cst.Float, cst.Imaginary, cst.SimpleString)
def _literal(c: Lowering, node: cst.Integer | cst.Float | cst.SimpleString) -> Symbol:
    return literal(node.evaluated_value)


@lowers(cst.Ellipsis)
def _ellipsis(c: Lowering, node: cst.Ellipsis) -> Symbol:
    return Static(Ellipsis)


def _is_text(value: Symbol) -> bool:
    return isinstance(value, Text) or (isinstance(value, Static) and type(value.object) is str)


def _concatenate(left: Symbol, right: Symbol) -> Symbol:
    if isinstance(left, Static) and isinstance(right, Static):
        return Static(left.object + right.object)
    return Text("format", (Static("{}{}"), left, right))


@lowers(cst.ConcatenatedString)
def _concatenated(c: Lowering, node: cst.ConcatenatedString) -> Symbol:
    return _concatenate(c.lower(node.left), c.lower(node.right))


@lowers(cst.FormattedString)
def _formatted(c: Lowering, node: cst.FormattedString) -> Symbol:
    values: list[Symbol] = []

    def escaped(text: str) -> str:
        return text.replace("{", "{{").replace("}", "}}")

    def render(part: cst.BaseFormattedStringContent) -> str:
        if isinstance(part, cst.FormattedStringText):  # Python's parser knows the escapes
            parsed = ast.parse(f"{node.start}{part.value}.{node.end}", mode="eval").body
            return escaped("".join(piece.value for piece in parsed.values)[:-1])  # type: ignore[attr-defined]
        assert isinstance(part, cst.FormattedStringExpression)
        values.append(c.lower(part.expression))
        conversion, label = part.conversion, ""
        if part.equal:
            shown = (
                part.whitespace_before_expression,
                part.expression,
                part.whitespace_after_expression,
                part.equal,
            )
            label = escaped("".join(map(cst.Module(()).code_for_node, shown)))
            conversion = conversion or ("r" if part.format_spec is None else None)
        spec = "".join(map(render, part.format_spec or ()))
        return label + "{" + (f"!{conversion}" if conversion else "") + (spec and f":{spec}") + "}"

    pattern = "".join(map(render, node.parts))
    return messages.text(c, "format", (Static(pattern), *values))


@lowers(cst.Tuple, cst.List)
def _display(c: Lowering, node: cst.Tuple | cst.List) -> Symbol:
    items: list[Symbol] = []
    for element in node.elements:
        value = c.lower(element.value)
        starred = isinstance(element, cst.StarredElement)
        items += sequences.items_of(c, value) if starred else [storable(c, value)]
    return Tuple(tuple(items), "list" if isinstance(node, cst.List) else "tuple")


@lowers(cst.UnaryOperation)
def _unary(c: Lowering, node: cst.UnaryOperation) -> Symbol:
    if isinstance(node.operator, cst.Not):
        return Scalar(condition(c, node))
    return operators.unary(c, _UNARY[type(node.operator)], c.lower(node.expression))


@lowers(cst.BinaryOperation)
def _binary(c: Lowering, node: cst.BinaryOperation) -> Symbol:
    return operate(c, BINARY[type(node.operator).__name__], c.lower(node.left), c.lower(node.right))


def operate(c: Lowering, code: str, left: Symbol, right: Symbol) -> Symbol:
    if code == "mod" and _is_text(left):
        return messages.text(c, "%", (left, right))
    if code == "add" and _is_text(left) and _is_text(right):
        return _concatenate(left, right)
    if code == "add" and isinstance(left, Tuple) and isinstance(right, Tuple):
        return Tuple(left.items + right.items, "list" if left.container == "list" else "tuple")
    for repeated, count in ((left, right), (right, left)):
        if code == "mul" and isinstance(count, Scalar) and count.weak and not count.type.is_float:
            if isinstance(repeated, Static) and type(repeated.object) is str:
                return Static(repeated.object * min(known(c, count, "this count"), 10_000))
            if isinstance(repeated, Tuple):
                if repeated.container == "list" and not isinstance(count.value, Const):
                    problem = "repeating a list a computed number of times is not supported"
                    raise Refusal(problem, "Use `np.zeros` or `np.full`.")
                c.limit(
                    known(c, count, "this count") * len(repeated.items),
                    LONGEST_SEQUENCE,
                    "items in a tuple",
                )
                container = "list" if repeated.container == "list" else "tuple"
                return Tuple(repeated.items * known(c, count, "this count"), container)
    return operators.binary(c, code, left, right)


@lowers(cst.Comparison)
def _comparison(c: Lowering, node: cst.Comparison) -> Symbol:
    def chain(left: Symbol, number: int) -> Symbol:
        link = node.comparisons[number]
        right = c.lower(link.comparator)
        result = _compare(c, link.operator, left, right)
        if number + 1 == len(node.comparisons):
            return result
        failed = replace(result, value=FALSE) if isinstance(result, Scalar) else result
        return branch(c, truth(c, result), lambda: chain(right, number + 1), lambda: failed)

    return chain(c.lower(node.left), 0)


def _compare(c: Lowering, operator: cst.BaseCompOp, left: Symbol, right: Symbol) -> Symbol:
    if type(operator) in _ORDERINGS:
        return operators.binary(c, _ORDERINGS[type(operator)], left, right)
    if isinstance(operator, cst.Equal | cst.NotEqual) and operators.on_arrays(left, right):
        if is_none(left) or is_none(right):
            raise Refusal("comparing an array with None is not supported", "Write `is None`.")
        return operators.binary(c, "eq" if isinstance(operator, cst.Equal) else "ne", left, right)
    if isinstance(operator, cst.Is | cst.IsNot):
        result = Scalar(_identical(c, left, right))
    elif isinstance(operator, cst.In | cst.NotIn) and objects.is_object(right):
        result = objects.ask(c, "contains", right, left)
    elif isinstance(operator, cst.In | cst.NotIn) and isinstance(right, Array):
        result = Scalar(call(c, np.any, call(c, np.equal, left, right)).value)
    elif isinstance(operator, cst.In | cst.NotIn):
        matches = [_equal(c, left, item).value for item in sequences.items_of(c, right)]
        result = Scalar(reduce(lambda a, b: c("or", a, b), matches or [FALSE]))
    elif isinstance(operator, cst.NotEqual) and _is_number(left) and _is_number(right):
        return _numeric(c, "ne", left, right)
    else:
        result = _equal(c, left, right)
    negated = isinstance(operator, cst.IsNot | cst.NotIn | cst.NotEqual)
    return Scalar(c("not", result.value), result.weak) if negated else result


def _is_number(value: Symbol) -> bool:
    return isinstance(value, Scalar | Number | Array) or is_huge(value)


def _numeric(c: Lowering, code: str, left: Symbol, right: Symbol) -> Scalar:
    result = operators.binary(c, code, left, right)
    return result if isinstance(result, Scalar) else Scalar(truth(c, result))


def _is_pinned(value: Symbol) -> bool:
    """Whether every later call will see this very object, or an equal one."""
    return isinstance(value, Static) and value.path is None


def _equal(c: Lowering, left: Symbol, right: Symbol) -> Scalar:
    if _is_number(left) and _is_number(right):
        return _numeric(c, "eq", left, right)
    if isinstance(left, Handle) or isinstance(right, Handle):
        return objects.ask(c, "eq", left, right)
    if isinstance(left, Tuple) and isinstance(right, Tuple):
        alike = len(left.items) == len(right.items) and (left.container == "list") == (
            right.container == "list"
        )
        pairs = zip(left.items, right.items, strict=True) if alike else ()
        return Scalar(c.all([const(alike, BOOL), *(_equal(c, a, b).value for a, b in pairs)]))
    for one, other in ((left, right), (right, left)):
        if is_none(one) and not isinstance(other, Array):
            return Scalar(_identical(c, one, other))
        if isinstance(one, Optional) and isinstance(other, Scalar):
            return Scalar(c("and", one.present, _equal(c, one.value, other).value))
        if (
            isinstance(one, Static)
            and type(one.object) is str
            and isinstance(other, Scalar | Tuple)
        ):
            return NO
    if (
        isinstance(left, Static)
        and isinstance(right, Static)
        and _is_pinned(left)
        and _is_pinned(right)
    ):
        return Scalar(const(bool(left.object == right.object), BOOL))
    raise Refusal(
        f"comparing {left.describe()} with {right.describe()} is not supported",
        "Compare numbers or strings.",
    )


def _identical(c: Lowering, left: Symbol, right: Symbol) -> Value:
    if any(isinstance(x.value if isinstance(x, Optional) else x, Handle) for x in (left, right)):
        return objects.ask(c, "is_", left, right).value
    for one, other in ((left, right), (right, left)):
        if is_none(one):
            return (
                c("not", other.present)
                if isinstance(other, Optional)
                else const(is_none(other), BOOL)
            )
        if one in (literal(True), literal(False)) and isinstance(other, Scalar):
            is_bool = other.weak and other.type == BOOL
            return _numeric(c, "eq", one, other).value if is_bool else FALSE
    if (
        isinstance(left, Static)
        and isinstance(right, Static)
        and _is_pinned(left)
        and _is_pinned(right)
    ):
        return const(left.object is right.object, BOOL)
    raise Refusal(
        "`is` works only with None, True and False", "Compare values with `==`, or pass a flag."
    )


def subscript(c: Lowering, node: cst.Subscript) -> Symbol:
    parts: list[Symbol] = []
    for element in node.slice:
        cut = element.slice
        if isinstance(cut, cst.Slice):
            parts.append(
                Slice(*(c.lower(x) if x else NONE for x in (cut.lower, cut.upper, cut.step)))
            )
        else:
            assert isinstance(cut, cst.Index)
            value = c.lower(cut.value)
            parts += sequences.items_of(c, value) if cut.star else [value]
    alone = len(node.slice) == len(parts) == 1 and not isinstance(node.slice[0].comma, cst.Comma)
    return parts[0] if alone else Tuple(tuple(parts))


@lowers(cst.Subscript)
def _subscript(c: Lowering, node: cst.Subscript) -> Symbol:
    container = c.lower(node.value)
    get = objects.get_item if objects.is_object(container) else indexing.get_item
    return get(c, container, subscript(c, node))
