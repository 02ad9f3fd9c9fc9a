"""What Python's operators and library calls mean, as IR. Importing it fills the registry."""

from enzpy.library import sequences  # isort: skip
from enzpy.library import arrays, builtin, creation, cuda, math_module, messages, ufuncs
from enzpy.library.complexes import cmath_module, components

__all__ = [
    "arrays",
    "builtin",
    "cmath_module",
    "components",
    "creation",
    "cuda",
    "math_module",
    "messages",
    "sequences",
    "ufuncs",
]
