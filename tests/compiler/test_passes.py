"""What the optimiser does to generated code, and near misses where it must hold back."""

import math

import numpy as np
import pytest

import enzpy
from enzpy import Duplicated, DuplicatedNoNeed, ReverseWithPrimal
from enzpy.testing import check_gradient
from tests.compiler.generated import code, count

RNG = np.random.default_rng(0)


def differences(x):
    total = 0.0
    for i in range(1, len(x) - 1):
        total += x[i - 1] * x[i + 1] * x[-1]
    return total


def test_indices_that_are_in_range_are_not_checked():
    lines = code(differences, np.ones(4))
    assert count(lines, "require(") == count(lines, "wrap(") == 0


def weighted(x, w, n):
    total = 0.0
    for i in range(n):
        total += x[i] * w[2 * i + 1]
    return total


def test_other_checks_are_made_once_ahead_of_the_loop():
    checks = [line for line in code(weighted, np.ones(3), np.ones(6), 3) if "require(" in line]
    assert checks
    assert all(line.startswith("    require(") for line in checks)


@pytest.mark.parametrize(("lengths", "n"), [((3, 5), 3), ((2, 9), 3)])
def test_a_hoisted_check_still_raises(lengths, n):
    with pytest.raises(IndexError, match=r"test_passes\.py:\d+"):
        enzpy.grad(weighted)(*map(np.ones, lengths), n)


def test_a_hoisted_check_spares_a_loop_that_does_not_run():
    assert enzpy.grad(weighted)(np.ones(0), np.ones(0), 0).size == 0


def guarded_by_its_own_error(x):
    total = 0.0
    for i in range(100):
        if i >= len(x):
            raise ValueError("too short")
        total += x[i] * x[i + 0]
    return total


def test_hoisting_does_not_change_which_exception_is_raised():
    with pytest.raises(ValueError, match="too short"):
        enzpy.grad(guarded_by_its_own_error)(np.ones(3))


def periodic_copy(x, y, n):
    total = 0.0
    for i in range(n):
        total += x[i] * y[(i + 2) % n]
    return total


def test_a_periodic_index_is_checked_against_the_whole_period():
    assert enzpy.grad(periodic_copy)(np.ones(4), np.arange(4.0), 4).tolist() == [2, 3, 0, 1]
    with pytest.raises(IndexError):
        enzpy.grad(periodic_copy)(np.ones(4), np.ones(3), 4)


def with_diagnostics(x):
    total = 0.0
    for i in range(len(x)):
        total += math.erf(x[i])
        x[i] = math.gamma(x[i])
    return total


def test_primal_work_that_nothing_needs_is_dropped():
    assert count(code(with_diagnostics, np.ones(2), mode=ReverseWithPrimal), "erf(") == 1
    assert count(code(with_diagnostics, np.ones(2)), "erf(") == 0


def squares_into(out, x):
    for i in range(len(x)):
        out[i] = math.gamma(x[i])


def test_an_output_that_is_not_needed_is_not_computed():
    assert count(code(squares_into, np.ones(2), np.ones(2)), "= gamma(") == 1
    assert (
        count(code(squares_into, np.ones(2), np.ones(2), annotation=DuplicatedNoNeed), "= gamma(")
        == 0
    )


def diffuse(u, steps):
    new = u.copy()
    for _ in range(steps):
        for i in range(2, len(u) - 1):
            new[i] = u[i] + 0.1 * (u[i - 2] - 2 * u[i] + u[i + 1])
        u, new = new, u
    return u[0] * u[-1] * u[len(u) // 2]


def test_a_stencils_scatter_becomes_one_update_in_an_upward_vector_loop():
    lines = code(diffuse, np.ones(9), 2)
    assert sum("[i" in line and "+=" in line and "_ahead" in line for line in lines) == 1
    assert count(lines, "simd(range(2, ") == 2


def periodic(u):
    n, out = len(u), np.empty_like(u)
    for i in range(n):
        out[i] = (u[(i + 1) % n] - u[(i - 2 + n) % n]) * u[i - 1]
    return out


def clamped(u):
    n, out = len(u), np.empty_like(u)
    for i in range(n):
        left = u[i - 1] if i > 0 else 2.0
        out[i] = left * u[min(i + 1, n - 1)] * u[max(i - 2, 0)]
        if i == n - 1:
            out[i] *= u[0]
    return out


def test_the_interior_of_a_periodic_loop_has_no_modulo():
    lines = code(periodic, np.ones(9), mode=ReverseWithPrimal)
    assert any("(u[i + 1] - u[i - 2]) * u[i - 1]" in line for line in lines)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 5, 9, 23])
def test_split_and_gathered_loops_are_right_at_every_length(n):
    for f, rest in ((periodic, ()), (clamped, ()), (diffuse, (3,))):
        check_gradient(f, RNG.uniform(0.5, 1.5, n), *rest)


def ordered_sum(x):
    total = 1e16
    for i in range(len(x)):
        total += math.sqrt(x[i]) / x[i]
    return total


@pytest.mark.parametrize("n", [0, 1, 127, 128, 129, 700])
def test_a_sum_keeps_its_order_when_its_terms_are_vectorised(n):
    x = RNG.uniform(0.2, 3.0, n)
    assert count(code(ordered_sum, x, mode=ReverseWithPrimal), "for block in") == 1
    value, gradient = enzpy.value_and_grad(ordered_sum)(x)
    assert value == ordered_sum(x)
    np.testing.assert_allclose(gradient, -0.5 * x**-1.5, rtol=1e-13)


def cheapest_path(cost):
    best = cost.copy()
    for i in range(1, cost.shape[0]):
        for j in range(1, cost.shape[1]):
            best[i, j] = cost[i, j] ** 2 + min(best[i - 1, j], best[i, j - 1])
    return best[-1, -1]


def test_a_dynamic_program_skips_cells_off_its_path():
    cost = RNG.uniform(size=(6, 7))
    assert count(code(cheapest_path, cost), "!= 0.0:") >= 1
    check_gradient(cheapest_path, cost)


def smooth_into(source, target):
    for i in range(1, len(source) - 1):
        target[i] = 0.5 * (source[i - 1] + source[i + 1])
    return target[-2]


def test_overlapping_arguments_turn_a_vector_loop_into_a_recurrence():
    x = RNG.normal(size=40)
    expected = smooth_into(*[x.copy()] * 2)
    dx = np.zeros(40)
    _, value = enzpy.autodiff(ReverseWithPrimal, smooth_into, Duplicated(x, dx), Duplicated(x, dx))
    assert value == expected
    assert dx.tolist() == [0.5**38, 0, *(0.5 ** (40 - i) for i in range(2, 40))]


def relax(u):
    for i in range(1, len(u)):
        u[i] = u[i] * u[i - 1]


def relax_three_times(u):
    relax(u)
    relax(u)
    relax(u)
    u[0] = u[1]
    u[:] = 0.0


def test_a_helpers_loop_is_written_once():
    lines = code(relax_three_times, np.ones(3))
    assert count(lines, "def relax_line") == 2
