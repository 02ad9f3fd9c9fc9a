"""Recursion whose depth is known only at run time."""

import math

import numpy as np
import pytest

from enzpy import grad, hvp, jvp, value_and_grad
from tests.objects.common import power, same, vec


def product(x, low, high):
    if high - low == 1:
        return x[low]
    middle = (low + high) // 2
    return product(x, low, middle) * product(x, middle, high)


def by_sine(x, n):
    return x if n == 0 else by_square(math.sin(x), n - 1)


def by_square(x, n):
    return x if n == 0 else by_sine(x * x, n - 1)


def total(tree):
    return tree["value"] * (1 + sum(total(child) for child in tree["children"]))


@pytest.mark.parametrize("n", [0, 1, 7, 300])
def test_any_depth(n):
    x = 1.01
    same(value_and_grad(power)(x, n), (x**n, n * x ** (n - 1)))


def test_other_modes():
    same(jvp(power, (2.0, 5), (1.0, None)), (32.0, 80.0))
    same(hvp(power, 2.0, 1.0, 5), 160.0)


def test_two_calls():
    x = vec(1, 2, 3, 4, 5)
    same(grad(product)(x, 0, 5), np.prod(x) / x)


def test_two_functions_that_call_each_other():
    same(grad(by_sine)(0.5, 3), math.cos(math.sin(0.5) ** 2) * math.sin(1.0))


def test_over_a_tree():
    def tree(value, *children):
        return {"value": value, "children": list(children)}

    found = grad(total)(tree(2.0, tree(3.0, tree(4.0)), tree(5.0)))
    same(found, tree(21.0, tree(10.0, tree(6.0)), tree(2.0)))


def test_endless_recursion_raises_and_leaves_the_function_usable(compiled):
    slope = grad(power)
    with pytest.raises(RecursionError):
        slope(1.0, -1)
    same(slope(2.0, 3), 12.0)
