"""`scipy.stats`: the common distributions, also frozen."""

from collections.abc import Callable
from functools import partial
from inspect import Parameter, Signature
from typing import Any

import numpy as np
import scipy.stats

from enzpy.ir.nodes import Value
from enzpy.ir.terms import Term
from enzpy.ir.types import FLOAT
from enzpy.library.algorithms.stats import dirichlet, frozen, normal
from enzpy.library.arrays.elementwise import elementwise
from enzpy.library.context import Context
from enzpy.library.convert import as_scalar
from enzpy.library.references import Partial
from enzpy.library.registry import OUTSIDE_METHODS, TAKE_OBJECTS, implements
from enzpy.library.science.formulas import whole_only
from enzpy.library.science.stats import methods
from enzpy.library.science.stats.continuous import CONTINUOUS, Continuous
from enzpy.library.science.stats.discrete import DISCRETE, Discrete
from enzpy.library.science.writing import written_as
from enzpy.library.values import Opaque, Static, Symbol, literal, scalar_type

_DEFAULTS = {"loc": literal(0), "scale": literal(1)}


def _doubles(c: Context, *values: Value) -> list[Term]:
    return [Term(c, c.cast(value, FLOAT)) for value in values]


def _as_numpy_rounds(c: Context, code: str, *operands: Value) -> Value:
    """Rounding decides whether a point at the end of the support is in it."""
    to = scalar_type(np.result_type(*(x.scalar_type.numpy for x in operands), 1.0))
    return c(code, *(c.cast(x, to) for x in operands))


def _continuous(family: Continuous, method: str, c: Context, x: Value, *given: Value) -> Term:
    *shapes, loc, scale = given
    if method in methods.QUANTILES:
        return methods.quantile(family, method, *_doubles(c, x, loc, scale, *shapes))
    z = _as_numpy_rounds(c, "div", _as_numpy_rounds(c, "sub", x, loc), scale)
    formula = methods.density if method in methods.DENSITIES else methods.tail
    return formula(family, method, *_doubles(c, z, scale, *shapes))


def _discrete(family: Discrete, method: str, c: Context, x: Value, *given: Value) -> Term:
    k, *shapes = _doubles(c, _as_numpy_rounds(c, "sub", x, given[-1]), *given[:-1])
    if family.has_trials:
        shapes[0] = whole_only(c, shapes[0], "the number of trials")
    if method in methods.MASSES:
        return methods.mass(family, method, whole_only(c, k, "a count"), *shapes)
    return methods.discrete_tail(family, method, k, *shapes)


def _register_method(function: Any, names: list[str], formula: Callable[..., Term]) -> None:
    parameters = [
        Parameter(
            name, Parameter.POSITIONAL_OR_KEYWORD, default=_DEFAULTS.get(name, Parameter.empty)
        )
        for name in names
    ]
    declared = Signature([Parameter("_context", Parameter.POSITIONAL_ONLY), *parameters])

    def meaning(c: Context, /, *args: Symbol, **keywords: Symbol) -> Symbol:
        def at(*elements: Symbol) -> Value:
            return formula(c, *(as_scalar(c, x).value for x in elements)).value

        bound = declared.bind(c, *args, **keywords)
        bound.apply_defaults()
        found: Symbol = elementwise(c, at, *bound.args[1:])
        return found

    vars(meaning).update(__signature__=declared)
    implements(function)(meaning)


def _register_freezing(name: str, maker: Any, *leading: Symbol) -> None:
    def meaning(c: Context, /, *args: Symbol, **keywords: Symbol) -> Symbol:
        return c.inline(frozen.made, Static(maker), *leading, *args, **keywords)

    TAKE_OBJECTS.add(implements(getattr(scipy.stats, name))(meaning))


def _standard_method(standard: Any, method: str, c: Context, copy: Opaque) -> Symbol | None:
    """A frozen distribution has its own instance of the class, whose support could differ."""
    ends = [c.attribute_now(copy, end) for end in "ab"]
    return Static(getattr(standard, method)) if ends == [standard.a, standard.b] else None


def _register_family(
    name: str, supported: list[str], placing: list[str], formula: Callable[..., Term]
) -> None:
    standard = getattr(scipy.stats, name)
    shapes = (standard.shapes or "").replace(",", " ").split()
    for method in supported:
        point = "q" if method in methods.QUANTILES else "x" if "scale" in placing else "k"
        names = [point, *shapes, *placing]
        _register_method(getattr(standard, method), names, partial(formula, method))
        OUTSIDE_METHODS[type(standard), method] = partial(_standard_method, standard, method)
    origin = (("library", f"scipy.stats:{name}"),)
    _register_freezing(name, frozen.Frozen, Static(standard, origin=origin))


def _register_outside(sample: Any, name: str, source: Any) -> None:
    OUTSIDE_METHODS[type(sample), name] = lambda c, owner: Partial((Static(source), owner))


def _frozen_normal_method(source: Any, c: Context, owner: Opaque) -> Symbol | None:
    """SciPy has factorised the covariance already, unless it was given as an object."""
    is_plain = c.attribute_now(owner, "cov_object", "__class__", "__name__") == "CovViaPSD"
    is_usable = is_plain and not c.attribute_now(owner, "allow_singular")
    return Partial((Static(source), owner)) if is_usable else None


for _name, _family in CONTINUOUS.items():
    _supported = [*methods.DENSITIES, *methods.TAILS, *methods.QUANTILES]
    _register_family(_name, _supported, ["loc", "scale"], partial(_continuous, _family))
for _name, _counted in DISCRETE.items():
    _supported = [*methods.MASSES, *(methods.TAILS if _counted.cdf else ())]
    _register_family(_name, _supported, ["loc"], partial(_discrete, _counted))
for _sample, _own in (
    (scipy.stats.norm(), (*methods.DENSITIES, *methods.QUANTILES)),
    (scipy.stats.poisson(1), methods.MASSES),
):
    for _name in (*_own, *methods.TAILS):
        _register_outside(_sample, _name, getattr(frozen.Frozen, _name))

_register_freezing("multivariate_normal", normal.FrozenNormal)
_register_freezing("dirichlet", dirichlet.FrozenDirichlet)
for _name in methods.DENSITIES:
    for _module, _standard in (
        (normal, scipy.stats.multivariate_normal),
        (dirichlet, scipy.stats.dirichlet),
    ):
        written_as(getattr(_module, _name), getattr(_standard, _name), takes_complex=False)
    _register_outside(
        scipy.stats.dirichlet([1, 1]), _name, getattr(dirichlet.FrozenDirichlet, _name)
    )
    OUTSIDE_METHODS[type(scipy.stats.multivariate_normal()), _name] = partial(
        _frozen_normal_method, getattr(normal, f"factorised_{_name}")
    )
