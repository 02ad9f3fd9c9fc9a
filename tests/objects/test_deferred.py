"""Inside `@njit`, structures may be used in the function, but do not pass in or out of it."""

import pytest
from numba import njit

from enzpy import (
    Active,
    Const,
    Duplicated,
    Forward,
    ForwardWithPrimal,
    Reverse,
    ReverseSplitNoPrimal,
    ReverseWithPrimal,
    UnsupportedError,
    autodiff_deferred,
    autodiff_thunk,
)
from tests.objects.common import Layer, Point, Spring, power, same, sum_of_powers, vec

pytestmark = pytest.mark.usefixtures("compiled")
SPRINGS = [Spring(float(n), 0.0) for n in range(20)]
COUNTS = {"calls": 0}


@njit
def call(mode, f, args):
    return autodiff_deferred(mode, f, *args)


def test_objects_lists_and_recursion_inside_the_function():
    @njit
    def f(x, a, n):
        parts = {"layer": Layer(x, a)}
        return parts["layer"](2.0) + sum_of_powers(a, n) + power(a, n) + SPRINGS[n].k * a

    dx = vec(0, 0)
    found = call(ReverseWithPrimal, f, (Duplicated(vec(1, 2), dx), Active(2.0), 3))
    same((found, dx), (((None, 4 + 17 + 12 + 3.0, None), 16 + 14 + 8 + 6.0), vec(4, 4)))


def test_a_named_tuple_passes_both_ways():
    f = njit(lambda p: Point(p.x * p.y, p.y))
    found = call(ForwardWithPrimal, f, (Duplicated(Point(2.0, 3.0), Point(1.0, 0.0)),))
    same(found, (Point(3.0, 0.0), Point(6.0, 3.0)))


def test_a_result_that_nothing_uses_may_be_anything():
    def f(x):
        x *= x
        return {"first": x[0]}

    forward, reverse = autodiff_thunk(ReverseSplitNoPrimal, f, Const, Duplicated)
    dx = vec(1, 1)
    njit(lambda x: reverse(x, forward(x)[0]))(Duplicated(vec(2, 3), dx))
    same(dx, vec(4, 6))


RESULTS = {
    "a dict": lambda a, n: (a, {"a": a}),
    "a Spring": lambda a, n: Spring(a, a),
    "a list whose length": lambda a, n: [a * k for k in range(n)],
    "a constant that is chosen": lambda a, n: (a, "up" if n else "down"),
}


@pytest.mark.parametrize("mode", [Forward, ReverseWithPrimal], ids=repr)
@pytest.mark.parametrize("what", RESULTS)
def test_other_results_are_refused(what, mode):
    given = Duplicated(1.0, 1.0) if mode.forward else Active(1.0)
    expected = rf"test_deferred.py:\d+: `<lambda>` returns {what}.*\n  Return numbers and arrays"
    with pytest.raises(UnsupportedError, match=expected):
        call(mode, njit(RESULTS[what]), (given, 2))


@pytest.mark.parametrize(
    "value",
    [{"a": 1.0}, Spring(1.0, 2.0), [1.0] * 20, (1.0, [vec(1)])],
    ids=lambda x: type(x).__name__,
)
def test_other_arguments_are_refused(value):
    with pytest.raises(
        UnsupportedError, match=r"cannot take a (dict|Spring|list)\.\n  Pass numbers"
    ):
        call(Forward, njit(lambda p: 1.0), (Duplicated(value, value),))


def test_containers_that_the_caller_makes_are_refused():
    first = njit(lambda p: p[0])

    @njit
    def with_a_list(a):
        return autodiff_deferred(Forward, first, Duplicated([a, a], [1.0, 0.0]))

    @njit
    def with_a_literal_dict(a):
        return autodiff_deferred(Reverse, first, Const({"a": a, "n": "text"}))

    for caller in (with_a_list, with_a_literal_dict):
        with pytest.raises(UnsupportedError, match="cannot take a value of type"):
            caller(1.0)


def test_a_callable_object_that_changes_a_global_is_refused():
    class Counting:
        def __call__(self, a):
            COUNTS["calls"] += 1
            return a

    forward, _ = autodiff_thunk(ReverseSplitNoPrimal, Counting(), Active, Active)
    with pytest.raises(UnsupportedError, match="an object that it did not make"):
        njit(lambda: forward(Active(1.0))[1])()
