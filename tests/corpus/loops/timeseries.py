"""Likelihoods, alignments and path simulations over time series."""

import numba as nb
import numpy as np

from tests.corpus.kit import Case

LOG_2PI = np.log(2 * np.pi)


def gjr_garch_nll(theta: np.ndarray, returns: np.ndarray, sigma2: np.ndarray) -> float:
    """Negative log likelihood of GJR-GARCH(1,1). The variances are left in `sigma2`."""
    mu, omega, alpha, gamma, beta = theta[0], theta[1], theta[2], theta[3], theta[4]
    if omega <= 0 or alpha + gamma / 2 + beta >= 1:
        return np.inf
    sigma2[0] = omega / (1 - alpha - gamma / 2 - beta)
    nll = 0.0
    for t in range(len(returns)):
        if t > 0:
            shock = returns[t - 1] - mu
            sigma2[t] = omega + (alpha + gamma * (shock < 0)) * shock**2 + beta * sigma2[t - 1]
        nll += 0.5 * (LOG_2PI + np.log(sigma2[t]) + (returns[t] - mu) ** 2 / sigma2[t])
    return nll


def hmm_loglik(trans, means, scales, obs):
    """Scaled forward algorithm with Gaussian emissions; NaN marks a missing observation."""
    K = len(means)
    alpha = np.ones(K)
    nxt = np.empty(K)
    ll = -np.log(K)
    for y in obs:
        norm = 0.0
        for j in range(K):
            acc = 0.0
            for i in range(K):
                acc += alpha[i] * trans[i, j]
            if not np.isnan(y):
                z = (y - means[j]) / scales[j]
                acc *= np.exp(-0.5 * (z * z + LOG_2PI)) / scales[j]
            nxt[j] = acc
            norm += acc
        for j in range(K):
            nxt[j] /= norm
        alpha, nxt = nxt, alpha
        ll += np.log(norm)
    return ll


@nb.njit("float64(float64, float64, float64, float64)")
def softmin3(a, b, c, gamma):
    low = min(a, b, c)
    total = np.exp((low - a) / gamma) + np.exp((low - b) / gamma) + np.exp((low - c) / gamma)
    return low - gamma * np.log(total)


@nb.njit
def soft_dtw(x, y, gamma, band):
    """Soft dynamic time warping inside a Sakoe-Chiba band."""
    n, m = len(x), len(y)
    R = np.empty((n + 1, m + 1))
    for i in range(n + 1):
        for j in range(m + 1):
            R[i, j] = 1e10
    R[0, 0] = 0
    for i in range(1, n + 1):
        for j in range(max(1, i - band), min(m, i + band) + 1):
            cost = 0.0
            for d in range(x.shape[1]):
                cost += (x[i - 1, d] - y[j - 1, d]) ** 2
            R[i, j] = cost + softmin3(R[i - 1, j], R[i, j - 1], R[i - 1, j - 1], gamma)
    return R[-1, -1]


def heston_barrier_call(s0, v0, kappa, xi, rho, noise, strike=95.0, barrier=135.0, *, rate=0.02):
    """Up-and-out call by Monte Carlo, with full truncation of the variance."""
    n_paths, n_steps, _ = noise.shape
    dt = 1 / n_steps
    payoff = 0
    for path in noise:
        s, v = s0, v0
        for z1, z2 in path:
            vol = np.sqrt(v * dt) if v > 0 else 0.0
            s *= np.exp(rate * dt - 0.5 * vol**2 + vol * z1)
            v += kappa * (0.04 - max(v, 0)) * dt + xi * vol * (rho * z1 + np.sqrt(1 - rho**2) * z2)
            if s >= barrier:
                break
        else:
            payoff += max(s - strike, 0)
    return np.exp(-rate) * payoff / n_paths


def hmm_args(r):
    obs = r.normal(size=15)
    obs[[4, 9]] = np.nan
    return r.dirichlet([4, 4, 4], 3), np.array([-1.0, 0.1, 1.2]), r.uniform(0.6, 1.2, 3), obs


CASES = [
    Case(
        gjr_garch_nll,
        lambda r: (np.array([0.03, 0.1, 0.06, 0.09, 0.8]), r.normal(size=40), np.zeros(40)),
    ),
    Case(hmm_loglik, hmm_args, wrt=(0, 1, 2)),
    Case(soft_dtw, lambda r: (r.normal(size=(8, 2)), r.normal(size=(7, 2)), 0.6, 3)),
    Case(
        heston_barrier_call,
        lambda r: (100.0, 0.06, 1.5, 0.45, -0.6, r.normal(size=(16, 8, 2))),
        wrt=(0, 1, 2, 3, 4),
    ),
]
