"""The tables of what takes lists and objects as themselves."""

from collections.abc import Callable
from typing import Any, TypeVar

from enzpy.library.registry import FUNCTIONS, TAKE_OBJECTS, Meaning
from enzpy.library.values import Static

F = TypeVar("F", bound=Meaning)
METHODS: dict[tuple[str, str], Meaning] = {}  # by the kind of the receiver, and the name


def intrinsic(*functions: Any) -> Callable[[F], F]:
    """Register a meaning, in place of any that the library has."""

    def register(meaning: F) -> F:
        FUNCTIONS.update(dict.fromkeys(functions, meaning))
        TAKE_OBJECTS.add(meaning)
        return meaning

    return register


def method_of(*kinds: str) -> Callable[[str], Callable[[F], F]]:
    def named(name: str) -> Callable[[F], F]:
        def register(meaning: F) -> F:
            METHODS.update({(kind, name): meaning for kind in kinds})
            TAKE_OBJECTS.add(meaning)
            return meaning

        return register

    return named


def compiled(function: Callable[..., Any]) -> Meaning:
    """A meaning that is written as ordinary Python."""
    return lambda c, *args, **keywords: c.invoke(Static(function), *args, **keywords)
