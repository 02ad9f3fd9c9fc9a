"""A pass of a Jacobian skips the iterations that its seeds do not reach."""

import numpy as np
import pytest

import enzpy
from enzpy import Const, Forward, Reverse, hessian, jacobian, jvp, pipeline
from tests.api.common import CALLS, same


def layer(x, w):
    return (w @ x) ** 2


def banded(x, gap):
    total = 0.0
    for i in range(1, len(x) - gap):
        total += x[i - 1] * x[i] ** 2 * x[i + gap]
    return total


def by_rows(a, points, weights):
    first, second = 0.0, 0.0
    for i in range(len(points)):
        for k in range(points.shape[1]):
            first += points[i, k] ** 2 * weights[i]
    for i in range(len(weights)):
        second += weights[i] ** 2
    return a * first, second


def sum_of_running_sums(x):
    running, total = 0.0, 0.0
    for value in x:
        running += value * value
        total += running
    return total


def weighted_by_its_past(x):
    past, total = 1.0, 0.0
    for value in x:
        total += past * value
        past = 1.0 - past + (value > 0)
    return total


def with_its_first(x):
    total = 0.0
    for i in range(len(x)):
        total += x[i] * x[0] + x[len(x) - 1 - i] ** 2
    return total


def overwriting(x):
    x[1:] += x[:-1].copy() * x[1:]
    return np.sum(x * x)


def whole(*shape):
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(float)


def columns_of(f, x, *rest):
    units = np.eye(x.size).reshape(x.size, *x.shape)
    found = [jvp(f, (x, *rest), (v, *[None] * len(rest)))[1] for v in units]
    return np.stack(found, axis=-1).reshape(np.shape(found[0]) + x.shape)


@pytest.fixture
def texts(monkeypatch):
    made, generate = [], pipeline.generate

    def keeping(*args):
        made.append(generate(*args))
        return made[-1]

    monkeypatch.setattr(pipeline, "generate", keeping)
    return made


@pytest.mark.parametrize("mode", [Forward, Reverse], ids=repr)
def test_a_matrix_times_a_vector(mode, both):
    x, w = whole(19), whole(21, 19)
    for _ in CALLS:
        same(jacobian(mode, layer, x, Const(w)), (2 * (w @ x)[:, None] * w, None))


def test_only_the_seeded_part_of_a_row_is_summed_in_batches(texts):
    jacobian(Forward, lambda x, w: np.tanh(w @ x), whole(19), Const(whole(3, 19)))
    loops = [
        line.strip() for line in texts[0].text.splitlines() if line.strip().startswith("for j")
    ]
    assert len(loops) >= 2 and sum("simd" in line for line in loops) == 1
    assert all("simd" in line or "," in line for line in loops)


@pytest.mark.parametrize("gap", [0, 1, 9])
@pytest.mark.parametrize("chunk", [1, 3, 8])
def test_neighbours_at_any_distance(gap, chunk):
    x = whole(23)
    same(hessian(banded, x, gap, chunk=chunk), columns_of(enzpy.grad(banded), x, gap))


@pytest.mark.parametrize("width", [0, 1, 3, 11])
def test_rows_of_a_later_argument(width):
    points, weights = whole(7, width), whole(7)
    found = jacobian(Forward, by_rows, 2.0, points, weights, chunk=4)
    squares = (points**2).sum(axis=1)
    same(found[0], (squares @ weights, 0.0))
    same(found[1], (4 * points * weights[:, None], np.zeros_like(points)))
    same(found[2], (2 * squares, 2 * weights))


@pytest.mark.parametrize(
    "f", [sum_of_running_sums, weighted_by_its_past, with_its_first, overwriting]
)
def test_a_loop_that_needs_every_iteration(f):
    x = whole(13)
    same(jacobian(Forward, f, x, chunk=4)[0], enzpy.grad(f)(x))
    same(hessian(f, x, chunk=4), columns_of(enzpy.grad(f), x))


@pytest.mark.parametrize("mode", [Forward, Reverse], ids=repr)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_zero_times_infinity_is_zero_in_either_order(mode, dtype, both):
    x = np.array([0.0, 4.0, 0.0], dtype)
    w = np.array([np.inf, 0.0, 0.0], dtype)
    found = jacobian(mode, lambda x, w: np.sqrt(x) * w, x, Const(w))[0]
    same(found, np.diag([np.inf, 0.0, 0.0]).astype(dtype))


def test_a_repeated_call_follows_its_arguments(both):
    for x, w in [(whole(3), whole(2, 3)), (whole(9), whole(4, 9)), (whole(1), whole(1, 1))] * 2:
        same(jacobian(Forward, layer, x, Const(w))[0], 2 * (w @ x)[:, None] * w)
    with pytest.raises(enzpy.ArgumentError, match="real scalar result"):
        enzpy.gradient(Forward, layer, x, Const(w))
