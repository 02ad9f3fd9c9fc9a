"""Judges a slope by finite differences."""

from collections.abc import Callable

import numpy as np

# By the bits in a float.
_STEPS = {64: (1e-3, 1e-4, 1e-5, 1e-6, 1e-7), 32: (3e-2, 1e-2, 3e-3)}
TOLERANCES = {64: 1e-6, 32: 1e-2}


def require_slope(
    what: str, along: Callable[[float], np.ndarray], slope: float, tolerance: float, bits: int
) -> None:
    """`along(t)` gives the terms of the sum whose slope at 0 is claimed."""
    terms, estimates = along(0.0), []
    rounding = np.finfo(f"float{bits}").eps * max(abs(terms.sum()), np.linalg.norm(terms))
    for step in _STEPS[bits]:
        near, far = (along(h).sum() - along(-h).sum() for h in (step, 2 * step))
        estimates.append((8 * near - far) / (12 * step))
        noise = 4 * rounding / max(step, _STEPS[bits][1])
        if np.isfinite(slope) and abs(estimates[-1] - slope) <= tolerance + noise:
            return
    shown = ", ".join(f"{estimate:.9g}" for estimate in estimates)
    raise AssertionError(
        f"{what} is {slope:.9g} in a random direction, but finite differences with ever smaller "
        f"steps give {shown}. If those disagree, the point may be at a kink or a jump."
    )
