"""Checkpointing changes no result, and nothing else that can be seen."""

import numpy as np
import pytest
from numba import njit

import enzpy
from enzpy import Active, Const, Duplicated, Reverse, checkpoint, grad
from tests.checkpoints.programs import PROGRAMS, new_arrays, swapped_buffers, unmarked, with_three

X = np.linspace(0.2, 0.9, 5)
each_program = pytest.mark.parametrize("f", PROGRAMS, ids=lambda f: f.__name__)


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-13)


@each_program
def test_the_gradient_is_the_plain_one(f):
    for steps in (9, 0, 1, 2):
        value, slope = enzpy.value_and_grad(f)(X, steps, with_three)
        close(value, f(X.copy(), steps, with_three))
        close(slope, grad(f)(X, steps, unmarked))
    assert "snapshot" in enzpy.source(Reverse, f, Duplicated(X.copy(), 0 * X), 9, with_three) or (
        f.__name__ == "whole_history"  # whose steps need none
    )


@pytest.mark.sampled(6)
@each_program
def test_compiled_code_agrees(f, compiled):
    with enzpy.settings.override(jit=False):
        expected = grad(f)(X, 9, unmarked)
    _, pullback = enzpy.vjp(f, X, 9, with_three)
    for _ in range(2):
        close(pullback()[0], expected)


@pytest.mark.sampled(3)
@each_program
def test_a_tape_outlives_its_arguments_and_can_be_reversed_again(f):
    mode, x = enzpy.ReverseSplitNoPrimal, X.copy()
    forward, reverse = enzpy.autodiff_thunk(mode, f, Active, Duplicated, Const, Const)
    tape, _, _ = forward(Duplicated(x, 0 * X), 9, Const(with_three))
    x[:] = np.nan
    for seed in (1.0, 2.0):
        reverse(given := Duplicated(x, 0 * X), 9, Const(with_three), seed, tape)
        close(given.dval, seed * grad(f)(X, 9, unmarked))
        assert np.isnan(x).all()


@pytest.mark.sampled(4)
@each_program
def test_second_derivatives_are_the_plain_ones(f):
    expected = enzpy.hvp(f, X, X, 6, unmarked)
    close(enzpy.hvp(f, X, X, 6, with_three), expected)
    close(enzpy.hessian(f, X, 6, with_three, chunk=2) @ X, expected)


@pytest.mark.sampled(3)
@each_program
def test_a_budget_changes_no_gradient(f):
    close(grad(f, memory=1500)(X, 9, unmarked), grad(f)(X, 9, unmarked))


def test_each_batch_of_a_jacobian_reverses_the_loop_again():
    def f(x, steps):
        for _ in checkpoint(range(steps), snapshots=2):
            x = np.sin(np.cumsum(x))
        return x

    by_rows, _ = enzpy.jacobian(Reverse, f, X, 7, chunk=2)
    close(by_rows, enzpy.jacobian(enzpy.Forward, f, X, 7)[0])


def test_arguments_end_as_the_function_leaves_them():
    def f(u, steps):
        for _ in checkpoint(range(steps), snapshots=2):
            u[1:] = np.sin(u[:-1] * u[1:])

    u, expected, shadow = X.copy(), X.copy(), np.ones(5)
    enzpy.autodiff(Reverse, f, Duplicated(u, shadow), 8)
    f(expected, 8)
    close(u, expected)
    assert shadow.any()


def test_python_is_called_once_for_each_step(capsys):
    seen = []
    noted = enzpy.inactive(lambda t: seen.append(t) or 0.1 * len(seen), returns=float)

    def f(x, steps):
        for t in checkpoint(range(steps), snapshots=2):
            print(t, end=" ")
            x = np.sin(x * noted(t))
        return x.sum()

    _, pullback = enzpy.vjp(f, X, 6)
    slopes = [pullback()[0] for _ in range(2)]
    assert seen == [*range(6)] and capsys.readouterr().out == "0 1 2 3 4 5 "
    seen.clear()
    close(slopes, [enzpy.jacobian(enzpy.Forward, f, X, 6)[0]] * 2)


def test_a_loop_in_a_nested_derivative():
    def f(x, mark):
        return np.sum(grad(new_arrays)(x, 6, mark) ** 2)

    close(grad(f)(X, with_three), grad(f)(X, unmarked))


def test_the_mark_is_nothing_to_python_or_numba():
    def f(x, n):
        for t in checkpoint(range(n), memory="1 MB"):
            x = x * x + t
        while checkpoint(x > 1, 2):
            x = x / 2
        return x

    steps = range(3)
    assert checkpoint(steps, snapshots=2) is steps
    assert njit(f)(0.5, 3) == f(0.5, 3) == 0.7822265625
    assert grad(njit(f))(0.5, 3) == 0.265625


def test_a_new_count_or_budget_compiles_nothing(builds):
    def f(x, count, size):
        for _ in checkpoint(range(9), count, size):
            x = np.sin(x)
        return x.sum()

    close(grad(f)(X, 1, 1e6), grad(f)(X, 5, 300.0))
    close(*(grad(swapped_buffers, memory=m)(X, 7, unmarked) for m in (900, "1.5 GiB")))
    assert len(builds) <= 2


@pytest.mark.parametrize(
    "options", [{"snapshots": 0}, {"memory": 0}, {"memory": "a lot"}, {"memory": float("nan")}]
)
def test_wrong_options_are_errors_compiled_or_not(options):
    def f(x):
        for _ in checkpoint(range(9), **options):
            x = x * x
        return x

    for call in (f, grad(f)):
        with pytest.raises(enzpy.ArgumentError, match=next(iter(options))):
            call(0.5)


def test_a_mark_that_is_on_no_loop_is_refused():
    def f(x):
        rows = checkpoint(x)
        return rows.sum()

    with pytest.raises(enzpy.UnsupportedError, match=r"test_results.py:\d+: `checkpoint` marks"):
        grad(f)(X)


def test_writing_to_arguments_that_overlap_is_refused():
    def f(a, b):
        for _ in checkpoint(range(9)):
            a *= np.sin(b)
        return a.sum()

    x, dx = X.copy(), 0 * X
    with pytest.raises(enzpy.UnsupportedError, match="arguments that overlap"):
        enzpy.autodiff(Reverse, f, Duplicated(x[1:], dx[1:]), Duplicated(x[:-1], dx[:-1]))
