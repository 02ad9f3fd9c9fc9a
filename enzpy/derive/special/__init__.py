"""The partial derivatives of the operation `special`, by its name.

An entry has a rule for each operand, or None where no derivative flows. A rule takes the result and
the operands as terms. It must hold around its point, not just at it, as it is differentiated next.
"""

from enzpy.derive.special import bessel, error, gamma, incomplete
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Op, Value
from enzpy.ir.terms import Term

RULES = {**gamma.RULES, **incomplete.RULES, **error.RULES, **bessel.RULES}


def differentiable_operands(op: Op) -> list[int]:
    return [place for place, rule in enumerate(RULES[op.attrs["name"]]) if rule]


def partial(b: Builder, op: Op, place: int) -> Value:
    rule = RULES[op.attrs["name"]][place]
    assert rule is not None
    return rule(*(Term(b, value) for value in (op.result, *op.args))).value
