"""Shared loops under callers that are compiled, or are threads themselves."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit

from enzpy import Duplicated, Reverse, autodiff_deferred
from tests.threads import modes
from tests.threads.programs import newton, uniform


def expected_gradient(x):
    return np.sum(np.sqrt(x)) / np.sqrt(x)


def test_concurrent_callers_get_their_own_results():
    def task(k):
        x = uniform(3000 + k) + k
        first = modes.reverse(newton, x)[1]
        assert all(np.array_equal(modes.reverse(newton, x)[1], first) for _ in range(20))
        return x, first - modes.directions(x, 1)[0]

    with ThreadPoolExecutor(4) as pool:
        for x, dx in pool.map(task, range(8)):
            np.testing.assert_allclose(dx, expected_gradient(x), rtol=1e-9)


def test_autodiff_deferred_of_a_prange_function():
    inner = njit(newton)

    @njit(nogil=True)
    def caller(x, dx):
        autodiff_deferred(Reverse, inner, Duplicated(x, dx))

    def task(k):
        x, dx = uniform(3000) + k, np.zeros(3000)
        caller(x, dx)
        return x, dx

    with ThreadPoolExecutor(3) as pool:
        for x, dx in [task(0), *pool.map(task, range(6))]:
            np.testing.assert_allclose(dx, expected_gradient(x), rtol=1e-9)
