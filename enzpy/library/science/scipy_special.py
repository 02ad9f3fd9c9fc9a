"""`scipy.special`."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.special

from enzpy.ir import terms
from enzpy.ir.nodes import Value
from enzpy.ir.types import FLOAT
from enzpy.library import storing
from enzpy.library.algorithms import special as reductions
from enzpy.library.arrays import elementwise
from enzpy.library.arrays.arguments import FALSE_
from enzpy.library.context import Context, known
from enzpy.library.registry import implements
from enzpy.library.science.formulas import Formula, broadcast, evaluated, whole_only
from enzpy.library.science.special import derived, elementary
from enzpy.library.science.writing import written_in
from enzpy.library.ufuncs import register_formula
from enzpy.library.values import NONE, Array, Raises, Refusal, Symbol, is_none, scalar_type

_CALLED = """loggamma rgamma gammasgn psi poch binom beta betaln gammainc gammaincc gammaincinv
gammainccinv betainc betaincc betaincinv betainccinv stdtr stdtrit erfcx erfi erfinv erfcinv dawsn
log_ndtr ndtri ndtri_exp exp1 expi j0 j1 y0 y1 i0 i1 i0e i1e k0 k1 k0e k1e jv yv iv ive kv kve"""
_ELEMENTARY = """expit log_expit logit xlogy xlog1py entr rel_entr kl_div exprel boxcox boxcox1p
huber pseudo_huber"""
_IN_DOUBLE: dict[str, Formula] = {
    **{name: partial(terms.special, name) for name in _CALLED.split()},
    **{name: partial(terms.apply, name) for name in ("gamma", "erf", "erfc")},
    **{name: derived.of_whole_order(name) for name in ("yn", "kn")},
    "gammaln": derived.gammaln,
    "ndtr": derived.ndtr,
}
_IN_OWN_TYPE: dict[str, Formula] = {
    **{name: getattr(elementary, name) for name in _ELEMENTARY.split()},
    **{name: partial(terms.apply, name) for name in ("expm1", "log1p", "exp2", "cbrt")},
}


def _register_ufunc(name: str, formula: Formula) -> None:
    def on_values(c: Context, *args: Value) -> Value:
        return evaluated(c, formula, FLOAT if name in _IN_DOUBLE else args[0].scalar_type, *args)

    ufunc = getattr(scipy.special, name)
    if isinstance(ufunc, np.ufunc):  # SciPy wraps them if it is told to serve other array types
        register_formula(ufunc, on_values)
        elementwise.register_ufunc(ufunc)


for _name, _formula in (_IN_DOUBLE | _IN_OWN_TYPE).items():
    _register_ufunc(_name, _formula)
written_in(reductions, scipy.special, takes_complex=False)


def _sample(c: Context, operand: Symbol) -> Any:
    kind = storing.promotes_as(c, operand)
    if not isinstance(kind, np.dtype):
        return type(kind)(2)
    is_array = isinstance(operand, Array) or storing.is_array_like(operand)
    return np.full((1,) * storing.to_array(c, operand).rank, 2, kind) if is_array else kind.type(2)


def _typed_as(
    c: Context,
    function: Callable[..., Any],
    formula: Formula,
    *args: Symbol,
    in_double: bool = True,
) -> Symbol:
    """These are not ufuncs, and each has its own rules for types, so a trial call decides."""
    try:
        with warnings.catch_warnings(action="ignore"):
            trial = function(*(_sample(c, x) for x in args))
    except (TypeError, ValueError) as error:
        raise Raises(
            TypeError if isinstance(error, TypeError) else ValueError, str(error)
        ) from None
    to = scalar_type(np.result_type(trial))
    found = broadcast(c, formula, *args, within=FLOAT if in_double else to, to=to)
    return storing.to_array(c, found) if isinstance(trial, np.ndarray) else found


def _require_inexact(c: Context, exact: Symbol) -> None:
    if known(c, exact, "`exact`"):
        raise Refusal("`exact=True` is not supported", "Use `math.factorial`, `comb` or `perm`.")


@implements(getattr(scipy.special, "softplus", None))
def _softplus(c: Context, x: Symbol) -> Symbol:
    return _typed_as(c, scipy.special.softplus, elementary.softplus, x, in_double=False)


@implements(scipy.special.factorial)
def _factorial(c: Context, n: Symbol, exact: Symbol = FALSE_) -> Symbol:
    _require_inexact(c, exact)
    return _typed_as(c, scipy.special.factorial, derived.factorial, n)


@implements(scipy.special.comb)
def _comb(
    c: Context, N: Symbol, k: Symbol, *, exact: Symbol = FALSE_, repetition: Symbol = FALSE_
) -> Symbol:
    _require_inexact(c, exact)
    repeats = known(c, repetition, "`repetition`")
    formula = derived.comb_with_repetition if repeats else derived.comb
    return _typed_as(c, partial(scipy.special.comb, repetition=repeats), formula, N, k)


@implements(scipy.special.perm)
def _perm(c: Context, N: Symbol, k: Symbol, exact: Symbol = FALSE_) -> Symbol:
    _require_inexact(c, exact)
    return _typed_as(c, scipy.special.perm, derived.perm, N, k)


@implements(scipy.special.zeta)
def _zeta(c: Context, x: Symbol, q: Symbol = NONE) -> Symbol:
    if is_none(q):
        return _typed_as(c, scipy.special.zeta, derived.riemann_zeta, x)
    return _typed_as(c, scipy.special.zeta, derived.hurwitz_zeta, x, q)


@implements(scipy.special.polygamma)
def _polygamma(c: Context, n: Symbol, x: Symbol) -> Symbol:
    def formula(order: terms.Term, argument: terms.Term) -> terms.Term:
        return derived.polygamma(whole_only(c, order, "the order of `polygamma`"), argument)

    return _typed_as(c, scipy.special.polygamma, formula, n, x)


def _register_spherical(name: str) -> None:
    function = getattr(scipy.special, name)

    @implements(function)
    def meaning(c: Context, n: Symbol, z: Symbol, derivative: Symbol = FALSE_) -> Symbol:
        formula = partial(getattr(derived, name), derivative=known(c, derivative, "`derivative`"))
        return _typed_as(c, function, formula, n, z)


_register_spherical("spherical_jn")
_register_spherical("spherical_yn")
