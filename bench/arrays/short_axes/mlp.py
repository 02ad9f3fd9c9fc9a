"""A small perceptron with two hidden layers, under a squared error."""

from itertools import pairwise

import numpy as np

from bench.workload import Array, Function, Workload

BATCH = 4096
WIDTHS = (8, 32, 32, 2)


def mlp_loss(
    W1: Array, b1: Array, W2: Array, b2: Array, W3: Array, b3: Array, X: Array, y: Array
) -> float:
    h = np.maximum(X @ W1 + b1, 0.0)
    h = np.tanh(h @ W2 + b2)
    return np.mean((h @ W3 + b3 - y) ** 2)


def inputs() -> tuple[Array, ...]:
    rng = np.random.default_rng(0)
    layers = []
    for m, n in pairwise(WIDTHS):
        layers += [rng.normal(scale=m**-0.5, size=(m, n)), rng.normal(scale=0.1, size=n)]
    return *layers, rng.normal(size=(BATCH, WIDTHS[0])), rng.normal(size=(BATCH, WIDTHS[-1]))


def peer() -> Function:
    import jax
    import jax.numpy as jnp

    def loss(
        W1: jax.Array,
        b1: jax.Array,
        W2: jax.Array,
        b2: jax.Array,
        W3: jax.Array,
        b3: jax.Array,
        X: jax.Array,
        y: jax.Array,
    ) -> jax.Array:
        h = jnp.tanh(jax.nn.relu(X @ W1 + b1) @ W2 + b2)
        return jnp.mean((h @ W3 + b3 - y) ** 2)

    return loss


def torch_peer() -> Function:
    import torch
    import torch.nn.functional as F

    def loss(
        W1: torch.Tensor,
        b1: torch.Tensor,
        W2: torch.Tensor,
        b2: torch.Tensor,
        W3: torch.Tensor,
        b3: torch.Tensor,
        X: torch.Tensor,
        y: torch.Tensor,
    ) -> torch.Tensor:
        h = torch.tanh(torch.addmm(b2, torch.relu(torch.addmm(b1, X, W1)), W2))
        return F.mse_loss(torch.addmm(b3, h, W3), y)

    return loss


WORKLOAD = Workload(
    "mlp", mlp_loss, inputs, (0, 1, 2, 3, 4, 5), peer, "as written", torch_peer, "addmm"
)
