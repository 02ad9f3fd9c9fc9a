"""`check_gradient` passes right derivatives of any structure, and finds the part that is wrong."""

import copy
import math
import re

import numpy as np
import pytest

import enzpy
from enzpy import ArgumentError
from enzpy.testing import check_gradient
from tests.objects.common import Body, Layer, Point, Slotted, Spring, same, vec


def _sine(x):
    return math.sin(x)


right = enzpy.with_partials(_sine, lambda x: math.cos(x))
wrong = enzpy.with_partials(_sine, lambda x: 1.01 * math.cos(x))
MODES = ("reverse", "forward", "batch", "second")


def growing(g, a, n):
    found = [a]
    for _ in range(n):
        found.append(g(found[-1]))
    return found


def replacing(g, layer):
    layer.w *= layer.b
    layer.b = g(layer.b)


def writing_many(g, layers):
    for layer in layers:
        layer.b = g(layer.b) * layer.w[0]


def table(g, a, n):
    return {key: g(a * key) for key in range(n)}


def layers(count):
    return [Layer(np.linspace(0.5, 1, 1 + n % 2), 0.1 * n) for n in range(count)]


SHARED = vec(0.3, 0.4)
RECORDS = np.array([(0.5, 2), (0.7, 3)], [("x", float), ("n", int)])
# Each function takes the rule first. Last comes the part that a wrong rule shows in.
CASES = {
    "dict": (lambda g, p: g(p["a"]) * p["w"][0], [{"w": vec(2), "a": 0.5, "n": 3}], "['a']"),
    "dataclass": (lambda g, p: g(p.w[1]) * p.b, [Layer(vec(1, 2), 0.5)], ".w"),
    "frozen": (lambda g, p: p.k * g(p.rest), [Spring(2.0, 0.5)], ".rest"),
    "object": (lambda g, p: p.energy() * g(p.mass), [Body(0.5, vec(1, 2))], ".mass"),
    "slots": (lambda g, p: p.a * g(p.b[0]), [Slotted(2.0, [0.5])], ".b[0]"),
    "nested": (
        lambda g, p: p[0][0] * g(p[1]["at"].y),
        [[[2.0], {"at": Point(1.0, 0.5)}]],
        "[1]['at'][1]",
    ),
    "held twice": (lambda g, p: g(p["a"][0]) * p["b"][1], [{"a": SHARED, "b": SHARED}], "['a']"),
    "records": (lambda g, p: g(p["x"][0]) * p["n"][1], [RECORDS], "['x']"),
    "long": (lambda g, p: sum(g(x) for x in p), [[0.01 * n for n in range(40)]], "[:]"),
    "long of objects": (lambda g, p: sum(g(x.b) * x.w[0] for x in p), [layers(20)], "[:].b"),
    "long of lists": (
        lambda g, p: sum(g(x) for row in p for x in row),
        [[[0.1 * n] * (n % 3) for n in range(20)]],
        "[:][0]",
    ),
    "written": (replacing, [Layer(vec(1, 2), 0.5)], ".b"),
    "long and written": (writing_many, [layers(20)], "[:].b"),
    "object result": (lambda g, a: {"s": Spring(a, g(a)), "n": 1, "v": [a * SHARED]}, [0.5], ""),
    "growing result": (growing, [0.5, 3], ""),
    "long result": (growing, [0.5, 20], ""),
    "table result": (table, [0.5, 3], ""),
}


@pytest.mark.parametrize("name", CASES)
def test_right_derivatives_pass_and_the_arguments_stay(name):
    f, args, _ = CASES[name]
    before = copy.deepcopy(args)
    check_gradient(f, right, *args)
    same(enzpy.flatten(args)[0], enzpy.flatten(before)[0])


@pytest.mark.parametrize("mode", MODES[:2])
@pytest.mark.parametrize("name", CASES)
def test_a_wrong_rule_fails_and_the_part_is_named(name, mode):
    f, args, part = CASES[name]
    place = re.escape(f" at `{part}`") if part else ""
    with pytest.raises(AssertionError, match=rf"in {mode} mode, the slope by `\w+`{place} "):
        check_gradient(f, wrong, *args, modes=mode)


@pytest.mark.parametrize("mode", MODES[2:])
@pytest.mark.parametrize(
    "name",
    ["dict", "written", "long of objects", "object result", "growing result", "table result"],
)
def test_batches_and_second_derivatives(name, mode):
    f, args, _ = CASES[name]
    check_gradient(f, right, *args, modes=mode)


def test_a_wrong_batch_or_second_derivative_fails():
    f, args, _ = CASES["dict"]
    with pytest.raises(AssertionError, match="in reverse batch mode"):
        check_gradient(f, wrong, *args, modes="batch")
    flat = enzpy.with_partials(_sine, lambda x: math.cos(enzpy.stop_gradient(x)))
    with pytest.raises(AssertionError, match="in second mode"):
        check_gradient(f, flat, *args, modes="second")


def test_the_object_of_a_method_is_not_changed():
    class Meter:
        def __init__(self):
            self.calls = 0

        def measure(self, a):
            self.calls += 1
            return self.calls * a * a

    meter = Meter()
    check_gradient(meter.measure, 2.0)
    assert meter.calls == 0


def rebinding(g, layer):
    layer.w = layer.w[1:] * g(layer.b)
    return np.sum(layer.w**2)


def extending(g, items):
    items.append(g(items[0]))
    return items[-1] * items[1]


@pytest.mark.parametrize(
    ("f", "argument"), [(rebinding, Layer(vec(1, 2), 0.5)), (extending, [0.5, 2.0])]
)
def test_the_result_of_a_function_that_changes_a_structure(f, argument):
    check_gradient(f, right, argument, modes=("second", "reverse", "forward"))
    for mode in MODES[:2]:
        with pytest.raises(AssertionError, match=f"in {mode} mode, the slope by"):
            check_gradient(f, wrong, argument, modes=mode)
    with pytest.raises(enzpy.UnsupportedError, match="`autodiff` cannot"):
        check_gradient(f, right, argument, modes="batch")


def test_arguments_that_share_a_written_object_are_refused():
    layer = Layer(vec(1), 0.5)
    with pytest.raises(ArgumentError, match="must not share memory"):
        check_gradient(lambda p, q: replacing(right, p) or q[0].b, layer, [layer])
