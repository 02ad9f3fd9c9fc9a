"""`enzpy.flatten`: a structure as one vector, for optimisers."""

import numpy as np
import pytest

from enzpy import ArgumentError, flatten, grad, hessian
from tests.objects.common import Body, Layer, Spring, same, vec


def parameters():
    return {"body": Body(2.0, vec(3, 4)), "springs": [Spring(5.0, 6.0)], "steps": 7}


def loss(p):
    return p["body"].energy() + p["springs"][0].k * p["steps"]


def test_there_and_back():
    vector, unflatten = flatten(parameters())
    same(vector, vec(2, 3, 4, 5, 6))
    expected = {"body": Body(-2.0, vec(-3, -4)), "springs": [Spring(-5.0, -6.0)], "steps": 7}
    same(unflatten(-vector), expected)


def test_nothing_shares_memory_with_the_vector():
    layer = Layer(vec(1, 2), 3.0)
    vector, unflatten = flatten(layer)
    made = unflatten(vector)
    vector[:] = 0
    same([layer, made], [Layer(vec(1, 2), 3.0)] * 2)


def test_dtypes_and_shapes_come_back():
    given = [np.asfortranarray(np.arange(4, dtype=np.float32).reshape(2, 2)), 1 + 2j]
    vector, unflatten = flatten(given)
    same((vector, unflatten(vector)), (vec(0, 1, 2, 3, 1, 2), given))


def test_what_is_held_twice_is_there_once():
    w = vec(1, 2)
    vector, unflatten = flatten({"in": w, "out": w})
    made = unflatten(vector)
    assert vector.size == 2 and made["in"] is made["out"]


def test_a_gradient_flattens_to_the_same_places():
    vector, unflatten = flatten(parameters())
    expected = vec(12.5, 6, 8, 7, 0)
    same(flatten(grad(loss)(parameters()))[0], expected)
    same(grad(lambda v: loss(unflatten(v)))(vector), expected)


def test_second_derivatives_through_unflatten():
    vector, unflatten = flatten(Body(2.0, vec(3)))
    same(hessian(lambda v: unflatten(v).energy(), vector), np.array([[0.0, 3], [3, 2]]))


def test_a_vector_of_another_length_is_refused():
    with pytest.raises(ArgumentError, match=r"shape \(5,\), not \(4,\)"):
        flatten(parameters())[1](np.zeros(4))
