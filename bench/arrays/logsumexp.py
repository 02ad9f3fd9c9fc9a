"""Log-sum-exp of one long vector, shifted by its maximum."""

import numpy as np

from bench.workload import Array, Function, Workload

VALUES = 1_000_000


def logsumexp(x: Array) -> float:
    peak = np.max(x)
    return peak + np.log(np.sum(np.exp(x - peak)))


def inputs() -> tuple[Array]:
    return (np.random.default_rng(0).normal(size=VALUES),)


def peer() -> Function:
    """Slower: differentiating the maximum. About as fast: `stop_gradient` by hand."""
    import jax

    return jax.nn.logsumexp


def torch_peer() -> Function:
    import torch

    return lambda x: torch.logsumexp(x, dim=0)


WORKLOAD = Workload(
    "logsumexp", logsumexp, inputs, (0,), peer, "jax.nn.logsumexp", torch_peer, "torch.logsumexp"
)
