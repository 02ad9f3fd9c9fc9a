"""Calls leave nothing allocated."""

import contextlib
import gc
import sys
import tracemalloc

import numpy as np
import pytest

from enzpy import Duplicated, Reverse, ReverseWithPrimal, autodiff, grad, vjp
from tests.api.common import CALLS, square_in_place, squares, vec

pytestmark = pytest.mark.usefixtures("compiled")


class Diverged(Exception):
    pass


def march(x, fail):
    state = squares(x)
    for _ in range(3):
        state = squares(state)
    if fail == 1:
        raise Diverged("at", state[0])
    assert fail != 2, f"bad {fail}"
    state[0] += x[len(x) * (fail == 3)]
    return state


def by_autodiff(x, fail):
    seed = x[: 1 if fail == 4 else None]
    autodiff(ReverseWithPrimal, march, Duplicated(x, np.zeros_like(x)), fail, seed=seed)


def by_vjp(x, fail):
    vjp(march, x, fail)[1](x[: 1 if fail == 4 else None])


def growth(call):
    """The bytes that 100 calls leave allocated. Tapes and numba's arrays are traced too."""
    tracemalloc.start()
    try:
        sizes = []
        for count in (5, 100):
            for _ in range(count):
                call()
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    return sizes[1] - sizes[0]


@pytest.mark.parametrize("way", [by_autodiff, by_vjp])
@pytest.mark.parametrize(
    "fail, error", [*enumerate([None, Diverged, AssertionError, IndexError, ValueError])]
)
def test_calls_leak_nothing_even_if_they_raise(way, fail, error):
    x = np.ones(5000)

    def call():
        with pytest.raises(error) if error else contextlib.nullcontext():
            way(x, fail)

    call()
    gc.collect()
    references = sys.getrefcount(x)
    assert growth(call) < x.nbytes
    assert sys.getrefcount(x) == references


def test_repeated_calls_leak_nothing():
    x, slope = np.ones(5000), grad(square_in_place)

    def call():
        slope(x)
        grad(lambda a: a * x[0])(1.0)
        autodiff(Reverse, square_in_place, Duplicated(x, np.zeros_like(x)))

    call()
    assert growth(call) < 10_000


def test_a_call_keeps_no_argument_alive():
    x, dx = vec(1, 1), vec(0, 0)
    before = sys.getrefcount(x), sys.getrefcount(dx)
    for _ in CALLS:
        autodiff(Reverse, lambda x: 2 * square_in_place(x), Duplicated(x, dx))
    gc.collect()
    assert (sys.getrefcount(x), sys.getrefcount(dx)) == before
