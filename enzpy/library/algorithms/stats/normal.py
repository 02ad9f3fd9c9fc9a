"""The multivariate normal distribution. As in SciPy, only the lower triangle of `cov` is read."""

import math
from typing import Any

import numpy as np
import scipy.linalg

from enzpy.library.algorithms.stats.frozen import Incomplete
from enzpy.library.algorithms.tools import fixed, refuse_unless
from enzpy.marks.annotations import stop_gradient

_SINGULAR_BELOW = 1e6 * 2.0**-52  # SciPy's bound on the ratio of the extreme eigenvalues
_LOG_TWO_PI = math.log(2 * math.pi)


def _require_definite(spectrum: Any, allow_singular: bool) -> None:
    least, bound = np.min(spectrum), _SINGULAR_BELOW * np.max(np.abs(spectrum))
    if not math.isfinite(bound) or least < -bound:
        raise ValueError("the covariance must be finite and positive semidefinite")
    if allow_singular:
        refuse_unless(
            least > bound,
            "a singular covariance is not supported",
            "Add a small multiple of the identity to it.",
        )
    elif least <= bound:
        raise np.linalg.LinAlgError("the covariance must be positive definite")


def _cholesky(cov: Any, allow_singular: bool) -> Any:
    if allow_singular:
        _require_definite(np.linalg.eigvalsh(stop_gradient(cov)), True)
        return scipy.linalg.cholesky(cov, lower=True)
    factor = scipy.linalg.cholesky(cov, lower=True)
    # Eigenvalues are slow, and the traces of `cov` and of its inverse nearly always bound them.
    inverse = scipy.linalg.solve_triangular(
        stop_gradient(factor), np.eye(len(cov)), lower=True, check_finite=False
    )
    if np.trace(cov) * np.sum(inverse * inverse) * _SINGULAR_BELOW >= 1:
        _require_definite(np.linalg.eigvalsh(stop_gradient(cov)), False)
    return factor


def _deviations(x: Any, mean: Any) -> Any:
    """In one dimension, a vector is many points."""
    x = np.asarray(x, np.float64)
    deviations = (x[:, None] if x.ndim == 1 and np.squeeze(mean).ndim == 0 else x) - mean
    if deviations.shape[-1] != len(mean):
        raise ValueError("the last axis of `x` does not fit the mean")
    return deviations


def _log_density(whitened: Any, log_determinant: Any) -> Any:
    constant = whitened.shape[-1] * _LOG_TWO_PI + log_determinant
    return np.squeeze(-0.5 * (constant + np.sum(whitened * whitened, -1)))[()]


class FrozenNormal(Incomplete):
    """`_factor` is Cholesky's, or the standard deviations if the covariance is diagonal."""

    def __init__(
        self, mean: Any = None, cov: Any = 1, allow_singular: bool = False, seed: Any = None
    ) -> None:
        cov = np.asarray(1 if cov is None else cov, np.float64)
        if mean is None:
            mean = np.zeros(len(cov) if cov.ndim == 2 else 1)
        mean = np.asarray(mean, np.float64)
        if mean.ndim != 1 and mean.size != 1:
            raise ValueError("the mean must be a vector")
        self.mean = mean if mean.ndim == 1 else mean.reshape(1)
        if cov.ndim > 2 or cov.shape != (mean.size,) * cov.ndim:
            raise ValueError("the shape of the covariance does not fit the mean")
        if cov.ndim == 2:
            self._factor = _cholesky(cov, fixed(allow_singular))
        else:
            variances = np.broadcast_to(cov, self.mean.shape)
            _require_definite(stop_gradient(variances), fixed(allow_singular))
            self._factor = np.sqrt(variances)

    def logpdf(self, x: Any) -> Any:
        deviations, factor = _deviations(x, self.mean), self._factor
        if factor.ndim == 1:
            return _log_density(deviations / factor, 2 * np.sum(np.log(factor)))
        columns = deviations if deviations.ndim == 1 else deviations.reshape(-1, len(factor)).T
        solved = scipy.linalg.solve_triangular(factor, columns, lower=True, check_finite=False)
        whitened = solved.T if deviations.ndim <= 2 else solved.T.reshape(deviations.shape)
        return _log_density(whitened, 2 * np.sum(np.log(np.diagonal(factor))))

    def pdf(self, x: Any) -> Any:
        return np.exp(self.logpdf(x))


def logpdf(x: Any, mean: Any = None, cov: Any = 1, allow_singular: bool = False) -> Any:
    return FrozenNormal(mean, cov, allow_singular).logpdf(x)


def pdf(x: Any, mean: Any = None, cov: Any = 1, allow_singular: bool = False) -> Any:
    return np.exp(logpdf(x, mean, cov, allow_singular))


def factorised_logpdf(frozen: Any, x: Any) -> Any:
    """Of SciPy's own object. Its `cov` is the caller's array, which may have changed since."""
    whitened = _deviations(x, frozen.mean) @ frozen.cov_object._LP
    return _log_density(whitened, frozen.cov_object._log_pdet)


def factorised_pdf(frozen: Any, x: Any) -> Any:
    return np.exp(factorised_logpdf(frozen, x))
