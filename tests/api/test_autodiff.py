"""Annotations, shadows and seeds in `autodiff`."""

import math

import numba
import numpy as np
import pytest

from enzpy import (
    Active,
    Const,
    Duplicated,
    DuplicatedNoNeed,
    MixedDuplicated,
    Reverse,
    ReverseWithPrimal,
    autodiff,
    grad,
    make_zero,
    stop_gradient,
    value_and_grad,
)
from tests.api.common import (
    CALLS,
    Model,
    dot,
    predict,
    product,
    same,
    scaled,
    square_in_place,
    square_into,
    squares,
    sum_squares,
    vec,
)


def test_annotations_expose_their_fields():
    x, dx = vec(1), vec(0)
    assert Const(x).val is x and Active(2.0).val == 2.0
    for cls in (Duplicated, DuplicatedNoNeed, MixedDuplicated):
        assert cls(x, dx).val is x and cls(x, dx).dval is dx
    assert repr(Active(2.0)) == "Active(2.0)"


def test_gradients_accumulate_in_the_shadow_of_an_input(both):
    x, dx = vec(1, 2, 3), vec(10, 20, 30)
    for call in CALLS:
        found = autodiff(Reverse, scaled, Duplicated(x, dx), Active(2.0), Const(2))
        same(found, ((None, 5.0, None),))
        same(dx, vec(10, 20, 30) + (call + 1) * vec(4, 8, 0))
    same(x, vec(1, 2, 3))


def test_with_primal_and_a_bare_integer():
    for _ in CALLS:
        found = autodiff(ReverseWithPrimal, scaled, Const(vec(1, 2)), Active(2.0), 2)
        same(found, ((None, 5.0, None), 10.0))


def test_bare_arguments_without_floats_are_const():
    def f(a, index, flags, name, nothing):
        return a * index[1] * flags[0] if name == "on" and nothing is None else a

    for _ in CALLS:
        found = autodiff(Reverse, f, Active(1.0), np.array([2, 3]), (5, True), "on", None)
        same(found, ((15.0, None, None, None, None),))


def test_the_shadow_of_an_output_is_its_seed_and_comes_back_zeroed(both):
    for _ in CALLS:
        out, dout, x, dx = vec(7, 7, 7), vec(1, 10, 100), vec(2, 3), vec(1, 1)
        found = autodiff(ReverseWithPrimal, square_into, Duplicated(out, dout), Duplicated(x, dx))
        same(found, ((None, None), None))
        same((out, dout, dx), (vec(4, 9, 7), vec(0, 0, 100), vec(5, 61)))


def test_a_shadow_goes_from_the_final_state_to_the_initial_one():
    for _ in CALLS:
        x, dx = vec(2, 3), vec(10, 100)
        same(autodiff(ReverseWithPrimal, square_in_place, Duplicated(x, dx)), ((None,), 13.0))
        same((x, dx), (vec(4, 9), vec(44, 606)))


def test_arguments_end_as_the_function_leaves_them_even_if_no_derivative_needs_that():
    def f(a, log, counts):
        log[0] = a + 1.0
        counts[0] += 1
        return a

    log, counts = vec(0), np.array([0])
    for call in CALLS:
        autodiff(Reverse, f, Active(float(call)), Const(log), counts)
        same((log, counts), (vec(call + 1), np.array([call + 1])))


def through_buffer(buffer, x):
    square_into(buffer, x)
    return dot(buffer, buffer)


def test_no_need_stays_right_when_the_function_reads_it_back():
    for _ in CALLS:
        dbuffer, dx = vec(1, 0), vec(0, 0)
        args = DuplicatedNoNeed(vec(0, 0), dbuffer), Duplicated(vec(1, 2), dx)
        same(autodiff(ReverseWithPrimal, through_buffer, *args), ((None, None), 17.0))
        same((dbuffer, dx), (vec(0, 0), vec(6, 32)))


def test_a_const_buffer_gets_a_hidden_shadow(both):
    for _ in CALLS:
        buffer, dx = vec(0, 0), vec(0, 0)
        autodiff(Reverse, through_buffer, Const(buffer), Duplicated(vec(1, 2), dx))
        same((buffer, dx), (vec(1, 4), vec(4, 32)))


def test_a_hidden_shadow_starts_from_zero_at_each_call():
    def f(a, state):
        state[0] *= a
        return state[0]

    state = vec(1)
    for call in CALLS:
        same(autodiff(Reverse, f, Active(2.0), Const(state)), ((2.0**call, None),))


def test_a_variable_may_be_active_on_one_path_only():
    def f(x, out, use):
        source = x if use else out
        return source[0] * source[0]

    for use, slope in [(True, 6), (False, 0), (True, 6)]:
        dx = vec(0)
        autodiff(Reverse, f, Duplicated(vec(3), dx), Const(vec(5)), use)
        same(dx, vec(slope))


def test_active_structures_give_derivatives_of_their_shape():
    def f(p):
        return p[0] * p[1][0] * p[1][1]

    for _ in CALLS:
        same(autodiff(Reverse, f, Active((2.0, (3.0, 4)))), (((12.0, (8.0, None)),),))


def test_duplicated_tuples_of_arrays():
    dx, dy = vec(0, 0), vec(1, 1)
    for _ in CALLS:
        autodiff(Reverse, lambda p: dot(p[0], p[1]), Duplicated((vec(1, 2), vec(3, 4)), (dx, dy)))
    same((dx, dy), (vec(9, 12), vec(4, 7)))


@pytest.mark.parametrize("build", [Model, lambda *items: items], ids=["named", "plain"])
def test_mixed_duplicated_accumulates_scalars_and_arrays(build):
    model = build(2.0, vec(1, 2), 2)
    arg = MixedDuplicated(model, make_zero(model))
    dweights = arg.dval[1]
    for call in (1, 2, 3):
        same(autodiff(Reverse, predict, arg), ((None,),))
        same(arg.dval, build(5.0 * call, call * vec(4, 8), 2))
        assert arg.dval[1] is dweights


def test_mixed_duplicated_takes_a_lone_scalar_or_array():
    x, a = MixedDuplicated(vec(1, 2), vec(0, 0)), MixedDuplicated(2.0, 1.0)
    for _ in CALLS:
        autodiff(Reverse, scaled, x, a, 2)
    same((x.dval, a.dval), (vec(12, 24), 16.0))


def test_the_return_activity_may_be_named():
    for _ in CALLS:
        same(autodiff(Reverse, product, Active, Active(2.0), Active(3.0)), ((3.0, 2.0),))
        x, dx = vec(2, 3), vec(1, 0)
        found = autodiff(ReverseWithPrimal, square_in_place, Const, Duplicated(x, dx))
        same((found, dx), (((None,), 13.0), vec(4, 0)))


def test_a_const_result_needs_no_seed():
    dx = vec(0, 0)
    same(autodiff(ReverseWithPrimal, squares, Const, Duplicated(vec(2, 3), dx))[1], vec(4, 9))
    same(dx, vec(0, 0))


def test_the_function_may_be_const():
    same(autodiff(Reverse, Const(product), Active(2.0), Const(3.0)), ((3.0, None),))


@pytest.mark.parametrize("seed", [2.0, 2, np.float32(2), np.array(2.0)], ids=repr)
def test_scalar_seeds(seed):
    for _ in CALLS:
        same(autodiff(Reverse, product, Active(2.0), Active(3.0)), ((3.0, 2.0),))
        same(autodiff(Reverse, product, Active(2.0), Active(3.0), seed=seed), ((6.0, 4.0),))


@pytest.mark.parametrize(
    "seed", [vec(1, 10), vec(10, 0, 1)[::-2], [1.0, 10.0], np.array([1, 10])], ids=repr
)
def test_array_seeds_are_not_modified(seed):
    dx = vec(0, 0)
    found = autodiff(ReverseWithPrimal, squares, Duplicated(vec(2, 3), dx), seed=seed)
    same((found, dx, list(map(float, seed))), (((None,), vec(4, 9)), vec(4, 60), [1.0, 10.0]))


def test_nested_results_and_seeds(both):
    def f(x, a):
        return a * a, (squares(x), len(x)), None, [a * x[0]]

    dx, seed = vec(0, 0), (1.0, (vec(1, 10), None), None, [100.0])
    found = autodiff(ReverseWithPrimal, f, Duplicated(vec(2, 3), dx), Active(5.0), seed=seed)
    same(found, ((None, 210.0), (25.0, (vec(4, 9), 2), None, [10.0])))
    same(dx, vec(504, 60))


def test_an_array_that_is_returned_twice_has_two_seeds():
    def f(x):
        y = squares(x)
        return y, y

    for seed, expected in [((vec(1), vec(10)), 66), ((vec(1),) * 2, 12)]:
        dx = vec(0)
        autodiff(Reverse, f, Duplicated(vec(3), dx), seed=seed)
        same(dx, vec(expected))


def test_a_returned_argument_has_a_seed_besides_its_shadow():
    def f(x):
        square_in_place(x)
        return x

    dx = vec(1)
    autodiff(Reverse, f, Duplicated(vec(3), dx), seed=vec(10))
    same(dx, vec(66))


def test_the_seed_may_be_an_argument_that_is_written():
    def f(x):
        square_in_place(x)
        return squares(x)

    x, dx = vec(2), vec(0)
    autodiff(Reverse, f, Duplicated(x, dx), seed=x)
    same(dx, vec(64))


def test_a_result_without_floats_needs_no_seed():
    for _ in CALLS:
        same(autodiff(ReverseWithPrimal, lambda a: int(a), Active(2.5)), ((0.0,), 2))


@pytest.mark.parametrize("cls", [float, np.float64, np.float32])
def test_scalars_keep_their_type(both, cls):
    for _ in CALLS:
        (da, _), value = autodiff(ReverseWithPrimal, product, Active(cls(2)), Const(3.0))
        assert (type(da), type(value), da, value) == (cls, cls, 3, 6)


def test_float32_stays_float32_beside_python_scalars(both):
    x = np.array([1, 2], np.float32)
    for _ in CALLS:
        same(value_and_grad(sum_squares)(x), (np.float32(5), 2 * x))


def test_numba_functions(both):
    jitted = numba.njit(product)
    for _ in CALLS:
        same(autodiff(Reverse, jitted, Active(2.0), Active(3.0)), ((3.0, 2.0),))


def test_stop_gradient():
    x = vec(2, 3)
    assert stop_gradient(x) is x
    same(value_and_grad(lambda a: a * stop_gradient(a))(3.0), (9.0, 3.0))
    same(grad(lambda x: dot(x, stop_gradient(x)))(x), x)
    same(grad(lambda a: a * stop_gradient((a, 2 * a))[1])(3.0), 6.0)


@pytest.mark.parametrize(
    "f, slope",
    [
        (lambda a: abs(a), 0.0),
        (lambda a: math.hypot(a, 0.0), 0.0),
        (lambda a: max(a, 0.0), 0.5),
        (lambda a: np.minimum(a, 0.0), 0.5),
        (lambda a: max(a, 0) + math.log1p(math.exp(-abs(a))), 0.5),
        (lambda a: math.sqrt(a) ** 2, 0.0),
        (lambda a: min(a - 1.0, math.sqrt(a)), 1.0),
    ],
)
def test_slopes_at_kinks(f, slope):
    same(grad(f)(0.0), slope)


def test_arithmetic_gives_inf_or_nan_where_python_would_raise(both):
    def f(a):
        return 1.0 / a, math.log(a - 1.0), (a - 1.0) ** 0.5

    found = autodiff(ReverseWithPrimal, f, Const, Active(0.0))[1]
    np.testing.assert_array_equal(found, [np.inf, np.nan, np.nan])


def test_a_compensated_sum_survives(compiled):
    def kahan(x):
        total = lost = 0.0
        for value in x:
            term = value - lost
            bigger = total + term
            lost = (bigger - total) - term
            total = bigger
        return total

    x = vec(1, *[1e-16] * 1000)
    assert kahan(x) > 1
    same(value_and_grad(kahan)(x), (kahan(x), np.ones(1001)))
