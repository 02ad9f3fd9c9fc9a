"""Scalar operations. Out of their domain they give inf or NaN, compiled or not."""

import builtins
import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from enzpy.runtime.batches import Batch, BatchType, spread_to
from enzpy.runtime.primitive import Primitive, call_c, first_type, primitive, raise_unless, returns

I32 = ir.IntType(32)
_LLVM_INTRINSICS = frozenset("sqrt exp2 log2 log10 floor ceil trunc rint copysign fma".split())


def _call_libm(builder: Any, name: str, args: Sequence[Any]) -> Any:
    single = args[0].type == ir.FloatType()
    if name in _LLVM_INTRINSICS:
        name = f"llvm.{name}.{'f32' if single else 'f64'}"
    elif single:
        name += "f"
    return call_c(builder, name, args[0].type, args, pure=True)


def _libm(name: str, python: Callable[..., Any], c_name: str = "") -> Primitive:
    def body(*args: Any) -> Any:
        return np.result_type(args[0]).type(python(*args))

    body.__name__ = name
    return Primitive(body, first_type, lambda _, b, __, args: _call_libm(b, c_name or name, args))


def _special(name: str) -> Callable[..., Any]:
    def call(x: Any) -> Any:
        import scipy.special  # slow to import, and compiled code never needs it

        return getattr(scipy.special, name)(x)

    return call


def _lgamma(x: Any) -> Any:
    return math.inf if math.isinf(x) else _special("gammaln")(x)


def _remainder(x: Any, y: Any) -> float:
    return math.nan if y == 0 or math.isinf(x) else math.remainder(x, y)


def _fma(x: Any, y: Any, z: Any) -> Any:
    if not (math.isfinite(x) and math.isfinite(y)) or x == 0 or y == 0:
        return x * y + z
    if not math.isfinite(z):
        return z
    exact = Fraction(x) * Fraction(y) + Fraction(z)
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


sqrt, cbrt, hypot = _libm("sqrt", np.sqrt), _libm("cbrt", np.cbrt), _libm("hypot", np.hypot)
exp2, log2, log10 = _libm("exp2", np.exp2), _libm("log2", np.log2), _libm("log10", np.log10)
tan, atan2 = _libm("tan", np.tan), _libm("atan2", np.arctan2)
asin, acos, atan = _libm("asin", np.arcsin), _libm("acos", np.arccos), _libm("atan", np.arctan)
sinh, cosh = _libm("sinh", np.sinh), _libm("cosh", np.cosh)
asinh, acosh = _libm("asinh", np.arcsinh), _libm("acosh", np.arccosh)
atanh, copysign = _libm("atanh", np.arctanh), _libm("copysign", np.copysign)
floor, ceil = _libm("floor", np.floor), _libm("ceil", np.ceil)
trunc, rint = _libm("trunc", np.trunc), _libm("rint", np.rint)
fmod, remainder = _libm("fmod", np.fmod), _libm("remainder", _remainder)
nextafter, fma = _libm("nextafter", np.nextafter), _libm("fma", _fma)
erfc = _libm("erfc", math.erfc)
gamma, lgamma = _libm("gamma", _special("gamma"), "tgamma"), _libm("lgamma", _lgamma)


def _lower_ldexp(_: Any, builder: Any, __: Any, args: Sequence[Any]) -> Any:
    exponent, limit = args[1], args[1].type(10_000)
    exponent = builder.select(builder.icmp_signed(">", exponent, limit), limit, exponent)
    limit = exponent.type(-10_000)
    exponent = builder.select(builder.icmp_signed("<", exponent, limit), limit, exponent)
    return _call_libm(builder, "ldexp", [args[0], builder.trunc(exponent, I32)])


@primitive(first_type, _lower_ldexp)
def ldexp(x: Any, exponent: int) -> Any:
    return np.ldexp(x, np.int32(np.clip(exponent, -10_000, 10_000)))


def _less(builder: Any, kind: Any, a: Any, b: Any) -> Any:
    if isinstance(kind, types.Float):
        return builder.fcmp_ordered("<", a, b)
    signed = isinstance(kind, types.Integer) and kind.signed
    return (builder.icmp_signed if signed else builder.icmp_unsigned)("<", a, b)


def _extremum(name: str, python: Callable[..., Any], lowest: bool, spreads_nan: bool) -> Primitive:
    def lower(_: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        def choose(best: Any, other: Any) -> Any:
            pair = (other, best) if lowest else (best, other)
            better = _less(builder, signature.return_type, *pair)
            if spreads_nan:
                better = builder.or_(better, builder.fcmp_unordered("uno", other, other))
            return builder.select(better, other, best)

        return reduce(choose, args)

    def body(*args: Any) -> Any:
        return reduce(python, args)

    body.__name__ = name
    return Primitive(body, first_type, lower)


min = _extremum("min", builtins.min, lowest=True, spreads_nan=False)
max = _extremum("max", builtins.max, lowest=False, spreads_nan=False)
minimum = _extremum("minimum", np.minimum, lowest=True, spreads_nan=True)
maximum = _extremum("maximum", np.maximum, lowest=False, spreads_nan=True)


def _in_any_order(name: str, python: np.ufunc) -> Primitive:
    """LLVM vectorises a running maximum only in this form."""

    def lower(_: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        intrinsic = f"llvm.{python.__name__}.f{signature.return_type.bitwidth}"
        call = call_c(builder, intrinsic, args[0].type, args)
        call.fastmath.add("nsz")
        return call

    def body(a: Any, b: Any) -> Any:
        return python(a, b)

    body.__name__ = name
    return Primitive(body, first_type, lower)


highest, lowest = _in_any_order("highest", np.maximum), _in_any_order("lowest", np.minimum)


def _lower_signbit(_: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    bits = builder.bitcast(args[0], ir.IntType(signature.args[0].bitwidth))
    return builder.icmp_signed("<", bits, bits.type(0))


@primitive(returns(types.boolean), _lower_signbit)
def signbit(x: Any) -> Any:
    return np.signbit(x)


@primitive(lambda _, then, __: types.unliteral(then), lambda _, b, __, args: b.select(*args))
def select(condition: bool, then: Any, otherwise: Any) -> Any:
    return then if condition else otherwise


def _lower_times(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    is_batch = [isinstance(kind, BatchType) for kind in signature.args]
    if is_batch.count(True) == 1:
        return _scale_batch(builder, *args[:: 1 if is_batch[0] else -1])
    return _guarded_product(builder, *args)


def _guarded_product(builder: Any, a: Any, b: Any) -> Any:
    zero = a.type(None)
    nonzero = builder.and_(*(builder.fcmp_unordered("!=", x, zero) for x in (a, b)))
    return builder.select(nonzero, builder.fmul(a, b), zero)


def _scale_batch(builder: Any, batch: Any, factor: Any) -> Any:
    """A finite factor needs no test of the lanes. The product comes last, to fuse with a sum."""
    bits = ir.IntType(64 if factor.type == ir.DoubleType() else 32)
    size, infinity = (
        builder.shl(builder.bitcast(x, bits), bits(1)) for x in (factor, factor.type(math.inf))
    )
    factors, zero, usual = spread_to(builder, factor, batch.type), batch.type(None), builder.block
    with builder.if_then(builder.icmp_unsigned(">=", size, infinity), likely=False):
        exact = _guarded_product(builder, batch, factors)
        ones, rare = spread_to(builder, factor.type(1), batch.type), builder.block
    left, right = builder.phi(batch.type), builder.phi(batch.type)
    for phi, values in ((left, (batch, exact)), (right, (factors, ones))):
        phi.add_incoming(values[0], usual)
        phi.add_incoming(values[1], rare)
    masked = builder.select(builder.fcmp_unordered("!=", right, zero), left, zero)
    return builder.fmul(masked, right, flags=("contract",))


@primitive(lambda a, b: b if isinstance(b, BatchType) else types.unliteral(a), _lower_times)
def times(a: Any, b: Any) -> Any:
    """`a * b`, but zero times anything is zero."""
    if isinstance(a, Batch) or isinstance(b, Batch):
        return np.where(np.equal(a, 0) | np.equal(b, 0), 0, a * b).view(Batch)
    return np.result_type(a).type(0) if a == 0 or b == 0 else a * b


def _fits(name: str) -> Primitive:
    def lower(_: Any, builder: Any, __: Any, args: Sequence[Any]) -> Any:
        return builder.not_(
            builder.extract_value(getattr(builder, f"s{name}_with_overflow")(*args), 1)
        )

    def body(a: int, b: int) -> bool:
        return bool(-(2**63) <= getattr(operator, name)(int(a), int(b)) < 2**63)

    body.__name__ = f"{name}_fits"
    return Primitive(body, returns(types.boolean), lower)


add_fits, sub_fits, mul_fits = _fits("add"), _fits("sub"), _fits("mul")


def _lower_truncate(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    # A plain conversion of NaN would be undefined, and so would every branch on the result.
    name = f"llvm.fptosi.sat.i64.f{signature.args[0].bitwidth}"
    return call_c(builder, name, ir.IntType(64), args)


@primitive(returns(types.int64), _lower_truncate)
def truncate(x: Any) -> Any:
    """`int(x)`, clamped to 64 bits, and 0 for NaN."""
    if x != x:
        return np.int64(0)
    return np.int64(int(x) if -(2.0**63) <= x < 2.0**63 else -(2**63) if x < 0 else 2**63 - 1)


def _lower_require(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    error, *message = signature.args[1:]
    raise_unless(context, builder, args[0], error.exc_class, *(m.literal_value for m in message))
    return context.get_dummy_value()


@primitive(returns(types.none), _lower_require)
def require(ok: bool, error: type[Exception], *message: str) -> None:
    if not ok:
        raise error(*message)


def lower_power(builder: Any, base: Any, exponent: int) -> Any:
    """`base ** exponent`, for a float base and a small constant, as products."""
    result, square, remaining = base.type(1.0), base, abs(exponent)
    while remaining:
        result = builder.fmul(result, square) if remaining & 1 else result
        square, remaining = builder.fmul(square, square), remaining >> 1
    return builder.fdiv(base.type(1.0), result) if exponent < 0 else result
