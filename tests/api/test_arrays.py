"""Arrays and shadows of every layout, and memory that they share."""

import numpy as np
import pytest

from enzpy import (
    Active,
    ArgumentError,
    Const,
    Duplicated,
    Reverse,
    ReverseWithPrimal,
    autodiff,
    grad,
    gradient,
    make_zero,
    value_and_grad,
    vjp,
)
from tests.api.common import (
    CALLS,
    dot,
    read_only,
    same,
    square_in_place,
    square_into,
    squares,
    sum_squares,
    unaligned,
    vec,
)

GRID = np.arange(1.0, 7.0).reshape(2, 3)
WEIGHTS = np.array([[1.0, 2, 3], [11, 12, 13]])
LAYOUTS = {
    "C": np.array,
    "F": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
}


def weigh(m):
    total = 0.0
    for i in range(m.shape[0]):
        for j in range(m.shape[1]):
            total += (10 * i + j + 1) * m[i, j] * m[i, j]
    return total


def square_grid(m):
    for row in m:
        square_in_place(row)


@pytest.mark.parametrize("shadow", LAYOUTS)
@pytest.mark.parametrize("primal", LAYOUTS)
def test_a_shadow_may_have_any_layout(compiled, primal, shadow):
    # The matching shadow comes first, so that the other meets the path for repeated calls.
    for layout in (primal, shadow, shadow):
        m, dm = LAYOUTS[primal](GRID), LAYOUTS[layout](WEIGHTS)
        autodiff(Reverse, weigh, Duplicated(m, dm))
        same(dm, WEIGHTS + 2 * WEIGHTS * GRID)
        m, dm = LAYOUTS[primal](GRID), LAYOUTS[layout](WEIGHTS)
        autodiff(Reverse, square_grid, Duplicated(m, dm))
        same((m, dm), (GRID**2, 2 * WEIGHTS * GRID))


def test_one_grad_takes_layouts_in_turn(compiled):
    slope = grad(weigh)
    for layout in [*LAYOUTS.values(), read_only] * 2:
        for _ in CALLS:
            same(slope(layout(GRID)), 2 * WEIGHTS * GRID)


def test_a_read_only_argument_may_be_read(both):
    for _ in CALLS:
        dx = vec(0, 0)
        autodiff(Reverse, sum_squares, Duplicated(read_only(vec(1, 2)), dx))
        same(dx, vec(2, 4))


def test_writing_a_read_only_argument_raises_as_in_numpy(both):
    slope = grad(square_in_place)
    for _ in CALLS:
        same(slope(vec(1, 2)), vec(2, 4))
        x = read_only(vec(2, 3))
        with pytest.raises(ValueError, match="read-only"):
            slope(x)
        with pytest.raises(ValueError, match="read-only"):
            autodiff(Reverse, square_in_place, Duplicated(x, vec(0, 0)))
        same(x, vec(2, 3))


def test_a_broadcast_argument_has_a_partial_for_each_index(both):
    x = np.broadcast_to(3.0, 4)
    for _ in CALLS:
        same(grad(sum_squares)(x), np.full(4, 6.0))


def test_a_broadcast_shadow_sums_the_partials(compiled):
    x = np.broadcast_to(3.0, 40)
    dx = np.lib.stride_tricks.as_strided(vec(0), x.shape, x.strides)
    for call in (1, 2, 3):
        autodiff(Reverse, sum_squares, Duplicated(x, dx))
        same(dx, np.full(40, 240.0 * call))


def test_zero_dimensional_arrays(both):
    def f(a):
        a[()] = a[()] * a[()]
        return a[()] * 2.0

    slope = value_and_grad(f)
    for _ in CALLS:
        a, da = np.array(3.0), np.array(1.0)
        same(slope(a), (18.0, np.array(12.0)))
        autodiff(Reverse, f, Duplicated(a, da))
        same((a, da), (np.array(9.0), np.array(18.0)))


def test_empty_arrays(both):
    empty = vec()
    for _ in CALLS:
        same(value_and_grad(square_in_place)(empty), (0.0, empty))
        same(autodiff(ReverseWithPrimal, sum_squares, Duplicated(empty, vec())), ((None,), 0.0))
        same(grad(weigh)(np.zeros((3, 0))), np.zeros((3, 0)))
        same(vjp(squares, empty)[1](empty), (empty,))


def test_memory_maps(compiled, tmp_path):
    x, dx = (np.memmap(tmp_path / name, float, "w+", shape=2) for name in ("x", "dx"))
    slope = grad(square_in_place)
    for _ in CALLS:
        x[:], dx[:] = (2, 3), 0
        same(slope(x), vec(4, 6))
        autodiff(Reverse, square_in_place, Duplicated(x, dx))
        assert (x.tolist(), dx.tolist()) == ([4, 9], [4, 6])


def test_unwritten_shared_memory_may_have_one_shadow_two_or_none(both):
    x = vec(1, 2)
    for _ in CALLS:
        first, second, shared, only = (vec(0, 0) for _ in range(4))
        autodiff(Reverse, dot, Duplicated(x, first), Duplicated(x, second))
        autodiff(Reverse, dot, Duplicated(x, shared), Duplicated(x, shared))
        autodiff(Reverse, dot, Duplicated(x, only), Const(x))
        same((first, second, shared, only), (x, x, 2 * x, x))


def test_separate_inputs_may_add_to_overlapping_shadows(compiled):
    x, y = np.arange(40.0), np.full(40, 100.0)
    for _ in CALLS:
        shadow = np.zeros(41)
        autodiff(Reverse, dot, Duplicated(x, shadow[1:]), Duplicated(y, shadow[:-1]))
        same(shadow, np.r_[0, y] + np.r_[x, 0])


def test_written_shared_memory_with_shadows_that_share_alike(both):
    for _ in CALLS:
        autodiff(Reverse, square_into, Duplicated(vec(0), vec(0)), Duplicated(vec(1), vec(0)))
        x, dx = vec(2, 0, 0), vec(0, 0, 1)
        autodiff(Reverse, square_into, Duplicated(x[1:], dx[1:]), Duplicated(x[:-1], dx[:-1]))
        same((x, dx), (vec(2, 4, 16), vec(32, 0, 0)))
        x, dx = vec(2, 3), vec(1, 10)
        autodiff(Reverse, square_into, Duplicated(x, dx), Duplicated(x, dx))
        same((x, dx), (vec(4, 9), vec(4, 60)))


def test_shadows_may_share_alike_in_another_layout(compiled):
    x, dx = vec(2, 0, 0), vec(1, 0, 0)[::-1]
    autodiff(Reverse, square_into, Duplicated(x[1:], dx[1:]), Duplicated(x[:-1], dx[:-1]))
    same(dx, vec(32, 0, 0))


def test_make_zero_gives_shadows_that_share_alike():
    base = vec(2, 0, 0)
    out, x = base[1:], base[:-1]
    dout, dx = make_zero((out, x))
    dout[-1] = 1
    autodiff(Reverse, square_into, Duplicated(out, dout), Duplicated(x, dx))
    same(dx, vec(32, 0))


def test_interleaved_views_share_nothing():
    x, dout, dx = vec(0, 2, 0, 3), vec(1, 10), vec(0, 0)
    autodiff(Reverse, square_into, Duplicated(x[::2], dout), Duplicated(x[1::2], dx))
    same((x, dx), (vec(4, 2, 9, 3), vec(4, 60)))


UNLIKE = {
    "separate shadows": lambda x, d: (Duplicated(x[:2], d[:2]), Duplicated(x[:2], d[2:])),
    "another offset": lambda x, d: (Duplicated(x[1:], d[:-1]), Duplicated(x[:-1], d[1:])),
    "only the shadows": lambda x, d: (Duplicated(x[:2], d[:2]), Duplicated(x[2:], d[:2])),
    "const source": lambda x, d: (Duplicated(x, d), Const(x)),
    "const target": lambda x, d: (Const(x), Duplicated(x, d)),
}


@pytest.mark.parametrize("how", UNLIKE)
def test_written_memory_that_is_not_shared_alike_is_refused(how):
    x, d = vec(2, 3, 4, 5), vec(1, 1, 1, 1)
    args = UNLIKE[how](x, d)
    for _ in CALLS:
        with pytest.raises(ArgumentError, match="`out` and `x`.*make_zero"):
            autodiff(Reverse, square_into, *args)
        same((x, d), (vec(2, 3, 4, 5), vec(1, 1, 1, 1)))
        apart = [Const(vec(1)) if type(a) is Const else Duplicated(vec(1), vec(1)) for a in args]
        autodiff(Reverse, square_into, *apart)


def test_overlapping_const_buffers_get_hidden_shadows_that_overlap(both):
    def f(a, target, source):
        target[0] = a * a
        return source[1]

    for _ in CALLS:
        same(autodiff(Reverse, f, Active(3.0), Const(vec(0)), Const(vec(0, 0)))[0][0], 0.0)
        buffer = vec(0, 0)
        same(autodiff(Reverse, f, Active(3.0), Const(buffer[1:]), Const(buffer))[0][0], 6.0)


def test_arguments_that_share_unwritten_memory_get_separate_partials():
    x = vec(1, 2, 3)
    same(gradient(Reverse, dot, x[1:], x[:-1]), (vec(1, 2), vec(2, 3)))


def test_private_copies_keep_their_overlap(both):
    def f(out, x):
        square_into(out, x)
        return out[-1]

    slope, x = value_and_grad(f, 1), vec(2, 3, 5)
    for _ in CALLS:
        same(slope(vec(0, 0), vec(2, 3)), (9.0, vec(0, 6)))
        same(slope(x[1:], x[:-1]), (16.0, vec(32, 0)))
        same(x, vec(2, 3, 5))


def test_results_do_not_alias_the_workspace(compiled):
    def f(x):
        first, second = squares(x), np.zeros(len(x))
        for _ in range(3):
            square_into(second, first)
            first, second = second, first
        return first, second[1:], squares(x)

    kept = []
    for a in (1, 2, 3):
        x, seed = vec(a, a), (vec(1, 1), vec(1), vec(1, 1))
        kept.append((a, autodiff(ReverseWithPrimal, f, Duplicated(x, 0 * x), seed=seed)[1]))
        kept.append((a, vjp(f, x)[0]))
    for a, result in kept:
        same(result, f(vec(a, a)))


def test_each_gradient_is_a_new_array(compiled):
    slope = grad(sum_squares)
    same([slope(vec(a)) for a in (1, 2, 3)], [vec(2), vec(4), vec(6)])
