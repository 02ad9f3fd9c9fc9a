"""Scalar points where the textbook derivative formula gives NaN, overflows or is ambiguous."""

import math

import numpy as np

from tests.corpus.kit import Case


def abs_at_zero(x):
    return abs(x) + 2.0 * math.fabs(x) + 0.25 * x


def builtin_max_and_min_split_a_tie(a, b):
    return max(a, b) + 10.0 * min(b, a)


def builtin_max_with_nan_follows_operand_order(a, missing):
    first, second = max(a, missing), max(missing, a)
    return 3.0 * first + (5.0 * a if math.isnan(second) else 0.0)


def min_discards_an_infinite_operand(x):
    return min(1.0 / x[0], x[1] * x[1])


def unused_value_has_an_infinite_slope(x):
    roots = np.zeros(2)
    for i in range(2):
        roots[i] = math.sqrt(x[i])
    return roots[1]


def polynomial_by_powers_at_zero(x, c):
    s = 0.0
    for k in range(len(c)):
        s += c[k] * x**k
    return s


def powers_of_a_negative_base(x, exponent):
    return x**2 + x**3.0 + x**-2 + math.pow(x, exponent)


def active_exponent_at_zero_base(x, y):
    return x**y + 0.5 * y


def running_product_through_a_zero(x):
    p = 1.0
    for i in range(len(x)):
        p *= x[i]
    return p


def slopes_whose_squares_overflow(a, b):
    length = 1e-200 * math.hypot(1e200 * a, 1e200 * b)
    return length + (1e180 * a) / (1e180 * b) + math.tanh(1e3 * a)


CASES = [
    Case(abs_at_zero, lambda r: (0.0,), expect=(0.25,)),
    Case(builtin_max_and_min_split_a_tie, lambda r: (1.5, 1.5), expect=(5.5, 5.5)),
    Case(builtin_max_with_nan_follows_operand_order, lambda r: (0.7, math.nan), wrt=(0,)),
    Case(
        min_discards_an_infinite_operand,
        lambda r: (np.array([0.0, 1.5]),),
        expect=(np.array([0.0, 3.0]),),
    ),
    Case(
        unused_value_has_an_infinite_slope,
        lambda r: (np.array([0.0, 4.0]),),
        expect=(np.array([0.0, 0.25]),),
    ),
    Case(polynomial_by_powers_at_zero, lambda r: (0.0, r.normal(size=4))),
    Case(powers_of_a_negative_base, lambda r: (-1.3, 4.0), wrt=(0,)),
    Case(active_exponent_at_zero_base, lambda r: (0.0, 2.5), expect=(0.0, 0.5)),
    Case(running_product_through_a_zero, lambda r: (np.array([1.5, 0.0, -2.0, 0.7]),)),
    Case(slopes_whose_squares_overflow, lambda r: (0.9, 1.4)),
]
