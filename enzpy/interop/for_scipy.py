"""Derivatives with the signatures and the shapes that SciPy's solvers ask for."""

from collections.abc import Callable
from functools import partial
from typing import Any, ParamSpec

import numpy as np

from enzpy.api import arguments, copies, results
from enzpy.api.directional import hvp
from enzpy.api.dispatch import Site, code_of
from enzpy.api.gradients import grad, positional
from enzpy.api.jacobians import hessian, jacobian
from enzpy.api.pickling import Picklable
from enzpy.data import kinds
from enzpy.errors import ArgumentError
from enzpy.interop.naming import name_of, named_after
from enzpy.marks.annotations import Const

P = ParamSpec("P")


def jac(f: Callable[P, Any], argnum: int = 0) -> Callable[P, np.ndarray]:
    """A function like `f` that returns its Jacobian by one argument, as one array.

    For a scalar result that is the gradient. For `solve_ivp`, whose `f` takes `(t, y)`, pass
    `argnum=1`.
    """
    if isinstance(argnum, bool) or not isinstance(argnum, int | np.integer) or argnum < 0:
        raise ArgumentError(f"argnum must be the position of one argument, not {argnum!r}")
    gradient: Callable[..., Any] = grad(f, argnum)

    def derivative(*args: Any, **keywords: Any) -> np.ndarray:
        values = list(positional(f, args, keywords, argnum + 1))
        if argnum >= len(values):
            raise ArgumentError(
                f"argnum is {argnum}, but there are {len(values)} positional arguments"
            )
        x = values[argnum] = _as_floats(f, argnum, values[argnum])
        bound = _with_keywords(f, keywords)
        if _gives_a_scalar(bound, values):
            return np.asarray(gradient(*values, **keywords))
        annotated = (x if place == argnum else Const(each) for place, each in enumerate(values))
        return _stacked(jacobian(bound, *annotated)[argnum], x)

    return Picklable(named_after(f, "jac", derivative), jac, f, argnum)


def hess(f: Callable[P, Any]) -> Callable[P, np.ndarray]:
    """A function like `f` that returns its Hessian in the first argument."""
    code_of(f)

    def derivative(*args: Any, **keywords: Any) -> np.ndarray:
        x, *rest = positional(f, args, keywords, 1)
        return np.asarray(hessian(_with_keywords(f, keywords), _as_floats(f, 0, x), *rest))

    return Picklable(named_after(f, "hess", derivative), hess, f)


def hessp(f: Callable[..., Any]) -> Callable[..., np.ndarray]:
    """A function of `(x, p, *args)`: the Hessian of `f(x, *args)` in `x`, times `p`."""
    code_of(f)

    def derivative(x: Any, p: Any, /, *rest: Any, **keywords: Any) -> np.ndarray:
        x, p = _as_floats(f, 0, x), np.asarray(p)
        if p.shape == (*np.shape(x), 1):  # a `LinearOperator` passes columns too
            return derivative(x, p[..., 0], *rest, **keywords)[..., None]
        return np.asarray(hvp(_with_keywords(f, keywords), x, p, *rest))

    derivative.__name__ = derivative.__qualname__ = f"hessp({name_of(f)})"
    return Picklable(derivative, hessp, f)


def _with_keywords(f: Any, keywords: dict[str, Any]) -> Any:
    return partial(f, **keywords) if keywords else f


def _as_floats(f: Any, position: int, value: Any) -> Any:
    """SciPy takes a list or integers for a point, so these do too."""
    x = np.asarray(value)
    if x.dtype.kind not in "biufc":
        raise ArgumentError(
            f"{arguments.name_of(f, position)} must be a number or an array of numbers; for a "
            "structure, use `enzpy.flatten`"
        )
    x = x if x.dtype.kind in "fc" else x.astype(float)
    return x if x.ndim or isinstance(value, kinds.ARRAYS) else x[()]


def _gives_a_scalar(f: Any, values: list[Any]) -> bool:
    """It runs nothing, and `jacobian` makes the same request."""
    request = copies.request_for_copies([False] * len(values), with_primal=True, seeded="none")
    return results.is_scalar(Site.of(f, request).resolve(f, values)[0].interface.result)


def _stacked(blocks: Any, x: Any, is_whole: bool = True) -> np.ndarray:
    """A result may be a list, as in `return [y[1], 0]`, where an integer has no block."""
    if isinstance(blocks, tuple | list):
        return np.array([_stacked(block, x, False) for block in blocks])
    if blocks is None and not is_whole:
        return np.zeros_like(x)
    if not isinstance(blocks, np.ndarray | np.number | float | complex):
        raise ArgumentError("jac needs a result that is a float, or an array or a list of floats")
    return np.asarray(blocks)
