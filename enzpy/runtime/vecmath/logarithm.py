"""log and log1p, both from x = 2**k (1 + f) with sqrt(1/2) <= 1 + f < sqrt(2)."""

import math

from enzpy.runtime.vecmath.values import Real, polynomial


def split(x: Real) -> tuple[Real, Real]:
    """k and f for a positive normal x."""
    fmt = x.fmt
    lowest = fmt.encode(math.sqrt(0.5))
    # The offset makes the exponent field step at sqrt(2) instead of at 2.
    moved = x.bits() + (fmt.encode(1.0) - lowest)
    f = ((moved & ((1 << fmt.fraction_bits) - 1)) + lowest).real() - 1
    # Before AVX-512 no vector instruction converts an int64, so write k into a float's low bits.
    unit_ulp = 2.0**fmt.fraction_bits
    k = ((moved >> fmt.fraction_bits) | fmt.encode(unit_ulp)).real() - (unit_ulp + fmt.bias)
    return k, f


def split_any(x: Real) -> tuple[Real, Real]:
    """The same for a positive x that may be subnormal."""
    shift = x.fmt.fraction_bits
    subnormal = x < 2.0 ** (1 - x.fmt.bias)
    k, f = split(x.unless(subnormal, x * 2.0**shift))
    return k - x.lift(0).unless(subnormal, shift), f


def _combine(k: Real, f: Real, correction: Real | None = None) -> Real:
    """k ln 2 + log(1 + f) + correction."""
    ln2_high, ln2_low = f.fmt.ln2
    # log(1 + f) = 2 atanh(s) = 2s + s z P(z), and 2s = f - h + s h. Written so, the rounding
    # error of the division only reaches terms of third order.
    s = f / (f + 2)
    z = s * s
    h = f * 0.5 * f
    small = k * ln2_low if correction is None else k.mul_add(ln2_low, correction)
    small = s.mul_add(z.mul_add(polynomial(z, f.fmt.log), h), small)
    return k.mul_add(ln2_high, f + (small - h))


def with_limits(result: Real, x: Real) -> Real:
    """`result` where x is positive and finite, else log(x)."""
    limit = x.unless(x < 0, math.nan).unless(x.equals(0), -math.inf)
    return limit.unless(x.builder.and_(x > 0, x < math.inf), result)


def log(x: Real) -> Real:
    return with_limits(_combine(*split_any(x)), x)


def log1p(x: Real) -> Real:
    u = x + 1
    # What rounding took from u, times the slope of log there.
    correction = (x - (u - 1)) / u
    result = with_limits(_combine(*split(u), correction), u)
    return result.unless(abs(x) < x.fmt.negligible, x)  # keeps the sign of zero
