"""Scalar loop programs, written the natural way and not tuned for enzpy."""

from bench.loops import cholesky, lorenz96, newton, pairs, recurrence, reduction, stencil, warping

WORKLOADS = (
    reduction.WORKLOAD,
    stencil.WORKLOAD,
    pairs.WORKLOAD,
    recurrence.WORKLOAD,
    cholesky.WORKLOAD,
    warping.WORKLOAD,
    lorenz96.WORKLOAD,
    newton.WORKLOAD,
)
