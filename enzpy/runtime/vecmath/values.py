"""Arithmetic on LLVM values written with Python's operators.

No instruction carries a fast-math flag, so a formula rounds the same way wherever it is inlined
and however wide the loop round it becomes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from llvmlite import ir

from enzpy.runtime.vecmath.formats import Format


def llvm_type(fmt: Format) -> Any:
    return ir.DoubleType() if fmt.width == 64 else ir.FloatType()


@dataclass(frozen=True, eq=False)
class Real:
    """A floating-point value. Python numbers mixed with it take its format."""

    builder: Any
    value: Any
    fmt: Format
    fused: bool  # whether the target has a fused multiply-add

    def like(self, value: Any) -> Real:
        return replace(self, value=value)

    def lift(self, other: Real | float) -> Real:
        if isinstance(other, Real):
            return other
        return self.like(ir.Constant(self.value.type, float(other)))

    def __add__(self, other: Real | float) -> Real:
        return self.like(self.builder.fadd(self.value, self.lift(other).value))

    def __sub__(self, other: Real | float) -> Real:
        return self.like(self.builder.fsub(self.value, self.lift(other).value))

    def __mul__(self, other: Real | float) -> Real:
        return self.like(self.builder.fmul(self.value, self.lift(other).value))

    def __truediv__(self, other: Real | float) -> Real:
        return self.like(self.builder.fdiv(self.value, self.lift(other).value))

    def __neg__(self) -> Real:
        return self.like(self.builder.fneg(self.value))

    def __abs__(self) -> Real:
        return self._intrinsic("fabs")

    # Comparisons give an LLVM i1, false when either side is NaN.
    def __lt__(self, other: Real | float) -> Any:
        return self.builder.fcmp_ordered("<", self.value, self.lift(other).value)

    def __gt__(self, other: Real | float) -> Any:
        return self.builder.fcmp_ordered(">", self.value, self.lift(other).value)

    def equals(self, other: Real | float) -> Any:
        return self.builder.fcmp_ordered("==", self.value, self.lift(other).value)

    def mul_add(self, factor: Real | float, term: Real | float) -> Real:
        """`self * factor + term`. It may round once or twice: formulas must allow for both."""
        # Not llvm.fmuladd, which may be fused in one loop and not in another.
        return self._intrinsic("fma", factor, term) if self.fused else self * factor + term

    def unless(self, condition: Any, other: Real | float) -> Real:
        """`other if condition else self`, without a branch."""
        return self.like(self.builder.select(condition, self.lift(other).value, self.value))

    def at_least(self, bound: float) -> Real:
        """The larger of the two; NaN stays NaN."""
        return self.unless(self < bound, bound)

    def at_most(self, bound: float) -> Real:
        """The smaller of the two; NaN stays NaN."""
        return self.unless(self > bound, bound)

    def to(self, fmt: Format) -> Real:
        """The nearest value in another format."""
        convert = self.builder.fpext if fmt.width > self.fmt.width else self.builder.fptrunc
        return replace(self, value=convert(self.value, llvm_type(fmt)), fmt=fmt)

    def bits(self) -> Bits:
        return Bits(self, self.builder.bitcast(self.value, ir.IntType(self.fmt.width)))

    def _intrinsic(self, name: str, *others: Real | float) -> Real:
        args = [self.value, *(self.lift(other).value for other in others)]
        kind = self.value.type
        signature = ir.FunctionType(kind, [kind] * len(args))
        function = self.builder.module.declare_intrinsic(f"llvm.{name}", [kind], signature)
        return self.like(self.builder.call(function, args))


@dataclass(frozen=True, eq=False)
class Bits:
    """An unsigned, wrapping integer as wide as the float it came from."""

    origin: Real
    value: Any

    def _apply(self, operation: str, other: Bits | int) -> Bits:
        right = other.value if isinstance(other, Bits) else ir.Constant(self.value.type, other)
        return Bits(self.origin, getattr(self.origin.builder, operation)(self.value, right))

    def __add__(self, other: Bits | int) -> Bits:
        return self._apply("add", other)

    def __sub__(self, other: Bits | int) -> Bits:
        return self._apply("sub", other)

    def __and__(self, other: Bits | int) -> Bits:
        return self._apply("and_", other)

    def __or__(self, other: Bits | int) -> Bits:
        return self._apply("or_", other)

    def __xor__(self, other: Bits | int) -> Bits:
        return self._apply("xor", other)

    def __lshift__(self, count: int) -> Bits:
        return self._apply("shl", count)

    def __rshift__(self, count: int) -> Bits:
        return self._apply("lshr", count)

    def is_odd(self) -> Any:
        return self.origin.builder.trunc(self.value, ir.IntType(1))

    def low_bits_for(self, other: Real) -> Bits:
        """The lowest bits, as many as `other` has."""
        return Bits(other, other.builder.trunc(self.value, ir.IntType(other.fmt.width)))

    def real(self) -> Real:
        return self.origin.like(self.origin.builder.bitcast(self.value, self.origin.value.type))


def flip_sign(x: Real, sign: Bits) -> Real:
    """`-x` if the top bit of `sign` is set, else `x`."""
    return (x.bits() ^ (sign & (1 << (x.fmt.width - 1)))).real()


def nearest_integer(x: Real, factor: float, offset: int = 0) -> tuple[Real, Bits]:
    """The integer k nearest `x * factor`: as a float, and as bits that end in `k + offset`.

    Adding a number whose ulp is 1 rounds. Unlike a conversion, that is defined for NaN and has
    a vector instruction on every CPU.
    """
    shift = 1.5 * 2.0**x.fmt.fraction_bits + offset
    shifted = x.mul_add(factor, shift)
    return shifted - shift, shifted.bits()


def polynomial(x: Real, coefficients: Sequence[float]) -> Real:
    """`sum(c * x**i)` by Estrin's scheme, whose short dependency chains suit scalar code too."""
    terms = [x.lift(c) for c in coefficients]
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        unpaired = terms[-1:] if len(terms) % 2 else []
        terms = [high.mul_add(x, low) for low, high in pairs] + unpaired
        if len(terms) > 1:
            x = x * x
    return terms[0]
