"""Interpolation, differences and integrals of samples, which lie along the last axis."""

from typing import Any

import numpy as np

from enzpy.library.composites import graft


def interpolate(x: Any, following: int, xp: Any, fp: Any, left: Any, right: Any) -> Any:
    """`following` is the place of the first knot beyond `x`."""
    last = len(xp) - 1
    k = min(max(following, 1), last)
    j = max(k - 1, 0)
    x0, x1, y0, y1 = xp[j], xp[k], fp[j], fp[k]
    slope = 0.0 if x0 == x1 else (y1 - y0) / (x1 - x0)
    y = slope * (x - x0) + y0
    if y != y:  # one end may be infinite
        y = y0 if last == 0 or (y0 == y1 and x == x) else slope * (x - x1) + y1
    if x == x1:
        y = y1 if x0 == x1 else graft(y1, y)
    elif x == x0:
        y = graft(y0, y)
    below, above = fp[0] if left is None else left, fp[last] if right is None else right
    return above if x > xp[last] else below if x < xp[0] else y


def one_period(x: Any, xp: Any, fp: Any, period: Any) -> tuple[Any, Any, Any]:
    """The same problem within one period, with a knot more beyond each end."""
    if period == 0:
        raise ValueError("period must be a non-zero value")
    period = abs(period)
    xp = xp % period
    order = np.argsort(xp)
    xp, fp = xp[order], fp[order]
    knots = np.concatenate((xp[-1:] - period, xp, xp[:1] + period))
    return x % period, knots, np.concatenate((fp[-1:], fp, fp[:1]))


def difference(a: Any) -> Any:
    return a[..., 1:] != a[..., :-1] if a.dtype == np.dtype(bool) else a[..., 1:] - a[..., :-1]


def repeated_difference(a: Any, n: int) -> Any:
    for _ in range(min(n, a.shape[-1] + 1)):
        a = difference(a)
    return a


def even_gradient(f: Any, h: Any, edge_order: int, out: Any) -> None:
    out[..., 1:-1] = (f[..., 2:] - f[..., :-2]) / (2.0 * h)
    if edge_order == 1:
        out[..., 0], out[..., -1] = (f[..., 1] - f[..., 0]) / h, (f[..., -1] - f[..., -2]) / h
    else:
        out[..., 0] = (2.0 * f[..., 1] - 1.5 * f[..., 0] - 0.5 * f[..., 2]) / h
        out[..., -1] = (1.5 * f[..., -1] - 2.0 * f[..., -2] + 0.5 * f[..., -3]) / h


def uneven_gradient(f: Any, x: Any, edge_order: int, out: Any) -> None:
    """The slopes of the parabolas through each three points."""
    h = x[1:] - x[:-1]
    before, after, span = h[:-1], h[1:], h[:-1] + h[1:]
    # Between even steps the middle point has no weight, even if it is NaN.
    middle = np.where(np.all(h == h[0]) & ~np.isfinite(f[..., 1:-1]), 0, f[..., 1:-1])
    sides = before / after * f[..., 2:] - after / before * f[..., :-2]
    out[..., 1:-1] = sides / span + (after - before) / (before * after) * middle
    first, last = (f[..., 1] - f[..., 0]) / h[0], (f[..., -1] - f[..., -2]) / h[-1]
    if edge_order != 1:
        first = first + (first - (f[..., 2] - f[..., 1]) / h[1]) * (h[0] / span[0])
        last = last + (last - (f[..., -2] - f[..., -3]) / h[-2]) * (h[-1] / span[-1])
    out[..., 0], out[..., -1] = first, last


def unwrap(p: Any, discont: Any, period: Any, half: Any, out: Any) -> None:
    """`half` is half the period, rounded down if all are integers."""
    steps = p[..., 1:] - p[..., :-1]
    shortest = (steps + half) % period - half
    is_tie = (shortest == -half) & (steps > 0) & (2 * half == period)
    turns = np.where(is_tie, shortest + period, shortest) - steps
    turns = np.where(abs(steps) < (period / 2 if discont is None else discont), 0, turns)
    out[..., :1], out[..., 1:] = p[..., :1], p[..., 1:] + np.cumsum(turns, -1)
