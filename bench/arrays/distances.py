"""Pair distances by broadcasting: the softened Coulomb energy of equal charges in 3-D."""

import numpy as np

from bench.workload import Array, Function, Workload

POINTS = 1000


def pair_energy(x: Array, softening: float) -> float:
    diff = x[:, None, :] - x[None, :, :]
    r2 = np.sum(diff**2, axis=-1)
    return 0.5 * np.sum(1.0 / np.sqrt(r2 + softening))


def inputs(points: int = POINTS) -> tuple[Array, float]:
    return np.random.default_rng(0).normal(size=(points, 3)), 0.01


def peer() -> Function:
    """Several times slower: as written. About as fast: one n x n array per coordinate."""
    import jax
    import jax.numpy as jnp

    def energy(x: jax.Array, softening: jax.Array) -> jax.Array:
        norms = jnp.sum(x * x, axis=1)
        return 0.5 * jnp.sum(jax.lax.rsqrt(norms[:, None] + (norms + softening) - 2 * x @ x.T))

    return energy


def torch_peer() -> Function:
    """Slower: as written, `torch.cdist`, `F.pdist`."""
    import torch

    def energy(x: torch.Tensor, softening: torch.Tensor) -> torch.Tensor:
        norms = torch.sum(x * x, dim=1)
        r2 = torch.addmm(norms[:, None] + (norms + softening), x, x.T, alpha=-2)
        return 0.5 * torch.sum(torch.rsqrt(r2))

    return energy


WORKLOAD = Workload(
    "distances", pair_energy, inputs, (0,), peer, "Gram matrix", torch_peer, "Gram matrix"
)
