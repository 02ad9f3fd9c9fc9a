"""`autodiff` with shadows of structures, and functions that change their arguments."""

import numpy as np
import pytest

from enzpy import (
    Active,
    ArgumentError,
    BatchDuplicated,
    Const,
    Duplicated,
    Forward,
    MixedDuplicated,
    Reverse,
    ReverseSplitWithPrimal,
    UnsupportedError,
    autodiff,
    autodiff_thunk,
    grad,
    make_zero,
)
from tests.objects.common import Body, Layer, Spring, same, vec


def product(p):
    return np.sum(p["u"] * p["v"])


def test_gradients_are_added_to_a_dict_of_arrays():
    dp = {"u": vec(10, 10), "v": vec(0, 0)}
    held = dp["u"]
    autodiff(Reverse, product, Duplicated({"u": vec(1, 2), "v": vec(3, 4)}, dp))
    same(dp, {"u": vec(13, 14), "v": vec(1, 2)})
    assert dp["u"] is held


def test_a_float_in_a_mutable_object_is_updated_in_place():
    body = Body(2.0, vec(3, 4))
    shadow = make_zero(body)
    for _ in range(2):
        autodiff(Reverse, Body.energy, Duplicated(body, shadow))
    same(shadow, Body(25.0, vec(12, 16)))


def stretched(p):
    return p[0].k * np.sum((p[1] - p[0].rest) ** 2)


def test_frozen_floats_need_mixed_duplicated():
    p = Spring(2.0, 1.0), vec(2, 4)
    mixed = MixedDuplicated(p, make_zero(p))
    autodiff(Reverse, stretched, mixed)
    same(mixed.dval, (Spring(10.0, -16.0), vec(4, 12)))
    with pytest.raises(ArgumentError, match="MixedDuplicated"):
        autodiff(Reverse, stretched, Duplicated(p, make_zero(p)))


def test_a_frozen_dataclass_may_be_active():
    found = autodiff(Reverse, lambda s: s.k * s.rest**2, Active(Spring(2.0, 3.0)))
    same(found, ((Spring(9.0, 12.0),),))


def test_a_batch():
    p, shadows = {"u": vec(1, 2), "v": vec(3, 4)}, [{"u": vec(0, 0), "v": vec(0, 0)} for _ in "ab"]
    autodiff(Reverse, product, BatchDuplicated(p, tuple(shadows)), seed=(1.0, -2.0))
    same(shadows, [{"u": vec(3, 4), "v": vec(1, 2)}, {"u": vec(-6, -8), "v": vec(-2, -4)}])


def test_an_array_that_a_method_writes():
    body, shadow = Body(2.0, vec(1, 1)), Body(0.0, vec(1, 3))
    found = autodiff(Reverse, Body.push, Duplicated(body, shadow), Active(8.0))
    same((found, body, shadow), (((None, 2.0),), Body(2.0, vec(5, 5)), Body(-8.0, vec(1, 3))))


def rescale(layer, a):
    layer.b = layer.b * a


def test_a_float_that_is_replaced():
    layer, shadow = Layer(vec(1), 3.0), Layer(vec(0), 10.0)
    found = autodiff(Reverse, rescale, Duplicated(layer, shadow), Active(2.0))
    same((found, layer, shadow), (((None, 30.0),), Layer(vec(1), 6.0), Layer(vec(0), 20.0)))
    layer, shadow = Layer(vec(1), 3.0), Layer(vec(0), 10.0)
    autodiff(Forward, rescale, Duplicated(layer, shadow), Duplicated(2.0, 1.0))
    same((layer, shadow), (Layer(vec(1), 6.0), Layer(vec(0), 23.0)))


def test_constant_arguments_end_as_python_leaves_them():
    def f(a, log, counts):
        log.append(a * a)
        counts["calls"] += 1
        return log[-1]

    log, counts = [0.5], {"calls": 4}
    found = autodiff(Reverse, f, Active(3.0), Const(log), Const(counts))
    same((found, log, counts), (((6.0, None, None),), [0.5, 9.0], {"calls": 5}))


def rebind(layer):
    layer.w = layer.w * layer.b
    return np.sum(layer.w)


def extend(items):
    items.append(items[0] * items[0])
    return np.sum(items[-1])


@pytest.mark.parametrize(
    ("f", "make", "expected"),
    [
        (rebind, lambda: Layer(vec(1, 2), 3.0), Layer(vec(3, 3), 3.0)),
        (extend, lambda: [vec(1, 2)], [vec(2, 4)]),
    ],
)
def test_a_change_of_structure_is_for_grad_which_leaves_the_argument(f, make, expected):
    argument = make()
    with pytest.raises(UnsupportedError, match="`grad`"):
        autodiff(Reverse, f, Duplicated(argument, make_zero(argument)))
    same((grad(f)(argument), argument), (expected, make()))


def test_split_mode_survives_a_change_between_the_passes():
    forward, reverse = autodiff_thunk(ReverseSplitWithPrimal, Body.energy, Active, Duplicated)
    body = Body(2.0, vec(3, 4))
    given = Duplicated(body, make_zero(body))
    tape, value, _ = forward(given)
    body.mass, body.velocity[:] = 100.0, 0.0
    reverse(given, 2.0, tape)
    same((value, given.dval), (25.0, Body(25.0, vec(12, 16))))


@pytest.mark.parametrize(
    "shadow", [{"u": vec(0, 0)}, {"u": vec(0, 0), "v": vec(0)}, [vec(0, 0), vec(0, 0)]]
)
def test_a_shadow_of_another_structure_is_refused(shadow):
    with pytest.raises(ArgumentError, match="shadow"):
        autodiff(Reverse, product, Duplicated({"u": vec(1, 2), "v": vec(3, 4)}, shadow))
