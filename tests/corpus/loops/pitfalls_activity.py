"""Derivatives that travel through aliases, constant-looking storage and globals."""

import math

import numpy as np

from tests.corpus.kit import Case

WEIGHTS = np.zeros(3)
GAIN = 1.0
SHARED = np.zeros(1)


def same_array_as_source_and_target(source, target):
    for i in range(1, len(source)):
        target[i] = source[i - 1] * source[i] + math.sin(source[i])


def twice(r):
    x = r.normal(size=4)
    return x, x


def two_views_of_one_row(m, i, j):
    p, q = m[i], m[j]
    for k in range(1, len(p)):
        p[k] = p[k] * q[k - 1] + q[k]
    return m[i, -1] * q[1]


def const_scratch_carries_active_values(x, scratch):
    for i in range(len(x)):
        scratch[i] = scratch[i] + x[i] * x[i]
    s = 0.0
    for i in range(len(x)):
        s += scratch[i] * scratch[i - 1]
    return s


def scalar_active_on_one_branch(x):
    s = 0.0
    for i in range(len(x)):
        factor = 2.0
        if x[i] > 0.0:
            factor = x[i - 1]
        s += factor * x[i]
    return s


def array_chosen_at_run_time(x, fixed, use_fixed):
    chosen = fixed if use_fixed else x
    chosen[0] = chosen[1] * x[2]
    return chosen[0] * fixed[0] + x[0]


def activity_arrives_after_three_iterations(x, n):
    a = b = c = 1.0
    s = 0.0
    for _ in range(n):
        s += a * a
        a = b
        b = c
        c = c * x
    return s


def first_times_last(p, q):
    return p[0] * q[-1]


def helper_called_with_each_mix_of_activity(x, c):
    s = first_times_last(c, c) * first_times_last(x, c)
    return s + first_times_last(c, x) * first_times_last(x, x)


def globals_changed_between_calls(x):
    s = 0.0
    for i in range(3):
        s += WEIGHTS[i] * math.sin(GAIN * x[i])
    return s


def with_globals(r, gain, weights):
    global GAIN
    GAIN = gain
    WEIGHTS[:] = weights
    return (r.normal(size=3),)


def active_value_parked_in_global_array(x):
    SHARED[0] = x * x
    return math.sin(SHARED[0]) + x


CASES = [
    Case(same_array_as_source_and_target, twice),
    Case(two_views_of_one_row, lambda r: (r.normal(size=(3, 4)), 2, -1)),
    Case(const_scratch_carries_active_values, lambda r: (r.normal(size=4), np.ones(4)), wrt=(0,)),
    Case(scalar_active_on_one_branch, lambda r: (np.array([0.5, -1.0, 0.8, 1.3, -0.4]),)),
    Case(
        array_chosen_at_run_time,
        lambda r: (r.normal(size=3), r.normal(size=3), True),
        wrt=(0,),
        label="const",
    ),
    Case(
        array_chosen_at_run_time,
        lambda r: (r.normal(size=3), r.normal(size=3), False),
        wrt=(0,),
        label="active",
    ),
    Case(activity_arrives_after_three_iterations, lambda r: (1.2, 6)),
    Case(
        helper_called_with_each_mix_of_activity,
        lambda r: (r.normal(size=3), r.normal(size=3)),
        wrt=(0,),
    ),
    Case(globals_changed_between_calls, lambda r: with_globals(r, 0.5, (1, 2, 3)), label="before"),
    Case(globals_changed_between_calls, lambda r: with_globals(r, 1.5, (4, -1, 2)), label="after"),
    Case(active_value_parked_in_global_array, lambda r: (0.8,), may_refuse=True),
]
