"""Split mode inside `@njit`."""

import numpy as np
import pytest
from numba import njit

from enzpy import (
    Active,
    ArgumentError,
    BatchDuplicated,
    Const,
    Duplicated,
    Forward,
    ReverseSplitModified,
    ReverseSplitNoPrimal,
    ReverseSplitWidth,
    ReverseSplitWithPrimal,
    UnsupportedError,
    autodiff_thunk,
    make_zero,
)
from tests.api.common import same, vec
from tests.api.deferred_programs import agree, cubes, squared_twice, weighted

pytestmark = pytest.mark.usefixtures("compiled")
FORWARD, REVERSE = autodiff_thunk(ReverseSplitWithPrimal, squared_twice, Active, Duplicated)


@njit
def record(x):
    return FORWARD(Duplicated(x, make_zero(x)))[0]


def test_many_live_tapes_are_each_reversed_twice_after_their_arguments_are_gone():
    @njit
    def caller(count):
        tapes = [record(np.full(2, float(k))) for k in range(count)]
        found = np.zeros((2, 2, count))
        for k in range(count):
            for turn in range(2):
                REVERSE(Duplicated(np.empty(2), found[:, turn, k]), turn + 1.0, tapes[k])
        return found

    count = 40  # more than there are spare workspaces
    for _ in range(2):
        same(caller(count), np.tile(np.outer([4.0, 8.0], np.arange(count) ** 3), (2, 1, 1)))


def test_thunks_made_inside_with_a_width_and_promises():
    @njit
    def caller(x, a):
        mode = ReverseSplitWidth(ReverseSplitModified(ReverseSplitNoPrimal, (False, True, True)), 2)
        forward, reverse = autodiff_thunk(mode, weighted, Active, BatchDuplicated, Active, Const)
        batch = BatchDuplicated(x, (make_zero(x), make_zero(x)))
        tape, value, shadow = forward(batch, Active(a), 2)
        return value, shadow, reverse(batch, Active(a), 2, (1.0, 2.0), tape), batch.dval

    found = agree(caller, vec(1, 2), 3.0)
    same(found, (None, None, ((None, (5.0, 10.0), None),), (vec(6, 12), vec(12, 24))))


@pytest.mark.parametrize("parallel", [False, True])
def test_the_caller_fills_the_shadow_of_a_result(parallel):
    @njit
    def f(x):
        return x * x, len(x)

    @njit(parallel=parallel)
    def caller(x):
        forward, reverse = autodiff_thunk(ReverseSplitWithPrimal, f, Duplicated, Duplicated)
        dx = np.zeros(2)
        pair = Duplicated(x, dx)
        tape, value, shadow = forward(pair)
        x[0] = 100.0
        shadow[0][0] = 5.0
        dx[:] = 7.0  # a parallel function drops stores that look dead
        reverse(pair, tape)
        return value, pair.dval

    same(agree(caller, vec(1, 2)), ((vec(1, 4), 2), vec(17, 7)))


def test_a_forward_thunk_as_an_argument():
    thunk = autodiff_thunk(Forward, cubes, Duplicated, Duplicated)
    caller = njit(lambda thunk, x, dx: thunk(Duplicated(x, dx)))
    same(agree(caller, thunk, vec(1, 2), vec(1, 1)), (15.0,))


def test_reverse_checks_its_shadows_against_both_passes():
    @njit
    def caller(x, later, dx):
        REVERSE(Duplicated(later, dx), 1.0, record(x))

    x, later = vec(1, 2), vec(0, 0)
    for dx, problem in (vec(0), "differ in shape"), (x, "shares memory"), (later, "shares memory"):
        with pytest.raises(ArgumentError, match=problem):
            caller(x, later, dx)


def test_a_tape_goes_only_to_its_own_reverse_pass():
    _, other = autodiff_thunk(ReverseSplitWithPrimal, cubes, Active, Duplicated)
    with pytest.raises(ArgumentError, match="another function's"):
        njit(lambda x, dx: other(Duplicated(x, dx), 1.0, record(x)))(vec(1), vec(0))
    with pytest.raises(ArgumentError, match="the seed, then the tape"):
        njit(lambda x, dx: REVERSE(Duplicated(x, dx), record(x)))(vec(1), vec(0))
    with pytest.raises(UnsupportedError, match="cannot pass between"):
        record(vec(1))
    with pytest.raises(UnsupportedError, match="cannot pass between"):
        njit(lambda tape: 0)(FORWARD(Duplicated(vec(1), vec(0)))[0])
