"""`gradient`, `gradient_`, `grad`, `value_and_grad` and `vjp`."""

import inspect

import numpy as np
import pytest

from enzpy import (
    Active,
    ArgumentError,
    Const,
    Reverse,
    ReverseSplitWithPrimal,
    ReverseWithPrimal,
    grad,
    gradient,
    gradient_,
    value_and_grad,
    vjp,
)
from tests.api.common import (
    CALLS,
    Model,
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


def test_gradient_differentiates_every_bare_argument_with_floats():
    x = vec(1, 2)
    same(gradient(Reverse, scaled, x, 2.0, 2), (vec(4, 8), 5.0, None))
    same(gradient(Reverse, scaled, x, Const(2.0), Const(2)), (vec(4, 8), None, None))
    same(gradient(scaled, Const(x), 2.0, 2), (None, 5.0, None))


def test_gradient_with_primal_is_a_named_tuple():
    found = gradient(ReverseWithPrimal, sum_squares, vec(1, 2))
    assert found._fields == ("derivs", "val")
    same(tuple(found), ((vec(2, 4),), 5.0))


def test_the_function_may_be_const():
    same(gradient(Reverse, Const(product), 2.0, 3), (3.0, None))
    same(gradient_(Reverse, vec(0), Const(sum_squares), vec(2)), (vec(4),))


def test_derivatives_have_the_structure_of_their_argument():
    for _ in CALLS:
        same(grad(predict)(Model(2.0, vec(1, 2), 2)), Model(5.0, vec(4, 8), None))
        same(grad(sum_squares)([1.0, 2.0]), [2.0, 4.0])
        same(grad(sum_squares)((1.0, 2.0)), (2.0, 4.0))


@pytest.mark.parametrize("f", [sum_squares, square_in_place])
@pytest.mark.parametrize("step", [1, -2])
def test_gradient_in_place_overwrites(f, step):
    x, dx = vec(1, 2), np.full(4, np.nan)[::step][:2]
    for _ in CALLS:
        (returned,) = gradient_(Reverse, dx, f, x)
        assert returned is dx
        same((x, dx), (vec(1, 2), vec(2, 4)))


def test_gradient_in_place_with_primal_and_more_arguments():
    found = gradient_(ReverseWithPrimal, vec(9, 9), scaled, vec(1, 2), Const(2.0), 1)
    same((found.derivs, found.val), ((vec(4, 0),), 2.0))


def test_a_refused_gradient_in_place_leaves_its_target():
    x, dx = vec(1, 2), vec(9, 9)
    for target, f, at in [
        (dx, sum_squares, vec(1)),
        (dx, squares, x),
        (x, sum_squares, x),
        (read_only(dx), sum_squares, x),
    ]:
        with pytest.raises(ArgumentError):
            gradient_(Reverse, target, f, at)
        same((x, dx), (vec(1, 2), vec(9, 9)))


@pytest.mark.parametrize(
    "argnums, expected",
    [
        (0, vec(4, 8)),
        (1, 5.0),
        (-2, 5.0),
        (np.int64(1), 5.0),
        ((1,), (5.0,)),
        ((1, 0), (5.0, vec(4, 8))),
        ([0, 1], (vec(4, 8), 5.0)),
    ],
    ids=repr,
)
def test_argnums(argnums, expected):
    slope, with_value = grad(scaled, argnums), value_and_grad(scaled, argnums=argnums)
    for _ in CALLS:
        same(slope(vec(1, 2), 2.0, 2), expected)
        same(with_value(vec(1, 2), 2.0, 2), (10.0, expected))


def affine(a, b=3.0, *, c=10.0):
    return a * b * c


def test_keywords_and_defaults(both):
    slope = grad(affine)
    for _ in CALLS:
        same((slope(2.0), slope(2.0), slope(2.0, 5.0), slope(2.0, 5.0)), (30.0, 30.0, 50.0, 50.0))
        same((slope(2.0, c=5.0), slope(2.0, b=5.0)), (15.0, 50.0))
        same((slope(c=2.0, b=5.0, a=1.0), slope(a=1.0)), (10.0, 30.0))


def test_argnums_may_name_a_keyword_or_a_default():
    slope = grad(affine, 1)
    for _ in CALLS:
        same((slope(2.0), slope(2.0, 7.0), slope(b=1.0, a=4.0)), (20.0, 20.0, 40.0))


def test_variadic_functions():
    def f(*factors):
        return factors[0] * factors[-1]

    slope = grad(f, -1)
    for _ in CALLS:
        same((slope(2.0, 3.0), slope(2.0, 3.0), slope(5.0, 3.0, 4.0)), (2.0, 2.0, 5.0))


def test_grad_looks_like_its_function():
    assert grad(affine).__name__ == "grad(affine)"
    assert inspect.signature(grad(affine)) == inspect.signature(affine)


@pytest.mark.parametrize(
    "args, keywords, message",
    [
        ((), {}, "missing the argument 'a'"),
        ((1.0, 2.0, 3.0), {}, "takes 2 positional"),
        ((1.0,), {"d": 1.0}, "'d'"),
        ((1.0,), {"a": 1.0}, "'a'"),
    ],
)
def test_calls_that_python_would_refuse(args, keywords, message):
    slope = grad(affine)
    slope(1.0)
    with pytest.raises(TypeError, match=message):
        slope(*args, **keywords)


@pytest.mark.parametrize("value", [2, True, np.int32(2), np.array([1, 2]), (1, 2), None], ids=repr)
def test_an_integer_argument_is_refused_with_advice(value):
    slope = grad(product)
    for _ in CALLS:
        with pytest.raises(ArgumentError, match="`a`.*pass a float"):
            slope(value, 3.0)
        same(slope(2.0, 3.0), 3.0)


def test_an_argument_that_is_not_used_has_a_zero_gradient():
    slope = value_and_grad(lambda x, a: 3, (0, 1))
    for _ in CALLS:
        same(slope(vec(1, 2), 2.0), (3, (vec(0, 0), 0.0)))


def test_a_result_that_is_an_int_on_one_path():
    slope = value_and_grad(lambda a, n: a * a if a > 0 else n)
    for _ in CALLS:
        assert (slope(3.0, 7), slope(-3.0, 7)) == ((9, 6), (7, 0))


def test_has_aux(both):
    def f(x):
        return sum_squares(x), (squares(x), x[0], len(x), "note")

    slope = value_and_grad(f, has_aux=True)
    for _ in CALLS:
        same(slope(vec(2, 3)), ((13.0, (vec(4, 9), 2.0, 2, "note")), vec(4, 6)))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: grad(squares)(vec(1)), "needs a real scalar result.*an array"),
        (lambda: grad(lambda a: (a, a))(1.0), "a tuple of 2.*has_aux"),
        (lambda: grad(lambda a: None)(1.0), "returns None"),
        (lambda: value_and_grad(product, has_aux=True)(1.0, 2.0), r"\(value, aux\)"),
        (lambda: grad(product, 2)(1.0, 2.0), "argnums is 2"),
        (lambda: grad(product, -3)(1.0, 2.0), "argnums is -3"),
        (lambda: grad(product, "a"), "argnums must be"),
        (lambda: grad(product, True), "argnums must be"),
        (lambda: grad(product)(Active(1.0), 2.0), "`a` bare"),
        (lambda: grad(product)(1.0, b=Const(2.0)), "`b` bare"),
        (lambda: grad(3.0), "not callable"),
        (lambda: gradient(Reverse), "not callable"),
        (lambda: gradient(Reverse, product, 1.0, Active(2.0)), "`b` bare or as Const"),
        (lambda: gradient_(Reverse, vec(0), scaled, vec(1), Active(2.0), 1), "`a`"),
        (lambda: gradient(ReverseSplitWithPrimal, product, 1.0, 2.0), "autodiff_thunk"),
        (lambda: vjp(squares, vec(1))[1](), "needs a seed"),
        (lambda: vjp(squares, vec(1))[1](vec(1, 2)), "seed"),
    ],
)
def test_wrong_calls(call, message):
    for _ in CALLS:
        with pytest.raises(ArgumentError, match=message):
            call()


def test_vjp_may_be_pulled_back_often_and_late(both):
    def f(x, a, n):
        return squares(x), a * x[n]

    x = vec(2, 3)
    value, pullback = vjp(f, x, 5.0, 1)
    same(value, (vec(4, 9), 15.0))
    x[:] = value[0][:] = np.nan
    first = pullback((vec(1, 10), 0.0))
    same(pullback((vec(0, 0), 1.0)), (vec(0, 5), 3.0, None))
    same(first, (vec(4, 60), 0.0, None))


def test_vjp_with_const_and_the_default_seed():
    same(vjp(product, 2.0, Const(3.0))[1](), (3.0, None))


def scribble(x, scratch, counts):
    counts[0] += 1
    scratch[0] += square_in_place(x)
    return scratch[0] * counts[0]


WITH_VALUE = value_and_grad(scribble)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "slope",
    [
        grad(scribble),
        lambda *args: WITH_VALUE(*args)[1],
        lambda *args: gradient(Reverse, scribble, *args)[0],
        lambda *args: gradient_(Reverse, vec(0, 0), scribble, *args)[0],
        lambda x, scratch, counts: vjp(scribble, x, Const(scratch), counts)[1](1.0)[0],
    ],
    ids=["grad", "value_and_grad", "gradient", "gradient_", "vjp"],
)
def test_arguments_are_never_modified(slope, step):
    args = vec(2, 2)[::step], vec(1), np.array([1])
    for _ in CALLS:
        same(slope(*args), vec(8, 8))
        same(args, (vec(2, 2), vec(1), np.array([1])))


def test_arrays_inside_tuples_are_never_modified():
    slope, args = grad(lambda p: scribble(*p)), (vec(2), vec(1), np.array([1]))
    for _ in CALLS:
        same(slope(args), (vec(8), vec(2), None))
        same(args, (vec(2), vec(1), np.array([1])))
