"""Forward mode: `autodiff`, its thunks, and `jvp`."""

import numpy as np
import pytest

from enzpy import (
    Active,
    ArgumentError,
    Const,
    Duplicated,
    DuplicatedNoNeed,
    Forward,
    ForwardWithPrimal,
    MixedDuplicated,
    autodiff,
    autodiff_thunk,
    jvp,
)
from tests.api.common import (
    CALLS,
    Model,
    dot,
    predict,
    product,
    read_only,
    same,
    scaled,
    square_in_place,
    square_into,
    squares,
    sum_squares,
    unaligned,
    vec,
)


def assorted(x, a):
    return a * x, [a * a, len(x)], None, np.ones(2)


def twice_and_itself(x):
    y = 2 * x
    return y, y, x


def through(scratch, x):
    square_into(scratch, x)
    return scratch[0] + scratch[1]


def doubled_then_read(x, y):
    x *= 2
    return y[0] * y[1]


def test_a_tangent_with_and_without_the_value(both):
    for _ in CALLS:
        x, dx = vec(1, 2), vec(1, 10)
        args = Duplicated(x, dx), Duplicated(3.0, 100.0), 2
        same(autodiff(ForwardWithPrimal, scaled, *args), (626.0, 15.0))
        same(autodiff(Forward, scaled, *args), (626.0,))
        same((x, dx), (vec(1, 2), vec(1, 10)))


def test_each_call_reads_its_own_scalar_tangents():
    for k in CALLS:
        same(autodiff(Forward, product, Duplicated(2.0, k), Const(3.0)), (3.0 * k,))


def test_the_activity_of_the_result():
    x = Duplicated(vec(1, 2), vec(1, 1))
    same(autodiff(Forward, sum_squares, Duplicated, x), (6.0,))
    same(autodiff(ForwardWithPrimal, sum_squares, Const, x), (None, 5.0))
    same(autodiff(Forward, sum_squares, Const(vec(1, 2))), (0.0,))


def test_a_shadow_ends_as_the_tangent_of_the_final_state(both):
    for _ in CALLS:
        out, dout, x = vec(7, 7, 7), vec(5, 5, 5), vec(1, 2)
        same(
            autodiff(Forward, square_into, Duplicated(out, dout), Duplicated(x, vec(1, 3))), (None,)
        )
        same((out, dout), (vec(1, 4, 7), vec(2, 12, 5)))


def test_a_constant_written_over_a_tangent_clears_it():
    dout = vec(5, 5)
    autodiff(Forward, square_into, Duplicated(vec(7, 7), dout), Const(vec(3)))
    same(dout, vec(0, 5))


def test_scratch_that_is_const_or_not_needed():
    x, scratch, shadow = Duplicated(vec(1, 2), vec(1, 3)), vec(0, 0), vec(9, 9)
    same(autodiff(Forward, through, Const(scratch), x), (14.0,))
    same(scratch, vec(1, 4))
    same(autodiff(Forward, through, DuplicatedNoNeed(scratch, shadow), x), (14.0,))
    same(shadow, vec(2, 12))


@pytest.mark.parametrize("cls", [Duplicated, MixedDuplicated])
def test_a_structured_argument(cls):
    for _ in CALLS:
        model = cls(Model(3.0, vec(1, 2), 2), Model(100.0, vec(1, 10), 2))
        same(autodiff(Forward, predict, model), (626.0,))


def test_a_structured_result():
    (tangent,) = autodiff(Forward, assorted, Duplicated(vec(1, 2), vec(1, 0)), Duplicated(3.0, 1.0))
    same(tangent, (vec(4, 2), [6.0, None], None, vec(0, 0)))


def test_returned_tangents_share_no_memory():
    dx = vec(1, 3)
    (tangents,) = autodiff(Forward, twice_and_itself, Duplicated(vec(1, 2), dx))
    same(tangents, (vec(2, 6), vec(2, 6), vec(1, 3)))
    assert not np.shares_memory(*tangents[:2]) and not np.shares_memory(tangents[2], dx)


def test_float32(both):
    x, one = np.array([1, 2], "f"), np.float32(1)
    (tangent,) = autodiff(Forward, product, Duplicated(x, x.copy()), Duplicated(3 * one, 1.0))
    same(tangent, np.array([4, 8], "f"))
    same(jvp(product, (3 * one, 2.0), (1.0, 1.0)), (6 * one, 5 * one))


LAYOUTS = {
    "C": np.array,
    "F": np.asfortranarray,
    "gaps": lambda x: np.repeat(x, 2, 1)[:, ::2],
    "reversed": lambda x: x[::-1].copy()[::-1],
    "unaligned": unaligned,
}


def scale_by_first_row(x):
    x[1] *= x[0]


@pytest.mark.parametrize("primal", ["C", "F", "gaps"])
def test_layouts(primal):
    for shadow in LAYOUTS.values():
        x, dx = LAYOUTS[primal](vec((1, 2, 3), (4, 5, 6))), shadow(vec((1, 0, 2), (0, 1, 1)))
        autodiff(Forward, scale_by_first_row, Duplicated(x, dx))
        same((x, dx), (vec((1, 2, 3), (4, 10, 18)), vec((1, 0, 2), (4, 2, 15))))


def test_tangents_that_are_only_read_may_be_read_only_or_shared():
    ones = np.broadcast_to(1.0, 2)
    same(autodiff(Forward, dot, Duplicated(vec(1, 2), ones), Duplicated(vec(3, 4), ones)), (10.0,))


def test_empty_arrays():
    same(autodiff(ForwardWithPrimal, squares, Duplicated(vec(), vec())), (vec(), vec()))
    same(jvp(sum_squares, (vec(),), (vec(),)), (0.0, 0.0))


def test_arguments_that_share_written_memory():
    x, dx = vec(1, 2, 3), vec(1, 10, 100)
    args = Duplicated(x[:2], dx[:2]), Duplicated(x[1:], dx[1:])
    same(jvp(doubled_then_read, (x[:2], x[1:]), (dx[:2], dx[1:])), (12.0, 460.0))
    with pytest.raises(ArgumentError, match="`x` and `y` share, so their tangents must agree"):
        jvp(doubled_then_read, (x[:2], x[1:]), (dx[:2], dx[:2]))
    with pytest.raises(ArgumentError, match="`x` and `y`.*same way"):
        autodiff(Forward, doubled_then_read, args[0], Duplicated(x[1:], vec(10, 100)))
    same(autodiff(Forward, doubled_then_read, *args), (460.0,))
    same((x, dx), (vec(2, 4, 3), vec(2, 20, 100)))


def test_the_programs_own_exception_reaches_the_caller():
    with pytest.raises(IndexError):
        autodiff(Forward, scaled, Duplicated(vec(1), vec(1)), Const(1.0), 2)


WRONG = {
    "active": (lambda x: [Active(2.0)], "`x` is Active, which is for reverse mode"),
    "active result": (lambda x: [Active, Duplicated(x, vec(1, 1))], "Duplicated or Const"),
    "shape": (lambda x: [Duplicated(x, vec(1))], r"`x`.*shape \(1,\)"),
    "dtype": (lambda x: [Duplicated(x, np.ones(2, "f"))], "`x`.*float32"),
    "own primal": (lambda x: [Duplicated(x, x)], "`x` shares memory"),
    "read-only": (lambda x: [Duplicated(x, read_only(x))], "shadow of `x` is read-only"),
    "bare": (lambda x: [x], "`x` holds floats"),
    "integers": (lambda x: [Duplicated(np.arange(2), x)], "`x`.*pass a float"),
}


@pytest.mark.parametrize("how", WRONG)
def test_a_wrong_call_writes_nothing_also_after_right_ones(how):
    make, message = WRONG[how]
    for _ in CALLS:
        x = vec(2, 3)
        with pytest.raises(ArgumentError, match=message):
            autodiff(Forward, square_in_place, *make(x))
        same(x, vec(2, 3))
        same(autodiff(Forward, square_in_place, Duplicated(x, vec(1, 1))), (10.0,))


def test_a_scalar_needs_a_scalar_tangent_and_there_is_no_seed():
    for _ in CALLS:
        same(autodiff(Forward, product, Duplicated(2.0, 1.0), Const(3.0)), (3.0,))
        for wrong in (None, vec(1, 1), "1"):
            with pytest.raises(ArgumentError, match="the shadow of `a` must be a float"):
                autodiff(Forward, product, Duplicated(2.0, wrong), Const(3.0))
        with pytest.raises(ArgumentError, match="forward mode takes no seed"):
            autodiff(Forward, product, Duplicated(2.0, 1.0), Const(3.0), seed=1.0)


def test_a_forward_thunk():
    thunk = autodiff_thunk(ForwardWithPrimal, product, Duplicated, Duplicated, Const)
    same(thunk(Duplicated(2.0, 1.0), Const(3.0)), (3.0, 6.0))
    with pytest.raises(ArgumentError, match="takes `b` as Const"):
        thunk(Duplicated(2.0, 1.0), Duplicated(3.0, 1.0))
    with pytest.raises(ArgumentError, match="takes 2 annotated arguments, not 1"):
        thunk(Duplicated(2.0, 1.0))
    with pytest.raises(ArgumentError, match="Duplicated or Const"):
        autodiff_thunk(Forward, product, Active, Duplicated, Const)


def test_jvp_modifies_nothing(both):
    for _ in CALLS:
        x, dx = vec(1, 2), vec(1, 10)
        same(jvp(square_in_place, (x,), (dx,)), (5.0, 42.0))
        same((x, dx), (vec(1, 2), vec(1, 10)))


def test_jvp_converts_tangents_and_takes_none_for_zero():
    x = vec(1, 2)
    same(jvp(scaled, (x, 3.0, 2), ([1, 10], 100, None)), (15.0, 626.0))
    same(jvp(scaled, [x, 3.0, 2], [None, 1.0, 0]), (15.0, 5.0))
    same(jvp(scaled, (x, Const(3.0), 2), (x, 1.0, None)), (15.0, 30.0))
    same(jvp(predict, (Model(3.0, x, 2),), ((100.0, vec(1, 10), None),)), (15.0, 626.0))
    same(jvp(square_in_place, (x,), (np.broadcast_to(1.0, 2),)), (5.0, 6.0))


def test_what_jvp_returns_is_not_the_callers():
    x, dx = vec(1, 2), vec(1, 3)
    _, tangents = jvp(twice_and_itself, (x,), (dx,))
    same(tangents[2], dx)
    assert not np.shares_memory(tangents[2], dx)


@pytest.mark.parametrize(
    "primals, tangents, message",
    [
        (vec(1, 2), vec(1, 2), "a tuple of arguments"),
        ((1.0, 2.0), (1.0,), "2 arguments but 1 tangents"),
        ((vec(1, 2), 2.0), (vec(1), 1.0), r"tangent of `a` has shape \(1,\), but must have \(2,\)"),
        ((1.0, 2.0), (1.0, vec(1, 2)), r"tangent of `b` has shape \(2,\)"),
        ((1.0, 2.0), (1j, 1.0), "tangent of `a` must hold numbers that convert to float64"),
        ((1.0, 2), (1.0, 1.0), "`b`, which is of type int: pass a float"),
        (((1.0, 2.0), 2), ((1.0,), None), "tangent of `a` must be a tuple of 2"),
        ((Active(1.0), 2.0), (1.0, 1.0), "pass `a` bare or as Const"),
    ],
)
def test_a_wrong_call_of_jvp(primals, tangents, message):
    with pytest.raises(ArgumentError, match=message):
        jvp(product, primals, tangents)
