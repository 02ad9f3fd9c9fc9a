"""Run on each rank: times a solver with halos, and its gradient. Rank 0 prints JSON."""

import json
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from mpi4py import MPI

import enzpy
from bench.agreement import compare
from bench.scale import burgers

CELLS, STEPS, ROUNDS = 1_000_000, 200, 7


def solve(start: np.ndarray, steps: int, comm: Any) -> float:
    left = comm.rank - 1 if comm.rank > 0 else MPI.PROC_NULL
    right = comm.rank + 1 if comm.rank < comm.size - 1 else MPI.PROC_NULL
    u, new = np.zeros(len(start) + 2), np.zeros(len(start) + 2)
    u[1:-1] = start
    for _ in enzpy.checkpoint(range(steps)):
        comm.Sendrecv(u[1:2], left, recvbuf=u[-1:], source=right)
        comm.Sendrecv(u[-2:-1], right, recvbuf=u[:1], source=left)
        burgers.step(u, new)
        u, new = new, u
    return float(comm.allreduce(u[1:-1] @ u[1:-1]) / comm.size)


def slowest_rank(call: Callable[[], object]) -> float:
    MPI.COMM_WORLD.Barrier()
    begin = perf_counter()
    call()
    return float(MPI.COMM_WORLD.allreduce(perf_counter() - begin, MPI.MAX))


def main() -> None:
    comm, whole = MPI.COMM_WORLD, burgers.waves(CELLS)
    args = np.array_split(whole, comm.size)[comm.rank], STEPS, comm
    calls = {"primal": partial(solve, *args), "gradient": partial(enzpy.grad(solve), *args)}
    rounds = [{name: slowest_rank(call) for name, call in calls.items()} for _ in range(ROUNDS)]
    seconds = {name: min(each[name] for each in rounds) for name in calls}
    if parts := comm.gather(calls["gradient"]()):
        serial = enzpy.grad(burgers.marked)(np.pad(whole, 1), STEPS)[1:-1]
        wrong = compare(f"the gradient on {comm.size} ranks", [np.concatenate(parts)], [serial])
        print(json.dumps([seconds, wrong]))


if __name__ == "__main__":
    main()
