"""Library functions written as ordinary Python. enzpy compiles them at their call sites."""

import cmath
import math
from typing import Any

import numpy as np

from enzpy.marks.annotations import stop_gradient


def graft(value: Any, carrier: Any) -> Any:
    """`value`, with the derivative of `carrier`."""
    return value


def integer_power(base: Any, exponent: Any, result: Any) -> Any:
    while exponent > 0:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent > 0:
            base *= base
    return result


def modular_power(base: int, exponent: int, modulus: int) -> int:
    result, base = 1 % modulus, base % modulus
    while exponent > 0:
        if exponent & 1:
            result = result * base % modulus
        exponent >>= 1
        if exponent > 0:
            base = base * base % modulus
    return result


def round_integer(n: int, digits: int) -> int:
    if digits >= 0:
        return n
    if digits < -19 or (digits == -19 and abs(n) <= 5 * 10**18):
        return 0
    unit = int(10**-digits)
    whole, rest = divmod(n, unit)
    return (whole + (2 * rest + whole % 2 > unit)) * unit  # ties go to the even multiple


def gcd(a: Any, b: Any) -> Any:
    while b != 0:
        a, b = b, a % b
    return abs(a)


def lcm(a: Any, b: Any) -> Any:
    return a * b if a == 0 or b == 0 else abs(a // gcd(a, b)) * abs(b)


def perm(n: int, k: int) -> int:
    if n < 0 or k < 0:
        raise ValueError("the arguments must not be negative")
    if k > n:
        return 0
    result = 1
    for factor in range(n - k + 1, n + 1):
        result *= factor
    return result


def comb(n: int, k: int) -> int:
    if n < 0 or k < 0:
        raise ValueError("the arguments must not be negative")
    result = int(k <= n)
    for i in range(1, min(k, n - k) + 1):
        shared = gcd(result, i)  # dividing first keeps every step as small as the answer
        result = result // shared * ((n - i + 1) // (i // shared))
    return result


def isqrt(n: int) -> int:
    if n < 0:
        raise ValueError("isqrt() argument must be nonnegative")
    root = min(int(math.sqrt(n)), 3037000499)
    while root * root > n:
        root -= 1
    while root < 3037000499 and (root + 1) * (root + 1) <= n:
        root += 1
    return root


def bit_count(n: Any) -> int:
    count = 0
    while n != 0:
        n &= n - 1
        count += 1
    return count


def frexp(x: Any) -> tuple[Any, int]:
    exponent = 0
    if x != 0 and math.isfinite(x):
        exponent = math.floor(math.log2(abs(x))) + 1
        scaled = abs(math.ldexp(x, -exponent))  # the logarithm may have rounded either way
        exponent += int(scaled >= 1.0) - int(scaled < 0.5)
    return np.ldexp(x, -exponent), exponent


def modf(x: Any) -> tuple[Any, Any]:
    whole = np.trunc(x)
    return np.copysign(0, x) if math.isinf(x) else graft(np.copysign(x - whole, x), x), whole


def ulp(x: float) -> float:
    x = abs(stop_gradient(x))
    above = math.nextafter(x, math.inf)
    if math.isinf(above):
        return x if math.isinf(x) else x - math.nextafter(x, 0.0)
    return above - x


def spacing(x: Any) -> Any:
    x = stop_gradient(x)
    return np.nextafter(x, -math.inf if x < 0 else math.inf) - x


def isclose(a: complex, b: complex, relative: float, absolute: float) -> bool:
    if relative < 0 or absolute < 0:
        raise ValueError("tolerances must be non-negative")
    limit = max(relative * max(abs(a), abs(b)), absolute)
    return a == b or (cmath.isfinite(a) and cmath.isfinite(b) and abs(a - b) <= limit)


def numpy_isclose(a: Any, b: Any, relative: Any, absolute: Any, equal_nan: Any) -> Any:
    near = cmath.isfinite(b) and abs(a - b) <= absolute + relative * abs(b)
    return np.bool_(near or a == b or (equal_nan and a != a and b != b))


def round_to_digits(x: float, digits: int) -> float:
    """Python rounds the exact value, so an apparent tie is settled by the scaling's error."""
    scale = 10.0 ** abs(digits)
    scaled = x * scale if digits >= 0 else x / scale
    if not abs(scaled) < 2.0**53:
        return x
    nearest = float(np.rint(scaled))
    if abs(scaled - nearest) == 0.5:
        error = fused(x, scale, -scaled) if digits >= 0 else fused(-scaled, scale, x)
        if error != 0:
            nearest = scaled + math.copysign(0.5, error)
    if nearest == 0:
        return math.copysign(0.0, x)
    return stop_gradient(nearest / scale if digits >= 0 else nearest * scale)


def fused(x: float, y: float, z: float) -> float:
    """`x * y + z`, rounded once when compiled."""
    return x * y + z


def total(items: Any, result: Any) -> Any:
    for item in items:
        result = result + item
    return result


def product(items: Any, result: Any) -> Any:
    for item in items:
        result = result * item
    return result


def sumprod(p: Any, q: Any) -> Any:
    result = 0
    for a, b in zip(p, q, strict=True):
        result = result + a * b
    return result


def dist(p: Any, q: Any) -> float:
    """Starts from a gap that is not 0, as a partial length of 0 would be a kink."""
    result, first = 0.0, -1
    for k, (a, b) in enumerate(zip(p, q, strict=True)):
        if result == 0:
            result, first = abs(float(a) - float(b)), k
    for k, (a, b) in enumerate(zip(p, q, strict=True)):
        if k != first:
            result = math.hypot(result, float(a) - float(b))
    return result


def fsum(items: Any) -> float:
    """Keeps the exact sum as floats whose bits do not overlap, smallest first."""
    parts, count, plain = np.empty(2100), 0, 0.0
    for item in items:
        plain += float(item)
        x, kept = float(stop_gradient(item)), 0
        if math.isfinite(plain):
            for i in range(count):
                y = float(parts[i])
                high = x + y
                low = y - (high - x) if abs(x) >= abs(y) else x - (high - y)
                if low != 0:
                    parts[kept] = low
                    kept += 1
                x = high
            parts[kept] = x
            count = kept + 1
    high = low = 0.0
    while count > 0 and low == 0:
        count -= 1
        x, y = high, float(parts[count])
        high = x + y
        low = y - (high - x)
    if count > 0 and (low < 0) == (parts[count - 1] < 0) and (high + 2 * low) - high == 2 * low:
        high += 2 * low  # what looked like a tie is decided by the smaller parts
    return graft(high if math.isfinite(plain) else plain, plain)


def any_of(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def all_of(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def extreme(items: Any, lowest: bool) -> Any:
    """`min` or `max` of a 1-D array. Ties share the derivative."""
    if len(items) == 0:
        raise ValueError("the sequence is empty")
    best = stop_gradient(items[0])
    for item in items:
        best = min(best, stop_gradient(item)) if lowest else max(best, stop_gradient(item))
    ties, shared = 0, 0.0
    for item in items:
        if item == best:
            ties += 1
            shared += float(item)
    return graft(best, shared / ties if ties else float(items[0]))


def logaddexp(a: Any, b: Any) -> Any:
    high, low = (a, b) if a > b else (b, a)
    gap = graft(0 if a == b else low - high, low - high)  # equal infinities have no difference
    return high + np.log1p(np.exp(gap))


def logaddexp2(a: Any, b: Any) -> Any:
    high, low = (a, b) if a > b else (b, a)
    gap = graft(0 if a == b else low - high, low - high)
    return high + np.log1p(np.exp2(gap)) / math.log(2)


def sinc(x: Any) -> Any:
    y = np.pi * x
    if abs(y) < 0.5:  # the quotient's derivative cancels badly here
        square = y * y
        tail = 1 - square / 110 * (1 - square / 156 * (1 - square / 210))
        return 1 - square / 6 * (1 - square / 20 * (1 - square / 42 * (1 - square / 72 * tail)))
    return np.sin(y) / y
