"""The arguments that many of NumPy's functions share: `axis`, `keepdims` and `out`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.exceptions import AxisError

from enzpy.ir.nodes import ONE
from enzpy.ir.types import ScalarType
from enzpy.library import folding, lengths, sharing, storing, views
from enzpy.library.context import Context, known
from enzpy.library.registry import call
from enzpy.library.values import Array, Raises, Scalar, Symbol, Tuple, is_none, literal

TRUE_, FALSE_, ZERO_, ONE_, MINUS_ONE_ = map(literal, (True, False, 0, 1, -1))
SAME_KIND_ = literal("same_kind")


def normalised_axis(axis: Any, rank: int) -> int:
    if type(axis) is not int:
        raise Raises(TypeError, f"an axis must be an integer, not {axis!r}")
    if not -rank <= axis < rank:
        raise Raises(AxisError, f"axis {axis} is out of bounds for array of dimension {rank}")
    return axis % rank


def as_axis(c: Context, axis: Symbol, rank: int) -> int:
    return normalised_axis(known(c, axis, "an axis"), rank)


def as_axis_list(c: Context, axis: Symbol, rank: int) -> tuple[int, ...]:
    """As `as_axes`, but an axis may come twice."""
    given = known(c, axis, "an axis")
    if given is None:
        return tuple(range(rank))
    return tuple(normalised_axis(a, rank) for a in (given if type(given) is tuple else (given,)))


def as_axes(c: Context, axis: Symbol, rank: int) -> tuple[int, ...]:
    """One axis, several, or all of them for None."""
    axes = as_axis_list(c, axis, rank)
    if len(set(axes)) < len(axes):
        raise Raises(ValueError, "duplicate value in 'axis'")
    return axes


def flag(c: Context, value: Symbol, name: str) -> bool:
    """An option that decides a type."""
    return bool(known(c, value, f"`{name}`"))


def as_vector(c: Context, value: Symbol, name: str) -> Array:
    array = storing.to_array(c, value)
    if array.rank != 1:
        raise Raises(ValueError, f"{name} must be one-dimensional")
    return array


def require_all(
    c: Context, tests: Symbol, problem: str, error: type[Exception] = ValueError
) -> None:
    c.raise_unless(call(c, np.all, tests).value, error, problem)


def as_out(c: Context, out: Symbol) -> Array:
    out = storing.unboxed(
        c, out.items[0] if isinstance(out, Tuple) and len(out.items) == 1 else out
    )
    if not isinstance(out, Array):
        raise Raises(TypeError, "`out` must be an array")
    c.raise_unless(out.writable, ValueError, "output array is read-only")
    return out


def require_same_kind(source: ScalarType, to: ScalarType) -> None:
    if not np.can_cast(source.numpy, to.numpy, "same_kind"):
        raise Raises(TypeError, f"Cannot cast from {source} to {to} as 'same_kind'")


def as_out_of_shape(c: Context, out: Symbol, shape: lengths.Shape) -> Array:
    target = as_out(c, out)
    lengths.require_equal_shapes(c, shape, target.shape, "`out` has the wrong shape")
    return target


def deliver(c: Context, result: Array | Scalar, out: Symbol, any_cast: bool = False) -> Symbol:
    """`result`, or `out` with a copy of it. The shapes must be equal."""
    if is_none(out):
        return result
    source = storing.to_array(c, result)
    target = as_out_of_shape(c, out, source.shape)
    if not any_cast:
        require_same_kind(source.element, target.element)
    storing.assign(c, target, source)
    return target


def without_axes(
    c: Context, reduced: Array | Scalar, rank: int, axes: Sequence[int], keepdims: Symbol
) -> Array | Scalar:
    """Gives its final shape to a result of `folding.reduced`."""
    keeps = flag(c, keepdims, "keepdims")
    if isinstance(reduced, Scalar):
        return (
            views.tabulate(c, [ONE] * rank, lambda _: reduced.value) if keeps and rank else reduced
        )
    return reduced if keeps else folding.dropped(c, reduced, axes)


def along_axis(c: Context, a: Symbol, axis: Symbol) -> tuple[Array, int]:
    """An array that is only to be read, and one of its axes. None stands for it flattened."""
    array = storing.to_array(c, a)
    if is_none(axis) or not array.rank:
        return sharing.flat(c, array), 0 if is_none(axis) else as_axis(c, axis, 1)
    return array, as_axis(c, axis, array.rank)


def one_of(c: Context, value: Symbol, name: str, choices: Sequence[str]) -> str:
    given = known(c, value, f"`{name}`")
    if given not in choices:
        raise Raises(ValueError, f"`{name}` must be one of {', '.join(choices)}, not {given!r}")
    return given


def require_casts(c: Context, source: ScalarType, to: ScalarType, casting: Symbol) -> None:
    rule: Any = one_of(c, casting, "casting", ("no", "equiv", "safe", "same_kind", "unsafe"))
    if not np.can_cast(source.numpy, to.numpy, rule):
        raise Raises(TypeError, f"Cannot cast from {source} to {to} by the rule {rule!r}")
