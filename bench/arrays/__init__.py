"""Whole-array NumPy programs, written the natural way and not tuned for enzpy."""

from bench.arrays import attention, batch_norm, distances, logistic, logsumexp, mixture, pde

WORKLOADS = (
    logsumexp.WORKLOAD,
    logistic.WORKLOAD,
    mixture.WORKLOAD,
    batch_norm.WORKLOAD,
    attention.WORKLOAD,
    distances.WORKLOAD,
    pde.WORKLOAD,
)
