"""The kinds of array that a launch takes, and their shadows."""

from dataclasses import dataclass

import numpy as np
import pytest
from numba import cuda
from numpy.testing import assert_allclose, assert_array_equal

from bench.gpu.kernels import saxpy
from enzpy import (
    Active,
    Const,
    Duplicated,
    Forward,
    Reverse,
    autodiff,
    guess_activity,
    make_zero,
    make_zero_,
    source,
)
from tests.gpu.kernels import product_of, read_back
from tests.gpu.modes import on_device, on_host

pytestmark = pytest.mark.on_device

X, Y, SEED = np.arange(1.0, 6), np.arange(5.0) ** 2, np.array([1.0, -2, 3, 0.5, 2])


class Foreign:
    """What another library's array is to enzpy. The simulator's memory is the host's."""

    def __init__(self, host):
        self.memory = on_device(host)
        described = getattr(self.memory, "__cuda_array_interface__", None)
        self.__cuda_array_interface__ = described or self.memory.__array_interface__

    def copy_to_host(self):
        return self.memory.copy_to_host()


def every_other(host):
    return on_device(np.repeat(host, 2))[::2]


def read(array):
    return np.array([array[i] for i in range(5)]) if hasattr(array, "shape") else on_host(array)


PLACES = {"host": np.copy, "numba": on_device, "foreign": Foreign, "strided": every_other}


@pytest.mark.parametrize("place", PLACES)
def test_a_launch_writes_the_callers_own_memory(place):
    x, dx, y, dy = map(PLACES[place], (X, np.ones(5), Y, SEED))
    found = autodiff(Reverse, saxpy[2, 3], Active(2.0), Duplicated(x, dx), Duplicated(y, dy))
    assert found == ((SEED @ X, None, None),)
    for got, expected in ((x, X), (y, 2 * X + Y), (dx, 1 + 2 * SEED), (dy, SEED)):
        assert_array_equal(read(got), expected)


def test_a_foreign_array_is_not_copied():
    from enzpy.devices.arrays import DeviceArray

    x = Foreign(X)
    assert DeviceArray.of(x).outline.ctypes.data == x.__cuda_array_interface__["data"][0]


def test_a_launch_takes_host_and_device_arrays_together():
    dx, y, dy = on_device(SEED), Y.copy(), np.ones(5)
    autodiff(Forward, saxpy[2, 3], Const(2.0), Duplicated(on_device(X), dx), Duplicated(y, dy))
    assert_array_equal(y, 2 * X + Y)
    assert_array_equal(dy, 2 * SEED + 1)


def test_a_host_array_passed_twice_keeps_its_writes():
    x, dx = X.copy(), SEED.copy()
    autodiff(Reverse, saxpy[2, 3], Const(2.0), Duplicated(x, dx), Duplicated(x, dx))
    assert_array_equal(x, 3 * X)
    assert_allclose(dx, 3 * SEED)


def test_a_launch_on_a_stream():
    stream = cuda.stream()
    x, dx, y, dy = (cuda.to_device(a.copy(), stream) for a in (X, 0 * X, Y, SEED))
    autodiff(Reverse, saxpy[2, 3, stream], Const(2.0), Duplicated(x, dx), Duplicated(y, dy))
    stream.synchronize()
    assert_array_equal(on_host(dx), 2 * SEED)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_make_zero_allocates_on_the_device(dtype, order):
    x = cuda.to_device(np.ones((2, 3), dtype, order))
    shadow = make_zero(x)
    assert (shadow.dtype, shadow.strides) == (x.dtype, x.strides)
    assert_array_equal(shadow.copy_to_host(), np.zeros((2, 3)))
    assert_array_equal(x.copy_to_host(), np.ones((2, 3)))


def test_make_zero_of_a_foreign_array():
    assert_array_equal(make_zero(Foreign(X)).copy_to_host(), 0 * X)


@dataclass
class Model:
    layers: dict
    index: object
    rate: float


def test_make_zero_of_a_structure():
    w, index = on_device(X), on_device(np.arange(3))
    shadow = make_zero(Model({"tied": [w, w], "host": Y}, index, 0.5))
    first, second = shadow.layers["tied"]
    assert first is second
    assert shadow.index is index
    assert shadow.rate == 0
    assert_array_equal(first.copy_to_host(), 0 * X)
    assert_array_equal(shadow.layers["host"], 0 * Y)
    assert_array_equal(on_host(w), X)


def test_make_zero_in_place():
    alone, whole, foreign, index = on_device(X), on_device(X), Foreign(X), on_device(np.arange(3))
    make_zero_(alone)
    make_zero_({"view": whole[::2], "rest": (foreign, index)})
    assert_array_equal(on_host(alone), 0 * X)
    assert_array_equal(on_host(whole), [0, 2, 0, 4, 0])
    assert_array_equal(on_host(foreign), 0 * X)
    assert_array_equal(on_host(index), [0, 1, 2])


@pytest.mark.parametrize("place", [np.copy, on_device])
def test_views_that_overlap(place):
    u = place(X)
    left, right = u[1:], u[:-1]
    d_left, d_right = make_zero((left, right))
    seed = Duplicated(place(np.zeros(4)), place(np.ones(4)))
    autodiff(Reverse, product_of[1, 4], Duplicated(left, d_left), Duplicated(right, d_right), seed)
    assert [d_right[0], *(d_left[i] for i in range(4))] == [2, 4, 6, 8, 4]
    assert guess_activity(left) is Duplicated


def test_only_an_exchange_clears_a_cell_that_all_threads_store():
    """A plain store would wipe out what another thread has added since."""
    text = source(Reverse, read_back, *(Duplicated(X.copy(), np.zeros(5)) for _ in range(3)))
    assert "gpu.take(d_w, 0)" in text and "d_w[" not in text
