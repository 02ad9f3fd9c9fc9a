"""A reaction-diffusion equation (Fisher's), stepped with slices in a Python time loop."""

from typing import Any

import numpy as np

from bench.workload import Array, Function, Workload

SIDE = 128
STEPS = 100


def misfit(initial: Array, diffusivity: Array, observed: Array, dt: float, steps: int) -> float:
    u = initial.copy()
    for _ in range(steps):
        centre = u[1:-1, 1:-1]
        laplacian = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * centre
        u[1:-1, 1:-1] += dt * (diffusivity * laplacian + centre * (1 - centre))
    return np.sum((u - observed) ** 2)


def inputs() -> tuple[Array, Array, Array, float, int]:
    rng = np.random.default_rng(0)
    initial, observed = rng.random((2, SIDE, SIDE))
    return initial, rng.uniform(0.5, 1.5, (SIDE - 2, SIDE - 2)), observed, 0.02, STEPS


def change(u: Any, diffusivity: Any, dt: Any) -> Any:
    """One step's change of the interior, for either peer."""
    centre = u[1:-1, 1:-1]
    laplacian = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * centre
    return dt * (diffusivity * laplacian + centre * (1 - centre))


def peer() -> Function:
    """Slower: `.at[...].add`, or no checkpoint."""
    import jax
    import jax.numpy as jnp

    def loss(
        initial: jax.Array, diffusivity: jax.Array, observed: jax.Array, dt: float, steps: int
    ) -> jax.Array:
        def step(u: jax.Array, _: None) -> tuple[jax.Array, None]:
            return u + jnp.pad(change(u, diffusivity, dt), 1), None

        u, _ = jax.lax.scan(jax.checkpoint(step, prevent_cse=False), initial, length=steps)
        return jnp.sum((u - observed) ** 2)

    return loss


def torch_peer() -> Function:
    """About as fast: adding to a slice of a clone."""
    import torch
    import torch.nn.functional as F

    def loss(
        u: torch.Tensor,
        diffusivity: torch.Tensor,
        observed: torch.Tensor,
        dt: torch.Tensor,
        steps: int,
    ) -> torch.Tensor:
        for _ in range(steps):
            u = u + F.pad(change(u, diffusivity, dt), (1, 1, 1, 1))
        return F.mse_loss(u, observed, reduction="sum")

    return loss


WORKLOAD = Workload(
    "pde", misfit, inputs, (0, 1), peer, "checkpointed scan", torch_peer, "loop with pad"
)
