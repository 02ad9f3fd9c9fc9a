"""Small structures and functions of them, and a comparison that minds their types."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.testing import assert_allclose


def vec(*numbers):
    return np.array(numbers, float)


@dataclass
class Layer:
    w: np.ndarray
    b: float

    def __call__(self, x):
        return np.sum(self.w * x * x) + self.b * self.b


@dataclass(frozen=True)
class Spring:
    k: float
    rest: float


class Point(NamedTuple):
    x: float
    y: float


class Body:
    def __init__(self, mass, velocity, name="body"):
        self.mass, self.velocity, self.name = mass, velocity, name

    def energy(self, scale=1.0):
        return 0.5 * scale * self.mass * np.sum(self.velocity**2)

    def push(self, force):
        self.velocity += force / self.mass


class Slotted:
    __slots__ = ("a", "b")

    def __init__(self, a, b):
        self.a, self.b = a, b


def power(x, n):
    return 1.0 if n == 0 else x * power(x, n - 1)


def sum_of_powers(x, n):
    """x + x**2 + ... + x**n, through a list that grows."""
    terms = [x]
    while len(terms) < n:
        terms.append(terms[-1] * x)
    return sum(terms)


def same(got, expected):
    if isinstance(expected, float | complex | np.ndarray | np.inexact):
        assert isinstance(got, np.ndarray) == isinstance(expected, np.ndarray)
        assert_allclose(got, expected, rtol=1e-12, atol=1e-14, strict=True)
        return
    assert type(got) is type(expected)
    if isinstance(expected, dict):
        assert list(got) == list(expected)
        same(list(got.values()), list(expected.values()))
    elif isinstance(expected, tuple | list):
        for pair in zip(got, expected, strict=True):
            same(*pair)
    elif isinstance(expected, Slotted):
        same((got.a, got.b), (expected.a, expected.b))
    elif hasattr(expected, "__dict__"):
        same(vars(got), vars(expected))
    else:
        assert got == expected
