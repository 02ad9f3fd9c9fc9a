"""Applies a formula of terms to the elements of arrays."""

from collections.abc import Callable

from enzpy.ir.nodes import Value
from enzpy.ir.terms import Term, apply
from enzpy.ir.types import FLOAT, ScalarType
from enzpy.library.arrays.elementwise import elementwise
from enzpy.library.context import Context
from enzpy.library.convert import as_scalar
from enzpy.library.values import Symbol

Formula = Callable[..., Term]


def evaluated(c: Context, formula: Formula, type_: ScalarType, *args: Value) -> Value:
    return formula(*(Term(c, c.cast(x, type_)) for x in args)).value


def broadcast(
    c: Context,
    formula: Formula,
    *operands: Symbol,
    within: ScalarType = FLOAT,
    to: ScalarType = FLOAT,
) -> Symbol:
    """The formula works `within` one type, and its results go `to` another."""

    def at(*elements: Symbol) -> Value:
        return c.cast(evaluated(c, formula, within, *(as_scalar(c, x).value for x in elements)), to)

    found: Symbol = elementwise(c, at, *operands)
    return found


def whole_only(c: Context, x: Term, what: str) -> Term:
    """`x`, but the program is refused if it needs a derivative by it."""
    problem = f"there is no derivative by {what}, which must be a whole number"
    advice = "Pass it as integers, or apply `stop_gradient` to it."
    return apply("barred", x, refusal=c.describe(problem, advice))
