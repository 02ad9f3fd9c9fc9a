"""The Dirichlet distribution. The shares of a point lie along its first axis."""

from typing import Any

import numpy as np
import scipy.special

from enzpy.library.algorithms.stats.frozen import Incomplete


def _checked(alpha: Any) -> Any:
    alpha = np.asarray(alpha)
    if alpha.ndim != 1 or np.min(alpha) <= 0:
        raise ValueError("`alpha` must be a vector of positive numbers")
    return alpha


def _all_shares(x: Any, count: int) -> Any:
    """The last may be left out."""
    if len(x) != count and len(x) != count - 1:
        raise ValueError("`x` must have as many entries as `alpha`, or one fewer")
    shares = np.empty((count, *x.shape[1:]), x.dtype)
    shares[: len(x)] = x
    if len(x) < count:
        shares[-1] = 1 - np.sum(x, 0)
    if np.min(shares) < 0 or np.max(shares) > 1 or np.any(np.abs(np.sum(shares, 0) - 1.0) > 1e-9):
        raise ValueError("`x` must lie in the simplex")
    return shares


def logpdf(x: Any, alpha: Any) -> Any:
    alpha = _checked(alpha)
    points = _all_shares(np.asarray(x), len(alpha)).T
    if np.any((points == 0) & (alpha < 1)):
        raise ValueError("an entry of `x` must be positive if its `alpha` is less than 1")
    log_beta = np.sum(scipy.special.gammaln(alpha)) - scipy.special.gammaln(np.sum(alpha))
    return np.squeeze(np.sum(scipy.special.xlogy(alpha - 1, points).T, 0) - log_beta)[()]


def pdf(x: Any, alpha: Any) -> Any:
    return np.exp(logpdf(x, alpha))


class FrozenDirichlet(Incomplete):
    def __init__(self, alpha: Any, seed: Any = None) -> None:
        self.alpha = _checked(alpha)

    def logpdf(self, x: Any) -> Any:
        return logpdf(x, self.alpha)

    def pdf(self, x: Any) -> Any:
        return pdf(x, self.alpha)
