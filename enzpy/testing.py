"""Helpers for checking a gradient and for measuring its tape."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from enzpy import kinds
from enzpy.annotations import Const
from enzpy.api import copies, gradients, memory
from enzpy.api.arguments import name_of, require_floats
from enzpy.api.results import shaped_like
from enzpy.errors import ArgumentError
from enzpy.overlap import is_writable, mirrored, overlap_groups
from enzpy.shadows import holds_floats

__all__ = ["check_gradient", "tape_bytes"]

_STEPS = {8: (1e-3, 1e-4, 1e-5, 1e-6, 1e-7), 4: (3e-2, 1e-2, 3e-3)}  # by bytes in a float
_TOLERANCES = {8: 1e-6, 4: 1e-2}


def _floats(value: Any) -> list[Any]:
    found: list[Any] = []
    shaped_like(value, found.append)
    return found


def _flat(value: Any) -> np.ndarray:
    return np.concatenate([np.zeros(0), *(np.ravel(leaf) for leaf in _floats(value))])


def _leaves(value: Any) -> list[Any]:
    return (
        [leaf for item in value for leaf in _leaves(item)]
        if isinstance(value, tuple | list)
        else [value]
    )


def _replaced(value: Any, leaves: list[Any]) -> Any:
    """`value`'s structure, filled from the front of `leaves`."""
    if not isinstance(value, tuple | list):
        return leaves.pop(0)
    items = [_replaced(item, leaves) for item in value]
    return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)


def _run_plain(f: Any, args: Sequence[Any], shifts: dict[int, Any]) -> Any:
    """`f` as plain Python, on copies of `args` with `shifts` added to the leaves so numbered."""
    leaves = _leaves(args)
    places = [place for place, leaf in enumerate(leaves) if isinstance(leaf, np.ndarray)]
    for place, copy in zip(
        places, mirrored([leaves[place] for place in places], copy=True), strict=True
    ):
        leaves[place] = copy
    for place, shift in shifts.items():
        leaf = leaves[place]
        if isinstance(leaf, np.ndarray) and is_writable(leaf):
            leaf += shift
        else:
            leaves[place] = (
                np.asarray(leaf + shift, leaf.dtype)
                if isinstance(leaf, np.ndarray)
                else type(leaf)(leaf + shift)
            )
    with np.errstate(all="ignore"):
        return (kinds.python_function(f) or f)(*_replaced(args, leaves))


def _positions(f: Any, args: Sequence[Any], argnums: int | Sequence[int] | None) -> list[int]:
    if argnums is None:
        return [i for i, arg in enumerate(args) if not isinstance(arg, Const) and holds_floats(arg)]
    positions = [argnums] if isinstance(argnums, int) else list(argnums)
    if not all(0 <= position < len(args) for position in positions):
        raise ArgumentError(f"argnums is {argnums!r}, but there are {len(args)} arguments")
    for position in positions:
        require_floats(f, position, args[position])
    return positions


def check_gradient(
    f: Any,
    *args: Any,
    argnums: int | Sequence[int] | None = None,
    rtol: float | None = None,
    seed: int = 0,
) -> None:
    """Raise `AssertionError` unless enzpy agrees with finite differences of `f` as plain Python.

    It compares the result, and its slope in random directions for each argument in `argnums`
    (by default, each one that holds floats and is not `Const`). `rtol` is 1e-6 by default, or
    1e-2 if anything is float32. The arguments are not modified.
    """
    positions = _positions(f, args, argnums)
    values = tuple(arg.val if isinstance(arg, Const) else arg for arg in args)
    result, pullback = gradients.vjp(
        f, *(x if i in positions else Const(x) for i, x in enumerate(values))
    )
    if not positions or not _floats(result):
        raise ArgumentError(
            "there is nothing to check: both an argument and the result must hold floats"
        )
    precision = min(np.asarray(leaf).itemsize for leaf in _floats((values, result)))
    rtol, rng = rtol or _TOLERANCES[precision], np.random.default_rng(seed)

    def plain(shifts: dict[int, Any]) -> np.ndarray:
        return _flat(_as_floats(_run_plain(f, values, shifts), result))

    expected = plain({})
    floor = rtol * np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(
        _flat(result), expected, rtol, floor, err_msg="the value differs from Python's"
    )
    cotangent = shaped_like(result, lambda leaf: rng.uniform(0.5, 1.5, np.shape(leaf))[()])
    derivatives = _leaves(pullback(cotangent))
    weights, leaves = _flat(cotangent), _leaves(values)
    owners = [position for position, value in enumerate(values) for _ in _leaves(value)]
    places = [
        p
        for p, leaf in enumerate(leaves)
        if owners[p] in positions and holds_floats(leaf) and np.size(leaf)
    ]
    arrays = [leaf for leaf in leaves if isinstance(leaf, np.ndarray)]
    if any(len(group) > 1 for group in overlap_groups(arrays)):
        raise ArgumentError(
            "check_gradient moves each argument by itself, so they must not share memory"
        )
    slopes = dict(
        zip(places, (d for d in derivatives if d is not None and np.size(d)), strict=True)
    )
    for place in places * 2:
        leaf = np.asarray(leaves[place], float)
        scale = np.sqrt(np.mean(np.where(np.isfinite(leaf), leaf, 0) ** 2)) or 1.0
        direction = scale * rng.uniform(0.5, 1.5, leaf.shape) * rng.choice([-1, 1], leaf.shape)

        def along(t: float, place: int = place, direction: np.ndarray = direction) -> float:
            return float(weights @ plain({place: t * direction}))

        terms = np.asarray(slopes[place], float) * direction
        _compare(along, terms, rtol, precision, name_of(f, owners[place]))


def _as_floats(plain: Any, like: Any) -> Any:
    """The leaves of `plain` where `like` has floats. Python may have an int there."""
    pairs = zip(_leaves(plain), _leaves(like), strict=True)
    return [np.asarray(leaf, float) for leaf, model in pairs if holds_floats(model)]


def _compare(along: Any, terms: np.ndarray, rtol: float, precision: int, name: str) -> None:
    estimates = []
    rounding = np.finfo(f"float{8 * precision}").eps * abs(along(0.0))
    for step in _STEPS[precision]:
        estimates.append(
            (8 * (along(step) - along(-step)) - (along(2 * step) - along(-2 * step))) / (12 * step)
        )
        noise = min(4 * rounding / step, 4 * rounding / _STEPS[precision][1])
        if abs(estimates[-1] - terms.sum()) <= rtol * np.linalg.norm(terms) + noise:
            return
    shown = ", ".join(f"{estimate:.9g}" for estimate in estimates)
    raise AssertionError(
        f"the slope by {name} is {terms.sum():.9g} in a random direction, "
        "but finite differences with "
        f"ever smaller steps give {shown}. If those disagree, the point may be at a kink or a jump."
    )


def tape_bytes(f: Any, *args: Any, argnums: int | Sequence[int] = 0) -> int:
    """The most tape that `value_and_grad(f, argnums)(*args)` holds, in bytes."""
    args = tuple(arg.val if isinstance(arg, Const) else arg for arg in args)
    positions = _positions(f, args, argnums)
    request = copies.request_for_copies(
        [i in positions for i in range(len(args))], with_primal=True
    )
    code, inputs, overlaps = copies.prepare(f, args, request)
    executable = code.executable(overlaps, f, args)
    shadows = memory.complete(code, executable.generated.shadowed, inputs, overlaps, {})
    workspace = executable.new_workspace()
    workspace.grow_exactly()
    executable.entries[0](workspace.handle, *inputs, *shadows, *copies.unit_seed(code))
    return sum(map(workspace.capacity, executable.generated.tape_slots))
