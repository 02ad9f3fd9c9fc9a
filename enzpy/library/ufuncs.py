"""NumPy's ufuncs, and the functions that act like them, on scalars."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import types as numba_types

from enzpy.ir.nodes import FALSE, TRUE, Value, const
from enzpy.ir.types import FLOAT, INT, SCALAR_TYPES
from enzpy.library import arithmetic, composites
from enzpy.library.builtin import round_like_numpy
from enzpy.library.convert import (
    as_integer,
    as_scalar,
    as_typed,
    is_huge,
    present,
    promoted,
    stored_as,
    truth,
)
from enzpy.library.math_module import FORMULAS
from enzpy.library.registry import FUNCTIONS, implements
from enzpy.library.values import (
    NONE,
    Array,
    Context,
    Number,
    Optional,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    is_none,
    literal,
)
from enzpy.library.views import converted, copied, layout_like

Formula = Callable[..., Value | tuple[Value, ...]]
_ZERO, _FALSE, _RELATIVE, _ABSOLUTE = map(literal, (0, False, 1e-5, 1e-8))


def _operands(c: Context, ufunc: np.ufunc, args: tuple[Symbol, ...]) -> list[Scalar]:
    if len(args) != ufunc.nin:
        raise Raises(TypeError, f"{ufunc.__name__}() takes {ufunc.nin} scalars here")
    wants_float = any(letter in "fd" for loop in ufunc.types for letter in loop[: ufunc.nin])
    if not wants_float:
        return [as_integer(c, x) for x in args]
    scalars = [as_scalar(c, x) for x in args]
    undecided = [isinstance(present(c, x), Number) or is_huge(x) for x in args]
    if not any(undecided):
        return scalars
    if ufunc is not np.ldexp:
        as_ints = [Scalar(const(0)) if u else x for u, x in zip(undecided, scalars, strict=True)]
        if arithmetic.resolve(ufunc, as_ints)[0].is_float:
            return scalars
    return [as_integer(c, x) if is_huge(x) else as_typed(c, x) for x in args]


def _register(ufunc: Any, formula: Formula) -> None:
    """`formula` takes IR values in the types that NumPy would compute in."""

    def meaning(c: Context, *args: Symbol) -> Symbol:
        scalars = _operands(c, ufunc, args)
        types = arithmetic.resolve(ufunc, scalars)
        found = formula(c, *(promoted(c, x, to) for x, to in zip(scalars, types, strict=False)))
        values = found if isinstance(found, tuple) else (found,)
        pairs = zip(values, types[ufunc.nin :], strict=True)
        results = tuple(Scalar(c.cast(value, to), weak=False) for value, to in pairs)
        return Tuple(results) if ufunc.nout > 1 else results[0]

    FUNCTIONS[ufunc] = meaning


def _register_operator(ufunc: np.ufunc, apply: Callable[..., Symbol], code: str) -> None:
    FUNCTIONS[ufunc] = lambda c, *args: apply(c, code, *_operands(c, ufunc, args))


def _op(code: str) -> Formula:
    return lambda c, *args: c(code, *args)


def _on_floats(formula: Formula, otherwise: Formula) -> Formula:
    return lambda c, *args: (formula if args[0].type.is_float else otherwise)(c, *args)


def _composite(function: Callable[..., Any]) -> Formula:
    def formula(c: Context, *args: Value) -> Value | tuple[Value, ...]:
        found = c.inline(function, *(Scalar(arg, weak=False) for arg in args))
        if isinstance(found, Tuple):
            return tuple(as_scalar(c, item).value for item in found.items)
        return as_scalar(c, found).value

    return formula


def _binary(c: Context, code: str, x: Value, y: Value) -> Value:
    return arithmetic.numpy_binary(c, code, Scalar(x, weak=False), Scalar(y, weak=False)).value


def _identity(c: Context, x: Value) -> Value:
    return x


def _sign(c: Context, x: Value) -> Value:
    negative = (
        c("select", c("lt", x, 0), const(-1, x.scalar_type), 0) if x.scalar_type.kind != "u" else x
    )
    sign = c("select", c("gt", x, 0), 1, negative)
    return c("select", c("ne", x, x), c("stop", x), sign) if x.scalar_type.is_float else sign


def _heaviside(c: Context, x: Value, at_zero: Value) -> Value:
    step = c("select", c("ne", x, x), c("stop", x), c.cast(c("gt", x, 0), x.scalar_type))
    return c("select", c("eq", x, 0), at_zero, step)


def _ignoring_nan(c: Context, x: Value, y: Value, code: str) -> Value:
    return c("select", c("ne", x, x), y, c(code, x, y))


def _integer_fmod(c: Context, x: Value, y: Value) -> Value:
    floored = c("mod", x, y)
    crossed = c("and", c("ne", floored, 0), c("xor", c("lt", x, 0), c("lt", y, 0)))
    return c("select", crossed, c("sub", floored, y), floored)


def _integer_reciprocal(c: Context, x: Value) -> Value:
    magnitude = c("abs", x) if x.scalar_type.kind == "i" else x
    return c("select", c("eq", magnitude, 1), x, 0)


def _logical(code: str) -> Formula:
    return lambda c, *args: c(code, *(truth(c, Scalar(arg)) for arg in args))


def _bit_count(c: Context, x: Value) -> Value:
    magnitude = c("abs", x) if x.scalar_type.kind == "i" else x
    found = _composite(composites.bit_count)(c, magnitude)
    assert isinstance(found, Value)
    return found


_SAME_NAME = """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh rint hypot
copysign nextafter signbit"""
_FORMULAS: dict[str, Formula] = {
    **{name: _op(name) for name in _SAME_NAME.split()},
    **{f"arc{name}": _op(f"a{name}") for name in "sin cos tan tan2 sinh cosh tanh".split()},
    **{name: _on_floats(_op(name), _identity) for name in ("floor", "ceil", "trunc")},
    **{name: FORMULAS[name] for name in ("fabs", "degrees", "radians")},
    **{f"logical_{name}": _logical(name) for name in ("and", "or", "xor", "not")},
    **{
        name: _composite(getattr(composites, name))
        for name in ["logaddexp", "logaddexp2", "gcd", "lcm", "frexp", "modf", "spacing"]
    },
    "rad2deg": FORMULAS["degrees"],
    "deg2rad": FORMULAS["radians"],
    "isnan": _on_floats(FORMULAS["isnan"], lambda c, x: FALSE),
    "isinf": _on_floats(FORMULAS["isinf"], lambda c, x: FALSE),
    "isfinite": _on_floats(FORMULAS["isfinite"], lambda c, x: TRUE),
    "minimum": _on_floats(_op("minimum"), _op("min")),
    "maximum": _on_floats(_op("maximum"), _op("max")),
    "fmin": _on_floats(partial(_ignoring_nan, code="min"), _op("min")),
    "fmax": _on_floats(partial(_ignoring_nan, code="max"), _op("max")),
    "fmod": _on_floats(_op("fmod"), _integer_fmod),
    "reciprocal": _on_floats(lambda c, x: c("div", 1, x), _integer_reciprocal),
    "square": lambda c, x: _binary(c, "mul", x, x),
    "float_power": lambda c, x, y: _binary(c, "pow", x, y),
    "divmod": lambda c, x, y: (_binary(c, "floordiv", x, y), c("mod", x, y)),
    "ldexp": lambda c, x, n: c("ldexp", x, c.cast(n, INT)),
    "conjugate": _identity,
    "sign": _sign,
    "heaviside": _heaviside,
    "bitwise_count": _bit_count,
}

for _name, _formula in _FORMULAS.items():
    _register(getattr(np, _name), _formula)
for _code, _ufunc in arithmetic.UFUNCS.items():
    _register_operator(_ufunc, arithmetic.numpy_binary, _code)
for _code, _unary in arithmetic.UNARY_UFUNCS.items():
    _register_operator(_unary, arithmetic.numpy_unary, _code)


def _register_constructor(name: str) -> None:
    to = SCALAR_TYPES[name]

    def construct(c: Context, x: Symbol = _ZERO, /) -> Symbol:
        if isinstance(x, Array) and x.rank:
            return copied(c, x, to, layout_like(x))
        if isinstance(x, Static) and type(x.object) is str and to.is_float:
            x = FUNCTIONS[float](c, x)
        if isinstance(x, Array) or (isinstance(x, Scalar) and not x.weak):
            return Scalar(converted(c, as_scalar(c, x).value, to), weak=False)
        return Scalar(stored_as(c, x, to), weak=False)

    implements(to.numpy.type, getattr(numba_types, name, None))(construct)


for _name in SCALAR_TYPES:
    _register_constructor(_name)


def _strong(c: Context, x: Symbol) -> Scalar:
    return Scalar(as_typed(c, x).value, weak=False)


@implements(np.clip)
def _clip(
    c: Context,
    a: Symbol,
    a_min: Symbol = NONE,
    a_max: Symbol = NONE,
    *,
    min: Symbol = NONE,
    max: Symbol = NONE,
) -> Symbol:
    if not (is_none(min) and is_none(max)):
        if not (is_none(a_min) and is_none(a_max)):
            raise Raises(ValueError, "pass either `a_min` and `a_max`, or `min` and `max`")
        a_min, a_max = min, max
    x = _strong(c, a)
    bounds = {np.maximum: a_min, np.minimum: a_max}
    given = {f: _clip_bound(c, f, x, bound) for f, bound in bounds.items() if not is_none(bound)}
    for bound in given.values():  # NumPy promotes all three before it compares any
        x = Scalar(c.cast(x.value, arithmetic.resolve(np.maximum, [x, bound])[0]), weak=False)
    result: Symbol = x
    for ufunc, bound in given.items():
        result = FUNCTIONS[ufunc](c, result, bound)
    return result


def _clip_bound(c: Context, ufunc: np.ufunc, x: Scalar, bound: Symbol) -> Scalar:
    """A Python int may be out of range on the side where it clips nothing."""
    scalar = as_scalar(c, bound) if x.type.is_float else as_typed(c, bound)
    if not (x.type.is_integer and scalar.weak and scalar.type == INT):
        return scalar
    limits = np.iinfo(x.type.numpy)
    if ufunc is np.maximum:
        return Scalar(c("max", scalar.value, limits.min))
    return Scalar(c("min", scalar.value, min(limits.max, 2**63 - 1)))


@implements(np.nan_to_num)
def _nan_to_num(
    c: Context, x: Symbol, *, nan: Symbol = _ZERO, posinf: Symbol = NONE, neginf: Symbol = NONE
) -> Symbol:
    scalar = _strong(c, x)
    if not scalar.type.is_float:
        return scalar
    value, largest = scalar.value, float(np.finfo(scalar.type.numpy).max)
    result = c("select", c("ne", value, value), stored_as(c, nan, scalar.type), value)
    for sign, given in ((1, posinf), (-1, neginf)):
        instead = sign * largest if is_none(given) else stored_as(c, given, scalar.type)
        result = c("select", c("eq", value, sign * np.inf), instead, result)
    return Scalar(result, weak=False)


@implements(np.isscalar)
def _isscalar(c: Context, element: Symbol) -> Symbol:
    if isinstance(element, Optional):
        return Scalar(c("and", element.present, truth(c, _isscalar(c, element.value))))
    if isinstance(element, Static):
        return literal(np.isscalar(element.object))
    if not isinstance(element, Scalar | Number | Array | Tuple):
        raise Refusal(f"`np.isscalar` of {element.describe()} is not supported", "Pass a number.")
    return literal(isinstance(element, Scalar | Number))


FUNCTIONS[np.isposinf] = lambda c, x: FUNCTIONS[np.equal](c, x, literal(np.inf))
FUNCTIONS[np.isneginf] = lambda c, x: FUNCTIONS[np.equal](c, x, literal(-np.inf))


@implements(np.real)
def _real(c: Context, val: Symbol) -> Symbol:
    if isinstance(val, Array | Number):
        return val
    scalar = as_scalar(c, val)
    return Scalar(c.cast(scalar.value, INT)) if scalar.weak and not scalar.type.is_float else scalar


@implements(np.imag)
def _imag(c: Context, val: Symbol) -> Symbol:
    real = as_typed(c, _real(c, val))
    return Scalar(const(0, real.type), real.weak)


@implements(np.where)
def _where(c: Context, condition: Symbol, x: Symbol, y: Symbol, /) -> Symbol:
    pair = _operands(c, np.maximum, (x, y))
    to = arithmetic.resolve(np.maximum, pair)[0]
    chosen = c(
        "select", truth(c, as_scalar(c, condition)), *(promoted(c, item, to) for item in pair)
    )
    return Scalar(chosen, weak=False)


@implements(np.round, np.around)
def _round(c: Context, a: Symbol, decimals: Symbol = _ZERO) -> Symbol:
    return round_like_numpy(c, _strong(c, a), decimals)


@implements(np.sinc)
def _sinc(c: Context, x: Symbol) -> Symbol:
    return c.inline(composites.sinc, Scalar(as_scalar(c, x).value, weak=False))


@implements(np.isclose)
def _isclose(
    c: Context,
    a: Symbol,
    b: Symbol,
    rtol: Symbol = _RELATIVE,
    atol: Symbol = _ABSOLUTE,
    equal_nan: Symbol = _FALSE,
) -> Symbol:
    x, y, *options = (as_scalar(c, item) for item in (a, b, rtol, atol, equal_nan))
    y = y if y.type.is_float else Scalar(c.cast(y.value, FLOAT), y.weak)  # lest `x - y` wrap
    return c.inline(composites.numpy_isclose, x, y, *options)
