"""Bound methods, callable objects and closures as the function, and changes to their classes."""

from functools import partial

import numpy as np

from enzpy import Active, Reverse, autodiff, grad, hessian, jvp
from tests.objects.common import Body, Layer, same, vec


def test_a_bound_method_reads_its_object_at_each_call():
    body = Body(2.0, vec(3, 4))
    slope = grad(body.energy)
    same(slope(1.0), 25.0)
    body.mass, body.velocity = 4.0, vec(1, 1, 1)
    same(slope(1.0), 6.0)
    same(grad(Body(1.0, vec(2)).energy)(1.0), 2.0)


def test_a_callable_object():
    layer = Layer(vec(3, 4), 1.0)
    same(grad(layer)(vec(1, 2)), vec(6, 16))
    same(jvp(layer, (vec(1, 2),), (vec(1, 0),)), (20.0, 6.0))
    same(hessian(layer, vec(1, 2)), np.diag([6.0, 8.0]))


def test_a_partial_of_a_method():
    same(grad(partial(Body.energy, scale=4.0))(Body(1.0, vec(2))), Body(8.0, vec(8), None))


def test_a_method_that_changes_its_object():
    class Meter:
        calls = 0

        def measure(self, a):
            self.calls += 1
            return self.calls * a * a

    meter = Meter()
    found = [autodiff(Reverse, meter.measure, Active(3.0))[0][0] for _ in range(3)]
    same((found, meter.calls), ([6.0, 12.0, 18.0], 3))


def test_a_closure_that_is_made_inside():
    def f(a):
        total = 0.0

        def add(x):
            nonlocal total
            total += a * x

        add(a)
        add(3.0)
        return total

    same(grad(f)(2.0), 7.0)


def test_a_redefined_method_is_noticed():
    class Base:
        def shape(self, a):
            return a * a

    class Model(Base):
        def loss(self, a):
            return self.shape(a)

    model = Model()
    slope = grad(model.loss)
    same([slope(2.0), slope(2.0)], [4.0, 4.0])
    Base.shape = lambda self, a: a**3
    same(slope(2.0), 12.0)
    Model.shape = lambda self, a: 5 * a
    same(slope(2.0), 5.0)
    model.shape = lambda a: 7 * a
    same(slope(2.0), 7.0)
    del model.shape, Model.shape
    same(slope(2.0), 12.0)


def test_a_redefined_constructor_is_noticed():
    class Holder:
        def __init__(self, a):
            self.a = a

    def doubling(self, a):
        self.a = 2 * a

    slope = grad(lambda a: Holder(a).a ** 2)
    same(slope(3.0), 6.0)
    Holder.__init__ = doubling
    same(slope(3.0), 24.0)


def test_the_class_of_an_argument_picks_the_method():
    class Heavy(Body):
        def energy(self, scale=1.0):
            return 3 * super().energy(scale)

    slope = grad(lambda a, body: body.energy(a))
    same([slope(1.0, cls(2.0, vec(1))) for cls in (Body, Heavy, Body)], [1.0, 3.0, 1.0])
