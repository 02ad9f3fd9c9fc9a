"""Reductions and scans that pass over NaNs, which get no derivative. Quantiles are elsewhere."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from enzpy.ir.nodes import Value
from enzpy.library import views
from enzpy.library.arrays import reductions, searching, ufunc_methods  # noqa: F401  # the plain ones
from enzpy.library.arrays.arguments import TRUE_, deliver, require_all
from enzpy.library.arrays.elementwise import elementwise
from enzpy.library.context import Context
from enzpy.library.registry import FUNCTIONS, UFUNC_METHODS, call, implements, signature
from enzpy.library.storing import to_array
from enzpy.library.values import NONE, Array, Scalar, Static, Symbol

Options = dict[str, Any]


def _replaced(c: Context, array: Array, instead: float) -> Array:
    def item(x: Scalar) -> Value:
        return c("select", c("ne", x.value, x.value), instead, x.value)

    return to_array(c, elementwise(c, item, array))


def _is_number(c: Context, array: Array) -> Symbol:
    return call(c, np.equal, array, array)


def _counted(c: Context, array: Array, options: Options) -> Options:
    """The options, with a `where` that leaves the NaNs out too."""
    where = call(c, np.bitwise_and, options.get("where", TRUE_), _is_number(c, array))
    return {**options, "where": where}


def _with_identity(identity: float) -> Callable[..., Symbol]:
    return lambda c, plain, array, options: call(c, plain, _replaced(c, array, identity), **options)


def _extremum(c: Context, plain: Any, array: Array, options: Options) -> Symbol:
    ufunc = Static(np.fmax if plain is np.max else np.fmin)
    return UFUNC_METHODS["reduce"](
        c, ufunc, _replaced(c, array, np.nan), **{"axis": NONE, **options}
    )


def _place(c: Context, plain: Any, array: Array, options: Options) -> Symbol:
    has_number = call(c, np.any, _is_number(c, array), options.get("axis"))
    require_all(c, has_number, "All-NaN slice encountered")
    return _with_identity(-np.inf if plain is np.argmax else np.inf)(c, plain, array, options)


def _mean(c: Context, plain: Any, array: Array, options: Options) -> Symbol:
    return call(c, plain, array, **_counted(c, array, options))


def _spread(c: Context, plain: Any, array: Array, options: Options) -> Symbol:
    """With no degree of freedom left this is NaN, where the plain function may be infinite."""
    out, options = options.pop("out", NONE), _counted(c, array, options)
    count = call(
        c, np.sum, options["where"], options.get("axis"), keepdims=options.get("keepdims", False)
    )
    is_free = call(c, np.greater, count, options.get("correction", options.get("ddof", 0)))
    spread = call(c, plain, array, **options)
    return deliver(
        c,
        views.scalar_if_0d(c, to_array(c, call(c, np.where, is_free, spread, np.nan))),
        out,
        any_cast=True,
    )


def _register(plain: Any, on_floats: Callable[..., Symbol]) -> None:
    """The two functions have the same parameters."""

    @wraps(FUNCTIONS[plain])
    def meaning(c: Context, *args: Symbol, **keywords: Symbol) -> Symbol:
        _, (_, a), *options = (
            signature(FUNCTIONS[plain]).bind(c, *args, **keywords).arguments.items()
        )
        array = to_array(c, a)
        if not array.element.is_float:
            return call(c, plain, array, **dict(options))
        return on_floats(c, plain, array, dict(options))

    implements(getattr(np, f"nan{plain.__name__}"))(meaning)


for _plain, _on_floats in {
    **dict.fromkeys((np.sum, np.cumsum), _with_identity(0)),
    **dict.fromkeys((np.prod, np.cumprod), _with_identity(1)),
    **dict.fromkeys((np.max, np.min), _extremum),
    **dict.fromkeys((np.argmax, np.argmin), _place),
    **dict.fromkeys((np.var, np.std), _spread),
    np.mean: _mean,
}.items():
    _register(_plain, _on_floats)
