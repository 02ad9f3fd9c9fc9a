"""Arithmetic notation for long formulas. Each operator appends a pure operation to a builder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Const, Value, const
from enzpy.ir.types import FLOAT


def apply(code: str, *operands: Term | float, **attrs: Any) -> Term:
    """Python's numbers take the type of the other operands, or else are doubles."""
    b = next(x.b for x in operands if isinstance(x, Term))
    args = [x.value if isinstance(x, Term) else x for x in operands]
    if code == "select" and not any(isinstance(x, Value) for x in args[1:]):
        return Term(b, b(code, *args, to=FLOAT))
    return Term(b, b(code, *args, **attrs))


def _operator(code: str, is_reflected: bool = False) -> Callable[[Term, Term | float], Term]:
    return lambda x, y: apply(code, y, x) if is_reflected else apply(code, x, y)


class Term:
    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", True)
    __lt__, __le__, __gt__, __ge__ = (
        _operator("lt"),
        _operator("le"),
        _operator("gt"),
        _operator("ge"),
    )
    __and__, __or__, equals = _operator("and"), _operator("or"), _operator("eq")

    def __init__(self, b: Builder, value: Value) -> None:
        self.b, self.value = b, value

    def __neg__(self) -> Term:
        return apply("neg", self)

    def __invert__(self) -> Term:
        return apply("not", self)

    def __abs__(self) -> Term:
        return apply("abs", self)

    def like(self, number: float) -> Term:
        return Term(self.b, const(number, self.value.scalar_type))

    @property
    def constant(self) -> int:
        assert isinstance(self.value, Const)
        return int(self.value.value)


def _function(code: str) -> Callable[..., Term]:
    return lambda *operands: apply(code, *operands)


exp, expm1, log, log1p = map(_function, ("exp", "expm1", "log", "log1p"))
sqrt, sin, cos, tan, atan2 = map(_function, ("sqrt", "sin", "cos", "tan", "atan2"))
erf, erfc, gamma, lgamma = map(_function, ("erf", "erfc", "gamma", "lgamma"))
floor, rint, hypot, where = map(_function, ("floor", "rint", "hypot", "select"))
times, stop, graft, sloped = map(_function, ("times", "stop", "graft", "sloped"))


def is_nan(x: Term) -> Term:
    return apply("ne", x, x)


def is_whole(x: Term) -> Term:
    return floor(x).equals(x)


def sign(x: Term) -> Term:
    return where(x > 0, 1, where(x < 0, -1, stop(x)))


def polygamma(x: Term, order: int = 0) -> Term:
    return Term(x.b, x.b("polygamma", x.value, const(order)))


def polynomial(x: Term, coefficients: Sequence[Term | float]) -> Term:
    """The constant term is first."""
    *lower, last = coefficients
    total = last if isinstance(last, Term) else x.like(last)
    for coefficient in reversed(lower):
        total = total * x + coefficient
    return total


def special(name: str, *operands: Term | float) -> Term:
    return apply("special", *operands, name=name)


def own_special(name: str, *operands: Term | float) -> Term:
    return apply("special", *operands, name=name, own=True)
