"""Any structure of parameters as one vector, and back, for optimisers."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from enzpy.data import kinds, structures
from enzpy.errors import ArgumentError

T = TypeVar("T")


class Piece(NamedTuple):
    """Where a float or an array is in the vector. A scalar has no `shape`."""

    start: int
    shape: tuple[int, ...] | None
    cls: Any  # of a scalar, or of an array's elements


def flatten(x: T) -> tuple[np.ndarray, Callable[[Any], T]]:
    """The floats of `x` as a new float64 vector, and a function from such a vector to an `x`.

    A gradient by `x` flattens to the same places. A complex number takes two. What holds no
    floats is kept, and what `x` holds twice is there once.
    """
    parts: list[np.ndarray] = [np.zeros(0)]
    pieces: dict[int, tuple[Piece, Any]] = {}
    size = 0

    def piece(leaf: Any, _: Any = None) -> Any:
        nonlocal size
        if structures.is_structured(leaf):
            names = leaf.dtype.names
            return _Fields(np.array(leaf), tuple(piece(np.asarray(leaf)[name]) for name in names))
        is_array: bool = isinstance(leaf, np.ndarray)
        if (
            not isinstance(leaf, np.ndarray | float | complex | np.inexact)
            or np.result_type(leaf).kind not in "fc"
        ):
            return leaf
        if not is_array or id(leaf) not in pieces:
            made = (
                Piece(size, np.shape(leaf), np.result_type(leaf).type)
                if is_array
                else Piece(size, None, type(leaf))
            )
            parts.append(
                np.array(leaf, complex if np.iscomplexobj(leaf) else float, order="C")
                .reshape(-1)
                .view(float)
            )
            pieces[id(leaf)], size = (made, leaf), size + parts[-1].size
        return pieces[id(leaf)][0]

    template = structures.Structure(x).mapped(piece)

    def unflatten(vector: Any) -> Any:
        vector, made = np.asarray(vector, float), dict[int, Any]()
        if vector.shape != (size,):
            raise ArgumentError(f"the vector must have shape ({size},), not {vector.shape}")

        def value(leaf: Any, _: Any = None) -> Any:
            if type(leaf) is _Fields:
                record = leaf.model.copy()
                for name, part in zip(record.dtype.names, leaf.parts, strict=True):
                    record[name] = value(part)
                return record
            if type(leaf) is Piece and id(leaf) not in made:
                made[id(leaf)] = cut(vector, *leaf)
            return made.get(id(leaf), leaf)

        return structures.Structure(template, atoms=(Piece, _Fields)).mapped(value)

    is_a_tree = _is_a_tree(x)
    options = {"kind": "unflatten", "size": size, "is_a_tree": is_a_tree}
    return np.concatenate(parts), kinds.with_recipe(unflatten, options, template)


class _Fields(NamedTuple):
    model: Any
    parts: tuple[Any, ...]


def cut(vector: Any, start: int, shape: tuple[int, ...] | None, cls: Any) -> Any:
    """enzpy compiles this too, for a function that calls `unflatten` itself."""
    count = 1 if shape is None else math.prod(shape)
    if issubclass(cls, complex | np.complexfloating):
        pairs = vector[start : start + 2 * count]
        numbers = pairs[::2] + 1j * pairs[1::2]
    else:
        numbers = vector[start : start + count]
    return cls(numbers[0]) if shape is None else numbers.reshape(shape).astype(cls)


def _is_a_tree(x: Any) -> bool:
    pending, seen = [x], dict[int, Any]()
    for node in pending:
        parts = structures.parts_of(node)
        if isinstance(node, np.ndarray) or (parts is not None and not isinstance(node, tuple)):
            if id(node) in seen:
                return False
            seen[id(node)] = node
        pending += [part for _, part in parts or ()]
    return True
