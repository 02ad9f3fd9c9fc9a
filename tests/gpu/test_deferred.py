"""`autodiff_deferred` and thunks inside a user's kernel."""

import math
from functools import cache

import numpy as np
import pytest
from numba import cuda, float64
from numpy.testing import assert_allclose

from enzpy import (
    Active,
    Const,
    Duplicated,
    ForwardWithPrimal,
    ReverseSplitWithPrimal,
    ReverseWithPrimal,
    autodiff_deferred,
    autodiff_thunk,
    settings,
    value_and_grad,
)
from enzpy.errors import ArgumentError
from tests.gpu.compiling import compile_kernel
from tests.gpu.races import detecting_races


def chain(x, a):
    s = 0.0
    for i in range(len(x)):
        s = math.tanh(s + x[i] * a)
    return s


on_thread = cuda.jit(device=True)(chain)
forward, reverse = autodiff_thunk(ReverseSplitWithPrimal, on_thread, Active, Duplicated, Active)


@cuda.jit
def whole(x, dx, a, out):
    i = cuda.grid(1)
    found, value = autodiff_deferred(ReverseWithPrimal, on_thread, Duplicated(x, dx), Active(a[i]))
    out[i, 0], out[i, 1] = value, found[1]


@cuda.jit
def split(x, dx, a, out):
    i = cuda.grid(1)
    mine = cuda.local.array(3, float64)
    shadow = cuda.local.array(3, float64)
    for j in range(3):
        mine[j], shadow[j] = x[j], 0.0
    tape, value, _ = forward(Duplicated(mine, shadow), Active(a[i]))
    for j in range(3):
        mine[j] = math.nan
    first = reverse(Duplicated(mine, shadow), Active(a[i]), 0.25, tape)[0]
    second = reverse(Duplicated(mine, shadow), Active(a[i]), 0.75, tape)[0]
    out[i, 0], out[i, 1] = value, first[1] + second[1]
    for j in range(3):
        cuda.atomic.add(dx, j, shadow[j])


@cuda.jit
def tangent(x, dx, a, out):
    i = cuda.grid(1)
    slope, value = autodiff_deferred(ForwardWithPrimal, on_thread, Const(x), Duplicated(a[i], 1.0))
    out[i, 0], out[i, 1] = value, slope


KERNELS = {"whole": whole, "split": split, "tangent": tangent}


@cache
def compiled(name):
    return compile_kernel(KERNELS[name].py_func, (*[float64[::1]] * 3, float64[:, ::1]))


def check_kernel(name):
    x, dx, a, out = np.array([0.1, -0.4, 0.3]), np.zeros(3), np.arange(1.0, 5), np.zeros((4, 2))
    with settings.override(jit=False):
        expected = [value_and_grad(chain, (0, 1))(x, float(each)) for each in a]
    KERNELS[name][2, 2](x, dx, a, out)
    assert_allclose(out, [(value, by_a) for value, (_, by_a) in expected], rtol=1e-12)
    assert_allclose(dx, sum(by_x for _, (by_x, _) in expected) * (name != "tangent"), rtol=1e-12)


def check_watched(name):
    with detecting_races() as launched:
        check_kernel(name)
    assert launched == [name]


@pytest.mark.parametrize("name", KERNELS)
def test_in_a_kernel(name, device, simulator):
    device(check_kernel, name)
    simulator(check_watched, name)
    assert compiled(name).spilled_bytes == 0


# On a GPU these trap, which would leave the process without a usable context.
@pytest.mark.simulated
def test_a_tape_that_overflows_is_reported():
    x = np.ones(100_000)
    with pytest.raises(MemoryError, match="tape"):
        whole[1, 1](x, np.zeros_like(x), np.ones(1), np.zeros((1, 2)))


@pytest.mark.simulated
def test_a_shadow_of_another_shape_is_reported():
    with pytest.raises(ArgumentError, match="shadow of `x` must have its shape"):
        whole[1, 1](np.ones(3), np.zeros(2), np.ones(1), np.zeros((1, 2)))


def test_compiled_code_can_report_an_overflow():
    ptx = compiled("whole").ptx
    assert "trap;" in ptx
    assert "vprintf" in ptx
