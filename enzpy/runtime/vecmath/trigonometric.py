"""sin and cos, both from |x| = k pi/2 + r with |r| <= pi/4.

The two differ only in their last few instructions, so LLVM shares the rest between sin(x) and
cos(x) in one loop body.
"""

import math

from enzpy.runtime.vecmath.fallback import libm_where
from enzpy.runtime.vecmath.formats import FLOAT64
from enzpy.runtime.vecmath.values import Bits, Real, flip_sign, nearest_integer, polynomial

# pi/2 as a sum. The leading parts have 30 bits, so their products with k < 2**23 are exact.
_HALF_PI = (
    1.5707963276654482,
    -8.705515692000731e-10,
    -3.503434396954818e-19,
    -1.1351118607522202e-28,
)
_HALF_PI_FOR_FLOAT32 = (1.5707963276654482, -8.705515695504166e-10)
_LARGEST_REDUCED = 2.0**23


def _reduce(size: Real) -> tuple[Bits, Real, Real | None]:
    """Bits ending in k, then r and, for float64, the rounding error of r."""
    wide = size.to(FLOAT64)
    k, quadrant = nearest_integer(wide, 2 / math.pi)
    if size.fmt is not FLOAT64:
        high, low = _HALF_PI_FOR_FLOAT32
        r = k.mul_add(-low, k.mul_add(-high, wide))
        return quadrant.low_bits_for(size), r.to(size.fmt), None
    first, second, third, fourth = _HALF_PI
    exact = k.mul_add(-first, size)
    rough = k.mul_add(-second, exact)
    r = k.mul_add(-third, rough)
    lost = k.mul_add(-second, exact - rough) + k.mul_add(-third, rough - r)
    return quadrant, r, k.mul_add(-fourth, lost)


def _shifted_sine(size: Real, quarter_turns: int) -> Real:
    """sin(size + quarter_turns * pi/2), for 0 <= size <= _LARGEST_REDUCED."""
    quadrant, r, lost = _reduce(size)
    z = r * r
    sine_rest = polynomial(z, size.fmt.sin)
    cosine_rest = z.mul_add(polynomial(z, size.fmt.cos), -0.5)
    if lost is None:
        sine = (r * z).mul_add(sine_rest, r)
        cosine = z.mul_add(cosine_rest, 1)
    else:
        sine = r + (r * z).mul_add(sine_rest, lost)
        cosine = z.mul_add(cosine_rest, -r * lost) + 1
    quadrant = quadrant + quarter_turns
    return flip_sign(sine.unless(quadrant.is_odd(), cosine), quadrant << (size.fmt.width - 2))


def sin(x: Real) -> Real:
    size = abs(x)
    ordinary = flip_sign(_shifted_sine(size, 0), x.bits())
    return libm_where(size > _LARGEST_REDUCED, "sin", lambda: [x], ordinary)


def cos(x: Real) -> Real:
    size = abs(x)
    return libm_where(size > _LARGEST_REDUCED, "cos", lambda: [x], _shifted_sine(size, 1))
