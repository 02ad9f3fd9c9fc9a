"""Array programs whose innermost axis is short. They are reported, but have no targets."""

from bench.arrays.short_axes import cross_entropy, mlp, n_body, rnn

WORKLOADS = (cross_entropy.WORKLOAD, n_body.WORKLOAD, mlp.WORKLOAD, rnn.WORKLOAD)
