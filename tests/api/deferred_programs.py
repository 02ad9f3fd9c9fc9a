"""What the tests of compiled callers share, so that each derivative is compiled once."""

import copy

from numba import njit

from tests.api.common import same


@njit
def weighted(x, a, n):
    total = 0.0
    for i in range(n):
        total += a * x[i] * x[i]
    return total


@njit
def cubes(x):
    return (x * x * x).sum()


@njit
def square_into(x, out):
    for i in range(len(out)):
        out[i] = x[i] * x[i]


@njit
def squared_twice(x):
    """It overwrites its argument, so it needs a tape."""
    for _ in range(2):
        for i in range(len(x)):
            x[i] *= x[i]
    return x.sum()


def agree(caller, *args):
    """What the compiled caller returns, which must be what it returns as plain Python."""

    def fresh():
        return [copy.deepcopy(arg) if hasattr(arg, "__len__") else arg for arg in args]

    found = caller(*fresh())
    same(found, caller.py_func(*fresh()))
    return found
