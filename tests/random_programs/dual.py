"""Dual numbers that follow enzpy's contract at kinks, and the `math` and `np` that go with them.

This shares nothing with enzpy, so that a mistake in its table of partials is not repeated here.
"""

import builtins
import math
import operator
from types import SimpleNamespace

import numpy as np

FEW_ULP = 4 * 2.0**-53
TOO_CLOSE = 1e-9
TOO_LARGE = 1e8

# How near each decision of the current run came to going the other way, where inputs can move it.
margins = []


class Discard(Exception):
    """The run has no answer that a correct compiler is bound to reproduce."""


class Dual:
    """A value and its derivatives by all inputs at once.

    `scale` is what the derivatives would sum to if no terms cancelled; rounding errors are relative
    to it. `noise` bounds how far the value moves if elementary functions are off by a few ulp.
    """

    __slots__ = ("value", "tangent", "scale", "noise")
    __array_ufunc__ = None  # makes NumPy's scalars defer to the reflected operators

    def __init__(self, value, tangent=0.0, scale=0.0, noise=0.0):
        if not abs(value) < TOO_LARGE:
            raise Discard("a value blows up")
        self.value, self.tangent, self.scale, self.noise = value, tangent, scale, noise

    def __add__(self, other):
        other = lift(other)
        return _chain(self.value + other.value, (1.0, self), (1.0, other))

    def __sub__(self, other):
        other = lift(other)
        difference = _chain(self.value - other.value, (1.0, self), (-1.0, other))
        if _twins(self, other):
            difference.noise = 0.0
        return difference

    def __mul__(self, other):
        other = lift(other)
        return _chain(self.value * other.value, (other.value, self), (self.value, other))

    def __truediv__(self, other):
        other = lift(other)
        quotient = self.value / other.value
        return _chain(quotient, (1 / other.value, self), (-quotient / other.value, other))

    def __pow__(self, other):
        other = lift(other)
        x, y = self.value, other.value
        power = math.pow(x, y)
        by_base = y * math.pow(x, y - 1) if y else 0.0
        by_exponent = power * math.log(x) if x > 0 else 0.0
        # Small whole powers of short binary fractions are exact however they are computed.
        exact = y in (0, 1, 2, 3) and (x * 1024).is_integer()
        return _chain(power, (by_base, self), (by_exponent, other), exact=exact)

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other):
        return lift(other) - self

    def __rtruediv__(self, other):
        return lift(other) / self

    def __rpow__(self, other):
        return lift(other) ** self

    def __neg__(self):
        return _chain(-self.value, (-1.0, self))

    def __abs__(self):
        return _chain(abs(self.value), (_order(self, 0.0), self))

    def __bool__(self):
        return _order(self, 0.0) != 0

    def __int__(self):
        _order(self, round(self.value))
        return int(self.value)

    def __floor__(self):
        _order(self, round(self.value))
        return math.floor(self.value)


def _comparison(compare):
    return lambda self, other: compare(_order(self, other), 0)


for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Dual, f"__{_name}__", _comparison(getattr(operator, _name)))


def lift(x):
    return x if isinstance(x, Dual) else Dual(float(x))


def _chain(value, *terms, exact=True):
    """The chain rule over (partial, operand) pairs, where zero times anything is zero."""
    tangent = scale = noise = 0.0
    for partial, operand in terms:
        if partial and (operand.scale or operand.noise):
            if not math.isfinite(partial):
                raise Discard("an infinite slope")
            tangent = tangent + partial * operand.tangent
            scale += abs(partial) * operand.scale
            noise += abs(partial) * operand.noise
    if noise or not exact:
        noise += abs(value) * (FEW_ULP / 4 if exact else FEW_ULP)
    return Dual(value, tangent, scale, noise)


def _twins(a, b):
    """Equal, and by the same computation (or by exact ones), so equal under enzpy too."""
    return a.value == b.value and a.noise == b.noise


def _order(a, b):
    """-1, 0 or 1. Every decision that depends on a float is taken here."""
    a, b = lift(a), lift(b)
    gap = abs(a.value - b.value)
    limit = max(TOO_CLOSE * max(1.0, abs(a.value)), 10 * (a.noise + b.noise))
    if gap < limit and not _twins(a, b):
        raise Discard("a comparison is too close to call")
    if a is not b and a.scale + b.scale:
        margins.append(gap / (a.scale + b.scale))
    return (a.value > b.value) - (a.value < b.value)


def _extreme(builtin):
    def extreme(*operands):
        if len(operands) == 1:
            operands = list(operands[0])
        if all(isinstance(x, int | np.integer) for x in operands):
            return builtin(operands)
        operands = [lift(x) for x in operands]
        best = builtin(operands, key=lambda x: x.value)
        tied = [x for x in operands if _order(x, best) == 0]
        shared = _chain(best.value, *((1 / len(tied), x) for x in tied))
        shared.noise = best.noise  # choosing rounds nothing
        return shared

    return extreme


def _elementary(function, slope):
    def apply(x):
        x = lift(x)
        return _chain(function(x.value), (slope(x.value), x), exact=x.value == 0)

    return apply


def _hypot(x, y):
    x, y = lift(x), lift(y)
    length = math.hypot(x.value, y.value)
    if length < 1e-6:
        _order(x, 0.0)
        _order(y, 0.0)
    slopes = (x.value / length, y.value / length) if length else (0.0, 0.0)
    return _chain(length, (slopes[0], x), (slopes[1], y), exact=False)


def _atan2(y, x):
    y, x = lift(y), lift(x)
    square = x.value**2 + y.value**2
    angle = math.atan2(y.value, x.value)
    return _chain(angle, (x.value / square, y), (-y.value / square, x), exact=False)


def _full(shape, fill):
    array = np.empty(shape, dtype=object)
    array.fill(fill)
    return array


_SLOPES = {
    "sin": math.cos,
    "cos": lambda x: -math.sin(x),
    "tanh": lambda x: 1 - math.tanh(x) ** 2,
    "atan": lambda x: 1 / (1 + x * x),
    "asinh": lambda x: 1 / math.hypot(1, x),
    "exp": math.exp,
    "expm1": math.exp,
    "log": lambda x: 1 / x,
    "log1p": lambda x: 1 / (1 + x),
    "sqrt": lambda x: 0.5 / math.sqrt(x) if x else math.inf,
    "erf": lambda x: 2 / math.sqrt(math.pi) * math.exp(-x * x),
}
_FUNCTIONS = {name: _elementary(getattr(math, name), slope) for name, slope in _SLOPES.items()}

# What replaces a generated module's imports and builtins.
SHIMS = {
    "min": _extreme(builtins.min),
    "max": _extreme(builtins.max),
    "float": lift,
    "math": SimpleNamespace(
        **_FUNCTIONS, fabs=lambda x: abs(lift(x)), floor=math.floor, hypot=_hypot, atan2=_atan2
    ),
    "np": SimpleNamespace(
        **{name: _FUNCTIONS[name] for name in ("sin", "tanh", "exp", "sqrt")},
        maximum=_extreme(builtins.max),
        empty=lambda shape: _full(shape, None),
        zeros=lambda shape: _full(shape, 0.0),
        ones=lambda shape: _full(shape, 1.0),
        zeros_like=lambda array: _full(array.shape, 0.0),
        full=_full,
        array=lambda items: np.array(items, dtype=object),
        sum=np.sum,
    ),
}
