"""What is held twice, moved, or found by key gets its derivative in the right place."""

from collections import defaultdict
from functools import partial
from types import SimpleNamespace

import numba
import numpy as np
import pytest

import enzpy
from enzpy import Active, ArgumentError, Duplicated, Reverse, autodiff, grad, value_and_grad, vjp
from tests.objects.common import same, vec


class Reaction:
    def __init__(self, k, law):
        self.k, self.w = k, vec(3, 5)
        laws = {"method": self.linear, "closure": lambda c: self.k * c}
        self.rate = laws.get(law) or partial(weighed, self.w)

    def linear(self, c):
        return self.k * c


def weighed(w, c):
    return w[0] * c


def flux(model):
    return model.rate(2.0) * model.k


@pytest.mark.parametrize(
    "law, by_k, by_w", [("method", 8.0, 0), ("closure", 8.0, 0), ("partial", 6.0, 4)]
)
def test_a_function_that_an_argument_holds_may_lead_back_into_it(law, by_k, by_w):
    found = grad(flux)(Reaction(2.0, law))
    same((found.k, found.w), (by_k, vec(by_w, 0)))


def test_the_method_of_another_object_is_constant_in_the_same_code():
    ours, borrowing = Reaction(2.0, "method"), Reaction(2.0, "method")
    borrowing.rate = ours.rate
    assert [grad(flux)(x).k for x in (borrowing, ours, borrowing)] == [4.0, 8.0, 4.0]


def by_sign(x):
    found = {}
    for v in x:
        found["pos" if v > 0 else "neg"] = v * v
    return found


def test_the_seed_of_a_dict_that_is_filled_at_run_time_needs_its_keys():
    x, seed, turned = vec(-1, 2), {"neg": 0.0, "pos": 1.0}, {"pos": 1.0, "neg": 0.0}
    pullback = vjp(by_sign, x)[1]
    same(pullback(seed), (vec(0, 4),))
    with pytest.raises(ArgumentError, match="the result's keys"):
        pullback(turned)
    with pytest.raises(ArgumentError, match="the result's keys"):
        autodiff(enzpy.ReverseWithPrimal, by_sign, Duplicated(x, vec(0, 0)), seed=turned)
    with pytest.raises(ArgumentError, match="WithPrimal"):
        autodiff(Reverse, by_sign, Duplicated(x, vec(0, 0)), seed=seed)


def scale_and_reverse(bodies, k):
    for body in bodies:
        body.v *= k
    bodies.reverse()


def step_and_swap(state, k):
    state.old[0] = state.new[0] * k
    state.old, state.new = state.new, state.old


def test_an_object_that_is_changed_and_moved_takes_the_seed_of_its_new_place():
    bodies, seeds = ([SimpleNamespace(v=v) for v in vs] for vs in ((1.0, 2.0), (1.0, 10.0)))
    found = autodiff(Reverse, scale_and_reverse, Duplicated(bodies, seeds), Active(3.0))
    same((found, [x.v for x in seeds]), (((None, 12.0),), [30.0, 3.0]))
    state, seeds = SimpleNamespace(old=[1.0], new=[2.0]), SimpleNamespace(old=[10.0], new=[1.0])
    found = autodiff(Reverse, step_and_swap, Duplicated(state, seeds), Active(3.0))
    same((found, seeds.old, seeds.new), (((None, 2.0),), [0.0], [13.0]))


def test_a_shadow_that_repeats_a_row_gets_the_sum():
    shadow = [[0.0] * 2] * 2
    autodiff(Reverse, lambda m: m[0][0] * m[1][0], Duplicated([[1.0, 2.0], [3.0, 4.0]], shadow))
    assert shadow[0] == [4.0, 0.0]


def floats_only(x, items):
    return sum(x[i] * items[i] for i in range(len(x)) if isinstance(items[i], float))


def int_or_float(x):
    v = 1 if x > 0 else x
    return x * (2 if isinstance(v, int) else 3)


def test_an_int_that_has_met_floats_is_not_taken_for_one():
    same(grad(floats_only)(vec(1, 1), [3, 2.0]), vec(0, 2))
    with pytest.raises(enzpy.UnsupportedError, match=r"test_identity.py:\d+: the type of this"):
        grad(int_or_float)(1.0)


def ranked(x, labels):
    return sum(x * place * label for place, label in enumerate({int(v) for v in labels}))


@pytest.mark.parametrize("count, spread", [(3, 2), (4, 100), (30, 40), (200, 10**6)])
def test_a_set_of_integers_has_the_order_that_python_gives_it(count, spread):
    labels = np.random.default_rng(count).integers(-spread, spread, count)
    assert value_and_grad(ranked)(1.0, labels) == (ranked(1.0, labels),) * 2


class Periodic(list):
    def __getitem__(self, i):
        return list.__getitem__(self, i % len(self))


def test_other_containers_as_arguments():
    typed = numba.typed.Dict()
    typed["a"] = 2.0
    assert grad(lambda d: d["a"] ** 2)(typed)["a"] == 4.0
    table = defaultdict(float, a=3.0)
    same(grad(lambda d: d["a"] ** 2 + d["b"])(table), defaultdict(float, a=6.0))
    assert list(table) == ["a"]
    assert grad(lambda x, ring: x * float(ring[5]))(1.0, Periodic([1.0, 2.0])) == 2.0


@pytest.mark.parametrize("mode", [Reverse, enzpy.Forward])
def test_a_jacobian_through_a_list_that_grows(mode):
    found = enzpy.jacobian(mode, lambda p: np.array([v * p[0] for v in p]), vec(*range(1, 21)))
    expected = np.eye(20)
    expected[:, 0] += range(1, 21)
    same(found, (expected,))
