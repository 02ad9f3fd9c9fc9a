"""What NumPy's ufuncs and scalar types do to scalars."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import types as numba_types

from enzpy.ir.nodes import FALSE, TRUE, Value, const
from enzpy.ir.types import INT, SCALAR_TYPES
from enzpy.library import arithmetic, composites
from enzpy.library.complexes.components import PREDICATES, direction
from enzpy.library.context import Context
from enzpy.library.convert import (
    as_integer,
    as_real,
    as_scalar,
    as_typed,
    is_huge,
    present,
    promoted,
    stored_as,
    truth,
)
from enzpy.library.math_module import FORMULAS
from enzpy.library.registry import FUNCTIONS, call, implements
from enzpy.library.storing import is_array_like
from enzpy.library.values import (
    NONE,
    Array,
    Number,
    Raises,
    Scalar,
    Static,
    Symbol,
    Tuple,
    is_none,
    literal,
)
from enzpy.library.views import converted

Formula = Callable[..., Value | tuple[Value, ...]]
ON_SCALARS: dict[np.ufunc, Callable[..., Symbol]] = {}
_ZERO = literal(0)


def operands_for(c: Context, ufunc: np.ufunc, args: tuple[Symbol, ...]) -> list[Scalar]:
    wants_float = any(letter in "fd" for loop in ufunc.types for letter in loop[: ufunc.nin])
    if not wants_float:
        if any(isinstance(x, Scalar) and not x.weak and x.type.is_float for x in args):
            raise Raises(TypeError, f"ufunc {ufunc.__name__!r} not supported for floats")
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


def register_formula(ufunc: Any, formula: Formula) -> None:
    """`formula` takes IR values in the types that NumPy would compute in."""

    def meaning(c: Context, *args: Symbol) -> Symbol:
        scalars = operands_for(c, ufunc, args)
        types = arithmetic.resolve(ufunc, scalars)
        found = formula(c, *(promoted(c, x, to) for x, to in zip(scalars, types, strict=False)))
        values = found if isinstance(found, tuple) else (found,)
        pairs = zip(values, types[ufunc.nin :], strict=True)
        results = tuple(Scalar(c.cast(value, to), weak=False) for value, to in pairs)
        return Tuple(results) if ufunc.nout > 1 else results[0]

    ON_SCALARS[ufunc] = meaning


def _register_operator(ufunc: np.ufunc, apply: Callable[..., Symbol], code: str) -> None:
    ON_SCALARS[ufunc] = lambda c, *args: apply(c, code, *operands_for(c, ufunc, args))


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
    if x.scalar_type.is_complex:
        return direction(c, x)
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


def _reciprocal(c: Context, x: Value) -> Value:
    """The sign of this zero gives a complex result the signs that NumPy's has."""
    return c("div", const(complex(1, -0.0) if x.scalar_type.is_complex else 1, x.scalar_type), x)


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
    "isnan": _on_floats(PREDICATES["isnan"], lambda c, x: FALSE),
    "isinf": _on_floats(PREDICATES["isinf"], lambda c, x: FALSE),
    "isfinite": _on_floats(PREDICATES["isfinite"], lambda c, x: TRUE),
    "minimum": _on_floats(_op("minimum"), _op("min")),
    "maximum": _on_floats(_op("maximum"), _op("max")),
    "fmin": _on_floats(partial(_ignoring_nan, code="min"), _op("min")),
    "fmax": _on_floats(partial(_ignoring_nan, code="max"), _op("max")),
    "fmod": _on_floats(_op("fmod"), _integer_fmod),
    "reciprocal": _on_floats(_reciprocal, _integer_reciprocal),
    "square": lambda c, x: _binary(c, "mul", x, x),
    "float_power": lambda c, x, y: _binary(c, "pow", x, y),
    "divmod": lambda c, x, y: (_binary(c, "floordiv", x, y), c("mod", x, y)),
    "ldexp": lambda c, x, n: c("ldexp", x, c.cast(n, INT)),
    "conjugate": lambda c, x: c("conj", x) if x.scalar_type.is_complex else x,
    "sign": _sign,
    "heaviside": _heaviside,
    "bitwise_count": _bit_count,
}

for _name, _formula in _FORMULAS.items():
    register_formula(getattr(np, _name), _formula)
for _code, _ufunc in arithmetic.UFUNCS.items():
    _register_operator(_ufunc, arithmetic.numpy_binary, _code)
for _code, _unary in arithmetic.UNARY_UFUNCS.items():
    _register_operator(_unary, arithmetic.numpy_unary, _code)


def _register_constructor(name: str) -> None:
    to = SCALAR_TYPES[name]

    def construct(c: Context, x: Symbol = _ZERO, /) -> Symbol:
        if is_array_like(x):
            return call(c, np.asarray, x, to.numpy)
        if isinstance(x, Static) and type(x.object) is str and to.is_float:
            x = FUNCTIONS[complex if to.is_complex else float](c, x)
        if isinstance(x, Array) or (isinstance(x, Scalar) and not x.weak):
            return Scalar(converted(c, as_scalar(c, x).value, to), weak=False)
        return Scalar(stored_as(c, x, to), weak=False)

    def construct_complex(c: Context, real: Symbol = _ZERO, imag: Symbol = NONE, /) -> Symbol:
        return construct(
            c, real if is_none(imag) else call(c, complex, as_real(c, real), as_real(c, imag))
        )

    register = implements(to.numpy.type, getattr(numba_types, name, None))
    register(construct_complex if to.is_complex else construct)


for _name in SCALAR_TYPES:
    _register_constructor(_name)
