"""The name and the signature of a function that a bridge makes."""

from typing import Any

from enzpy.data import kinds


def name_of(f: Any) -> str:
    return getattr(kinds.python_function(f) or kinds.named_function(f), "__name__", "f")


def named_after(f: Any, maker: str, made: Any) -> Any:
    """`made` takes the parameters that `f` does."""
    made.__name__ = made.__qualname__ = f"{maker}({name_of(f)})"
    made.__wrapped__ = kinds.python_function(f) or f
    return made
