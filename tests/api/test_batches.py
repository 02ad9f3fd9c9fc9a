"""`BatchDuplicated` in forward, reverse and split mode."""

import numpy as np
import pytest

import enzpy
from enzpy import (
    Active,
    ArgumentError,
    BatchDuplicated,
    BatchDuplicatedNoNeed,
    Const,
    Duplicated,
    Forward,
    ForwardWithPrimal,
    Reverse,
    ReverseSplitModified,
    ReverseSplitNoPrimal,
    ReverseSplitWidth,
    ReverseSplitWithPrimal,
    ReverseWithPrimal,
    autodiff,
    autodiff_thunk,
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
    vec,
)
from tests.api.test_forward import (
    LAYOUTS,
    assorted,
    doubled_then_read,
    scale_by_first_row,
    through,
)


def zeros(x, width):
    return tuple(enzpy.make_zero(x) for _ in range(width))


def matmul(a, b):
    return a @ b


def widened(x, y):
    return (x * y).astype(np.float32)


def root_of_first(x):
    return np.sqrt(x[0]) + x[1]


def test_forward(both):
    for _ in CALLS:
        x = BatchDuplicated(vec(1, 2), (vec(1, 0), vec(0, 1), vec(0, 0)))
        found = autodiff(ForwardWithPrimal, scaled, x, BatchDuplicated(3.0, (0.0, 0.0, 1.0)), 2)
        same(found, ((6.0, 12.0, 5.0), 15.0))


def test_reverse_accumulates_and_returns_a_tuple_for_each_active(both):
    for _ in CALLS:
        shadows = vec(1, 1), vec(0, 0), vec(0, 0)
        args = BatchDuplicated(vec(1, 2), shadows), Active(3.0), 2
        found = autodiff(ReverseWithPrimal, scaled, *args, seed=(1.0, 2.0, 0.0))
        same(found, ((None, (5.0, 10.0, 0.0), None), 15.0))
        same(shadows, (vec(7, 13), vec(12, 24), vec(0, 0)))


@pytest.mark.parametrize("width", [1, 2, 5, 17])
def test_widths(width):
    x, lanes = vec(1, 2), range(width)
    shadows = zeros(x, width)
    autodiff(Reverse, squares, BatchDuplicated(x, shadows), seed=[vec(k, 1) for k in lanes])
    same(shadows, tuple(vec(2 * k, 4) for k in lanes))
    found = autodiff(Forward, squares, BatchDuplicated(x, shadows))
    same(found, (tuple(vec(4 * k, 16) for k in lanes),))


def test_the_seed_of_a_scalar_is_one_in_every_lane():
    shadows = zeros(vec(0, 0), 2)
    autodiff(Reverse, sum_squares, BatchDuplicated(vec(1, 2), shadows))
    same(shadows, (vec(2, 4), vec(2, 4)))


@pytest.mark.parametrize("cls", [BatchDuplicated, BatchDuplicatedNoNeed])
def test_the_shadows_of_an_output(cls):
    x, douts, dxs = vec(1, 2), (vec(1, 0), vec(1, 3)), zeros(vec(0, 0), 2)
    autodiff(Reverse, square_into, cls(vec(7, 7), douts), BatchDuplicated(x, dxs))
    same((douts, dxs), (zeros(x, 2), (vec(2, 0), vec(2, 12))))
    found = autodiff(Forward, square_into, cls(vec(7, 7), douts), BatchDuplicated(x, dxs))
    same((found, douts), (((None, None),), (vec(4, 0), vec(4, 48))))


def test_const_scratch_gets_a_hidden_batch():
    shadows = vec(1, 0), vec(0, 1), vec(1, 1)
    args = Const(vec(0, 0)), BatchDuplicated(vec(1, 2), shadows)
    same(autodiff(Forward, through, *args), ((2.0, 4.0, 6.0),))
    autodiff(Reverse, through, *args, seed=(1, 2, 3))
    same(shadows, (vec(3, 4), vec(4, 9), vec(7, 13)))


def test_structures():
    shadows = Model(1.0, vec(0, 0), 2), Model(0.0, vec(1, 1), 2)
    same(
        autodiff(Forward, predict, BatchDuplicated(Model(3.0, vec(1, 2), 2), shadows)),
        ((5.0, 18.0),),
    )
    x = BatchDuplicated(vec(1, 2), (vec(1, 0), vec(0, 1)))
    (tangents,) = autodiff(Forward, assorted, x, Const(3.0))
    same(tangents, tuple((3 * dx, [0.0, None], None, vec(0, 0)) for dx in x.dval))
    assert not np.shares_memory(tangents[0][3], tangents[1][3])
    seeds = [(vec(1, 1), [k, None], None, vec(9, 9)) for k in (0.0, 1.0)]
    same(autodiff(Reverse, assorted, x, Active(3.0), seed=seeds), ((None, (3.0, 9.0)),))
    same(x.dval, (vec(4, 3), vec(3, 4)))


def test_both_precisions_in_one_batch(both):
    x, y = np.array([1, 2], "f"), vec(3, 4)
    dxs, dys = zeros(x, 3), zeros(y, 3)
    args = BatchDuplicated(x, dxs), BatchDuplicated(y, dys)
    autodiff(Reverse, widened, *args, seed=[vec(k, 1) for k in range(3)])
    same(dxs, tuple(np.array([3 * k, 4], "f") for k in range(3)))
    same(dys, tuple(vec(k, 2) for k in range(3)))
    same(autodiff(Forward, widened, *args)[0], tuple(np.array([10 * k, 20], "f") for k in range(3)))


@pytest.mark.parametrize("primal", ["C", "F", "gaps"])
def test_each_shadow_has_its_own_layout(primal):
    for mode, expected in [(Forward, ((1, 0, 2), (4, 2, 15))), (Reverse, ((1, 5, 8), (0, 2, 3)))]:
        x = LAYOUTS[primal](vec((1, 2, 3), (4, 5, 6)))
        lay_outs = list(enumerate(LAYOUTS.values(), 1))
        shadows = [lay_out(k * vec((1, 0, 2), (0, 1, 1))) for k, lay_out in lay_outs]
        autodiff(mode, scale_by_first_row, BatchDuplicated(x, shadows))
        same(shadows, [k * vec(*expected) for k, _ in lay_outs])


def test_empty_arrays():
    x = BatchDuplicated(vec(), zeros(vec(), 3))
    same(autodiff(Forward, squares, x), (zeros(vec(), 3),))
    same(autodiff(ReverseWithPrimal, square_in_place, x), ((None,), 0.0))


def test_arguments_that_share_written_memory(both):
    def run(mode, shadows):
        x = vec(1, 2, 3)
        parts = slice(2), slice(1, 3)
        args = [BatchDuplicated(x[part], [dx[part] for dx in shadows]) for part in parts]
        found = autodiff(mode, doubled_then_read, *args)
        same(x, vec(2, 4, 3))
        return found, shadows

    doubled = (vec(2, 0, 0), vec(0, 2, 0), vec(0, 0, 1))
    same(run(Forward, enzpy.onehot(np.zeros(3))), (((0.0, 6.0, 4.0),), doubled))
    same(run(Reverse, enzpy.onehot(np.zeros(3)))[1], tuple(dx + vec(0, 6, 4) for dx in doubled))


def test_every_lane_must_share_memory_as_the_arguments_do():
    x, dx = vec(1, 2), vec(0, 0)
    args = BatchDuplicated(x, (dx, vec(0, 0))), BatchDuplicated(x, (dx, vec(0, 0)))
    with pytest.raises(ArgumentError, match="`x` and `y`.*same way"):
        autodiff(Reverse, doubled_then_read, *args)
    same(x, vec(1, 2))


def test_arguments_that_share_unwritten_memory_and_their_shadows():
    x = BatchDuplicated(vec(1, 2), zeros(vec(0, 0), 2))
    autodiff(Reverse, dot, x, x, seed=(1.0, 3.0))
    same(x.dval, (vec(2, 4), vec(6, 12)))


def test_lanes_may_share_a_tangent_that_is_only_read():
    still = read_only(vec(0, 0))
    x, y = (BatchDuplicated(vec(1, 2), pair) for pair in [(still, still), (vec(1, 1), still)])
    same(autodiff(Forward, dot, x, y), ((3.0, 0.0),))


def test_the_shadows_may_be_the_rows_or_the_columns_of_one_matrix():
    for matrix in (np.zeros((2, 2)), np.zeros((2, 2)).T):
        autodiff(
            Reverse, squares, BatchDuplicated(vec(1, 2), [*matrix]), seed=(vec(1, 1), vec(0, 1))
        )
        same(matrix, vec((2, 4), (0, 4)))


def test_an_infinite_slope_stays_out_of_the_lanes_that_are_zero(both):
    x = BatchDuplicated(vec(0, 1), (vec(1, 0), vec(0, 1)))
    same(autodiff(Forward, root_of_first, x), ((np.inf, 1.0),))
    autodiff(Reverse, root_of_first, x, seed=(1.0, 0.0))
    same(x.dval, (vec(np.inf, 1), vec(0, 1)))


@pytest.mark.parametrize(
    "jit, dtype, orders", [(True, "d", "CC"), (False, "f", "FC"), (False, "d", "CF")]
)
@pytest.mark.parametrize("mode", [Forward, Reverse], ids=repr)
def test_matrix_products(mode, jit, dtype, orders):
    """Small whole numbers keep every sum exact. The sizes reach both BLAS and the plain loops."""
    rng = np.random.default_rng(0)

    def draw(shape, order="C"):
        return [rng.integers(-4, 5, shape).astype(dtype, order) for _ in range(3)]

    for m, k, n in [(9, 11, 13), (2, 3, 2), (2, 40, 30), (0, 9, 4), (3, 0, 3)]:
        shapes = list(zip([(m, k), (k, n)], orders, strict=True))
        (a, b), (das, dbs) = (draw(*s)[0] for s in shapes), (draw(*s) for s in shapes)
        args = BatchDuplicated(a, das), BatchDuplicated(b, dbs)
        with enzpy.settings.override(jit=jit):
            if mode is Forward:
                expected = [da @ b + a @ db for da, db in zip(das, dbs, strict=True)]
                same(list(autodiff(mode, matmul, *args)[0]), expected)
                continue
            seeds = draw((m, n))
            expected = [
                (da + w @ b.T, db + a.T @ w) for da, db, w in zip(das, dbs, seeds, strict=True)
            ]
            autodiff(mode, matmul, *args, seed=seeds)
            same(list(zip(das, dbs, strict=True)), expected)


@pytest.mark.parametrize("side", [3, 12])
def test_zero_times_infinity_is_zero_in_a_batched_product(side):
    a, b = np.ones((2, side, side))
    b[0, 1], seeds = np.inf, np.ones((2, side, side))
    seeds[0, :, 1] = 0
    shadows = zeros(a, 2)
    autodiff(Reverse, matmul, BatchDuplicated(a, shadows), Const(b), seed=[*seeds])
    same(shadows[0], np.full_like(a, side - 1))
    assert np.isinf(shadows[1][:, 0]).all() and (shadows[1][:, 1:] == side).all()


def test_split(both):
    mode = ReverseSplitWidth(ReverseSplitWithPrimal, 3)
    forward, reverse = autodiff_thunk(mode, scaled, Active, BatchDuplicated, Active, Const)
    x = vec(1, 2)
    tape, value, shadow = forward(BatchDuplicated(x, zeros(x, 3)), Active(3.0), 2)
    same((value, shadow), (15.0, None))
    x[:] = np.nan
    for _ in CALLS:
        shadows = zeros(x, 3)
        found = reverse(BatchDuplicated(x, shadows), Active(3.0), 2, (1.0, 2.0, 0.0), tape)
        same(found, ((None, (5.0, 10.0, 0.0), None),))
        same(shadows, (vec(6, 12), vec(12, 24), vec(0, 0)))


def test_split_with_scalars_alone():
    mode = ReverseSplitWidth(ReverseSplitNoPrimal, 2)
    forward, reverse = autodiff_thunk(mode, product, Active, Active, Active)
    args = Active(2.0), Active(3.0)
    same(reverse(*args, (1.0, 10.0), forward(*args)[0]), (((3.0, 30.0), (2.0, 20.0)),))


def test_split_gives_a_shadow_of_the_result_for_each_lane():
    mode = ReverseSplitModified(ReverseSplitWidth(ReverseSplitNoPrimal, 2), [False])
    forward, reverse = autodiff_thunk(mode, squares, BatchDuplicated, BatchDuplicated)
    x = BatchDuplicated(vec(1, 2), zeros(vec(0, 0), 2))
    tape, value, shadows = forward(x)
    same((value, shadows), (None, zeros(x.val, 2)))
    shadows[0][0], shadows[1][1] = 1, 3
    reverse(x, tape)
    same(x.dval, (vec(2, 0), vec(0, 12)))


def test_a_forward_thunk_takes_any_width():
    thunk = autodiff_thunk(Forward, product, BatchDuplicated, BatchDuplicated, Const)
    same(thunk(BatchDuplicated(2.0, (1.0, 2.0)), Const(3.0)), ((3.0, 6.0),))
    same(thunk(BatchDuplicated(2.0, (1.0,)), Const(3.0)), ((3.0,),))


WRONG = {
    "an array": (lambda x, dx: BatchDuplicated(x, np.zeros((2, 2))), "`x` must be a tuple of 1 to"),
    "none": (lambda x, dx: BatchDuplicated(x, ()), "`x` must be a tuple of 1 to"),
    "too many": (lambda x, dx: BatchDuplicated(x, zeros(x, 257)), "`x` must be a tuple of 1 to"),
    "fewer": (lambda x, dx: BatchDuplicated(x, (dx,)), "`x` must be BatchDuplicated with 2"),
    "single": (Duplicated, "`x` must be BatchDuplicated with 2"),
    "shape": (lambda x, dx: BatchDuplicated(x, (dx, vec(0))), r"`x`.*shape \(1,\)"),
    "dtype": (lambda x, dx: BatchDuplicated(x, (dx, np.zeros(2, "f"))), "`x`.*float32"),
    "not an array": (lambda x, dx: BatchDuplicated(x, (dx, None)), "`x`.*None"),
    "repeated": (lambda x, dx: BatchDuplicated(x, (dx, dx)), "batch of `x` share memory"),
    "own primal": (lambda x, dx: BatchDuplicated(x, (dx, x)), "`x` shares memory"),
    "read-only": (lambda x, dx: BatchDuplicated(x, (dx, read_only(dx))), "`x` is read-only"),
    "scalar": (lambda x, dx: BatchDuplicated(1.0, (0.0, 0.0)), "`x`.*use Active"),
}


@pytest.mark.parametrize("how", WRONG)
def test_a_wrong_batch_writes_nothing(how):
    make, message = WRONG[how]
    out, dx = BatchDuplicated(vec(7, 7), (vec(1, 1), vec(2, 2))), vec(0, 0)
    with pytest.raises(ArgumentError, match=message):
        autodiff(Reverse, square_into, out, make(vec(1, 2), dx))
    same((out.val, out.dval, dx), (vec(7, 7), (vec(1, 1), vec(2, 2)), vec(0, 0)))


@pytest.mark.parametrize(
    "seed, message",
    [
        (None, "needs a seed"),
        (vec(1, 1), "a tuple of 2, one for each shadow"),
        ((vec(1, 1),), "a tuple of 2, one for each shadow"),
        ((vec(1, 1), vec(1)), "shape of the result"),
        ((vec(1), vec(1)), "shape of the result"),
        ((1.0, 1.0), "a real 1-D array"),
    ],
)
def test_wrong_seeds(seed, message):
    x = BatchDuplicated(vec(1, 2), zeros(vec(0, 0), 2))
    with pytest.raises(ArgumentError, match=message):
        autodiff(Reverse, squares, x, seed=seed)
    same(x.dval, zeros(x.val, 2))


def test_wrong_widths_in_split_mode():
    for width in (0, -1, 2.0, True, None):
        with pytest.raises(ArgumentError, match="the width must be a positive integer"):
            ReverseSplitWidth(ReverseSplitNoPrimal, width)
    with pytest.raises(ArgumentError, match="takes a split mode, not Reverse"):
        ReverseSplitWidth(Reverse, 2)
    with pytest.raises(ArgumentError, match="a batch needs its width"):
        autodiff_thunk(ReverseSplitNoPrimal, sum_squares, Active, BatchDuplicated)
    (forward, _), (_, reverse) = (
        autodiff_thunk(
            ReverseSplitWidth(ReverseSplitNoPrimal, n), sum_squares, Active, BatchDuplicated
        )
        for n in (2, 3)
    )
    two, three = (BatchDuplicated(vec(1), zeros(vec(0), n)) for n in (2, 3))
    with pytest.raises(ArgumentError, match="takes batches of 2 shadows"):
        forward(three)
    with pytest.raises(ArgumentError, match="another mode's forward pass"):
        reverse(three, (1.0, 1.0, 1.0), forward(two)[0])
