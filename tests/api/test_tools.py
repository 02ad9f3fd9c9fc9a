"""`source`, `check_gradient` and `tape_bytes`."""

import math

import numba
import numpy as np
import pytest

from enzpy import (
    Active,
    ArgumentError,
    Const,
    Duplicated,
    Reverse,
    ReverseSplitWithPrimal,
    ReverseWithPrimal,
    source,
    stop_gradient,
)
from enzpy.testing import check_gradient, tape_bytes
from tests.api.common import (
    Model,
    dot,
    predict,
    product,
    read_only,
    same,
    scaled,
    square_in_place,
    squares,
    sum_squares,
    vec,
)


@pytest.mark.parametrize("mode", [Reverse, ReverseWithPrimal, ReverseSplitWithPrimal], ids=repr)
def test_source_is_a_module_and_runs_nothing(mode):
    arg = Duplicated(vec(2, 3), vec(1, 1))
    text = source(mode, square_in_place, arg)
    compile(text, "generated", "exec")
    assert "def square_in_place" in text and "def run(" in text
    assert text == source(mode, square_in_place, Active, Duplicated(vec(5), vec(0)))
    same((arg.val, arg.dval), (vec(2, 3), vec(1, 1)))


def test_source_checks_its_arguments():
    with pytest.raises(ArgumentError, match="`x` is Active"):
        source(Reverse, sum_squares, Active(vec(1)))
    with pytest.raises(ArgumentError, match="must be a mode"):
        source(sum_squares, Const(vec(1)))


@pytest.mark.parametrize(
    "f, args",
    [
        (scaled, (vec(1, 2), 3.0, 2)),
        (scaled, (vec(1e-9, 2e-9), 3e12, 2)),
        (scaled, (read_only(vec(1, 2)), Const(3.0), 2)),
        (sum_squares, (vec(0, 0),)),
        (sum_squares, (vec(1, 2).astype("f"),)),
        (sum_squares, (np.broadcast_to(2.0, 3),)),
        (predict, (Model(2.0, vec(1, 2), 2),)),
        (numba.njit(product), (2.0, 3.0)),
        (lambda x, a: (squares(x), (a * x[0], 3)), (vec(1, 2), 3.0)),
        (lambda a: math.sin(1000 * a), (1.0,)),
        (lambda a: 1e9 + a * a, (1.0,)),
        (lambda a: a * a if a > 0 else 0, (-1.0,)),
    ],
)
def test_check_gradient_passes_right_gradients(f, args):
    check_gradient(f, *args)


@pytest.mark.parametrize(
    "f, args, name",
    [
        (lambda a, b: a * stop_gradient(b), (2.0, 3.0), "b"),
        (lambda a: a + 1e-4 * stop_gradient(a), (2.0,), "a"),
        (lambda a: 1e-20 * a * stop_gradient(a), (2.0,), "a"),
        (lambda a: a * stop_gradient(a), (np.float32(2),), "a"),
        (lambda x: sum_squares(x) + stop_gradient(x[7]), (np.ones(100),), "x"),
        (lambda x: stop_gradient(x[0] - x[1]), (vec(1, 1),), "x"),
        (lambda a: (a, stop_gradient(a)), (2.0,), "a"),
        (lambda p: p[0] * stop_gradient(p[1][0]), ((2.0, vec(3)),), "p"),
    ],
)
def test_check_gradient_fails_wrong_gradients(f, args, name):
    with pytest.raises(AssertionError, match=f"slope by `{name}`"):
        check_gradient(f, *args)


def test_check_gradient_options():
    def f(a, b):
        return a * (b + 1e-4 * stop_gradient(b))

    check_gradient(f, 2.0, 3.0, argnums=0)
    check_gradient(f, 2.0, Const(3.0))
    check_gradient(f, 2.0, 3.0, rtol=1e-3)
    with pytest.raises(AssertionError):
        check_gradient(f, 2.0, 3.0, argnums=(1,))


def test_check_gradient_leaves_its_arguments():
    x = vec(2, 3)
    check_gradient(square_in_place, x)
    same(x, vec(2, 3))


@pytest.mark.parametrize(
    "f, args, argnums",
    [(product, (2, 3), None), (product, (2.0, 3), 1), (product, (2.0, 3), 2)],
)
def test_check_gradient_refuses_to_check_nothing(f, args, argnums):
    with pytest.raises(ArgumentError):
        check_gradient(f, *args, argnums=argnums)


def test_check_gradient_refuses_arguments_that_share_memory():
    x = vec(1, 2)
    with pytest.raises(ArgumentError, match="must not share memory"):
        check_gradient(dot, x, x)


def test_a_reduction_needs_no_tape(both):
    assert tape_bytes(sum_squares, np.ones(1000)) == 0
    assert tape_bytes(scaled, np.ones(10), Const(2.0), 10) == 0


def test_a_recurrence_keeps_one_number_a_step(both):
    def f(a, steps):
        for _ in range(steps):
            a = math.sin(a)
        return a

    assert [tape_bytes(f, 0.5, steps) for steps in (2000, 1000)] == [16_000, 8000]


def test_tape_bytes_leaves_its_arguments():
    x = vec(2, 3)
    tape_bytes(square_in_place, x)
    same(x, vec(2, 3))
