"""One step of gravitating bodies, with accelerations of shape (n, 3)."""

import numpy as np

from bench.workload import Array, Function, Workload

BODIES = 500
SOFTENING = 0.01


def step_misfit(x: Array, v: Array, mass: Array, target: Array, dt: float) -> float:
    diff = x[None, :, :] - x[:, None, :]
    inverse_cube = (np.sum(diff**2, axis=-1) + SOFTENING) ** -1.5
    acceleration = np.sum(diff * (mass * inverse_cube)[:, :, None], axis=1)
    v = v + dt * acceleration
    x = x + dt * v
    return np.sum((x - target) ** 2)


def inputs() -> tuple[Array, Array, Array, Array, float]:
    rng = np.random.default_rng(0)
    x, v, target = rng.normal(size=(3, BODIES, 3))
    return x, v, rng.random(BODIES), target, 0.05


def peer() -> Function:
    """Slower: the broadcast, one n x n array per coordinate, a checkpointed map over rows."""
    import jax
    import jax.numpy as jnp

    def loss(
        x: jax.Array, v: jax.Array, mass: jax.Array, target: jax.Array, dt: jax.Array
    ) -> jax.Array:
        norms = jnp.sum(x * x, axis=1)
        pull = mass * jax.lax.rsqrt(norms[:, None] + (norms + SOFTENING) - 2 * x @ x.T) ** 3
        v = v + dt * (pull @ x - jnp.sum(pull, axis=1)[:, None] * x)
        return jnp.sum((x + dt * v - target) ** 2)

    return loss


def torch_peer() -> Function:
    """Slower: the broadcast, one n x n array per coordinate."""
    import torch

    def loss(
        x: torch.Tensor, v: torch.Tensor, mass: torch.Tensor, target: torch.Tensor, dt: torch.Tensor
    ) -> torch.Tensor:
        norms = torch.sum(x * x, dim=1)
        pull = mass * torch.rsqrt(norms[:, None] + (norms + SOFTENING) - 2 * x @ x.T) ** 3
        v = v + dt * (pull @ x - torch.sum(pull, dim=1)[:, None] * x)
        return torch.sum((x + dt * v - target) ** 2)

    return loss


WORKLOAD = Workload(
    "n_body", step_misfit, inputs, (0, 1, 2), peer, "Gram matrix", torch_peer, "Gram matrix"
)
