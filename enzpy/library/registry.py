"""The table of library functions. Each takes a `Context`, then its Python arguments."""

from collections.abc import Callable
from typing import Any, TypeVar

from enzpy.library.values import Context, Symbol

F = TypeVar("F", bound=Callable[..., Symbol])

FUNCTIONS: dict[Any, Callable[..., Symbol]] = {}
ARRAY_METHODS: dict[str, Callable[..., Symbol]] = {}


def implements(*functions: Any, method: str = "") -> Callable[[F], F]:
    """Register a meaning. None stands for a function that this Python does not have."""

    def register(meaning: F) -> F:
        FUNCTIONS.update({function: meaning for function in functions if function is not None})
        if method:
            ARRAY_METHODS[method] = meaning
        return meaning

    return register


def composite(function: Callable[..., Any]) -> Callable[..., Symbol]:
    """A meaning that is written as ordinary Python, which enzpy compiles."""

    def meaning(c: Context, *args: Symbol) -> Symbol:
        return c.inline(function, *args)

    return meaning
