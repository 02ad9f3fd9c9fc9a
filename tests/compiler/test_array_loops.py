"""What becomes of whole-array code: which arrays vanish, and that each fast path is right."""

import re

import numpy as np
import pytest

import enzpy
from enzpy import ReverseWithPrimal, value_and_grad
from enzpy.testing import check_gradient, tape_bytes
from tests.compiler.generated import code, count

RNG = np.random.default_rng(0)


def ranks_made(f, *args):
    """The rank of each array that the gradient makes, leaving out the blocks of lanes."""
    lines = code(f, *args, mode=ReverseWithPrimal)
    shapes = re.findall(
        r"(?:empty|zeros|push_frame)\((?:ws, \d+, )?\((.*?)\), np", "\n".join(lines)
    )
    return [
        len(shape.rstrip(",").split(","))
        for shape in shapes
        if not re.search(r"\b(64|128|256),?$", shape)
    ]


def agrees_unoptimised(f, *args, argnums=0, tolerance=1e-11):
    found = value_and_grad(f, argnums)(*args)
    with enzpy.settings.override(jit=False, optimize=False):
        expected = value_and_grad(f, argnums)(*args)
    np.testing.assert_allclose(
        found[0], f(*(np.copy(a) if np.ndim(a) else a for a in args)), tolerance
    )
    for pair in zip(
        *(x[1] if type(x[1]) is tuple else x[1:] for x in (found, expected)), strict=True
    ):
        np.testing.assert_allclose(*pair, tolerance, tolerance)


def chain(x, y):
    z = np.sin(x[1:]) * y[:-1] + 2.0
    z /= 1.0 + x[:-1] ** 2
    return np.mean(np.where(z > 0, z, 0.1 * z) ** 2)


def test_a_chain_and_its_reduction_are_one_loop_for_both_sweeps():
    x, y = RNG.normal(size=(2, 9))
    assert ranks_made(chain, x, y) == []
    assert count(code(chain, x, y), "def chain_line") == count(code(chain, x, y), "_both(") - 1 == 1
    check_gradient(chain, x, y, argnums=(0, 1))


def pair_forces(x, mass):
    apart = x[None, :, :] - x[:, None, :]
    pull = mass * (np.sum(apart**2, axis=-1) + 0.1) ** -1.5
    return np.sum(np.sum(apart * pull[:, :, None], axis=1) ** 2)


def test_broadcast_pairs_make_no_square_array():
    x, mass = RNG.normal(size=(40, 3)), RNG.random(40)
    text = "\n".join(code(pair_forces, x, mass))
    shapes = re.findall(r"(?:empty|zeros|push_frame)\((?:ws, \d+, )?\((.*?)\), np", text)
    assert max(len(re.findall(r"\b(?:x_len|length)\b", shape)) for shape in shapes) == 1
    agrees_unoptimised(pair_forces, x[:13], mass[:13], argnums=(0, 1))


def mixture(x, means, scales):
    z = (x[:, None, :] - means) / scales
    logp = -0.5 * np.sum(z * z + np.log(scales), axis=2)
    peak = logp.max(axis=1, keepdims=True)
    return np.sum(peak[:, 0] + np.log(np.exp(logp - peak).sum(axis=1)))


@pytest.mark.parametrize(
    "shapes",
    [
        [(259, 3), (4, 3), (4, 3)],  # lanes, with a last block that is not full
        [(13, 2), (3, 1), (1, 2)],  # lanes, broadcast at run time
        [(5, 19), (2, 19), (2, 19)],  # row by row
        [(5, 1), (2, 19), (2, 1)],  # row by row, broadcast along the row
        [(0, 3), (2, 3), (2, 3)],
    ],
    ids=str,
)
def test_each_shape_takes_its_own_path_through_the_same_code(shapes):
    x, means, scales = (RNG.uniform(0.5, 1.5, shape) for shape in shapes)
    agrees_unoptimised(mixture, x, means, scales, argnums=(0, 1, 2))


def test_short_rows_run_in_lanes():
    assert count(code(mixture, *np.ones((3, 2, 2))), "in lanes(")


def elementwise(x, y):
    return np.sum(np.tanh(x * y) * x)


@pytest.mark.parametrize("shape", [(7, 2, 3), (1, 2, 3), (7, 1, 3), (7, 2, 1), (1, 1, 1)], ids=str)
def test_a_nest_is_flat_only_if_nothing_is_broadcast(shape):
    x, y = RNG.normal(size=(7, 2, 3)), RNG.normal(size=shape)
    assert count(code(elementwise, x, y), "is_flat")
    agrees_unoptimised(elementwise, x, y, argnums=(0, 1))


def periodic(u, k):
    return np.sum((k * (np.roll(u, 1) - np.roll(u, -2))) ** 2)


@pytest.mark.parametrize("lengths", [(20, 20), (20, 1), (1, 20), (2, 2), (1, 1)], ids=str)
def test_a_roll_needs_no_array(lengths):
    u, k = (RNG.normal(size=n) for n in lengths)
    assert ranks_made(periodic, u, k) == []
    agrees_unoptimised(periodic, u, k, argnums=(0, 1))


def stepped(u, k, steps):
    for _ in range(steps):
        u[1:-1] += k * (u[2:] - 2 * u[1:-1] + u[:-2]) * u[1:-1]
    return np.sum(u**2)


def test_a_slice_stencil_keeps_one_grid_for_each_step():
    u, k = RNG.random(50), RNG.random(48) / 10
    assert tape_bytes(stepped, u, k, 10, argnums=(0, 1)) == 10 * 50 * 8
    check_gradient(stepped, u, k, 3, argnums=(0, 1))


def twice(x):
    before = np.exp(x).sum() * np.exp(x).sum()
    x[0] += 1.0
    return before + np.exp(x).sum()


def test_a_repeat_is_shared_until_its_operand_changes():
    text = enzpy.source(ReverseWithPrimal, twice, enzpy.Const, enzpy.Const(np.ones(3)))
    assert text.count("_forward(") - text.count("def twice_line") == 2
    agrees_unoptimised(twice, RNG.normal(size=4))


def scaled_sum(x, scale):
    return np.sum(x / scale)


@pytest.mark.parametrize("scale", [3.0, 5e-324, 1e-310, 1e308, 0.0, np.inf])
def test_a_reciprocal_does_not_overflow(scale):
    x = (
        np.full(3, scale if 0 < scale < np.inf else 1.0)
        * [1.0, scale > 0.0, 1.0]
        / (1 + (scale > 1e300))
    )
    with np.errstate(all="ignore"):
        assert value_and_grad(scaled_sum)(x, scale)[0] == pytest.approx(
            scaled_sum(x, scale), 1e-15, nan_ok=True
        )


def weighted(scale, weights, x):
    return np.sum(weights * (scale * x))


def test_a_sum_of_derivatives_keeps_zero_times_infinity_zero():
    weights, x = np.array([2.0, 0.0] * 20), np.array([1.5, np.inf] * 20)
    assert enzpy.grad(weighted)(1.0, weights, x) == 60.0
    assert np.isnan(value_and_grad(weighted)(1.0, weights, x)[0])
    x[0] = np.nan
    assert np.isnan(enzpy.grad(weighted)(1.0, weights, x))


def total(scale, x):
    return np.sum(scale * x)


@pytest.mark.parametrize("shape", [(2**23,), (2**21, 4)], ids=str)
def test_a_long_float32_sum_stays_accurate(shape):
    x = np.full(shape, 0.1, np.float32)
    value, slope = value_and_grad(total)(np.float32(1), x)
    assert (value.dtype, slope.dtype) == (np.float32, np.float32)
    assert value == pytest.approx(0.1 * x.size, rel=1e-5)
    assert slope == pytest.approx(0.1 * x.size, rel=1e-5)


def recurrent(theta, h, steps):
    matrix = theta[: len(h) ** 2].reshape(len(h), len(h))
    for _ in range(steps):
        h = np.tanh(matrix @ h)
    return np.sum(h)


def test_split_mode_keeps_an_unchanging_matrix_once():
    theta, h = RNG.normal(size=20), RNG.normal(size=4)
    mode = enzpy.ReverseSplitWithPrimal
    args = (enzpy.Duplicated(x, np.zeros_like(x)) for x in (theta, h))
    text = enzpy.source(mode, recurrent, *args, enzpy.Const(3))
    assert re.findall(r"theta_saved = (\w+)\(ws, \d+, \(\w+,\)", text) == ["empty", "empty"]
    check_gradient(recurrent, theta, h, 3, argnums=(0, 1))


def renewed(u, work, steps):
    for _ in range(steps):
        wave = np.sin(u * work)
        work[0] = 0.5
        u = wave * 2.0
    return np.sum(u)


def test_an_adjoint_is_not_fused_past_the_end_of_its_shadow():
    with enzpy.settings.override(jit=False):
        check_gradient(renewed, RNG.normal(size=5), RNG.normal(size=5), 3)


def row_means(scale, x):
    return (x * scale).mean(1).mean()


@pytest.mark.parametrize(
    "shape, scale_shape",
    [((2, 2**22), (2, 1)), ((2, 2**22), (1, 1)), ((2**22, 2), (2,))],
    ids=str,
)
def test_float32_rows_columns_and_broadcast_cells_stay_accurate(shape, scale_shape):
    value, slope = value_and_grad(row_means)(np.ones(scale_shape, "f"), np.full(shape, 0.1, "f"))
    assert value == pytest.approx(0.1, rel=1e-5)
    np.testing.assert_allclose(
        slope, 0.1 / slope.size, rtol=4096 * 2.0**-25
    )  # a block's rounding errors


def power_iteration(matrix, v, steps):
    for _ in range(steps):
        v = matrix @ v
        v /= np.sqrt(v @ v)
    return v[0]


def test_an_iteration_keeps_vectors_and_not_the_matrix():
    matrix, v = RNG.random((60, 60)), np.ones(60)
    assert tape_bytes(power_iteration, matrix, v, 10, argnums=(0, 1)) < 10 * 4 * v.nbytes


def layer(scale, shift, x):
    return np.sum(np.tanh(scale * x + shift) ** 2)


@pytest.mark.parametrize("columns", [1, 255, 256, 600])
@pytest.mark.parametrize(
    "shapes", [[(3, 1), (3, 1)], [(1, 1), (3, -1)], [(1, -1), (1, 1)]], ids=str
)
def test_a_column_is_broadcast_through_a_window(shapes, columns):
    scale, shift = (RNG.normal(size=(rows, columns if n < 0 else n)) for rows, n in shapes)
    x = RNG.normal(size=(3, columns))
    assert count(code(layer, scale, shift, x), "window(")
    agrees_unoptimised(layer, scale, shift, x, argnums=(0, 1, 2))


def test_a_float32_power_has_the_same_bits_in_memory_and_out_of_it():
    def peak(x):
        squares = x**2
        return np.sum(np.sin(squares)) * np.max(squares)

    with enzpy.settings.override(jit=False):
        x = np.array([0.1, 0.7, 0.3], np.float32)
        np.testing.assert_allclose(enzpy.grad(peak)(x), enzpy.grad(peak)(x.astype(float)), 1e-5)
