"""Array code that carries numba's decorators gives what numba gives."""

import numba
import numpy as np
import pytest

import enzpy
from enzpy.testing import check_gradient
from tests.library.harness import check_function


@numba.vectorize(["float32(float32, float32)", "float64(float64, float64)"])
def leaky(a, slope):
    a -= 1
    return a if a > 0 else slope * a


@numba.vectorize
def doubled(a):
    return a + a


@numba.guvectorize(["(f8[:], f8[:])"], "(n)->(n)")
def copied(a, out):
    out[:] = a


def uses_vectorize(x, slope):
    return leaky(x, slope) * x, doubled(x * np.float64(1)), leaky(x[0], 0.5)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32])
def test_a_vectorized_function_runs_on_each_element(dtype):
    x = np.array([3, -2, 0], dtype)
    check_function(uses_vectorize, [(x, 0.25), (x, np.array([[0.5], [2.0]]))])


def test_the_derivative_of_a_vectorized_function():
    check_gradient(lambda x, s: np.sum(leaky(x, s) * x), np.array([3.0, -2.0]), 0.3, argnums=(0, 1))


def test_a_generalised_ufunc_is_refused():
    with pytest.raises(enzpy.UnsupportedError, match="calling `copied` is not supported"):
        enzpy.grad(lambda x: copied(x).sum())(np.ones(3))


@numba.njit
def in_place(x, m):
    x[1:] += x[:-1]
    m += m.T
    m -= m[0]
    return x.sum() + (m * m).sum()


@numba.njit
def scaled_counts(counts):
    return counts * 2


@pytest.mark.parametrize("order", "CF")
def test_an_update_in_place_sees_its_own_stores(order):
    x, m = np.arange(1.0, 5.0), np.arange(9.0).reshape(3, 3).copy(order) ** 2
    assert enzpy.value_and_grad(in_place)(x, m)[0] == in_place(x.copy(), m.copy(order))
    assert enzpy.grad(in_place)(x, m).tolist() == [4, 3, 2, 1]


def test_a_python_int_widens_an_array():
    check_function(scaled_counts, [(np.array([200], np.uint8),), (np.array([2**30], np.int32),)])
