"""Values that are overwritten before the reverse pass needs them, and order of evaluation."""

import math

import numpy as np

from tests.corpus.kit import Case


def repeated_squaring(x, n):
    for _ in range(n):
        x = x * x
    return x


def scalars_swapped_each_step(a, b, n):
    for _ in range(n):
        a, b = b, a * math.cos(b) + 0.5 * b
    return a * b


def elements_swapped_onto_one_index(x, i, j):
    x[i], x[j] = x[j] * x[0], math.sin(x[i])
    return x[i] * x[1]


def element_multiplied_by_itself(a, i, j):
    a[i] = a[i] * a[j]
    a[j] *= a[i]
    return a[i] + a[0]


def constant_store_ends_dependence(x):
    before = x[0] * x[1]
    x[0] = 3.0
    return before + x[0] * x[2]


def final_accumulator_used_nonlinearly(x, a):
    kept = math.exp(a)
    s = 0.0
    for i in range(len(x)):
        s += x[i] * x[i]
    return kept / s


def buffers_swapped_in_time_loop(u, rate, steps):
    new = np.zeros(len(u))
    for _ in range(steps):
        for i in range(1, len(u) - 1):
            new[i] = u[i] + rate * u[i] * (u[i - 1] - 2.0 * u[i] + u[i + 1])
        u, new = new, u
    return u[2] * new[3]


def index_array_overwritten_after_use(x, slots):
    s = 0.0
    for k in range(5):
        s += (k + 1) * x[slots[0]] * x[slots[1]]
        slots[k % 2] = (slots[0] + slots[1] + 1) % len(x)
    return s


def square_first(x):
    x[0] = x[0] * x[0]
    return x[1]


def operand_read_before_helper_overwrites_it(x):
    return x[0] * square_first(x) + math.sin(x[0])


def augmented_target_read_before_right_side(x):
    x[0] *= square_first(x)
    return x[0] * x[2]


def targets_assigned_left_to_right(x):
    i = 0
    i, x[i] = 2, x[i] * x[1]
    x[i], i = math.sin(x[i]), 1
    return x[i] * x[2]


def array_from_previous_iteration_survives(x, n):
    previous = np.ones(2)
    s = 0.0
    for k in range(n):
        current = np.empty(2)
        current[0] = math.tanh(previous[1] * x[k])
        current[1] = math.exp(previous[0] * x[k])
        s += current[0] * previous[0]
        previous = current
    return s


CASES = [
    Case(repeated_squaring, lambda r: (1.1, 4)),
    Case(scalars_swapped_each_step, lambda r: (0.7, -1.2, 5)),
    Case(elements_swapped_onto_one_index, lambda r: (r.normal(size=4), 2, 2)),
    Case(element_multiplied_by_itself, lambda r: (r.uniform(0.5, 1.5, 3), 1, 1)),
    Case(constant_store_ends_dependence, lambda r: (r.normal(size=3),)),
    Case(final_accumulator_used_nonlinearly, lambda r: (r.normal(size=5), 0.4)),
    Case(buffers_swapped_in_time_loop, lambda r: (r.uniform(0.5, 1.5, 6), 0.2, 5)),
    Case(index_array_overwritten_after_use, lambda r: (r.normal(size=5), np.array([0, 3]))),
    Case(operand_read_before_helper_overwrites_it, lambda r: (np.array([1.4, -0.6]),)),
    Case(augmented_target_read_before_right_side, lambda r: (np.array([1.4, -0.6, 0.8]),)),
    Case(targets_assigned_left_to_right, lambda r: (r.normal(size=3),)),
    Case(array_from_previous_iteration_survives, lambda r: (r.uniform(-1, 1, 4), 4)),
]
