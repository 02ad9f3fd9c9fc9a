"""Scalar programs on which plain Python raises, so that no number may come back."""

import math

import numpy as np

from tests.corpus.kit import Case


def read_one_past_the_end(x):
    s = 0.0
    for i in range(len(x)):
        s += x[i] * x[i + 1]
    return s


def column_out_of_range_inside_the_buffer(m, j):
    return m[0, j] * m[1, 0]


def failed_assert(x):
    assert x[0] < x[1], "x must be increasing"
    return x[0] * x[1]


def variable_unbound_after_zero_trip_loop(x, n):
    for i in range(n):
        last = x[i] * x[i]
    return last + x[0]


def exception_caught_and_replaced(x):
    s = 0.0
    for i in range(len(x)):
        try:
            s += math.log(x[i])
        except ValueError:
            s += x[i] * x[i]
    return s


CASES = [
    Case(read_one_past_the_end, lambda r: (r.normal(size=4),), raises=IndexError),
    Case(column_out_of_range_inside_the_buffer, lambda r: (np.ones((3, 3)), 3), raises=IndexError),
    Case(failed_assert, lambda r: (np.array([2.0, 1.0]),), raises=AssertionError),
    Case(
        variable_unbound_after_zero_trip_loop, lambda r: (np.ones(2), 0), raises=UnboundLocalError
    ),
    Case(exception_caught_and_replaced, lambda r: (np.array([1.5, -0.8, 0.4]),), may_refuse=True),
]
