"""Passes that change where values live: packed columns, and shadows that are never zeroed."""

import math

import numpy as np
import pytest
from numba import prange

import enzpy
from enzpy import Duplicated, Reverse, autodiff, grad
from enzpy.api import gradients, launcher
from enzpy.testing import check_gradient
from tests.compiler.generated import code, count
from tests.compiler.test_array_loops import agrees_unoptimised

RNG = np.random.default_rng(0)


def above(x, n):
    total = 0.0
    for i in range(n):
        for j in range(i + 1, n):
            total += math.sqrt(1 + (x[i, 0] - x[j, 0]) ** 2 + (x[i, 2] * x[j, 1]) ** 2)
    return total


def below(x, n):
    total = 0.0
    for i in prange(1, n):
        for j in range(i + 1):
            total += math.sin(x[i, 0] * x[j, 1] + x[j, 2])
    return total


def only_if_there(x, n):
    total, last = 0.0, n // 20
    for i in range(n):
        for j in range(2, n):
            total += math.sin(x[j, last] * x[j, 1] + i)
            if x.shape[1] > 5:
                total += x[j, 5] ** 2
    return total


def overwritten(x, n):
    for i in range(n):
        for j in range(n):
            x[i, 1] += 0.01 * math.sin(x[j, 1] * i)
    return np.sum(x**2)


@pytest.mark.parametrize("f", [above, below, only_if_there])
def test_columns_that_a_nest_runs_down_are_packed(f):
    x = RNG.normal(size=(70, 3))
    assert count(code(f, x, 70), "d_x_columns = zeros") == 1
    for n in (0, 1, 2, 37, 59):
        agrees_unoptimised(f, x, n)
    check_gradient(f, x, 37)


def test_columns_that_change_are_read_in_place():
    x = RNG.normal(size=(20, 2))
    assert count(code(overwritten, x, 20), " x_columns") == 0
    agrees_unoptimised(overwritten, x, 20)


@pytest.mark.parametrize("shape", [(30, 2), (29, 3), (0, 3), (30, 0)])
def test_a_missing_row_or_column_still_raises(shape):
    with pytest.raises(IndexError):
        grad(above)(np.ones(shape), 30)


def softened(x):
    peak = np.max(x)
    return peak + np.log(np.sum(np.exp(x - peak)))


def recurrent(x):
    state = error = 0.0
    for t in range(len(x)):
        state = math.tanh(0.9 * state + x[t])
        error += state**2
    return error


def all_but_one(x):
    total = 0.0
    for i in range(len(x) - 1):
        total += math.exp(x[i])
    return total


def sometimes(x):
    total = 0.0
    for i in range(len(x)):
        if x[i] > 0:
            total += x[i] ** 3
    return total


def neighbours(x):
    total = 0.0
    for i in range(len(x)):
        total += math.sin(x[i] * x[i // 2])
    return total


class PoisonedNumPy:
    """Notes each call of `empty`, and fills what it makes with NaN."""

    def __init__(self):
        self.uncleared = 0

    def __getattr__(self, name):
        return getattr(np, name)

    def empty(self, *args, **options):
        self.uncleared += 1
        return np.empty(*args, **options) * np.nan


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(
    "f, is_spared",
    [(softened, True), (recurrent, True), (all_but_one, False), (neighbours, False)],
)
def test_grad_skips_zeroing_only_a_shadow_that_it_fills(monkeypatch, f, is_spared):
    poisoned = PoisonedNumPy()
    for module in (gradients, launcher):
        monkeypatch.setattr(module, "np", poisoned)
    slope = grad(f)
    for length in (1, 200, 64, 65):
        x, dx = RNG.normal(size=length), np.ones(length)
        autodiff(Reverse, f, Duplicated(x, dx))
        np.testing.assert_allclose(slope(x), dx - 1, atol=1e-13)
    assert poisoned.uncleared == 4 * is_spared


def test_cells_that_no_derivative_reaches_are_plus_zero():
    x = np.array([-1.0, 2.0, -0.0])
    found = grad(sometimes)(x)
    assert found.tolist() == [0.0, 12.0, 0.0]
    assert not np.signbit(found).any()


def test_a_reverse_sweep_vectorises_all_but_its_recurrence():
    x = RNG.normal(size=130)
    assert count(code(recurrent, x), "for block in range(c - 1, -1, -1)") == 1
    for length in (0, 1, 64, 130):
        agrees_unoptimised(recurrent, x[:length])


def diffusing(u, steps):
    for _ in range(steps):
        u[1:-1, 1:-1] += 0.1 * np.sin(u[2:, 1:-1] + u[:-2, 1:-1] * u[1:-1, 2:])
    return np.sum(u * u)


def test_a_step_fetches_the_next_frame_of_its_tape():
    assert count(code(diffusing, np.ones((3, 3)), 2), "prefetch_next(u_saved")
    for shape in ((2, 5), (3, 600), (40, 33)):
        x = RNG.normal(size=shape)
        with enzpy.settings.override(jit=False, optimize=False):
            expected = grad(diffusing)(x, 2)
        np.testing.assert_allclose(grad(diffusing)(x, 2), expected, rtol=1e-11, atol=1e-13)
