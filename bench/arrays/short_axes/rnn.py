"""A recurrent network: many steps, each with small matrix-vector products."""

import numpy as np

from bench.workload import Array, Function, Workload

STEPS = 1000
INPUTS = 8
HIDDEN = 32


def rnn_loss(W: Array, U: Array, b: Array, xs: Array, targets: Array) -> float:
    h = np.zeros(len(b))
    loss = 0.0
    for t in range(len(xs)):
        h = np.tanh(W @ h + U @ xs[t] + b)
        loss += np.sum((h - targets[t]) ** 2)
    return loss


def inputs() -> tuple[Array, ...]:
    rng = np.random.default_rng(0)
    shapes = (HIDDEN, HIDDEN), (HIDDEN, INPUTS), HIDDEN, (STEPS, INPUTS), (STEPS, HIDDEN)
    W, U, b, xs, targets = (rng.normal(size=shape) for shape in shapes)
    return 0.1 * W, 0.3 * U, 0.1 * b, xs, targets


def peer() -> Function:
    """Slower: `U @ x` inside the scan, no unrolling, a checkpoint instead of unrolling."""
    import jax
    import jax.numpy as jnp

    def loss(
        W: jax.Array, U: jax.Array, b: jax.Array, xs: jax.Array, targets: jax.Array
    ) -> jax.Array:
        def step(h: jax.Array, drive: jax.Array) -> tuple[jax.Array, jax.Array]:
            h = jnp.tanh(W @ h + drive)
            return h, h

        _, states = jax.lax.scan(step, jnp.zeros_like(b), xs @ U.T + b, unroll=4)
        return jnp.sum((states - targets) ** 2)

    return loss


def torch_peer() -> Function:
    """Slower: `torch.nn.RNN`."""
    import torch
    import torch.nn.functional as F

    def loss(
        W: torch.Tensor, U: torch.Tensor, b: torch.Tensor, xs: torch.Tensor, targets: torch.Tensor
    ) -> torch.Tensor:
        h, states = torch.zeros_like(b), []
        for drive in F.linear(xs, U, b):
            h = torch.tanh(torch.addmv(drive, W, h))
            states.append(h)
        return F.mse_loss(torch.stack(states), targets, reduction="sum")

    return loss


WORKLOAD = Workload(
    "rnn", rnn_loss, inputs, (0, 1, 2), peer, "unrolled scan", torch_peer, "loop with addmv"
)
