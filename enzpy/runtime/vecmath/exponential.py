"""exp, expm1, tanh and erf, all from x = k ln 2 + r with |r| <= ln 2 / 2."""

import math

from enzpy.runtime.vecmath.values import Bits, Real, flip_sign, nearest_integer, polynomial

_LN2 = math.log(2)


def _reduce(x: Real, offset: int, low: Real | None = None) -> tuple[Bits, Real, Real]:
    """Bits ending in `k + offset`, and exp(r) - 1 as an exact head plus a smaller tail.

    The argument is `x + low`, where `low` is tiny.
    """
    ln2_high, ln2_low = x.fmt.ln2
    k, exponent = nearest_integer(x, 1 / _LN2, offset)
    head = k.mul_add(-ln2_high, x)
    correction = k * -ln2_low if low is None else k.mul_add(-ln2_low, low)
    r = head + correction
    return exponent, head, (r * r).mul_add(polynomial(r, x.fmt.exp), correction)


def power_of_two(biased_exponent: Bits) -> Real:
    return (biased_exponent << biased_exponent.origin.fmt.fraction_bits).real()


def _overflow(x: Real) -> float:
    """A little more than the largest argument with a finite exponential."""
    return (x.fmt.bias + 1.25) * _LN2


def _scaled_expm1(x: Real, power: int) -> Real:
    """`2**power * expm1(x)`, provided that `2**(k + power)` is a normal number."""
    exponent, head, tail = _reduce(x, x.fmt.bias + power)
    scale = power_of_two(exponent)
    # The inner sum is exact for the k at which it cancels, so the tail comes last.
    return scale.mul_add(tail, scale.mul_add(head, scale - 2.0**power))


def _clamped(x: Real) -> Real:
    underflow = -(x.fmt.bias + x.fmt.fraction_bits + 1) * _LN2
    return x.at_least(underflow).at_most(_overflow(x))


def _scaled(x: Real, twice_biased_exponent: Bits) -> Real:
    # 2**k may be out of range, but its halves are not, and only the last product rounds.
    half = twice_biased_exponent >> 1
    return x * power_of_two(half) * power_of_two(twice_biased_exponent - half)


def exp(x: Real) -> Real:
    exponent, head, tail = _reduce(_clamped(x), 2 * x.fmt.bias)
    return _scaled(head + tail + 1, exponent)


def long_exp(x: Real, low: Real) -> Real:
    """exp(x + low) for a tiny `low`, with one rounding fewer than `exp`."""
    exponent, head, tail = _reduce(_clamped(x), 2 * x.fmt.bias, low)
    leading = head + 1
    return _scaled(leading + (head - (leading - 1) + tail), exponent)


def expm1(x: Real) -> Real:
    saturated = -(x.fmt.fraction_bits + 4) * _LN2
    # Halved, because 2**k overflows a little before the result does.
    half = _scaled_expm1(x.at_least(saturated).at_most(_overflow(x)), -1)
    # Halving would lose a subnormal's last bit, and the sums the sign of zero.
    return (half + half).unless(abs(x) < x.fmt.negligible, x)


def tanh(x: Real) -> Real:
    saturated = (x.fmt.fraction_bits + 4) * _LN2
    size = abs(x)
    grown = _scaled_expm1((size + size).at_most(saturated), 0)
    return flip_sign(grown / (grown + 2), x.bits())


def erf(x: Real) -> Real:
    size = abs(x)
    near = x.mul_add(polynomial(x * x, x.fmt.erf), x)
    log_erfc = polynomial(size.at_least(1).at_most(x.fmt.erf_saturated) - 1, x.fmt.log_erfc)
    exponent, head, tail = _reduce(log_erfc, x.fmt.bias)
    far = (head + tail + 1).mul_add(-power_of_two(exponent), 1)
    return near.unless(size > 1, flip_sign(far, x.bits()))
