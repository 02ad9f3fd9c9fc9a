"""pow as exp(y log |x|), and powers with an integer exponent.

The exponential turns an absolute error in y log |x|, which can be 745, into a relative one. So
the logarithm needs a dozen bits more than the result: float32 gets them from float64, and float64
from sums of two floats. As in `logarithm`, log(1 + f) = 2 atanh(u / 2) with u = f / (1 + f / 2).
"""

import math
from typing import Any

from llvmlite import ir

from enzpy.runtime.vecmath import exponential, logarithm
from enzpy.runtime.vecmath.fallback import libm_where
from enzpy.runtime.vecmath.formats import FLOAT32, FLOAT64
from enzpy.runtime.vecmath.values import Real, flip_sign, nearest_integer, polynomial

SMALL_POWER = 16  # beyond this, the rounding errors of repeated squaring add up

_TWELFTH = (1 / 12, 4.625929269271485e-18)
# (2 atanh(u / 2) - u - u**3 / 12) / u**5 in u**2, fitted as those in `formats` are, to 73 bits.
_LOG_FOR_FLOAT64 = (
    0.012499999999999994,
    0.00223214285714405,
    0.00043402777769119684,
    8.877841232464753e-05,
    1.877997854129827e-05,
    4.069905024523156e-06,
    8.907909784064958e-07,
    2.28534499016127e-07,
)
# (2 atanh(u / 2) - u) / u**3 in u**2, to 37 bits.
_LOG_FOR_FLOAT32 = (
    0.08333333205522503,
    0.012500104835678963,
    0.0022294758127709333,
    0.00046059574506846667,
)
# With an exponent this large, every base but 1 overflows or underflows.
_HUGE_EXPONENT = 2.0**64


def _halves(x: Real) -> tuple[Real, Real]:
    """A float64 as a sum of two with 26 bits each, whose products are exact."""
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high


def _exact_product(a: Real, b: Real) -> tuple[Real, Real]:
    """The rounded product, and what rounding took from it."""
    product = a * b
    if a.fused:
        return product, a.mul_add(b, -product)
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _exact_sum(larger: Real, smaller: Real) -> tuple[Real, Real]:
    """The rounded sum, and what rounding took from it. `larger` may also be zero."""
    total = larger + smaller
    return total, larger - total + smaller


def _long_log(x: Real) -> tuple[Real, Real]:
    """The logarithm of a positive finite float64 as a sum, good to about 65 bits."""
    k, f = logarithm.split_any(x)
    half = f * 0.5
    inverse = x.lift(1) / (half + 1)
    u = f * inverse
    product, lost = _exact_product(u, half)
    u_low = (f - u - product - lost) * inverse

    # The series beyond its first term is u**3 times a factor near 1/12.
    z, z_low = _exact_product(u, u)
    cube, cube_low = _exact_product(z, u)
    rest = z.mul_add(polynomial(z, _LOG_FOR_FLOAT64[1:]), _LOG_FOR_FLOAT64[0])
    factor = z.mul_add(rest, _TWELFTH[0])
    factor_low = z.mul_add(rest, -factor + _TWELFTH[0]) + _TWELFTH[1]
    series, low = _exact_product(cube, factor)
    low = z_low.mul_add(u, cube_low).mul_add(factor, cube.mul_add(factor_low, low))

    ln2_high, ln2_low = FLOAT64.ln2
    slope = z.mul_add(z.mul_add(1 / 16, 1 / 4), 1)
    leading, first_lost = _exact_sum(k * ln2_high, u)
    high, second_lost = _exact_sum(leading, series)
    return high, u_low.mul_add(slope, k.mul_add(ln2_low, first_lost)) + second_lost + low


def _positive_float64(x: Real, y: Real) -> Real:
    high, low = _long_log(x)
    t, t_low = _exact_product(y, logarithm.with_limits(high, x))
    # Where the exponential saturates, the low part may be large or NaN.
    return exponential.long_exp(t, x.lift(0).unless(abs(t) < 800, y.mul_add(low, t_low)))


def _positive_float32(x: Real, y: Real) -> Real:
    wide = x.to(FLOAT64)
    k, f = logarithm.split(wide)
    u = f / f.mul_add(0.5, 1)
    z = u * u
    log = (u * z).mul_add(polynomial(z, _LOG_FOR_FLOAT32), k.mul_add(math.log(2), u))
    t = (y.to(FLOAT64) * logarithm.with_limits(log, wide)).at_least(-128).at_most(128)
    n, exponent = nearest_integer(t, 1 / math.log(2), FLOAT64.bias)
    r = n.mul_add(-math.log(2), t)
    grown = (r * r).mul_add(polynomial(r, FLOAT32.exp), r + 1)
    return (grown * exponential.power_of_two(exponent)).to(FLOAT32)


def pow(x: Real, y: Real) -> Real:
    builder, fmt = x.builder, x.fmt
    # Finite, so that its product with log(1) is zero.
    y = y.at_least(-_HUGE_EXPONENT).at_most(_HUGE_EXPONENT)
    result = (_positive_float64 if fmt is FLOAT64 else _positive_float32)(abs(x), y)

    # Rounds |y| to an integer whose parity is the last bit. From 2 * unit_ulp on, all are even.
    unit_ulp = 2.0**fmt.fraction_bits
    size = abs(y).at_most(2 * unit_ulp)
    shift = y.lift(0).unless(size < unit_ulp, unit_ulp)
    shifted = size + shift
    signed = flip_sign(result, x.bits() & (shifted.bits() << (fmt.width - 1)))
    fractional = result.unless(builder.and_(x < 0, x > -math.inf), math.nan)
    result = fractional.unless((shifted - shift).equals(size), signed)
    return result.unless(builder.or_(x.equals(1), y.equals(0)), 1)


def powi(x: Real, n: Any) -> Real:
    """Products for a small `n`, which is an LLVM integer.

    Other exponents go to libm. Vector code takes both sides of an ordinary branch, so `pow` here
    would make the usual small exponents many times slower.
    """
    builder = x.builder
    negative = builder.icmp_signed("<", n, n.type(0))
    size = builder.select(negative, builder.neg(n), n)
    product, square = x.lift(1), x
    for bit in range(SMALL_POWER.bit_length() - 1):
        wanted = builder.trunc(builder.lshr(size, n.type(bit)), ir.IntType(1))
        product, square = product.unless(wanted, product * square), square * square
    # The reciprocal of a product that overflowed or lost bits may be an ordinary number.
    extreme = builder.or_(abs(product) < 2.0 ** (1 - x.fmt.bias), abs(product).equals(math.inf))
    large = builder.icmp_unsigned(">=", size, n.type(SMALL_POWER))
    rare = builder.or_(large, builder.and_(negative, extreme))
    # Before AVX-512 no vector instruction converts an int64, so only the rare branch does.
    return libm_where(
        rare,
        "pow",
        lambda: [x, x.like(builder.sitofp(n, x.value.type))],
        product.unless(negative, x.lift(1) / product),
    )
