"""Arrays and scalars that write to the tape, and the `math` and `np` that go with them.

A `Traced` is an ordinary array of cell numbers, laid out as the floats would be. So NumPy itself
decides what a view shares, whether `reshape` copies, and what an index selects.
"""

import builtins
import functools
import math
import operator
from types import SimpleNamespace

import numpy as np

from ..dual import FEW_ULP, Discard
from .tape import TAPE


class Traced:
    __array_ufunc__ = None  # makes NumPy defer to the reflected operators

    def __init__(self, cells):
        self.cells = cells

    shape = property(lambda self: self.cells.shape)
    size = property(lambda self: self.cells.size)
    T = property(lambda self: Traced(self.cells.T))

    @property
    def value(self):
        value = np.empty_like(self.cells, float)
        value[...] = TAPE.value[self.cells]
        return value

    def __len__(self):
        return len(self.cells)

    def __getitem__(self, key):
        return Traced(self.cells[key])

    item = __getitem__

    def __setitem__(self, key, source):
        source = lift(source).cells
        expected = self.cells.copy()
        expected[key] = source
        self.cells[key] = source
        if not np.array_equal(self.cells, expected):
            # NumPy means to read the source first, but misses some overlaps between vectors.
            raise Discard("NumPy's answer depends on the order in which it copies")

    def __neg__(self):
        return _result(-self.value, (-1.0, self))

    def __abs__(self):
        return _result(np.abs(self.value), (_order(self, 0.0), self))

    def __bool__(self):
        return bool(_order(self, 0.0))

    def __int__(self):
        _order(self, np.round(self.value))
        return int(self.value)

    def __floor__(self):
        _order(self, np.round(self.value))
        return math.floor(self.value)


def lift(x):
    if isinstance(x, Traced):
        return x
    cells = TAPE.record(x)
    return Traced(cells if isinstance(x, np.ndarray) else cells[()])


def _result(value, *terms, **errors):
    cells = TAPE.record(value, *((partials, x.cells) for partials, x in terms), **errors)
    return Traced(cells if cells.ndim else cells[()])


def _order(a, b):
    return TAPE.order(lift(a).cells, lift(b).cells)


def _store(out, result):
    if out is None:
        return result
    out[...] = result
    return out


# Element by element


def _ufunc(function, *slopes, exact=lambda *values: values[0] == 0):
    """A slope takes the operands' values. `exact` says where every implementation agrees."""

    def apply(*operands, out=None):
        operands = [lift(x) for x in operands]
        values = [x.value for x in operands]
        value = function(*values)
        terms = [(slope(*values), x) for slope, x in zip(slopes, operands, strict=True)]
        rounding = np.where(exact(*values), 0.0, FEW_ULP * np.abs(value))
        return _store(out, _result(value, *terms, rounding=rounding))

    return apply


def _always(*values):
    return True


_add = _ufunc(np.add, lambda x, y: 1.0, lambda x, y: 1.0, exact=_always)
_difference = _ufunc(np.subtract, lambda x, y: 1.0, lambda x, y: -1.0, exact=_always)
_multiply = _ufunc(np.multiply, lambda x, y: y, lambda x, y: x, exact=_always)
_divide = _ufunc(np.divide, lambda x, y: 1 / y, lambda x, y: -x / y**2, exact=_always)
_power = _ufunc(
    np.power,
    lambda x, y: np.where(y == 0, 0.0, y * x ** (y - 1)),
    lambda x, y: np.where(x > 0, x**y * np.log(x), 0.0),
    exact=lambda x, y: np.isin(y, (0, 1, 2, 3)) & (x * 1024 % 1 == 0),
)
_atan2 = _ufunc(np.arctan2, lambda y, x: x / (x * x + y * y), lambda y, x: -y / (x * x + y * y))
_length = _ufunc(
    np.hypot,
    lambda x, y: np.where(x == 0, 0.0, x / np.hypot(x, y)),
    lambda x, y: np.where(y == 0, 0.0, y / np.hypot(x, y)),
    exact=lambda x, y: False,
)


def _subtract(x, y, out=None):
    x, y = lift(x), lift(y)
    difference = _difference(x, y)
    cancelled = np.asarray(difference.cells)[TAPE.twins(x.cells, y.cells)]
    TAPE.noise[cancelled], TAPE.reordered[cancelled] = 0.0, False
    return _store(out, difference)


def _hypot(x, y):
    length = _length(x, y)
    if length.value < 1e-6:
        _order(x, 0.0)
        _order(y, 0.0)
    return length


def _pairwise(function, sign):
    def apply(x, y, out=None):
        x, y = lift(x), lift(y)
        share = (1 + sign * _order(x, y)) / 2
        return _store(out, _result(function(x.value, y.value), (share, x), (1 - share, y)))

    return apply


_maximum, _minimum = _pairwise(np.maximum, 1), _pairwise(np.minimum, -1)

_ELEMENTARY = {
    "sin": _ufunc(np.sin, np.cos),
    "cos": _ufunc(np.cos, lambda x: -np.sin(x)),
    "tanh": _ufunc(np.tanh, lambda x: 1 - np.tanh(x) ** 2),
    "exp": _ufunc(np.exp, np.exp),
    "expm1": _ufunc(np.expm1, np.exp),
    "log": _ufunc(np.log, lambda x: 1 / x),
    "log1p": _ufunc(np.log1p, lambda x: 1 / (1 + x)),
    "sqrt": _ufunc(np.sqrt, lambda x: 0.5 / np.sqrt(x)),
}


# Reductions


def _reduction(reduce):
    def apply(x, axis=None, keepdims=False):
        cells = reduce(lift(x), axis).cells
        if not keepdims:
            cells = np.squeeze(cells, axis)
        return Traced(cells if cells.ndim else cells[()])

    return apply


def _total(x, axis):
    # Short binary fractions add up exactly in any order.
    inexact = np.any(x.value * 2**20 % 1 != 0, axis, keepdims=True)
    rounding = inexact * FEW_ULP * np.sum(np.abs(x.value), axis, keepdims=True)
    value = np.sum(x.value, axis, keepdims=True)
    return _result(value, (1.0, x), rounding=rounding, reordered=True)


def _average(x, axis):
    total = _total(x, axis)
    count = x.size // total.size if total.size else 1
    value = total.value / count
    return _result(value, (1 / count, total), rounding=FEW_ULP * np.abs(value), reordered=True)


def _product(x, axis):
    value, zero = np.prod(x.value, axis, keepdims=True), x.value == 0
    nonzero = np.where(zero, 1.0, x.value)
    other_zeros = np.sum(zero, axis, keepdims=True) - zero
    others = np.where(other_zeros, 0.0, np.prod(nonzero, axis, keepdims=True) / nonzero)
    return _result(value, (others, x), rounding=4 * FEW_ULP * np.abs(value), reordered=True)


def _extreme(function):
    def reduce(x, axis):
        value = function(x.value, axis, keepdims=True)
        best = np.max(np.where(x.value == value, x.cells, 0), axis, keepdims=True)
        tied = TAPE.order(x.cells, best) == 0
        return _result(value, (tied / np.sum(tied, axis, keepdims=True), x))

    return reduce


_REDUCTIONS = {
    "sum": _reduction(_total),
    "mean": _reduction(_average),
    "prod": _reduction(_product),
    "max": _reduction(_extreme(np.max)),
    "min": _reduction(_extreme(np.min)),
}


def _builtin_extreme(name):
    def extreme(*operands):
        if all(isinstance(x, int | np.integer) for x in operands):
            return getattr(builtins, name)(operands)
        return _REDUCTIONS[name](Traced(np.array([lift(x).cells for x in operands])))

    return extreme


def _cumsum(x, axis=None):
    x, axis = (x.ravel(), 0) if axis is None else (x, axis)
    sums = _laid_out_like(np.cumsum(x.value, axis), x)
    along = np.moveaxis(sums.cells, axis, 0)
    for k in range(1, len(along)):
        along[k] = Traced(along[k - 1 : k + 1]).sum(0).cells
    return sums


def _add_at(target, key, source):
    places = np.arange(target.size).reshape(target.shape)[key]
    gained = np.broadcast_to(lift(source).cells, places.shape).flatten()
    places, cells = places.ravel(), target.cells.flatten()
    while places.size:  # each round takes the first entry that is left for each place
        distinct, first = np.unique(places, return_index=True)
        cells[distinct] = Traced(np.stack([cells[distinct], gained[first]])).sum(0).cells
        places, gained = np.delete(places, first), np.delete(gained, first)
    target.cells[...] = cells.reshape(target.shape)


_add.at = _add_at


# Products


def _laid_out_like(model, x):
    cells = np.empty_like(model, np.int64)
    cells[...] = x.cells
    return Traced(cells if cells.ndim else cells[()])


def _einsum(subscripts, *operands):
    given, kept = subscripts.split("->")
    letters = kept + "".join(sorted(set(given) - set(kept + ",")))
    if len(operands) == 1 and letters == kept:
        return Traced(np.einsum(subscripts, operands[0].cells))  # a view
    factors = []
    for own, x in zip(given.split(","), operands, strict=True):
        cells = np.einsum(f"{own}->{''.join(c for c in letters if c in own)}", x.cells)
        factors.append(Traced(cells[tuple(slice(None) if c in own else None for c in letters)]))
    total = functools.reduce(_multiply, factors).sum(tuple(range(len(kept), len(letters))))
    return _laid_out_like(np.einsum(subscripts, *(x.value for x in operands)), total)


def _matmul(a, b, out=None):
    model = a.value @ b.value
    if len(b.shape) == 1:
        total = (a * b).sum(-1)
    else:
        total = (a[..., None] * (b if len(a.shape) == 1 else b[..., None, :, :])).sum(-2)
    return _store(out, _laid_out_like(model, total))


# Wiring


def _mover(function):
    return lambda x, *rest, **options: Traced(function(x.cells, *rest, **options))


def _creator(function):
    return lambda *arguments: lift(function(*arguments))


def _full(shape, fill):
    return Traced(np.full(shape, lift(fill).cells))


def _define_operator(name, function):
    def in_place(self, other):
        return function(self, other, out=self if isinstance(self.cells, np.ndarray) else None)

    setattr(Traced, f"__{name}__", function)
    setattr(Traced, f"__r{name}__", lambda self, other: function(other, self))
    setattr(Traced, f"__i{name}__", in_place)


def _comparison(compare):
    return lambda self, other: compare(_order(self, other), 0)


_OPERATORS = {"add": _add, "sub": _subtract, "mul": _multiply, "truediv": _divide, "pow": _power}
for _name, _function in {**_OPERATORS, "matmul": _matmul}.items():
    _define_operator(_name, _function)
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Traced, f"__{_name}__", _comparison(getattr(operator, _name)))
for _name in ("copy", "flatten", "ravel", "reshape", "swapaxes", "transpose"):
    setattr(Traced, _name, _mover(getattr(np.ndarray, _name)))
for _name, _function in {**_REDUCTIONS, "cumsum": _cumsum, "dot": _matmul}.items():
    setattr(Traced, _name, _function)

# What replaces a generated module's imports and builtins.
SHIMS = {
    "min": _builtin_extreme("min"),
    "max": _builtin_extreme("max"),
    "float": lift,
    "math": SimpleNamespace(
        **_ELEMENTARY,
        atan=_ufunc(np.arctan, lambda x: 1 / (1 + x * x)),
        asinh=_ufunc(np.arcsinh, lambda x: 1 / np.hypot(1, x)),
        erf=_ufunc(math.erf, lambda x: 2 / math.sqrt(math.pi) * np.exp(-x * x)),
        fabs=lambda x: abs(lift(x)),
        floor=math.floor,
        hypot=_hypot,
        atan2=_atan2,
    ),
    "np": SimpleNamespace(
        **_ELEMENTARY,
        **_REDUCTIONS,
        **{name: _mover(getattr(np, name)) for name in ("roll", "swapaxes", "transpose")},
        **{name: _creator(getattr(np, name)) for name in ("zeros", "ones")},
        zeros_like=lambda x: lift(np.zeros_like(x.cells, float)),
        empty_like=lambda x: lift(np.zeros_like(x.cells, float)),
        full=_full,
        abs=lambda x: abs(lift(x)),
        add=_add,
        subtract=_subtract,
        multiply=_multiply,
        maximum=_maximum,
        minimum=_minimum,
        clip=lambda x, low, high: _minimum(_maximum(x, low), high),
        where=lambda mask, x, y: Traced(np.where(mask, lift(x).cells, lift(y).cells)),
        concatenate=lambda xs, axis=0: Traced(np.concatenate([x.cells for x in xs], axis)),
        cumsum=_cumsum,
        dot=_matmul,
        matmul=_matmul,
        outer=lambda x, y: x[:, None] * y,
        einsum=_einsum,
    ),
}
