"""The log-likelihood of a Gaussian mixture with diagonal covariances, by broadcasting."""

import math

import numpy as np

from bench.workload import Array, Function, Workload

SAMPLES = 10_000
COMPONENTS = 16
DIMENSIONS = 16


def log_likelihood(weights: Array, means: Array, log_var: Array, x: Array) -> float:
    diff = x[:, None, :] - means[None, :, :]
    log_density = -0.5 * np.sum(diff**2 / np.exp(log_var) + log_var + np.log(2 * np.pi), axis=2)
    log_joint = np.log(weights) + log_density
    peak = log_joint.max(axis=1, keepdims=True)
    return np.sum(peak[:, 0] + np.log(np.exp(log_joint - peak).sum(axis=1)))


def inputs() -> tuple[Array, Array, Array, Array]:
    rng = np.random.default_rng(0)
    means = rng.normal(size=(COMPONENTS, DIMENSIONS))
    x = means[rng.integers(COMPONENTS, size=SAMPLES)] + rng.normal(size=(SAMPLES, DIMENSIONS))
    log_var = rng.normal(scale=0.3, size=means.shape)
    return rng.dirichlet(np.full(COMPONENTS, 5.0)), means, log_var, x


def peer() -> Function:
    """Several times slower: the broadcast as written, in either order of axes or checkpointed."""
    import jax
    import jax.numpy as jnp

    def likelihood(
        weights: jax.Array, means: jax.Array, log_var: jax.Array, x: jax.Array
    ) -> jax.Array:
        precision = jnp.exp(-log_var)
        scaled = means * precision
        offset = jnp.sum(means * scaled + log_var + math.log(2 * math.pi), axis=1)
        log_joint = x @ scaled.T - (x * x) @ (0.5 * precision.T) + (jnp.log(weights) - 0.5 * offset)
        return jnp.sum(jax.nn.logsumexp(log_joint, axis=1))

    return likelihood


def torch_peer() -> Function:
    """Several times slower: the broadcast as written."""
    import torch

    def likelihood(
        weights: torch.Tensor, means: torch.Tensor, log_var: torch.Tensor, x: torch.Tensor
    ) -> torch.Tensor:
        precision = torch.exp(-log_var)
        scaled = means * precision
        offset = torch.sum(means * scaled + log_var + math.log(2 * math.pi), dim=1)
        log_joint = (
            x @ scaled.T - (x * x) @ (0.5 * precision.T) + (torch.log(weights) - 0.5 * offset)
        )
        return torch.sum(torch.logsumexp(log_joint, dim=1))

    return likelihood


WORKLOAD = Workload(
    "mixture",
    log_likelihood,
    inputs,
    (0, 1, 2),
    peer,
    "square expanded into matrix products",
    torch_peer,
    "square expanded into matrix products",
)
