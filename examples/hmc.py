"""Sample the posterior of the eight schools by Hamiltonian Monte Carlo, wholly in compiled code.

Eight schools each measured the effect of coaching on test scores (Rubin, 1981). The effects share
a normal prior of unknown mean `mu` and scale `tau`. The sampler takes the log density as an
argument and differentiates it with `autodiff_deferred`, and the chains run in parallel.

    python examples/hmc.py
"""

import math
from collections.abc import Callable

import numpy as np
from numba import njit, prange

from enzpy import Const, Duplicated, ReverseWithPrimal, autodiff_deferred, make_zero_

EFFECTS = np.array([28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0])
ERRORS = np.array([15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0])
PRIOR_SCALE = 5.0  # of the normal prior on mu and the half-Cauchy prior on tau
CHAINS, WARM_UP, DRAWS = 4, 500, 10_000
STEP, MOST_STEPS = 0.25, 20  # of the leapfrog integrator

Data = tuple[np.ndarray, np.ndarray]
Density = Callable[[np.ndarray, Data], float]


@njit
def log_density(q: np.ndarray, data: Data) -> float:
    """`q` holds `mu / PRIOR_SCALE`, `log(tau)`, then each school's effect in standard units."""
    effects, errors = data
    mu, tau, standard = PRIOR_SCALE * q[0], math.exp(q[1]), q[2:]
    misfit = (effects - mu - tau * standard) / errors
    prior = -0.5 * q[0] ** 2 - math.log1p((tau / PRIOR_SCALE) ** 2) + q[1]
    return prior - 0.5 * np.sum(standard**2 + misfit**2)


@njit
def kick(density: Density, data: Data, q: np.ndarray, p: np.ndarray, force: np.ndarray) -> float:
    """Add half a step's force to the momentum, and return the log density."""
    make_zero_(force)
    _, value = autodiff_deferred(ReverseWithPrimal, density, Duplicated(q, force), Const(data))
    for i in range(len(p)):
        p[i] += 0.5 * STEP * force[i]
    return value


@njit
def chain(density: Density, data: Data, draws: np.ndarray, seed: int) -> None:
    """Fill the rows of `draws`."""
    np.random.seed(seed)
    size = draws.shape[1]
    q, p, force = np.zeros(size), np.zeros(size), np.zeros(size)
    for draw in range(-WARM_UP, len(draws)):
        proposal, gain = q.copy(), 0.0
        for i in range(size):
            p[i] = np.random.standard_normal()
            gain += 0.5 * p[i] ** 2
        value = kick(density, data, proposal, p, force)
        gain -= value
        for step in range(1 + int(np.random.random() * MOST_STEPS)):
            for i in range(size):
                if step:
                    p[i] += 0.5 * STEP * force[i]
                proposal[i] += STEP * p[i]
            value = kick(density, data, proposal, p, force)
        for i in range(size):
            gain -= 0.5 * p[i] ** 2
        if np.random.random() < math.exp(gain + value):  # false if the trajectory diverged to NaN
            q = proposal
        for i in range(size if draw >= 0 else 0):
            draws[draw, i] = q[i]


@njit(parallel=True)
def sample(density: Density, data: Data, draws: np.ndarray) -> None:
    for number in prange(len(draws)):
        chain(density, data, draws[number], number)


def main() -> dict[str, np.ndarray]:
    draws = np.empty((CHAINS, DRAWS, 2 + len(EFFECTS)))
    sample(log_density, (EFFECTS, ERRORS), draws)
    mu, tau = PRIOR_SCALE * draws[..., 0], np.exp(draws[..., 1])
    found = {"mu": mu, "tau": tau, "first school": mu + tau * draws[..., 2]}
    for name, values in found.items():
        print(f"{name:>12}: {values.mean():5.2f} ± {values.std():.2f}")
    return found


if __name__ == "__main__":
    main()
