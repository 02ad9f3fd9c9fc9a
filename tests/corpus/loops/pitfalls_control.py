"""Corners of Python's control flow that a reversed loop must retrace exactly."""

import math

import numpy as np

from tests.corpus.kit import Case


def zero_trip_loop_keeps_old_values(x, a, n):
    i, y = 2, a * a
    for i in range(n):
        y = math.sin(x[i])
    return y * x[i]


def negative_step_and_negative_indices(x):
    s = 1.0
    for i in range(len(x) - 2, -5, -3):
        s = math.sin(s) * x[i] + x[-1]
    return s


def loop_variable_and_bound_modified_in_body(x, n):
    s = 0.0
    for i in range(n):
        s += x[i] * n
        i += 2
        n -= 1
        s *= x[i]
    return s * x[i]


def for_else(x, limit):
    s = 0.0
    for i in range(len(x)):
        s += x[i] * x[i]
        if s > limit:
            break
    else:
        s = math.sqrt(s) * limit
    return s * x[i]


def nested_break_continue_and_return(m):
    s = 0.5
    for i in range(m.shape[0]):
        for j in range(m.shape[1]):
            if m[i, j] < 0.0:
                continue
            if m[i, j] > 5.0:
                return s * m[i, j]
            if m[i, j] > 2.0:
                break
            s = math.cos(s) * m[i, j]
        s += s * m[i, 0]
    return s


def running_best_with_skipped_entries(x, mask):
    best = -math.inf
    for i in range(len(x)):
        if not mask[i]:
            continue
        score = x[i] * x[i - 1]
        if score > best:
            best = score
    return best * best


def short_circuit_guards_the_index(x):
    i, p = 0, 1.0
    while i < len(x) and x[i] > 0.0:
        p *= x[i]
        i += 1
    if i == len(x) or x[i] < -1.0:
        p = math.log(p)
    return p


def and_or_return_an_operand(a, b, zero):
    return (zero or a) * (a and b) + (b or a) + (zero and a)


def halve_first(x):
    x[0] *= 0.5 * x[1]
    return x[0]


def chained_comparison_evaluates_once_and_stops_early(x):
    s = 0.0
    if 0.0 < halve_first(x) < 10.0:
        s += x[0] * x[0]
    if not x[1] < 0.0 < halve_first(x):
        s += math.sin(x[0])
    return s


def iteration_sees_elements_written_ahead(x):
    s = 0.0
    for i, value in enumerate(x):
        if i + 1 < len(x):
            x[i + 1] *= value
        x[i] = 0.0
        s += value * value
    return s


def inner_trip_count_depends_on_values(x):
    s = 0.0
    for i in range(len(x)):
        y = x[i]
        while y > 1.0:
            y = 0.6 * y + 0.05 * math.sin(s)
        s += y * y
    return s


GRID = [[0.4, -1.0, 1.5], [0.9, 3.0, 0.2], [1.1, 7.0, 0.3], [0.6, 0.7, 0.8]]

CASES = [
    Case(zero_trip_loop_keeps_old_values, lambda r: (r.normal(size=4), 0.7, 0)),
    Case(negative_step_and_negative_indices, lambda r: (r.normal(size=7),)),
    Case(loop_variable_and_bound_modified_in_body, lambda r: (r.uniform(0.5, 1.5, 7), 4)),
    Case(for_else, lambda r: (np.array([0.5, -1.0, 1.2, 0.3]), 2.0), label="break"),
    Case(for_else, lambda r: (np.array([0.5, -1.0, 1.2, 0.3]), 9.0), label="else"),
    Case(nested_break_continue_and_return, lambda r: (np.array(GRID),)),
    Case(
        running_best_with_skipped_entries,
        lambda r: (np.array([0.5, 1.5, 2.0, 3.0, 0.4]), np.array([1, 0, 1, 0, 1], dtype=bool)),
    ),
    Case(short_circuit_guards_the_index, lambda r: (r.uniform(0.5, 2.0, 4),)),
    Case(and_or_return_an_operand, lambda r: (0.7, -1.3, 0.0), wrt=(0, 1)),
    Case(chained_comparison_evaluates_once_and_stops_early, lambda r: (np.array([1.6, 0.9]),)),
    Case(iteration_sees_elements_written_ahead, lambda r: (r.uniform(0.5, 1.5, 4),)),
    Case(inner_trip_count_depends_on_values, lambda r: (np.array([5.3, 0.4, 2.2, 11.0]),)),
]
