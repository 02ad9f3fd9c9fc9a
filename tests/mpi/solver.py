"""Run on each rank: a solver with halos has the gradient of the same solver in one piece."""

import numpy as np
from mpi4py import MPI

import enzpy

CELLS, STEPS = 50, 30


def step(u, v, conductivity):
    for i in range(1, len(u) - 1):
        v[i] = u[i] + conductivity[i - 1] * (u[i - 1] - 2 * u[i] + u[i + 1]) - 0.01 * u[i] ** 3


def serial(start, conductivity, steps):
    u, v = np.zeros(len(start) + 2), np.zeros(len(start) + 2)
    u[1:-1] = start
    for _ in range(steps):
        step(u, v, conductivity)
        u, v = v, u
    return np.sqrt(np.sum(u[1:-1] ** 2))


def parallel(start, conductivity, steps, comm):
    left = comm.rank - 1 if comm.rank > 0 else MPI.PROC_NULL
    right = comm.rank + 1 if comm.rank < comm.size - 1 else MPI.PROC_NULL
    u, v = np.zeros(len(start) + 2), np.zeros(len(start) + 2)
    u[1:-1] = start
    for _ in enzpy.checkpoint(range(steps), snapshots=3 + comm.rank):
        comm.Sendrecv(u[1:2], left, recvbuf=u[-1:], source=right)
        comm.Sendrecv(u[-2:-1], right, recvbuf=u[:1], source=left)
        step(u, v, conductivity)
        u, v = v, u
    return np.sqrt(comm.allreduce(np.sum(u[1:-1] ** 2))) / comm.size


if __name__ == "__main__":
    comm = MPI.COMM_WORLD
    inputs = np.random.default_rng(0).uniform(0.1, 0.4, (2, CELLS))
    own = np.array_split(np.arange(CELLS), comm.size)[comm.rank]
    found = enzpy.grad(parallel, (0, 1))(*inputs[:, own].copy(), STEPS, comm)
    whole = comm.gather(np.array(found))
    if comm.rank == 0:
        with enzpy.settings.override(jit=False):
            expected = enzpy.grad(serial, (0, 1))(*inputs, STEPS)
        np.testing.assert_allclose(np.hstack(whole), expected, rtol=1e-11, atol=1e-14)
        print(f"the serial gradient on {comm.size}")
