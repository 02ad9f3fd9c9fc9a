"""What a compiled caller refuses, and how exceptions pass through it."""

import gc
import itertools
import tracemalloc

import numpy as np
import pytest
from numba import njit
from numpy.lib.stride_tricks import as_strided

from enzpy import (
    Active,
    ArgumentError,
    Const,
    Duplicated,
    Forward,
    MixedDuplicated,
    Reverse,
    ReverseHolomorphic,
    ReverseSplitWithPrimal,
    UnsupportedError,
    autodiff_deferred,
    autodiff_thunk,
    make_zero,
    make_zero_,
)
from tests.api.common import read_only, same, vec
from tests.api.deferred_programs import cubes, square_into, squared_twice

pytestmark = pytest.mark.usefixtures("compiled")
BUFFER = np.zeros(2)


class Diverged(Exception):
    pass


@njit
def call(mode, f, args):
    return autodiff_deferred(mode, f, *args)


@njit
def writes_a_global(a):
    BUFFER[0] = a
    return BUFFER[0]


@njit
def sums_along(x, axis):
    return x.sum(axis)


@njit
def doubled(x):
    return x + x


@njit
def draws(a):
    return a * np.random.random()


X = vec(1, 2)
REFUSED = [
    (UnsupportedError, "Python", Reverse, draws, (Active(1.0),)),
    (ArgumentError, "holds floats, so say", Reverse, cubes, (X,)),
    (ArgumentError, "is Active but holds an array", Reverse, cubes, (Active(X),)),
    (ArgumentError, "pass a float", Reverse, doubled, (Active(2),)),
    (ArgumentError, "its shadow is a 2-D array", Reverse, cubes, (Duplicated(X, np.eye(2)),)),
    (ArgumentError, "array of float32", Forward, cubes, (Duplicated(X, X.astype("f4")),)),
    (ArgumentError, "a tuple of 1", Forward, cubes, (Duplicated((X, X), (X,)),)),
    (ArgumentError, "is read-only", Reverse, cubes, (Duplicated(X, read_only(X)),)),
    (ArgumentError, "needs a seed", Reverse, doubled, (Duplicated(X, X + 1),)),
    (ArgumentError, "pass it to autodiff_thunk", ReverseSplitWithPrimal, cubes, (Const(X),)),
    (UnsupportedError, "cannot replace its `dval`", Reverse, cubes, (MixedDuplicated(X, X + 1),)),
    (UnsupportedError, "Use Forward", ReverseHolomorphic, doubled, (Active(1j),)),
    (UnsupportedError, "unicode_type", Reverse, cubes, ("text",)),
    (UnsupportedError, "global array `BUFFER`", Reverse, writes_a_global, (Active(1.0),)),
    (UnsupportedError, "`axis` decides a type", Forward, sums_along, (Const(np.eye(2)[None]), 1)),
]


@pytest.mark.parametrize("error, text, mode, f, args", REFUSED, ids=[row[1] for row in REFUSED])
def test_what_the_types_show_is_refused_with_the_callers_line(error, text, mode, f, args):
    with pytest.raises(error, match=text) as caught:
        call(mode, f, args)
    line = call.py_func.__code__.co_firstlineno + 2
    assert str(caught.value).endswith(f"test_deferred_errors.py:{line}")


def test_a_refusal_of_the_program_reaches_the_user_through_nested_callers():
    @njit
    def f(a):
        try:
            return a
        except Exception:
            return 0.0

    inner = njit(lambda: autodiff_deferred(Reverse, f, Active(1.0)))
    line = f.py_func.__code__.co_firstlineno + 2
    with pytest.raises(UnsupportedError, match=rf"^\S*test_deferred_errors.py:{line}: "):
        njit(lambda: inner())()


def test_wrong_arrays_are_refused_before_anything_is_written():
    x, dx, out, dout = arrays = [np.ones(4)[::2] for _ in range(4)]
    repeated = as_strided(out, (2,), (0,))
    for wrong, problem in [
        ((x, np.ones(6)[::2], out, dout), "`x` and its shadow differ in shape"),
        ((x, x, out, dout), "the shadow of `x` shares memory"),
        ((x, dx, out, x[::-1]), "the shadow of `out` shares memory"),
        ((x, dx, out, dx), "the shadow of `x` shares memory"),
        ((x, dx, x[::-1], dout), "writes to `out`, which shares memory with another"),
        ((x, dx, repeated, dout), "writes to `out`, which shares memory with itself"),
        ((x, dx, out, as_strided(dout, (2,), (4,))), "the shadow of `out` overlaps itself"),
    ]:
        with pytest.raises(ArgumentError, match=problem):
            call(Reverse, square_into, (Duplicated(*wrong[:2]), Duplicated(*wrong[2:])))
        same(arrays, [vec(1, 1)] * 4)


def test_no_overlap_between_views_is_missed():
    caller = njit(
        "void(float32[:, :], float32[:, :])",
    )(lambda x, dx: (autodiff_deferred(Reverse, cubes, Duplicated(x, dx)), None)[1])
    base = np.zeros((5, 7), np.float32)
    rows = [np.s_[:2], np.s_[1:3], np.s_[::3], np.s_[4:2:-1]]
    columns = [np.s_[:2], np.s_[1:3], np.s_[5:], np.s_[:3:2], np.s_[1::3], np.s_[6::-6]]
    views = [base[index] for index in itertools.product(rows, columns)]
    views += [view.T for view in views[::3]] + [base.ravel()[6:10].reshape(2, 2)]
    for x, dx in itertools.product(views, repeat=2):
        if np.shares_memory(x, dx):
            with pytest.raises(ArgumentError, match="shares memory"):
                caller(x, dx)
    caller(base[:0], base[:0])


def test_a_seed_of_another_shape_is_refused():
    caller = njit(lambda pair, seed: autodiff_deferred(Reverse, doubled, pair, seed=seed))
    with pytest.raises(ArgumentError, match="shape"):
        caller(Duplicated(X, vec(0, 0)), vec(1, 2, 3))


def test_a_length_that_decides_a_rank_is_checked_at_run_time():
    f = njit(lambda x: np.squeeze(x))
    same(call(Forward, f, (Duplicated(X, vec(3, 4)),)), (vec(3, 4),))
    with pytest.raises(UnsupportedError, match="axis 0 of `x` has length 1"):
        call(Forward, f, (Duplicated(vec(1), vec(3)),))


def test_an_annotation_cannot_be_changed():
    @njit
    def caller(pair):
        pair.dval = 3.0

    with pytest.raises(UnsupportedError, match="make a new annotation"):
        caller(Duplicated(1.0, 2.0))


def test_make_zero_in_place_refuses_what_it_cannot_change():
    clear = njit(lambda dx: make_zero_(dx))
    with pytest.raises(ArgumentError, match="read-only"):
        clear(read_only(X))
    with pytest.raises(ArgumentError, match="cannot zero a scalar"):
        clear((vec(1), 2.0))


@njit
def march(x, scratch, fail):
    for _ in range(3):
        x = x * x
    scratch[0] = x[0]
    if fail == 1:
        raise Diverged("at", scratch[0])
    if fail == 3:
        print("reached", scratch[0])
    return x[0] * x[len(x) * (fail == 2)]


@njit
def marching(x, dx, scratch, fail):
    autodiff_deferred(Reverse, march, Duplicated(x, dx), Const(scratch), fail)


def test_the_programs_exceptions_and_output_reach_python(capsys):
    with pytest.raises(Diverged) as caught:
        marching(vec(2), vec(0), vec(0), 1)
    assert caught.value.args == ("at", 256.0)
    with pytest.raises(IndexError):
        marching(vec(2), vec(0), vec(0), 2)
    marching(vec(2), dx := vec(0), vec(0), 3)
    assert capsys.readouterr().out == "reached 256.0\n"
    same(dx, vec(16 * 2**15))


@njit
def catching(x, scratch, fail):
    pair = Duplicated(x, make_zero(x))
    try:
        autodiff_deferred(Reverse, march, pair, Const(scratch), fail)
    except Exception:
        return True
    return False


@njit
def taping(x, scratch, fail):
    forward, reverse = autodiff_thunk(
        ReverseSplitWithPrimal, march, Active, Duplicated, Const, Const
    )
    pair = Duplicated(x, make_zero(x))
    tape = forward(pair, Const(scratch), 0)[0]
    try:
        reverse(Duplicated(x, pair.dval[fail:]), Const(scratch), 0, 1.0, tape)
    except Exception:
        return True
    return False


@pytest.mark.parametrize("caller", [catching, taping])
def test_a_caller_may_catch_exceptions_and_nothing_leaks(caller):
    x, scratch, sizes = np.ones(1000), np.ones(1000), []
    assert [caller(x, scratch, fail) for fail in range(3)] == [False, True, True]
    tracemalloc.start()
    try:
        for count in (3, 99):
            for fail in range(count):
                caller(x, scratch, fail % 3)
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert sizes[1] - sizes[0] < 2000


def test_a_call_with_only_the_callers_arrays_allocates_nothing():
    caller = njit(lambda x, dx: autodiff_deferred(Reverse, squared_twice, Duplicated(x, dx)))
    x, dx = np.ones(100_000), np.zeros(100_000)
    caller(x, dx)
    tracemalloc.start()
    try:
        caller(x, dx)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1000  # numba wraps each argument
