"""Running out of memory."""

import math

import numpy as np
import pytest

from enzpy import grad, vjp
from enzpy.runtime import room
from tests.api.common import CALLS, same

pytestmark = pytest.mark.usefixtures("compiled")


def iterate(a, steps):
    for _ in range(steps):
        a = math.sin(a)
    return a


@pytest.mark.parametrize("steps", [10**15, 2**61, 2**63 - 1])
def test_a_huge_tape_is_a_memory_error(steps):
    slope = grad(iterate)
    for _ in CALLS:
        with pytest.raises(MemoryError, match="tape"):
            slope(0.5, steps)
        with pytest.raises(MemoryError, match="tape"):
            vjp(iterate, 0.5, steps)
        same(slope(0.0, 10), 1.0)


def test_a_tape_that_grows_past_the_limit_is_a_memory_error(monkeypatch):
    def f(a, steps):
        while steps > a:
            a = math.sin(a)
            steps -= 1
        return a

    monkeypatch.setattr(room, "available", lambda: 0)
    with pytest.raises(MemoryError):
        grad(f)(0.0, 10**7)
    same(grad(f)(0.0, 10), 1.0)


def test_a_huge_temporary_is_a_memory_error():
    def f(a, n):
        buffer = np.zeros(n)
        buffer[n // 2] = a
        return buffer[1] * a

    with pytest.raises(MemoryError):
        grad(f)(3.0, 10**15)
    same(grad(f)(3.0, 2), 6.0)
