"""Gradients and values come back in the user's own types."""

from collections import OrderedDict
from types import SimpleNamespace

import numpy as np
import pytest

from enzpy import Const, Reverse, grad, gradient, value_and_grad
from tests.objects.common import Body, Layer, Point, Slotted, Spring, same, vec

CASES = {
    "dict": (
        lambda p: p["a"] * np.sum(p["w"] ** 2),
        {"w": vec(1, 2), "a": 3.0},
        {"w": vec(6, 12), "a": 5.0},
    ),
    "ordered dict": (
        lambda p: p[2] * p[1] ** 2,
        OrderedDict({2: 3.0, 1: 2.0}),
        OrderedDict({2: 4.0, 1: 12.0}),
    ),
    "list": (lambda p: p[0] * p[1][1], [2.0, vec(3, 4)], [4.0, vec(0, 2)]),
    "dataclass": (lambda p: p(vec(1, 2)), Layer(vec(3, 4), 5.0), Layer(vec(1, 4), 10.0)),
    "frozen": (lambda p: p.k * (3 - p.rest) ** 2, Spring(2.0, 1.0), Spring(4.0, -8.0)),
    "named tuple": (lambda p: p.x * p.y**2, Point(2.0, 3.0), Point(9.0, 12.0)),
    "object": (lambda p: p.energy(), Body(2.0, vec(3, 4)), Body(12.5, vec(6, 8), None)),
    "slots": (lambda p: p.a / p.b, Slotted(1.0, 2.0), Slotted(0.5, -0.25)),
    "namespace": (
        lambda p: p.a**p.n,
        SimpleNamespace(a=2.0, n=3),
        SimpleNamespace(a=12.0, n=None),
    ),
    "nested": (
        lambda p: sum(layer(p["at"].x) for layer in p["layers"]),
        {"layers": [Layer(vec(1), 2.0), Layer(vec(3, 4), 5.0)], "at": Point(2.0, 7.0)},
        {"layers": [Layer(vec(4), 4.0), Layer(vec(4, 4), 10.0)], "at": Point(32.0, 0.0)},
    ),
    "unread parts": (
        lambda p: p["a"] ** 2,
        {"a": 3.0, "w": np.ones(2, np.float32), "s": Spring(1.0, 2.0), "n": np.arange(2)},
        {"a": 6.0, "w": np.zeros(2, np.float32), "s": Spring(0.0, 0.0), "n": None},
    ),
    "complex": (lambda p: abs(p["z"]) ** 2, {"z": 1 + 2j}, {"z": 2 + 4j}),
}


@pytest.mark.parametrize("name", CASES)
def test_a_gradient_is_like_its_argument(name):
    f, argument, expected = CASES[name]
    differentiated = value_and_grad(f)
    for _ in range(3):  # a repeated call takes a shorter path
        same(differentiated(argument), (f(argument), expected))


def test_compiled(compiled):
    f, argument, expected = CASES["nested"]
    same(grad(f)(argument), expected)


def test_several_arguments():
    def f(layer, spring, options):
        return layer(spring.k) * options["scale"]

    found = gradient(Reverse, f, Layer(vec(3), 1.0), Spring(2.0, 0.0), Const({"scale": 2.0}))
    same(found, (Layer(vec(8), 4.0), Spring(24.0, 0.0), None))


def test_an_array_that_is_held_twice_gets_the_total():
    w = vec(1, 2)
    found = grad(lambda p: np.sum(p["in"] ** 2 * p["out"]))({"in": w, "out": w})
    same(found, {"in": vec(3, 12), "out": vec(3, 12)})


def test_auxiliary_results_are_objects_too():
    def f(a):
        return a * a, {"spring": Spring(a, 2 * a), "label": "done"}

    found = value_and_grad(f, has_aux=True)(3.0)
    same(found, ((9.0, {"spring": Spring(3.0, 6.0), "label": "done"}), 6.0))


def test_one_function_takes_several_shapes_of_structure():
    slopes = grad(lambda p: sum(x * x for x in p.values()))
    same(slopes({"a": 1.0, "b": 2.0}), {"a": 2.0, "b": 4.0})
    same(slopes({"b": 1.0, "a": 2.0}), {"b": 2.0, "a": 4.0})
    same(slopes({"c": 3.0}), {"c": 6.0})
