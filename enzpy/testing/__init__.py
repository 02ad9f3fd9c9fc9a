"""Helpers for checking a function's derivatives and for measuring its tape."""

from enzpy.testing.checking import check_gradient
from enzpy.testing.tape import tape_bytes

__all__ = ["check_gradient", "tape_bytes"]
