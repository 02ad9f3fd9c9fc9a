"""The code for a long list of like items does not depend on its length."""

import numpy as np
import pytest

import enzpy
from enzpy import Duplicated, Reverse, autodiff, grad, make_zero
from tests.objects.common import Layer, same, vec


def squares(arrays):
    total = 0.0
    for each in arrays:
        total += np.sum(each * each)
    return total


def ragged(count):
    return [np.full(1 + n % 3, float(n)) for n in range(count)]


def text_for(count):
    arrays = ragged(count)
    return enzpy.source(Reverse, squares, Duplicated(arrays, make_zero(arrays)))


def test_the_size_of_the_code_is_bounded():
    short, long, longest = map(text_for, (10, 100, 10_000))
    assert long == longest
    assert max(short.count("\n"), long.count("\n")) < 400


@pytest.mark.parametrize("count", [0, 10, 16, 17])
def test_on_both_sides_of_the_threshold(count):
    arrays = [*ragged(count)]
    same(grad(lambda a, x: a * squares(x), 0)(1.0, arrays), float(squares(arrays)))
    if count:
        same(grad(squares)(arrays), [2 * each for each in arrays])


def test_ten_thousand_arrays(compiled):
    arrays = ragged(10_000)
    found = grad(squares)(arrays)
    assert type(found) is list and list(map(len, found)) == list(map(len, arrays))
    same(np.concatenate(found), 2 * np.concatenate(arrays))


def test_objects_picked_at_run_time():
    layers = [Layer(vec(n, 1), float(n)) for n in range(30)]
    found = grad(lambda layers, picks: sum(layers[n](2.0) for n in picks))(layers, np.r_[3, 29, 3])
    counts = np.bincount([3, 29, 3])
    same(found, [Layer(vec(4, 4) * c, 2.0 * n * c) for n, c in enumerate(counts)])


def test_writes_reach_the_items_and_their_shadows():
    def square(layers):
        for layer in layers:
            layer.w *= layer.w
            layer.b = layer.b * layer.b

    layers = [Layer(vec(n), n + 0.5) for n in range(20)]
    shadows = [Layer(vec(1), 3.0) for _ in layers]
    autodiff(Reverse, square, Duplicated(layers, shadows))
    same(layers, [Layer(vec(n * n), (n + 0.5) ** 2) for n in range(20)])
    same(shadows, [Layer(vec(2 * n), 6 * (n + 0.5)) for n in range(20)])
