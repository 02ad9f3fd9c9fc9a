"""Optimal transport, mixtures and survival analysis."""

# ruff: noqa: B905  (the programs stay as people write them)

import numpy as np
from numpy import exp, log, newaxis

from tests.corpus.kit import Case


def sinkhorn_cost(x, y, a, reg, max_iter=300, tol=1e-13):
    """Entropic transport cost from the weighted cloud `x` to the uniform cloud `y`."""
    a = a / a.sum()
    b = np.full(len(y), 1 / len(y))
    C = np.sum((x[:, newaxis, :] - y[newaxis, :, :]) ** 2, axis=2)
    K = exp(-C / reg)
    u = np.ones_like(a)
    for it in range(max_iter):
        v = b / (K.T @ u)
        u = a / (K @ v)
        if it % 5 == 0 and np.all(np.abs(v * (u @ K) - b) < tol):
            break
    plan = np.diag(u) @ K @ np.diag(v)
    return float(np.sum(plan * C))


def sliced_wasserstein(x, y, angles, p=2):
    """Compare planar samples of different sizes by the quantiles of their projections."""
    directions = np.vstack((np.cos(angles), np.sin(angles)))
    px = np.sort(x @ directions, axis=0)
    py = y @ directions
    py.sort(axis=0)
    levels_x = (np.arange(len(x)) + 0.5) / len(x)
    levels_y = (np.arange(len(y)) + 0.5) / len(y)
    total = 0
    for col_x, col_y in zip(px.T, py.T):
        total += np.mean(np.abs(col_x - np.interp(levels_x, levels_y, col_y)) ** p)
    return (total / angles.size) ** (1 / p)


def mixture_em(data, means, iterations=4, floor=0.05):
    """A few EM steps for a diagonal Gaussian mixture; `means` is updated in place."""
    k = means.shape[0]
    variances = np.tile(np.var(data, axis=0, ddof=1), (k, 1))
    weights = np.ones(k) / k
    for _ in range(iterations):
        delta = data[:, None] - means
        logp = log(weights) - 0.5 * (delta**2 / variances + log(2 * np.pi * variances)).sum(-1)
        peak = logp.max(1)
        evidence = peak + log(exp(logp - peak[:, None]).sum(1))
        resp = exp(logp - evidence[:, None])
        counts = resp.sum(0)
        means[:] = resp.T @ data / counts[:, None]
        spread = np.einsum("nk,nkd->kd", resp, np.square(data[:, None] - means))
        variances = np.clip(spread / counts[:, None], floor, None)
        weights = counts / len(data)
    return evidence.sum()


def cox_partial_nll(beta, X, time, event, strata, l1=0.05):
    """Stratified Cox model with a lasso penalty."""
    risk = X @ beta
    nll = l1 * np.abs(beta).sum()
    for s in range(strata.max() + 1):
        members = np.flatnonzero(strata == s)
        order = members[np.argsort(time[members])]
        eta, died = risk[order], event[order]
        if not died.any():
            continue
        at_risk = np.cumsum(exp(eta)[::-1])[::-1]
        nll -= np.sum(eta[died] - log(at_risk[died]))
    return nll


CASES = [
    Case(sinkhorn_cost, lambda r: (r.random((5, 2)), r.random((6, 2)), r.uniform(1, 2, 5), 0.3)),
    Case(
        sliced_wasserstein,
        lambda r: (r.normal(size=(7, 2)), r.normal(1, 1, (5, 2)), r.uniform(0, 3, 4)),
    ),
    Case(mixture_em, lambda r: (r.normal(size=(20, 2)), r.normal(size=(3, 2)))),
    Case(
        cox_partial_nll,
        lambda r: (
            r.normal(size=3),
            r.normal(size=(14, 3)),
            r.exponential(size=14),
            r.random(14) < 0.7,
            r.integers(0, 2, 14),
        ),
        wrt=(0, 1),
    ),
]
