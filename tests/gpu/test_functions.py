"""`grad` and its kin, given device arrays, against the same calls on the CPU."""

import numpy as np
import pytest
from numba import prange
from numpy.testing import assert_allclose, assert_array_equal

from enzpy import grad, jvp, settings, value_and_grad, vjp
from tests.gpu.checks import examine
from tests.gpu.modes import on_device, on_host


def energy(x, a):
    for i in prange(len(x)):
        x[i] *= a  # which must not reach the caller's array
    return np.sum(np.tanh(x))


def wave(x, a):
    return np.exp(x) * a


def pulled_back(x, a):
    value, pullback = vjp(wave, x, a)
    return value, *pullback(x), *pullback(value)


CALLS = {
    "grad": lambda x, a: grad(energy, (0, 1))(x, a),
    "value_and_grad": lambda x, a: value_and_grad(energy)(x, a),
    "vjp": pulled_back,
    "jvp": lambda x, a: jvp(wave, (x, a), (x, 0.5)),
}


def check_call(name, size):
    x = np.linspace(-1, 2, size)
    with settings.override(jit=False):
        expected = CALLS[name](x, 0.7)
    given = on_device(x)
    for got, wanted in zip(CALLS[name](given, 0.7), expected, strict=True):
        assert hasattr(got, "copy_to_host") == isinstance(wanted, np.ndarray)
        assert_allclose(on_host(got), wanted, rtol=1e-12, atol=1e-14)
    assert_array_equal(on_host(given), x)


# 260 elements take a second block, which is nearly empty.
@pytest.mark.parametrize(
    ("name", "size"), [("grad", 260), ("value_and_grad", 5), ("vjp", 5), ("jvp", 5)]
)
def test_agrees_with_the_cpu(name, size, device, simulator):
    examine(device, simulator, check_call, name, size)


@pytest.mark.on_device
def test_an_empty_array_has_an_empty_gradient():
    value, gradient = value_and_grad(energy)(on_device(np.zeros(0)), 0.7)
    assert value == 0
    assert gradient.shape == (0,)
