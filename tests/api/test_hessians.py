"""`hvp` and `hessian`."""

import math

import numpy as np
import pytest
from scipy import optimize

from enzpy import Active, ArgumentError, Const, grad, hessian, hvp
from tests.api.common import (
    CALLS,
    Model,
    dot,
    predict,
    product,
    same,
    scaled,
    squares,
    sum_squares,
    vec,
)
from tests.api.test_forward import LAYOUTS, doubled_then_read


def rosenbrock(x, weight):
    return np.sum(weight * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def product_in_place(x, scratch):
    scratch += x
    for i in range(1, len(x)):
        x[i] *= x[i - 1]
    return x[-1] + scratch[0] * scratch[0]


def cubes(x):
    return np.sum(x * x * x)


def squared_product(x, w):
    y = w @ x
    return np.sum(y * y)


def first(x):
    return 3 * x[0]


def length(x):
    return len(x)


def clipped(x):
    return 0 if x < 0 else x**3


def boxed(x):
    return np.array(x[0] * x[1])


def in_a_branch(point, wanted, order):
    a, b = point
    if wanted == 0:
        return math.dist((a, b, 3), (0, 0, 1))
    if wanted == 1:
        return np.linalg.norm(np.array([a, b]), order)
    return a


def power_by_while(x):
    y = 1.0
    while y < 10:
        y *= x
    return y


def test_they_fit_scipy(compiled):
    x, v = vec(-1.25, 1, 0.5, 2, 0), vec(1, 2, 3, 4, 5)
    same(hessian(rosenbrock, x, 100.0), optimize.rosen_hess(x))
    same(hvp(rosenbrock, x, v, 100.0), optimize.rosen_hess_prod(x, v))
    for method, second in [
        ("trust-exact", {"hess": lambda *args: hessian(rosenbrock, *args)}),
        ("trust-ncg", {"hessp": lambda *args: hvp(rosenbrock, *args)}),
        ("Newton-CG", {"hessp": lambda *args: hvp(rosenbrock, *args)}),
        ("trust-constr", {"hessp": lambda *args: hvp(rosenbrock, *args)}),
    ]:
        found = optimize.minimize(
            rosenbrock, abs(x), (100.0,), method, grad(rosenbrock), tol=1e-9, **second
        )
        np.testing.assert_allclose(found.x, 1, 1e-6, err_msg=method)


@pytest.mark.parametrize("chunk", [None, 1, 2])
def test_nothing_is_modified(chunk):
    expected = vec((2, 4, 3), (4, 0, 2), (3, 2, 0))
    for _ in CALLS:
        x, v, scratch = vec(2, 3, 4), vec(1, 10, 100), vec(1, 1, 1)
        same(hessian(product_in_place, x, scratch, chunk=chunk), expected)
        same(hvp(product_in_place, x, v, scratch), expected @ v)
        same((x, v, scratch), (vec(2, 3, 4), vec(1, 10, 100), vec(1, 1, 1)))


def test_only_the_first_argument_is_differentiated():
    x = vec(1, 2)
    same(hessian(scaled, x, 3.0, 2), 6 * np.eye(2))
    same(hvp(scaled, x, x, Const(3.0), 2), vec(6, 12))
    same(hessian(dot, x, x), np.zeros((2, 2)))


def test_scalars():
    same((hessian(power_by_while, 2.0), hvp(power_by_while, 2.0, 0.5)), (48.0, 24.0))
    same((hessian(clipped, 2.0), hessian(clipped, -2.0)), (12.0, 0.0))
    same((hessian(cubes, np.array(2.0)), hvp(cubes, np.array(2.0), 1)), (np.array(12.0),) * 2)
    same((hessian(boxed, vec(1, 2)), hvp(boxed, vec(1, 2), vec(3, 4))), (1 - np.eye(2), vec(4, 3)))


def test_a_branch_whose_adjoint_is_a_forward_value():
    assert hvp(in_a_branch, (0.0, 0.0), (1.0, 2.0), 0, 2) == (0.5, 1.0)


def test_a_structure():
    model = Model(3.0, vec(1, 2), 2)
    rows = Model(0.0, vec(2, 4), None), Model(vec(2, 4), 6 * np.eye(2), None)
    same(hessian(predict, model), Model(*rows, None))
    same(hvp(predict, model, (1.0, vec(1, 10), None)), Model(42.0, vec(8, 64), None))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    x = LAYOUTS[layout](vec((1, 2, 3), (4, 5, 6)))
    same(hessian(cubes, x, chunk=4), np.diag(6 * x.ravel()).reshape(2, 3, 2, 3))
    for lay_out in LAYOUTS.values():
        same(hvp(cubes, x, lay_out(x + 1)), 6 * x * (x + 1))


def test_float32():
    x = np.array([1, 2], "f")
    same(hessian(cubes, x), np.diag(6 * x))
    same(hvp(cubes, x, vec(1, 1)), 6 * x)
    same(hessian(cubes, x[1]), np.float32(12))


@pytest.mark.parametrize("f", [first, length])
def test_no_curvature(f):
    same((hessian(f, vec(1, 2)), hvp(f, vec(1, 2), [1, 1])), (np.zeros((2, 2)), vec(0, 0)))


def test_an_empty_array():
    same((hessian(sum_squares, vec()), hvp(sum_squares, vec(), vec())), (np.zeros((0, 0)), vec()))


def test_another_argument_shares_written_memory():
    x = vec(1, 2, 3)
    same(hessian(doubled_then_read, x, x[1:], chunk=2), vec((0, 0, 0), (0, 0, 4), (0, 4, 0)))
    same(hvp(doubled_then_read, x, vec(1, 10, 100), x[1:]), vec(0, 400, 40))
    same(x, vec(1, 2, 3))


@pytest.mark.parametrize("sides", [(2, 3, 2), (10, 8, 8)])
def test_a_matrix_product(sides):
    m, k, n = sides
    w, x = np.arange(m * k, dtype=float).reshape(m, k), np.arange(k * n, dtype=float).reshape(k, n)
    same(hvp(squared_product, x, x, w), 2 * w.T @ w @ x)
    same(hessian(squared_product, x, w, chunk=48), np.einsum("ik,jl->ijkl", 2 * w.T @ w, np.eye(n)))


@pytest.mark.parametrize("call", [hessian, lambda f, x, *rest: hvp(f, x, x, *rest)])
def test_wrong_calls(call):
    with pytest.raises(ArgumentError, match="needs a real scalar result, but.*returns an array"):
        call(squares, vec(1, 2))
    with pytest.raises(ArgumentError, match="`a`, which is of type int: pass a float"):
        call(product, 1, 2.0)
    with pytest.raises(ArgumentError, match="pass `a` bare"):
        call(product, Const(1.0), 2.0)
    with pytest.raises(ArgumentError, match="pass `b` bare or as Const"):
        call(product, 1.0, Active(2.0))
    with pytest.raises(IndexError):
        call(scaled, vec(1), 1.0, 2)


def test_a_wrong_direction_or_chunk():
    with pytest.raises(ArgumentError, match=r"`v` has shape \(3,\), but must have \(2,\)"):
        hvp(cubes, vec(1, 2), vec(1, 2, 3))
    with pytest.raises(ArgumentError, match="`v` must hold numbers"):
        hvp(cubes, vec(1, 2), None)
    with pytest.raises(ArgumentError, match="`chunk` must be a positive integer"):
        hessian(cubes, vec(1, 2), chunk=0)
