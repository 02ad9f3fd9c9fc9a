"""`settings.override(debug_nans=True)` names the line where a derivative stops being finite."""

import inspect
import math

import numpy as np
import pytest

import enzpy
from enzpy import Active, BatchDuplicated, Duplicated, Forward, Reverse, autodiff
from tests.api.common import CALLS, vec


def in_a_loop(x):
    total = 0.0
    for value in x:
        doubled = 2 * value
        root = math.sqrt(doubled)  # here
        total += 3 * root
    return total


def in_arrays(x):
    doubled = 2 * x
    roots = np.sqrt(doubled)  # here
    return np.sum(3 * roots)


def caller(x):
    return 2 * in_arrays(x + 0.0)


def in_a_product(x):
    weights = np.full((12, len(x)), np.inf)
    y = weights @ np.outer(x, np.ones(12))  # here
    return y.sum()


def guarded(x):
    return np.sum(np.where(x > 0, np.sqrt(x) + np.log(x), x))


def after_a_guard(x):
    safe = np.where(x > 0, np.log(x), x)
    for _ in range(len(x)):
        safe = safe + np.sqrt(x)  # here
    return safe.sum()


def in_place(x):
    x[1] = np.sqrt(x[1])  # here
    x[1] *= 2


def clamped(x):
    return min(x[1], 1 / x[0])


def curved(x):
    doubled = 2 * x[0]
    power = doubled**1.5  # here
    return 3 * power


def split(f, x):
    forward, reverse = enzpy.autodiff_thunk(enzpy.ReverseSplitNoPrimal, f, Active, Duplicated)
    given = Duplicated(x, 0 * x)
    reverse(given, 1.0, forward(given)[0])
    return given.dval


def reverse_batch(f, x):
    given = BatchDuplicated(x, (0 * x, 0 * x, 0 * x))
    autodiff(Reverse, f, given, seed=(0.0, 0.0, 1.0))
    return given.dval


MODES = {
    "grad": lambda f, x: enzpy.grad(f)(x),
    "split": split,
    "reverse batch": reverse_batch,
    "forward": lambda f, x: autodiff(Forward, f, Duplicated(x, np.ones_like(x))),
    "forward batch": lambda f, x: autodiff(Forward, f, BatchDuplicated(x, enzpy.onehot(x))),
    "forward jacobian": lambda f, x: enzpy.jacobian(Forward, f, x),
    "reverse jacobian": lambda f, x: enzpy.jacobian(Reverse, f, x),
    "hvp": lambda f, x: enzpy.hvp(f, x, np.ones_like(x)),
    "hessian": enzpy.hessian,
}


def blames(f):
    lines, first = inspect.getsourcelines(f)
    line = first + next(n for n, text in enumerate(lines) if "# here" in text)
    return pytest.raises(FloatingPointError, match=rf"^\S*test_debug_nans.py:{line}: a NaN or an")


@pytest.fixture(autouse=True)
def watching(uncompiled):
    with enzpy.settings.override(debug_nans=True):
        yield


@pytest.mark.parametrize("f", [in_a_loop, in_arrays, in_a_product, after_a_guard])
@pytest.mark.parametrize("name", MODES)
def test_the_line_is_named(name, f):
    with blames(f):
        MODES[name](f, vec(2, 0))


@pytest.mark.parametrize("name", ["grad", "forward batch"])
def test_compiled_code_names_the_line_and_the_callers(compiled, name):
    with blames(in_arrays) as caught:
        MODES[name](caller, vec(2, 0))
    assert "called from caller" in str(caught.value)
    assert np.isfinite(MODES[name](caller, vec(2, 8))).all()


@pytest.mark.parametrize("name", ["hvp", "hessian"])
def test_only_the_second_derivative_is_infinite(name):
    assert enzpy.grad(curved)(vec(0)) == 0
    with blames(curved):
        MODES[name](curved, vec(0))


@pytest.mark.parametrize("f, x", [(guarded, vec(4, 0, -1)), (clamped, vec(0, 1))])
@pytest.mark.parametrize("name", MODES)
def test_the_untaken_side_is_quiet(name, f, x):
    found = MODES[name](f, x)
    with enzpy.settings.override(debug_nans=False):
        np.testing.assert_allclose(found, MODES[name](f, x), 1e-15, equal_nan=False)


def test_the_tangent_of_an_argument_is_an_output_too():
    with blames(in_place):
        MODES["forward"](in_place, vec(2, 0))


def test_the_setting_applies_to_each_call():
    gradient = enzpy.grad(in_arrays)
    for _ in CALLS:
        with enzpy.settings.override(debug_nans=False):
            assert gradient(vec(0)) == np.inf
        with blames(in_arrays):
            gradient(vec(0))
