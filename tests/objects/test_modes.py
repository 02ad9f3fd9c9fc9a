"""Jacobians, second derivatives and directional derivatives of structures."""

import numpy as np
import pytest

from enzpy import ArgumentError, Forward, Reverse, hessian, hvp, jacobian, jvp, vjp
from tests.objects.common import Layer, Spring, same, vec

AT = Layer(vec(1, 2), 3.0)


def outputs(layer):
    return {"scaled": layer.w * layer.b, "spring": Spring(np.sum(layer.w**2), layer.b**2)}


VALUE = {"scaled": vec(3, 6), "spring": Spring(5.0, 9.0)}


def cubic(layer):
    return layer.b * np.sum(layer.w**2) + layer.b**3


def powers(a, n):
    found = [a]
    for _ in range(n - 1):
        found.append(found[-1] * a)
    return found


def test_jvp():
    found = jvp(outputs, (AT,), (Layer(vec(1, -1), 2.0),))
    same(found, (VALUE, {"scaled": vec(5, 1), "spring": Spring(-2.0, 12.0)}))


def test_vjp():
    value, pullback = vjp(outputs, AT)
    same(value, VALUE)
    same(pullback({"scaled": vec(1, 10), "spring": Spring(0.0, 0.0)}), (Layer(vec(3, 30), 21.0),))
    same(pullback({"spring": Spring(1.0, 2.0), "scaled": vec(0, 0)}), (Layer(vec(2, 4), 12.0),))
    with pytest.raises(ArgumentError, match="'spring' of the seed must be a Spring"):
        pullback({"scaled": vec(1, 1), "spring": 1.0})


def test_a_result_whose_length_is_known_at_run_time():
    same(jvp(powers, (2.0, 3), (1.0, None)), ([2.0, 4.0, 8.0], [1.0, 4.0, 12.0]))
    _, pullback = vjp(powers, 2.0, 4)
    same(pullback([1.0, 0.0, 0.0, 1.0]), (33.0, None))
    with pytest.raises(ArgumentError, match="shape of the result"):
        pullback([1.0, 0.0])


@pytest.mark.parametrize("mode", [Forward, Reverse], ids=repr)
def test_jacobian_by_a_structure(mode):
    (found,) = jacobian(mode, lambda layer: layer.w * layer.b, AT)
    same(found, Layer(3 * np.eye(2), vec(1, 2)))


@pytest.mark.parametrize("mode", [Forward, Reverse], ids=repr)
def test_jacobian_of_a_structure(mode):
    (found,) = jacobian(mode, lambda w: outputs(Layer(w, 3.0)), vec(1, 2))
    same(found, {"scaled": 3 * np.eye(2), "spring": Spring(vec(2, 4), vec(0, 0))})


def test_hvp():
    same(hvp(cubic, AT, Layer(vec(1, -1), 2.0)), Layer(vec(10, 2), 34.0))


def test_hessian():
    found = hessian(cubic, AT)
    same((found.w.w, found.w.b, found.b.w), (6 * np.eye(2), vec(2, 4), vec(2, 4)))
    assert type(found) is type(found.w) is Layer and found.b.b == 18
