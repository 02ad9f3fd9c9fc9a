"""State-space models, Gaussian processes, shape alignment and separable least squares."""

import numpy as np
from numpy.linalg import norm
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from tests.corpus.kit import Case


def kalman_nll(F, q_chol, log_r, H, ys):
    """Prediction-error likelihood of a linear Gaussian state-space model."""
    n = F.shape[0]
    Q, R = np.tril(q_chol) @ np.tril(q_chol).T, np.diag(np.exp(log_r))
    x, P = np.zeros(n), np.eye(n)
    nll = 0.0
    for y in ys:
        x, P = F @ x, F @ P @ F.T + Q
        if np.isnan(y).any():
            continue
        innovation = y - H @ x
        S = H @ P @ H.T + R
        K = P @ H.T @ np.linalg.inv(S)
        x += K @ innovation
        P -= K @ S @ K.T
        _, logdet = np.linalg.slogdet(2 * np.pi * S)
        nll += 0.5 * (logdet + innovation @ np.linalg.solve(S, innovation))
    return nll


def matern32(a, b, amplitude, lengths):
    r = np.sqrt(3 * (((a[:, None] - b[None]) / lengths) ** 2).sum(-1) + 1e-12)
    return amplitude**2 * (1 + r) * np.exp(-r)


def gp_regression(log_theta, X, y, X_new):
    """Log marginal likelihood, predictive mean and predictive variance."""
    amplitude, noise, *lengths = np.exp(log_theta)
    lengths = np.array(lengths)
    K = matern32(X, X, amplitude, lengths)
    K[np.diag_indices_from(K)] += noise**2
    factor = cho_factor(K, lower=True)
    alpha = cho_solve(factor, y)
    evidence = -0.5 * y @ alpha - np.log(np.diag(factor[0])).sum() - len(y) / 2 * np.log(2 * np.pi)
    cross = matern32(X, X_new, amplitude, lengths)
    v = solve_triangular(factor[0], cross, lower=True, check_finite=False)
    return evidence, cross.T @ alpha, amplitude**2 - np.sum(v**2, axis=0)


def kabsch_rmsd(mobile, reference, weights):
    """Weighted RMSD after the best proper rotation."""
    w = (weights / norm(weights, 1))[:, None]
    p = mobile - (w * mobile).sum(axis=0)
    q = reference - (w * reference).sum(axis=0)
    U, _, Vt = np.linalg.svd((w * p).T @ q)
    if np.linalg.det(U @ Vt) < 0:
        U[:, -1] *= -1
    return np.sqrt(w[:, 0] @ norm(p @ U @ Vt - q, axis=1) ** 2)


def lifetime_residual(lifetimes, t, counts, reweightings=2):
    """Variable projection for a sum of exponentials, with robust reweighting."""
    design = np.column_stack([np.exp(-t / tau) for tau in lifetimes] + [np.ones_like(t)])
    weights = np.ones(len(t))
    for _ in range(reweightings + 1):
        amplitudes, *_ = np.linalg.lstsq(design * weights[:, None], counts * weights, rcond=None)
        residual = counts - design @ amplitudes
        weights = 1 / np.sqrt(1 + (residual / 0.1) ** 2)
    return norm(weights * residual)


def tracking(r):
    ys = r.normal(size=(8, 2))
    ys[3] = np.nan
    F = 0.8 * np.eye(3) + r.normal(0, 0.1, (3, 3))
    return F, r.normal(0, 0.5, (3, 3)), r.normal(0, 0.3, 2), r.normal(size=(2, 3)), ys


def decay(r):
    t = np.linspace(0, 6, 15)
    return np.array([0.6, 2.9]), t, 3 * np.exp(-2 * t) + np.exp(-t / 2) + r.normal(0, 0.08, 15)


CASES = [
    Case(kalman_nll, tracking, wrt=(0, 1, 2, 3)),
    Case(
        gp_regression,
        lambda r: (
            np.array([0.2, -1.3, -0.2, 0.4]),
            r.normal(size=(8, 2)),
            r.normal(size=8),
            r.normal(size=(3, 2)),
        ),
    ),
    Case(
        kabsch_rmsd,
        lambda r: (r.normal(size=(6, 3)), r.normal(size=(6, 3)), r.uniform(1, 16, 6)),
    ),
    Case(lifetime_residual, decay, wrt=(0, 2)),
]
