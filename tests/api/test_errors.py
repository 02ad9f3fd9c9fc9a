"""Refusals, and the program's own exceptions."""

import collections
import functools
import math

import numpy as np
import pytest

from enzpy import Duplicated, EnzpyError, Reverse, UnsupportedError, autodiff, grad
from enzpy.library.registry import LIBRARY_ADVICE
from tests.api.common import CALLS, dot, same, sum_squares, vec


def refusal(f, *args):
    with pytest.raises(UnsupportedError) as caught:
        grad(f)(*args)
    return str(caught.value)


def test_a_refusal_shows_place_line_caret_calls_and_advice(load):
    module = load("""
        def inner(a):
            return a * eval("1.0")

        def middle(a):
            return inner(a)

        def f(a):
            return middle(a)
    """)
    file = module.__file__
    for _ in CALLS:
        assert refusal(module.f, 1.0).splitlines() == [
            f"{file}:2: calling `eval` is not supported",
            '    return a * eval("1.0")',
            "               ^",
            "  in inner",
            f"  called from middle at {file}:5",
            f"  called from f at {file}:8",
            f"  {LIBRARY_ADVICE}",
        ]


def test_every_unsupported_construct_is_listed_once(load):
    module = load("""
        def f(a):
            for i in range(3):
                class kinds: pass
            with open("log") as log:
                pass
            b = eval("a")
            return a * b * len(kinds)
    """)
    heading, *items = refusal(module.f, 1.0).split("\n\n")
    assert heading == "3 things here cannot be differentiated:"
    assert [item.partition(": ")[0] for item in items] == [
        f"{module.__file__}:{line}" for line in (3, 4, 6)
    ]


def test_a_refused_program_writes_nothing(load):
    module = load("def f(x):\n    x[0] = 0.0\n    return eval('x')")
    x, dx = vec(1), vec(1)
    with pytest.raises(UnsupportedError):
        autodiff(Reverse, module.f, Duplicated(x, dx))
    same((x, dx), (vec(1), vec(1)))


@pytest.mark.parametrize(
    "x",
    [np.ones(2, "float16"), np.ma.ones(2), np.ones(2, ">f8"), collections.deque([1.0])],
    ids=["half", "masked", "swapped", "deque"],
)
def test_an_unsupported_argument_is_refused_also_after_a_supported_one(x):
    slope = grad(sum_squares)
    for _ in CALLS:
        slope(vec(1, 2))
        with pytest.raises(UnsupportedError, match=r"common\.py:\d+.*`x`"):
            slope(x)


@pytest.mark.parametrize("f", [math.sin, np.sin, functools.partial(math.pow, 2.0)])
def test_a_callable_without_source_of_its_own(f):
    assert "Wrap it in a `def`" in refusal(f, 1.0)


class Diverged(ArithmeticError):
    def __init__(self, step, *, size):
        super().__init__(f"step {step}: {size}")
        self.step = step


def fragile(x, case):
    if case == 1:
        raise Diverged(case, size=x[0])
    if case == 2:
        raise ValueError(f"x is {x[0]:.2f}")
    assert case != 3, "three"
    if case == 4:
        a, b, c = x
        return a + b + c
    return x[case] * (7 // (case + 1))


@pytest.mark.parametrize(
    "case, error, message",
    [
        (1, Diverged, "^step 1: 2.0$"),
        (2, ValueError, "^x is 2.00$"),
        (3, AssertionError, "^three"),
        (4, ValueError, "unpack"),
        (5, IndexError, "out of range"),
        (-3, IndexError, "out of range"),
        (-1, ZeroDivisionError, "zero"),
    ],
)
def test_the_programs_exceptions_arrive_as_they_are(both, case, error, message):
    slope = grad(fragile)
    for _ in CALLS:
        with pytest.raises(error, match=message) as caught:
            slope(vec(2, 3), case)
        assert type(caught.value) is error and not isinstance(caught.value, EnzpyError)
        same(slope(vec(2, 3), 0), vec(7, 0))


def test_a_function_that_always_raises():
    def f(a):
        raise NotImplementedError("later")

    slope = grad(f)
    for _ in CALLS:
        with pytest.raises(NotImplementedError, match="later"):
            slope(1.0)


def test_an_index_error_survives_where_the_gradient_needs_no_value(compiled):
    with pytest.raises(IndexError):
        grad(dot, 1)(vec(1, 2, 3), vec(1, 2))
