"""`grad` first multiplies without guards, and starts again with them if that gives NaN."""

import math

import numpy as np
import pytest

import enzpy
from enzpy import Const, Duplicated, Reverse, autodiff, grad, value_and_grad

CALLS = np.zeros(1)


def spread(x):
    total = 0.0
    for i in range(len(x)):
        for j in range(len(x)):
            total += math.sqrt((x[i] - x[j]) ** 2 + (i != j) * x[i] ** 2)
    return total


def guarded_gradient(f, x, *rest):
    dx = np.zeros_like(x)
    autodiff(Reverse, f, Duplicated(x.copy(), dx), *map(Const, rest))
    return dx


def test_a_nan_from_zero_times_infinity_never_shows(both, builds):
    x = np.array([0.5, -1.0, 2.0])
    found = [grad(spread)(x) for _ in range(3)]
    assert len(builds) == 2
    assert np.isfinite(found).all()
    np.testing.assert_allclose(found, [guarded_gradient(spread, x)] * 3, rtol=1e-14)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("place", [0, 37, 70])
def test_the_guards_come_back_when_later_data_needs_them(both, dtype, place):
    def masked(x, weights):
        x *= 2
        return np.sum(np.where(x > 0, weights * np.sqrt(x), 0)[::-1] ** 2)

    slope, x = value_and_grad(masked), np.linspace(1, 2, 142, dtype=dtype)[::2]
    weights = np.full(71, 3, dtype)
    for _ in range(2):
        np.testing.assert_allclose(slope(x, weights)[1], 18, rtol=1e-6)
    x[place], weights[place] = 0, np.nan
    value, found = slope(x, weights)
    assert value == pytest.approx(18 * x.sum(), rel=1e-5)
    np.testing.assert_allclose(found, 18 * (x > 0), rtol=1e-6)


def test_clean_data_compiles_once(builds):
    def ripple(x):
        return np.sum(np.sqrt(np.outer(x, x)))

    x = np.array([1.0, 4.0])
    np.testing.assert_allclose(grad(ripple)(x), [3.0, 1.5])
    assert len(builds) == 1


def test_a_nan_in_the_slope_of_a_number_is_noticed(both):
    def roots(a, x):
        total = 0.0
        for i in range(len(x)):
            total += math.sqrt(math.sin(a) * x[i]) * x[i]
        return total

    expected = 8 * math.cos(1.0) / (2 * math.sqrt(math.sin(1.0)))
    assert grad(roots)(1.0, np.array([0.0, 4.0])) == pytest.approx(expected)


def test_a_gradient_that_is_nan_is_returned():
    found = grad(spread)(np.array([np.nan, 1.0]))
    assert np.isnan(found).all()


def test_a_function_with_effects_runs_once(capsys):
    def counting(x):
        CALLS[0] += 1
        return spread(x)

    def talking(x):
        print("once")
        return spread(x)

    x, before = np.array([0.5, -1.0, 2.0]), CALLS[0]
    for f in (counting, talking):
        np.testing.assert_allclose(grad(f)(x), guarded_gradient(spread, x))
    assert (CALLS[0] - before, capsys.readouterr().out) == (1, "once\n")


def test_an_inner_derivative_that_steers_the_program_keeps_its_guards():
    def steered(x, y):
        slopes = enzpy.grad(spread)(y)
        return np.sum(np.outer(x, x)) if slopes[2] > 0 else x[0]

    y = np.array([0.5, -1.0, 2.0])
    assert guarded_gradient(spread, y)[2] > 0
    np.testing.assert_allclose(grad(steered)(np.array([1.0, 2.0]), y), [6.0, 6.0])
