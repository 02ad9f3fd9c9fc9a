"""How much each kind of program stores. Every case also checks its gradient."""

import math

import numpy as np
import pytest

import enzpy
from enzpy.testing import check_gradient, tape_bytes

RNG = np.random.default_rng(0)
FLOAT = 8


def checked_tape(f, *args, argnums=0):
    with enzpy.settings.override(jit=False, verify=True):
        check_gradient(f, *args, argnums=argnums)
    return tape_bytes(f, *args, argnums=argnums)


def linear_sum(x):
    total = 0.0
    for value in x:
        total += math.erf(value) * value
    return -0.5 * total / len(x)


def log_of_sum(x):
    total = 0.0
    for value in x:
        total += math.cosh(value)
    return math.log(total)


def pair_sum(x):
    energy = 0.0
    for i in range(len(x)):
        for j in range(i):
            r2 = 0.0
            for k in range(x.shape[1]):
                r2 += (x[i, k] - x[j, k]) ** 2
            if r2 < 4.0:
                energy += math.erfc(r2) / math.sqrt(r2)
    return energy


def squared_pair_sum(x):
    return pair_sum(x) ** 2


def pair_sum_with_scratch(x):
    d, energy = np.empty(3), 0.0
    for i in range(len(x)):
        for j in range(i):
            for k in range(3):
                d[k] = x[i, k] - x[j, k]
            energy += 1.0 / math.sqrt(d[0] ** 2 + d[1] ** 2 + d[2] ** 2)
    return energy


@pytest.mark.parametrize("f", [linear_sum, log_of_sum])
def test_a_reduction_has_no_tape(f):
    assert checked_tape(f, RNG.normal(size=300)) == 0


@pytest.mark.parametrize("f", [pair_sum, pair_sum_with_scratch])
def test_a_pair_sum_has_no_tape(f):
    assert checked_tape(f, RNG.normal(size=(12, 3))) == 0


def test_a_pair_sum_that_is_used_nonlinearly_has_no_tape():
    assert checked_tape(squared_pair_sum, RNG.normal(size=(12, 3))) == 0


def nonlinear_stencil(u, steps):
    new = u.copy()
    for _ in range(steps):
        for i in range(1, u.shape[0] - 1):
            for j in range(1, u.shape[1] - 1):
                across = u[i, j - 1] * u[i, j + 1] - u[i - 1, j] * u[i + 1, j]
                new[i, j] = u[i, j] + 0.1 * across
        u, new = new, u
    return u[2, 2] * u[3, 4]


def test_a_stencil_keeps_one_grid_a_step():
    u = RNG.uniform(size=(7, 9))
    assert 0 < checked_tape(nonlinear_stencil, u, 5) <= 5 * u.nbytes


def linear_stencil(u, steps):
    new = u.copy()
    for _ in range(steps):
        for i in range(1, len(u) - 1):
            new[i] = 0.5 * u[i] + 0.25 * (u[i - 1] + u[i + 1])
        u, new = new, u
    return u[3]


def test_a_linear_stencil_keeps_nothing():
    assert checked_tape(linear_stencil, RNG.uniform(size=9), 6) == 0


def bodies(x, steps):
    force = np.zeros_like(x)
    for _ in range(steps):
        for i in range(len(x)):
            force[i] = 0.0
            for j in range(len(x)):
                force[i] += (x[j] - x[i]) / (0.1 + (x[j] - x[i]) ** 2) ** 1.5
        for i in range(len(x)):
            x[i] += 0.001 * force[i]
    return x[0] * x[1]


def test_pair_forces_in_a_time_loop_keep_the_positions_and_not_the_pairs():
    x = RNG.normal(size=20)
    assert checked_tape(bodies, x, 3) <= 3 * x.nbytes


def lu_log_determinant(a):
    n, total = len(a), 0.0
    for k in range(n):
        for i in range(k + 1, n):
            a[i, k] /= a[k, k]
            for j in range(k + 1, n):
                a[i, j] -= a[i, k] * a[k, j]
        total += math.log(a[k, k])
    return total


def test_a_factorisation_reloads_its_finished_entries():
    a = RNG.uniform(size=(16, 16)) + 16 * np.eye(16)
    assert checked_tape(lu_log_determinant, a) <= a.nbytes


def pivoted_log_determinant(a):
    n, total = len(a), 0.0
    for k in range(n):
        best = k
        for i in range(k + 1, n):
            if abs(a[i, k]) > abs(a[best, k]):
                best = i
        for j in range(n):
            a[k, j], a[best, j] = a[best, j], a[k, j]
        for i in range(k + 1, n):
            a[i, k] /= a[k, k]
            for j in range(k + 1, n):
                a[i, j] -= a[i, k] * a[k, j]
        total += math.log(abs(a[k, k]))
    return total


def test_pivoting_keeps_a_row_and_a_column_for_each_step():
    a = RNG.normal(size=(24, 24))
    assert checked_tape(pivoted_log_determinant, a) <= 3 * a.nbytes


def few_cells_of_a_large_array(x, steps):
    for t in range(steps):
        for i in range(1, 6 + t % 2):
            x[i] = x[i - 1] * x[i + 1] * x[i]
    return x[3]


def test_a_few_writes_never_copy_the_whole_array():
    x = RNG.uniform(0.9, 1.1, size=5000)
    assert checked_tape(few_cells_of_a_large_array, x, 3) < 100 * FLOAT


def inactive_simulation(a, data, steps):
    state = data.copy()
    for _ in range(steps):
        for i in range(len(state)):
            state[i] = math.sin(state[i] * state[i - 1])
    return a * state[0]


def test_inactive_code_has_no_tape():
    assert checked_tape(inactive_simulation, 0.5, RNG.normal(size=20), 10) == 0
