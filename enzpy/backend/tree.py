"""Short constructors for libcst nodes, and names that cannot collide."""

import builtins
import keyword
import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import libcst as cst

Statement = cst.SimpleStatementLine | cst.BaseCompoundStatement
CONDITIONAL, NOT, COMPARISON, UNARY, POWER, ATOM = 0, 1, 2, 9, 10, 11
_BINARY: dict[str, tuple[Any, int]] = {
    "or": (cst.BitOr(), 3),
    "xor": (cst.BitXor(), 4),
    "and": (cst.BitAnd(), 5),
    "lshift": (cst.LeftShift(), 6),
    "rshift": (cst.RightShift(), 6),
    "add": (cst.Add(), 7),
    "sub": (cst.Subtract(), 7),
    "mul": (cst.Multiply(), 8),
    "div": (cst.Divide(), 8),
    "floordiv": (cst.FloorDivide(), 8),
    "mod": (cst.Modulo(), 8),
    "pow": (cst.Power(), POWER),
    "lt": (cst.LessThan(), COMPARISON),
    "le": (cst.LessThanEqual(), COMPARISON),
    "gt": (cst.GreaterThan(), COMPARISON),
    "ge": (cst.GreaterThanEqual(), COMPARISON),
    "eq": (cst.Equal(), COMPARISON),
    "ne": (cst.NotEqual(), COMPARISON),
}
_UNARY: dict[str, Any] = {"neg": cst.Minus(), "invert": cst.BitInvert(), "not": cst.Not()}
OPERATORS = frozenset([*_BINARY, *_UNARY])
TIGHT_EQUAL = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))


class Expression(NamedTuple):
    node: Any
    precedence: int = ATOM

    def binding(self, precedence: int) -> Any:
        """The node, in parentheses unless it binds at least this tightly."""
        if self.precedence >= precedence:
            return self.node
        return self.node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


def name(dotted: str) -> Expression:
    owner, _, last = dotted.rpartition(".")
    return attribute(name(owner), last) if owner else Expression(cst.Name(last))


def attribute(owner: Expression, member: str) -> Expression:
    return Expression(cst.Attribute(owner.binding(ATOM), cst.Name(member)))


def literal(value: Any) -> Expression:
    if value is None or isinstance(value, bool):
        return name(str(value))
    if isinstance(value, str):
        return Expression(cst.SimpleString(repr(value)))
    if isinstance(value, list):
        return listed(map(literal, value))
    if isinstance(value, tuple):
        return grouped(map(literal, value))
    if value != value:
        return name("np.nan")
    if math.copysign(1, value) < 0:
        return operate("neg", literal(-value))
    if value == math.inf:
        return name("np.inf")
    return Expression((cst.Integer if isinstance(value, int) else cst.Float)(repr(value)))


def operate(code: str, first: Expression, second: Expression | None = None) -> Expression:
    if second is None:
        precedence = NOT if code == "not" else UNARY
        return Expression(cst.UnaryOperation(_UNARY[code], first.binding(UNARY)), precedence)
    operator, precedence = _BINARY[code]
    right = second.binding(UNARY if code == "pow" else precedence + 1)
    if precedence == COMPARISON:
        return Expression(
            cst.Comparison(first.binding(precedence + 1), [cst.ComparisonTarget(operator, right)]),
            precedence,
        )
    return Expression(
        cst.BinaryOperation(first.binding(precedence + (code == "pow")), operator, right),
        precedence,
    )


def conditional(test: Expression, then: Expression, otherwise: Expression) -> Expression:
    return Expression(cst.IfExp(test.binding(NOT), then.binding(NOT), otherwise.node), CONDITIONAL)


def call(function: Expression | str, /, *args: Expression, **keywords: Expression) -> Expression:
    callee = name(function) if isinstance(function, str) else function
    named = [cst.Arg(value.node, cst.Name(key), TIGHT_EQUAL) for key, value in keywords.items()]
    return Expression(
        cst.Call(callee.binding(ATOM), [*(cst.Arg(arg.node) for arg in args), *named])
    )


def grouped(items: Iterable[Expression], bare: bool = False) -> Expression:
    elements = [cst.Element(item.node) for item in items]
    return Expression(
        cst.Tuple(elements, lpar=[], rpar=[]) if bare and len(elements) > 1 else cst.Tuple(elements)
    )


def listed(items: Iterable[Expression]) -> Expression:
    return Expression(cst.List([cst.Element(item.node) for item in items]))


def subscript(owner: Expression, index: Sequence[Expression]) -> Expression:
    parts = [cst.SubscriptElement(cst.Index(part.node)) for part in index or [grouped(())]]
    return Expression(cst.Subscript(owner.binding(ATOM), parts))


def line(statement: cst.BaseSmallStatement | Expression) -> cst.SimpleStatementLine:
    return cst.SimpleStatementLine(
        [cst.Expr(statement.node) if isinstance(statement, Expression) else statement]
    )


def assign(target: Expression, value: Expression) -> cst.SimpleStatementLine:
    return line(cst.Assign([cst.AssignTarget(target.node)], value.node))


def update(target: Expression, code: str, value: Expression) -> cst.SimpleStatementLine:
    return line(
        cst.AugAssign(
            target.node, cst.AddAssign() if code == "add" else cst.SubtractAssign(), value.node
        )
    )


def suite(statements: Sequence[Statement]) -> cst.IndentedBlock:
    return cst.IndentedBlock(statements or [line(cst.Pass())])


def comment(text: str) -> cst.EmptyLine:
    return cst.EmptyLine(
        comment=cst.Comment("# " + "".join(c if c.isprintable() else " " for c in text))
    )


def define(
    function: str,
    params: cst.Parameters,
    body: Sequence[Statement],
    *decorated_by: Expression,
) -> cst.FunctionDef:
    decorators = [cst.Decorator(decorator.node) for decorator in decorated_by]
    return cst.FunctionDef(
        cst.Name(function), params, suite(body), decorators, leading_lines=[cst.EmptyLine()] * 2
    )


class Names:
    """Hands out distinct identifiers, as close to the wishes as it can."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = {*taken, *keyword.kwlist, "__debug__"}
        self._next: dict[str, int] = {}

    def fresh(self, wish: str) -> str:
        stem = "".join(c for c in unicodedata.normalize("NFKC", wish) if f"_{c}".isidentifier())
        stem = unicodedata.normalize(
            "NFKC", stem if stem.isidentifier() or not stem else f"v{stem}"
        )
        found = stem
        while not found or found in self.taken:
            self._next[stem] = self._next.get(stem, 0) + 1
            found = f"{stem}_{self._next[stem]}" if stem else f"t{self._next[stem]}"
        self.taken.add(found)
        return found


BUILTIN_NAMES = frozenset(
    {
        "abs",
        "bool",
        "complex",
        "float",
        "getattr",
        "globals",
        "int",
        "print",
        "range",
        "slice",
        "sys",
    }
    | {
        key
        for key, value in vars(builtins).items()
        if isinstance(value, type) and issubclass(value, BaseException)
    }
)
