"""Small programs whose derivatives are exact in floating point, and a strict comparison."""

from typing import NamedTuple

import numpy as np

CALLS = range(3)  # the second and later calls take another path than the first


class Model(NamedTuple):
    gain: float
    weights: np.ndarray
    steps: int


def vec(*items):
    return np.array(items, float)


def same(got, want):
    """Equal in structure, type, dtype, shape and value. Float64 scalars are all one type."""
    if isinstance(want, float):
        assert isinstance(got, float) and got == want, f"{got!r} is not {want!r}"
        return
    assert type(got) is type(want), f"{got!r} is not of the type of {want!r}"
    if isinstance(want, tuple | list):
        for pair in zip(got, want, strict=True):
            same(*pair)
    elif isinstance(want, np.ndarray):
        np.testing.assert_array_equal(got, want, strict=True)
    else:
        assert got == want


def unaligned(values):
    array = np.ndarray(values.shape, values.dtype, np.zeros(values.nbytes + 1, np.uint8), 1)
    array[...] = values
    assert not array.flags.aligned
    return array


def read_only(values):
    array = values.copy()
    array.flags.writeable = False
    return array


def product(a, b):
    return a * b


def sum_squares(x):
    total = 0.0
    for value in x:
        total += value * value
    return total


def scaled(x, a, n):
    total = 0.0
    for i in range(n):
        total += a * x[i] * x[i]
    return total


def dot(x, y):
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


def square_into(out, x):
    for i in range(len(x)):
        out[i] = x[i] * x[i]


def square_in_place(x):
    total = 0.0
    for i in range(len(x)):
        x[i] *= x[i]
        total += x[i]
    return total


def squares(x):
    out = np.empty(len(x))
    square_into(out, x)
    return out


def predict(model):
    gain, weights, steps = model
    return scaled(weights, gain, steps)
