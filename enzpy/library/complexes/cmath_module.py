"""The `cmath` module. Its arguments become Python's complex numbers, and so do its results."""

import cmath

from enzpy.ir.nodes import Value
from enzpy.ir.types import COMPLEX
from enzpy.library import composites
from enzpy.library.complexes.components import PREDICATES
from enzpy.library.complexes.splitting import to_reals
from enzpy.library.context import Context
from enzpy.library.convert import as_float, as_scalar
from enzpy.library.registry import implements
from enzpy.library.values import Scalar, Symbol, Tuple, literal

_ZERO, _RELATIVE = literal(0.0), literal(1e-9)
_UNARY = "sqrt exp log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"


def _as_complex(c: Context, z: Symbol) -> Value:
    return c.cast(as_scalar(c, z).value, COMPLEX)


def _register(name: str) -> None:
    @implements(getattr(cmath, name))
    def meaning(c: Context, z: Symbol, /) -> Symbol:
        if name in PREDICATES:
            return Scalar(PREDICATES[name](c, as_scalar(c, z).value))
        return Scalar(c(name, _as_complex(c, z)))


for _name in (*_UNARY.split(), *PREDICATES):
    _register(_name)


@implements(cmath.log)
def _log(c: Context, z: Symbol, base: Symbol | None = None, /) -> Symbol:
    result = c("log", _as_complex(c, z))
    if base is None:
        return Scalar(result)
    given = _as_complex(c, base)  # a base of 0 must not give a finite result
    return Scalar(c("div", result, c("select", c("eq", given, 0), cmath.nan, c("log", given))))


@implements(cmath.phase)
def _phase(c: Context, z: Symbol, /) -> Symbol:
    re, im = to_reals(c, _as_complex(c, z))
    return Scalar(c("atan2", im, re))


@implements(cmath.polar)
def _polar(c: Context, z: Symbol, /) -> Symbol:
    return Tuple((Scalar(c("hypot", *to_reals(c, _as_complex(c, z)))), _phase(c, z)))


@implements(cmath.rect)
def _rect(c: Context, r: Symbol, phi: Symbol, /) -> Symbol:
    size, angle = as_float(c, r), as_float(c, phi)
    parts = (c("mul", size, c(code, angle)) for code in ("cos", "sin"))
    return Scalar(c("complex", *parts, to=COMPLEX))


@implements(cmath.isclose)
def _isclose(
    c: Context, a: Symbol, b: Symbol, *, rel_tol: Symbol = _RELATIVE, abs_tol: Symbol = _ZERO
) -> Symbol:
    values = _as_complex(c, a), _as_complex(c, b), as_float(c, rel_tol), as_float(c, abs_tol)
    return c.inline(composites.isclose, *map(Scalar, values))
