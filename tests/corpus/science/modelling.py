"""Electronic structure, drug dosing, implied volatility and count regression."""

import numpy as np
import scipy.linalg as la
from scipy import special
from scipy.special import expit, gammaln, ndtr

from tests.corpus.kit import Case


def hubbard_scf(onsite, hopping, U, pairs=2, iterations=10, mixing=0.6):
    """Restricted mean-field energy and site occupations of a Hubbard chain."""
    core = np.diag(onsite) - np.diag(hopping, 1) - np.diag(hopping, -1)
    density = np.full(len(onsite), pairs / len(onsite))
    for _ in range(iterations):
        levels, orbitals = np.linalg.eigh(core + U * np.diag(density))
        occupied = orbitals[:, :pairs]
        density += mixing * (np.diagonal(occupied @ occupied.T) - density)
    return 2 * levels[:pairs].sum() - U * density @ density, 2 * density


def plasma_levels(log_params, doses, dose_times, sample_times):
    """Two-compartment oral pharmacokinetics, advanced between events by matrix exponentials."""
    ka, clearance, v1, q, v2 = np.exp(log_params)
    A = np.array([[-ka, 0, 0], [ka, -(clearance + q) / v1, q / v2], [0, q / v1, -q / v2]])
    events = [(t, "dose", i) for i, t in enumerate(dose_times)]
    events += [(t, "sample", i) for i, t in enumerate(sample_times)]
    amounts, now = np.zeros(3), 0.0
    levels = np.empty(len(sample_times))
    for t, kind, i in sorted(events):
        amounts = la.expm(A * (t - now)) @ amounts
        now = t
        if kind == "dose":
            amounts[0] += doses[i]
        else:
            levels[i] = amounts[1] / v1
    return levels


def black(forward, strike, total_vol):
    d1 = np.log(forward / strike) / total_vol + total_vol / 2
    price = forward * ndtr(d1) - strike * ndtr(d1 - total_vol)
    return price, forward * np.exp(-d1 * d1 / 2) / np.sqrt(2 * np.pi)


def merton_smile(sigma, intensity, jump_mean, jump_vol, strikes, expiry=0.5, terms=10):
    """Implied volatilities of a jump diffusion, on a unit forward."""
    n = np.arange(terms)[:, None]
    expected = intensity * expiry
    chance = np.exp(special.xlogy(n, expected) - expected) / special.factorial(n)
    growth = jump_mean + jump_vol**2 / 2
    forwards = np.exp(n * growth - expected * np.expm1(growth))
    spreads = np.sqrt(sigma**2 * expiry + n * jump_vol**2)
    prices = (chance * black(forwards, strikes, spreads)[0]).sum(0)
    total_vol = 2 * special.ndtri((1 + prices - np.maximum(1 - strikes, 0)) / 2) + 0.15
    for _ in range(10):
        model, vega = black(1.0, strikes, total_vol)
        total_vol -= (model - prices) / vega
    return total_vol / np.sqrt(expiry)


def zero_inflated_posterior(beta, gate, log_size, X, counts):
    """Log posterior of a zero-inflated negative binomial regression."""
    size, mean = np.exp(log_size), np.exp(X @ beta)
    log_nb = (
        gammaln(counts + size)
        - gammaln(size)
        - gammaln(counts + 1)
        + size * np.log(size / (size + mean))
        + counts * np.log(mean / (size + mean))
    )
    p_zero = expit(X @ gate)
    structural = np.where(counts == 0, np.log(p_zero), -np.inf)
    branches = np.stack([structural, np.log1p(-p_zero) + log_nb])
    share = p_zero.mean()
    prior = np.log(share) + 4 * np.log(1 - share) - special.betaln(2, 5) - 0.5 * la.norm(beta) ** 2
    return special.logsumexp(branches, axis=0).sum() + prior


CASES = [
    Case(hubbard_scf, lambda r: (r.normal(0, 0.4, 5), r.uniform(0.8, 1.2, 4), 1.5)),
    Case(
        plasma_levels,
        lambda r: (
            np.log([1.2, 3.0, 10.0, 2.0, 25.0]),
            np.array([100.0, 50.0]),
            np.array([0.2, 6.0]),
            np.array([1.0, 3.0, 7.5, 12.0]),
        ),
    ),
    Case(merton_smile, lambda r: (0.18, 0.7, -0.1, 0.15, np.array([0.85, 0.97, 1.05, 1.2]))),
    Case(
        zero_inflated_posterior,
        lambda r: (
            r.normal(0, 0.4, 3),
            r.normal(0, 0.4, 3),
            0.7,
            r.normal(size=(12, 3)),
            r.poisson(1.5, 12),
        ),
        wrt=(0, 1, 2, 3),
    ),
]
