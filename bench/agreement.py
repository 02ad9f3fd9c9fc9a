"""Check that the contenders compute the same thing: a fast wrong answer counts for nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bench.workload import Function

ROUNDING = 1e-9
# A sum of a million float32 terms depends on their order in about the fifth digit.
SINGLE_ROUNDING = 1e-4
FINITE_DIFFERENCE = 1e-4
STEP = 1e-7  # Small enough not to cross a kink of `min` or a branch.


def compare(what: str, got: Sequence[Any], expected: Sequence[Any]) -> list[str]:
    """A message for each array or scalar of `got` that differs by more than rounding."""
    messages = []
    for a, b in zip(map(np.asarray, got), map(np.asarray, expected), strict=True):
        if a.shape != b.shape:
            messages.append(f"{what}: shape {a.shape}, expected {b.shape}")
            continue
        error, scale = np.max(np.abs(a - b)), np.max(np.abs(b))
        rounding = SINGLE_ROUNDING if b.dtype == np.float32 else ROUNDING
        if not error <= rounding * scale:  # Also true of NaN.
            messages.append(f"{what}: off by {error:.3g} in values up to {scale:.3g}")
    return messages


def compare_with_terms(what: str, got: Any, terms: np.ndarray) -> list[str]:
    """Check a sum, which may happen to be much smaller than its terms."""
    expected, scale = np.sum(terms, dtype=float), np.linalg.norm(terms)
    rounding = SINGLE_ROUNDING if terms.dtype == np.float32 else ROUNDING
    if abs(got - expected) <= rounding * max(abs(expected), scale):
        return []
    return [f"{what}: {got:.12g}, expected {expected:.12g}"]


def _in_double(args: Sequence[Any]) -> list[Any]:
    """The step would be lost in float32."""
    return [a.astype(float) if np.asarray(a).dtype == np.float32 else a for a in args]


def compare_with_difference(
    what: str, f: Function, args: Sequence[Any], direction: np.ndarray, got: np.ndarray
) -> list[str]:
    """Check how the array that `f` returns changes as its first argument moves in `direction`."""
    direction, x, *rest = _in_double([direction, *args])
    up, down = (f(x + h * direction, *rest) for h in (STEP, -STEP))
    expected = (up - down) / (2 * STEP)
    error, scale = np.max(np.abs(got - expected)), np.max(np.abs(expected))
    if error <= FINITE_DIFFERENCE * scale:
        return []
    return [f"{what}: off by {error:.3g} from finite differences up to {scale:.3g}"]


def compare_with_slope(
    what: str, f: Function, args: Sequence[Any], argnums: Sequence[int], gradients: Sequence[Any]
) -> list[str]:
    """Check each gradient along a random direction, which needs no other differentiator."""
    rng = np.random.default_rng(0)
    args = _in_double(args)
    messages = []
    for argnum, gradient in zip(argnums, gradients, strict=True):
        before, x, after = args[:argnum], args[argnum], args[argnum + 1 :]
        direction = rng.normal(size=np.shape(x))
        up, down = (f(*before, x + h * direction, *after) for h in (STEP, -STEP))
        expected = (up - down) / (2 * STEP)
        got = np.sum(np.asarray(gradient) * direction)
        # The norm is the typical size of a slope; this one may happen to be near zero.
        scale = max(abs(expected), float(np.linalg.norm(gradient)))
        if not (np.isfinite(got) and abs(got - expected) <= FINITE_DIFFERENCE * scale):
            messages.append(
                f"{what}: slope {got:.8g} in argument {argnum}, finite difference {expected:.8g}"
            )
    return messages
