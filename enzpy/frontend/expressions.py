"""Literals, operators, comparisons and subscripts."""

import ast
from dataclasses import replace
from itertools import takewhile

import libcst as cst

from enzpy.frontend.branches import branch, condition
from enzpy.frontend.lowering import Lowering, lowers
from enzpy.frontend.objects import (
    comparing,
    dict_methods,
    dicts,
    list_methods,
    lists,
    operators,
    snapshots,
    subscripts,
)
from enzpy.frontend.objects.iteration import storable
from enzpy.ir.nodes import FALSE
from enzpy.library import messages, sequences
from enzpy.library.values import NONE, Scalar, Slice, Static, Symbol, Tuple, literal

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
_COMPARISONS = {
    cst.Equal: "eq",
    cst.NotEqual: "ne",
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


@lowers(cst.ConcatenatedString)
def _concatenated(c: Lowering, node: cst.ConcatenatedString) -> Symbol:
    return operators.concatenate(c.lower(node.left), c.lower(node.right))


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
        values.append(snapshots.for_message(c, c.lower(part.expression)))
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


@lowers(cst.Tuple)
def _tuple(c: Lowering, node: cst.Tuple) -> Symbol:
    items: list[Symbol] = []
    for element in node.elements:
        value = c.lower(element.value)
        starred = isinstance(element, cst.StarredElement)
        items += sequences.items_of(c, value) if starred else [storable(c, value)]
    return Tuple(tuple(items))


@lowers(cst.List, cst.Set)
def _list(c: Lowering, node: cst.List | cst.Set) -> Symbol:
    starred = [isinstance(element, cst.StarredElement) for element in node.elements]
    plain = [*starred, True].index(True)
    items = [storable(c, c.lower(element.value)) for element in node.elements[:plain]]
    if isinstance(node, cst.Set) and plain == len(starred):
        return dicts.new(c, "set", [(item, NONE) for item in items])
    made = lists.new(c, items)
    for element, is_starred in zip(node.elements[plain:], starred[plain:], strict=True):
        value = c.lower(element.value)
        list_methods.extend(c, made, value if is_starred else Tuple((storable(c, value),)))
    return made if isinstance(node, cst.List) else dict_methods.make_set(c, made)


@lowers(cst.Dict)
def _dict(c: Lowering, node: cst.Dict) -> Symbol:
    def pair(element: cst.DictElement) -> tuple[Symbol, Symbol]:
        return c.lower(element.key), storable(c, c.lower(element.value))

    plain = list(takewhile(lambda x: isinstance(x, cst.DictElement), node.elements))
    made = dicts.new(c, "dict", list(map(pair, plain)))  # type: ignore[arg-type]
    for element in node.elements[len(plain) :]:
        if isinstance(element, cst.DictElement):
            dicts.put(c, made, *pair(element))
        else:
            dict_methods.update(c, made, c.lower(element.value))
    return made


@lowers(cst.UnaryOperation)
def _unary(c: Lowering, node: cst.UnaryOperation) -> Symbol:
    if isinstance(node.operator, cst.Not):
        return Scalar(condition(c, node))
    return operators.unary(c, _UNARY[type(node.operator)], c.lower(node.expression))


@lowers(cst.BinaryOperation)
def _binary(c: Lowering, node: cst.BinaryOperation) -> Symbol:
    code = BINARY[type(node.operator).__name__]
    return operators.binary(c, code, c.lower(node.left), c.lower(node.right))


@lowers(cst.Comparison)
def _comparison(c: Lowering, node: cst.Comparison) -> Symbol:
    def chain(left: Symbol, number: int) -> Symbol:
        link = node.comparisons[number]
        right = c.lower(link.comparator)
        result = _compare(c, link.operator, left, right)
        if number + 1 == len(node.comparisons):
            return result
        failed = replace(result, value=FALSE) if isinstance(result, Scalar) else result
        return branch(c, c.truth(result), lambda: chain(right, number + 1), lambda: failed)

    return chain(c.lower(node.left), 0)


def _compare(c: Lowering, operator: cst.BaseCompOp, left: Symbol, right: Symbol) -> Symbol:
    if type(operator) in _COMPARISONS:
        return comparing.compare(c, _COMPARISONS[type(operator)], left, right)
    if isinstance(operator, cst.Is | cst.IsNot):
        result = comparing.identical(c, left, right)
    else:
        result = comparing.contains(c, right, left)
    return Scalar(c("not", result) if isinstance(operator, cst.IsNot | cst.NotIn) else result)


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
    return subscripts.get_item(c, c.lower(node.value), subscript(c, node))
