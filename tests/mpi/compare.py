"""Run on each rank: compares enzpy with differences of the sum over ranks of plain Python's result.

The arguments are modes, each as `name` or `name:program`.
"""

import sys

import numpy as np
from mpi4py import MPI

import enzpy
from tests.mpi.programs import PROGRAMS

comm = MPI.COMM_WORLD
x, v = np.random.default_rng(comm.rank).uniform(0.3, 1, (2, 6))
STEP = 1e-6


def slope(f):
    return (f(x + STEP * v, comm) - f(x - STEP * v, comm)) / (2 * STEP)


def agree(found, expected):
    np.testing.assert_allclose(found, expected, rtol=2e-6, atol=1e-7)


def reverse(f):
    value, gradient = enzpy.value_and_grad(f)(x, comm)
    agree(value, f(x, comm))
    agree(comm.allreduce(gradient @ v), comm.allreduce(slope(f)))


def split(f):
    _, pullback = enzpy.vjp(f, x, enzpy.Const(comm))
    for seed in (1.0, float(comm.rank)):
        agree(comm.allreduce(pullback(seed)[0] @ v), comm.allreduce(seed * slope(f)))


def forward(f):
    agree(enzpy.jvp(f, (x, enzpy.Const(comm)), (v, None))[1], slope(f))


def hvp(f):
    agree(enzpy.hvp(f, x, v, comm), slope(enzpy.grad(f)))


if __name__ == "__main__":
    with enzpy.settings.override(verify=True):
        for mode, _, name in (argument.partition(":") for argument in sys.argv[1:]):
            for program in (f for f in PROGRAMS if name in ("", f.__name__)):
                globals()[mode](program)
                if comm.rank == 0:
                    print("passed", mode, program.__name__, flush=True)
