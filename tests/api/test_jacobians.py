"""`jacobian`, and `gradient` in forward mode."""

import numpy as np
import pytest

import enzpy
from enzpy import (
    Active,
    ArgumentError,
    Const,
    Forward,
    ForwardWithPrimal,
    Reverse,
    ReverseWithPrimal,
    gradient,
    jacobian,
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
from tests.api.test_forward import LAYOUTS, assorted, doubled_then_read, twice_and_itself

modes = pytest.mark.parametrize("mode", [Forward, Reverse], ids=repr)


def running_product(x):
    for i in range(1, len(x)):
        x[i] *= x[i - 1]
    return x


def announced(x):
    print("ran")
    return running_product(x)


def counted(x, calls, scratch):
    calls[0] += 1
    scratch += x
    return calls[0] * scratch * x


def column_sums(x):
    return (x * x).sum(axis=0)


def transposed(x):
    return (x * x).T


def above_one(x):
    return x[x > 1] ** 2


def layer(w, x):
    return w @ x


def either(x, a):
    return 0 if a < 0 else x[0] * a


def length(x):
    return len(x)


def nothing(x):
    x[0] = 1


def first_two(x):
    return x[:2] * x[2]


RUNNING = vec(
    (1, 0, 0, 0, 0), (2, 1, 0, 0, 0), (6, 3, 2, 0, 0), (24, 12, 8, 6, 0), (120, 60, 40, 30, 24)
)


@modes
def test_a_function_that_overwrites_its_argument(both, mode):
    for _ in CALLS:
        x = vec(1, 2, 3, 4, 5)
        same(jacobian(mode, running_product, x, chunk=3), (RUNNING,))
        same(x, vec(1, 2, 3, 4, 5))


@modes
@pytest.mark.parametrize("chunk", [None, 1, 2, np.int64(5), 1000])
def test_chunks(mode, chunk):
    same(jacobian(mode, running_product, vec(1, 2, 3, 4, 5), chunk=chunk), (RUNNING,))


@pytest.mark.parametrize("mode", [ForwardWithPrimal, ReverseWithPrimal], ids=repr)
def test_the_value_and_each_pass_start_from_the_callers_arguments(mode):
    calls, scratch = np.zeros(1, int), vec(1, 1, 1)
    found = jacobian(mode, counted, vec(1, 2, 3), calls, Const(scratch), chunk=1)
    same((found.derivs, found.val), ((np.diag(vec(3, 5, 7)), None, None), vec(2, 6, 12)))
    same((calls, scratch), (np.zeros(1, int), vec(1, 1, 1)))


def test_the_value_may_be_the_overwritten_argument():
    found = jacobian(ForwardWithPrimal, running_product, vec(1, 2, 3, 4, 5), chunk=2)
    same(found.val, vec(1, 2, 6, 24, 120))


def test_reverse_mode_runs_the_function_once_for_all_rows(capsys):
    same(jacobian(Reverse, announced, vec(1, 2, 3, 4, 5), chunk=2), (RUNNING,))
    assert capsys.readouterr().out == "ran\n"


@modes
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_shape_is_the_results_and_then_the_arguments(mode, layout):
    x = LAYOUTS[layout](vec((1, 2, 3), (4, 5, 6)))
    cells = np.diag(2 * x.ravel()).reshape(2, 3, 2, 3)
    same(jacobian(mode, transposed, x, chunk=4), (cells.transpose(1, 0, 2, 3),))


@modes
def test_several_arguments_and_a_structured_result(mode):
    by_x, by_a = jacobian(mode, assorted, vec(1, 2), 3.0, chunk=2)
    same(by_x, (3 * np.eye(2), [vec(0, 0), None], None, np.zeros((2, 2))))
    same(by_a, (vec(1, 2), [6.0, None], None, vec(0, 0)))


@modes
def test_a_structured_argument(mode):
    same(jacobian(mode, predict, Model(3.0, vec(1, 2), 2)), (Model(5.0, vec(6, 12), None),))


@modes
def test_an_array_that_is_returned_twice(mode):
    eye = np.eye(2)
    same(
        jacobian(mode, twice_and_itself, read_only(vec(1, 2)), chunk=4), ((2 * eye, 2 * eye, eye),)
    )


@modes
def test_scalars_and_arrays_of_rank_zero(mode):
    same(jacobian(mode, product, 2.0, np.array(3.0)), (3.0, np.array(2.0)))
    same(jacobian(mode, product, Const(2.0), 3), (None, None))


@modes
def test_results_without_floats(mode):
    same(jacobian(mode, length, vec(1, 2)), (None,))
    same(jacobian(mode, nothing, vec(1, 2)), (None,))
    same(jacobian(mode, either, vec(1, 2), -1.0), (vec(0, 0), 0.0))
    same(jacobian(mode, either, vec(1, 2), 3.0), (vec(3, 0), 1.0))


@modes
def test_each_block_has_its_arguments_precision(mode):
    x = np.array([1, 2], "f")
    same(jacobian(mode, product, x, Const(3.0)), (3 * np.eye(2, dtype="f"), None))
    same(jacobian(mode, product, x, vec(3, 4)), (np.diag(x + 2), np.diag(vec(1, 2))))
    same(jacobian(mode, product, np.float32(3), 0.5), (np.float32(0.5), 3.0))


@modes
def test_the_size_of_the_result_may_depend_on_values_or_be_zero(mode):
    same(jacobian(mode, above_one, vec(3, 0, 2), chunk=2), (vec((6, 0, 0), (0, 0, 4)),))
    same(jacobian(mode, above_one, vec(0, 0, 0), chunk=2), (np.zeros((0, 3)),))
    same(jacobian(mode, above_one, vec(), chunk=2), (np.zeros((0, 0)),))
    same(jacobian(mode, column_sums, np.zeros((0, 2))), (np.zeros((2, 0, 2)),))


@modes
def test_arguments_that_share_written_memory(both, mode):
    x = vec(1, 2, 3)
    same(jacobian(mode, doubled_then_read, x[:2], x[1:], chunk=3), (vec(0, 6), vec(6, 4)))
    same(x, vec(1, 2, 3))


@modes
def test_shared_written_memory_with_a_const_or_another_order(mode):
    x = vec(1, 2, 3)
    same(jacobian(mode, doubled_then_read, x[:2], Const(x[1:]), chunk=2), (vec(0, 6), None))
    same(jacobian(mode, doubled_then_read, x[::2], x[::-1], chunk=2), (vec(0, 4), vec(4, 6, 0)))


@modes
def test_arguments_that_share_unwritten_memory_get_separate_blocks(mode):
    x = vec(1, 2)
    same(jacobian(mode, product, x, x), (np.diag(x), np.diag(x)))


@modes
def test_a_matrix_product(mode):
    for m, k, n in [(2, 3, 2), (9, 8, 10)]:
        w, x = np.arange(m * k, dtype=float).reshape(m, k), np.ones((k, n))
        found = jacobian(mode, layer, Const(w), x, chunk=48)[1]
        same(found, np.einsum("ik,jl->ijkl", w, np.eye(n)))


@modes
def test_a_new_size_does_not_compile_again(mode, builds):
    for n in (2, 9, 20):
        same(jacobian(mode, squares, np.ones(n)), (2 * np.eye(n),))
    assert len(builds) <= 1


def test_without_a_mode_the_cheaper_one_is_chosen(monkeypatch):
    methods, generate = [], enzpy.pipeline.generate

    def noted(trace, request, *rest):
        methods.extend([request.method] * request.matrix)
        return generate(trace, request, *rest)

    monkeypatch.setattr(enzpy.pipeline, "generate", noted)
    for n in (3, 100):
        expected = np.zeros((2, n))
        expected[:, :3] = (1, 0, 1), (0, 1, 1)
        same(jacobian(first_two, np.ones(n)), (expected,))
    assert methods == ["forward", "reverse"]


@modes
def test_the_programs_own_exception_reaches_the_caller(mode):
    with pytest.raises(IndexError):
        jacobian(mode, scaled, vec(1), 1.0, 2)


def test_a_gradient_in_forward_mode():
    x, dx = vec(1, 2, 3), vec(9, 9, 9)
    found = gradient(ForwardWithPrimal, scaled, x, 3.0, 3, chunk=3)
    same((found.derivs, found.val), ((vec(6, 12, 18), 14.0, None), 42.0))
    same(gradient(Forward, length, x), (vec(0, 0, 0),))
    assert enzpy.gradient_(Forward, dx, square_in_place, x)[0] is dx
    same((x, dx), (vec(1, 2, 3), vec(2, 4, 6)))
    with pytest.raises(ArgumentError, match="needs a real scalar result.*use jacobian"):
        gradient(Forward, squares, x)


@modes
@pytest.mark.parametrize("function", [jacobian, gradient])
def test_wrong_calls(function, mode):
    for chunk in (0, -1, 2.0, True, "2"):
        with pytest.raises(ArgumentError, match="`chunk` must be a positive integer"):
            function(mode, sum_squares, vec(1), chunk=chunk)
    with pytest.raises(ArgumentError, match="pass `a` bare or as Const"):
        function(mode, product, Active(1.0), 2.0)
    with pytest.raises(ArgumentError, match="is a split mode"):
        function(enzpy.ReverseSplitNoPrimal, sum_squares, vec(1))
    with pytest.raises(ArgumentError, match="function"):
        function(mode)
