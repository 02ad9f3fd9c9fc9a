"""Fits the hyperparameters of a Gaussian process by maximising the marginal likelihood.

The likelihood is written as it would be without enzpy, with SciPy's Cholesky factorisation.
"""

import numpy as np
import scipy.linalg
import scipy.optimize

import enzpy

TRUTH = np.array([0.7, 2.0, 1.5, 0.1])  # a length for each input, the amplitude, and the noise


def covariance(hyperparameters, points):
    scaled = points / hyperparameters[:-2]
    amplitude, noise = hyperparameters[-2], hyperparameters[-1]
    squares = np.sum((scaled[:, None] - scaled) ** 2, axis=-1)
    return amplitude**2 * np.exp(-0.5 * squares) + noise**2 * np.eye(len(points))


def negative_log_likelihood(logarithms, points, values):
    factor = scipy.linalg.cholesky(covariance(np.exp(logarithms), points), lower=True)
    whitened = scipy.linalg.solve_triangular(factor, values, lower=True)
    constant = 0.5 * len(values) * np.log(2 * np.pi)
    return 0.5 * whitened @ whitened + np.sum(np.log(np.diag(factor))) + constant


def observations(count=200):
    rng = np.random.default_rng(0)
    points = rng.uniform(-3, 3, (count, 2))
    return points, np.linalg.cholesky(covariance(TRUTH, points)) @ rng.normal(size=count)


def fit():
    found = scipy.optimize.minimize(
        enzpy.value_and_grad(negative_log_likelihood),
        np.zeros(len(TRUTH)),
        args=observations(),
        jac=True,
        bounds=[(-5, 3)] * len(TRUTH),  # so that the covariance stays positive definite
    )
    return np.exp(found.x)


if __name__ == "__main__":
    print("lengths, amplitude and noise:", fit().round(3), "true:", TRUTH)
