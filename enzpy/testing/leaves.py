"""Structures as flat lists of leaves, and leaves as vectors of real numbers."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np


def leaves_of(value: Any) -> list[Any]:
    if isinstance(value, tuple | list):
        return [leaf for item in value for leaf in leaves_of(item)]
    return [value]


def paths_of(value: Any) -> list[tuple[int, ...]]:
    if isinstance(value, tuple | list):
        return [(index, *path) for index, item in enumerate(value) for path in paths_of(item)]
    return [()]


def filled(structure: Any, leaves: Iterable[Any]) -> Any:
    def fill(value: Any, remaining: Iterator[Any]) -> Any:
        if not isinstance(value, tuple | list):
            return next(remaining)
        items = [fill(item, remaining) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)

    return fill(structure, iter(leaves))


def is_inexact(leaf: Any) -> bool:
    if isinstance(leaf, np.ndarray):
        return leaf.dtype.kind in "fc"
    return isinstance(leaf, float | complex | np.inexact)


def like(leaf: Any, numbers: Any) -> Any:
    """A new array or scalar of `leaf`'s type and shape."""
    if not isinstance(leaf, np.ndarray):
        return type(leaf)(numbers)
    made = np.empty(leaf.shape, leaf.dtype, "F" if np.isfortran(leaf) else "C")
    made[...] = numbers
    return made


def random_like(leaf: Any, rng: np.random.Generator, signed: bool) -> Any:
    """Numbers of about 1, none of them so small as to hide an error."""
    shape = (2, *np.shape(leaf))
    real, imaginary = rng.uniform(0.5, 1.5, shape) * (rng.choice([-1, 1], shape) if signed else 1)
    return real + 1j * imaginary if np.iscomplexobj(leaf) else real


def products(weights: Any, values: Any) -> np.ndarray:
    """The terms of an inner product, in which a complex number counts as two real ones."""
    weights, values = np.ravel(weights), np.ravel(values)
    if np.iscomplexobj(weights):
        weights, values = (np.concatenate([a.real, a.imag]) for a in (weights, values))
    return np.where(weights == 0, 0.0, weights * values.astype(float))
