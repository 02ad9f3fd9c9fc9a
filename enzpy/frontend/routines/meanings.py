"""The table of what enzpy's own functions mean, and what those meanings share."""

from collections.abc import Callable

import numpy as np

from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import instances
from enzpy.frontend.routines.nested import Inner, conformed
from enzpy.frontend.routines.regions import Leaf, floats_in
from enzpy.ir.nodes import const
from enzpy.library.registry import call
from enzpy.library.values import (
    NONE,
    Array,
    Method,
    Raises,
    Refusal,
    Scalar,
    Static,
    Symbol,
    Tuple,
    found_in,
    literal,
)
from enzpy.marks.annotations import Mode

Meaning = Callable[..., Symbol]
MEANINGS: dict[str, Meaning] = {}  # by name, as the functions themselves are in a higher layer
_ONE = literal(1.0)


def means(*names: str) -> Callable[[Meaning], Meaning]:
    def register(meaning: Meaning) -> Meaning:
        MEANINGS.update(dict.fromkeys(names, meaning))
        return meaning

    return register


class Transformed(Method):
    """A function that enzpy has made of the user's. It takes what their objects hold."""


def as_function(name: str, body: Meaning) -> Method:
    return Transformed(NONE, lambda c, _, /, *a, **keywords: body(c, *a, **keywords), f"`{name}`")


def mode_of(given: Symbol, default: Mode | None = None) -> Mode:
    mode = given.object if isinstance(given, Static) and isinstance(given.object, Mode) else default
    if mode is None or mode.split or mode.holomorphic:
        raise Refusal(
            "this mode is not supported inside a differentiated function",
            "Use Forward or Reverse, with or without the primal.",
        )
    return mode


def require_floats(value: Symbol) -> None:
    if any(map(instances.imitated, found_in(value, Symbol))):
        raise Refusal(
            "a nested derivative by a sparse matrix or a deque is not supported",
            "Differentiate by an array, and build it from that in the inner function.",
        )
    if not floats_in(value):
        raise Raises(TypeError, f"cannot differentiate by {value.describe()}: pass a float")


def zero_like(c: Lowering, leaf: Leaf) -> Symbol:
    if isinstance(leaf, Scalar):
        return Scalar(const(0, leaf.type), leaf.weak)
    zeros: Symbol = call(c, np.zeros_like, leaf)
    return zeros


def unit_seeds(c: Lowering, inner: Inner, has_aux: bool = False) -> list[Leaf | None]:
    value, rest = inner.value, 0
    if has_aux:
        if not isinstance(value, Tuple) or len(value.items) != 2:
            raise Raises(TypeError, "with has_aux, the function must return (value, aux)")
        rest = len(floats_in(value.items[1]))
        value = value.items[0]
    element = value.element if isinstance(value, Array) else getattr(value, "type", None)
    if element is None or element.is_complex or getattr(value, "rank", 0):
        raise Raises(TypeError, f"a gradient needs a real scalar result, not {value.describe()}")
    return [*conformed(c, value, _ONE, "the seed"), *[None] * rest]
