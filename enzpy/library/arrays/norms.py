"""Norms of vectors and matrices.

Their slope at 0 is 0 with no special case, as zero times anything is zero in a derivative.
"""

from typing import Any

import numpy as np

from enzpy.ir.types import FLOAT
from enzpy.library import views
from enzpy.library.arrays.arguments import FALSE_, as_axes, flag
from enzpy.library.complexes.components import squared_magnitudes
from enzpy.library.context import Context, known
from enzpy.library.convert import as_float
from enzpy.library.registry import call, implements
from enzpy.library.storing import to_array
from enzpy.library.values import NONE, Array, Raises, Scalar, Static, Symbol, is_none, literal

Axes = tuple[int, ...]
_TWO, _FROBENIUS = literal(2), literal("fro")
_EMPTY_HAS_NORM = np.lib.NumpyVersion(np.__version__) >= "2.3.0"
_LEAST_NORM = literal(0 if _EMPTY_HAS_NORM else None)


def _p_norm(x: Any, sizes: Any, p: float, axes: Axes, keepdims: bool, least: int | None) -> Any:
    """This is compiled, so `p` need not be a constant."""
    if p == np.inf:
        return sizes.max(axes, keepdims=keepdims, initial=least)
    if p == -np.inf:
        return sizes.min(axes, keepdims=keepdims)
    if p == 0:
        return (sizes != 0).sum(axes, sizes.dtype, keepdims=keepdims)
    if p == 2:  # the kink of `abs` would lose the curvature at an entry that is 0
        sizes = np.where(x == 0, x, sizes)
    return (sizes**p).sum(axes, keepdims=keepdims) ** (1 / p)


def _by_singular_values(x: Any, kind: Any, axes: Axes, keepdims: bool) -> Any:
    values = np.linalg.svdvals(np.moveaxis(x, axes, (-2, -1)))
    if kind == "nuc":
        found = values.sum(-1)
    else:
        found = values.max(-1, initial=0) if kind == 2 else values.min(-1)
    return np.expand_dims(found, axes) if keepdims else found


def _as_inexact(c: Context, x: Symbol) -> Array:
    array = to_array(c, x)
    return array if array.element.is_float else views.copied_alike(c, array, FLOAT)


def _of_vectors(c: Context, x: Array, order: Symbol, axes: Axes, keepdims: bool) -> Symbol:
    if is_none(order) or order in (_TWO, literal(2.0)):
        return call(c, np.sqrt, call(c, np.sum, squared_magnitudes(c, x), axes, keepdims=keepdims))
    if isinstance(order, Static):
        raise Raises(ValueError, "Invalid norm order for vectors")
    sizes, p = to_array(c, call(c, np.abs, x)), Scalar(as_float(c, order))
    if p == literal(1.0):
        return call(c, np.sum, sizes, axes, keepdims=keepdims)
    return c.inline(_p_norm, x, sizes, p, literal(axes), literal(keepdims), _LEAST_NORM)


def _of_matrices(c: Context, x: Array, order: Symbol, axes: Axes, keepdims: bool) -> Symbol:
    kind = known(c, order, "the `ord` of a matrix norm")
    if kind in (None, "fro", "f"):
        return _of_vectors(c, x, NONE, axes, keepdims)
    if kind in (2, -2, "nuc"):
        return c.inline(_by_singular_values, x, literal(kind), literal(axes), literal(keepdims))
    if kind not in (1, -1, np.inf, -np.inf):
        raise Raises(ValueError, "Invalid norm order for matrices")
    sums = call(c, np.sum, call(c, np.abs, x), axes[abs(kind) != 1], keepdims=True)
    if kind < 0:
        return call(c, np.min, sums, axes, keepdims=keepdims)
    return call(c, np.max, sums, axes, keepdims=keepdims, initial=_LEAST_NORM)


@implements(np.linalg.norm)
def _norm(
    c: Context, x: Symbol, ord: Symbol = NONE, axis: Symbol = NONE, keepdims: Symbol = FALSE_
) -> Symbol:
    array, keeps = _as_inexact(c, x), flag(c, keepdims, "keepdims")
    axes = as_axes(c, axis, array.rank)
    if len(axes) == 1 or (is_none(axis) and is_none(ord)):
        return _of_vectors(c, array, ord, axes, keeps)
    if len(axes) != 2:
        raise Raises(ValueError, "Improper number of dimensions to norm.")
    return _of_matrices(c, array, ord, axes, keeps)


@implements(np.linalg.vector_norm)
def _vector_norm(
    c: Context, x: Symbol, /, *, axis: Symbol = NONE, keepdims: Symbol = FALSE_, ord: Symbol = _TWO
) -> Symbol:
    array = _as_inexact(c, x)
    return _of_vectors(c, array, ord, as_axes(c, axis, array.rank), flag(c, keepdims, "keepdims"))


@implements(np.linalg.matrix_norm)
def _matrix_norm(
    c: Context, x: Symbol, /, *, keepdims: Symbol = FALSE_, ord: Symbol = _FROBENIUS
) -> Symbol:
    return _norm(c, x, ord, literal((-2, -1)), keepdims)
