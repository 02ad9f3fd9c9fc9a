"""`onehot` and `guess_activity`."""

import numpy as np
import pytest

import enzpy
from enzpy import (
    Active,
    ArgumentError,
    Const,
    Duplicated,
    Forward,
    MixedDuplicated,
    guess_activity,
    onehot,
)
from tests.api.common import Model, predict, same, vec


def test_onehot_counts_in_c_order_and_keeps_the_layout():
    x = np.ones((2, 3), "f", order="F")
    same(onehot(x), tuple(np.eye(6, dtype="f").reshape(6, 2, 3)))
    assert all(unit.flags.f_contiguous for unit in onehot(x))


def test_onehot_takes_a_range():
    same(onehot(vec(5, 5, 5), 1), (vec(0, 1, 0), vec(0, 0, 1)))
    same(onehot(vec(5, 5, 5), 2, 9), (vec(0, 0, 1),))
    same(onehot(vec()), ())


def test_onehot_of_scalars_and_structures():
    same(onehot(np.float32(5)), (np.float32(1),))
    same(onehot((5.0, [vec(5)])), ((1.0, [vec(0)]), (0.0, [vec(1)])))
    model = Model(3.0, vec(1, 2), 2)
    found = enzpy.autodiff(Forward, predict, enzpy.BatchDuplicated(model, onehot(model)))
    same(found, ((5.0, 6.0, 12.0),))


@pytest.mark.parametrize("x", [3, np.arange(2), (1, "a"), None])
def test_onehot_needs_floats(x):
    with pytest.raises(ArgumentError, match="onehot needs a float"):
        onehot(x)


@pytest.mark.parametrize(
    "values, expected",
    [
        ([1, True, "a", None, np.arange(2), (1, 2), int, np.int8, str], Const),
        ([1.0, np.float32(1), (1.0, 2), float, np.float32], Active),
        ([vec(1), vec(), np.array(1.0), (vec(1), 2), [vec(1)]], Duplicated),
        ([Model(1.0, vec(1), 2)], MixedDuplicated),
    ],
)
def test_guess_activity(values, expected):
    for x in values:
        assert guess_activity(x) is guess_activity(x, enzpy.ReverseSplitNoPrimal) is expected
        assert guess_activity(x, Forward) is (Const if expected is Const else Duplicated)


def test_wrong_calls_of_guess_activity():
    with pytest.raises(ArgumentError, match="the type ndarray does not say what it holds"):
        guess_activity(np.ndarray)
    with pytest.raises(ArgumentError, match="must be a mode"):
        guess_activity(1.0, "forward")
