"""Whole-array NumPy, by topic. Importing it fills the registry."""

# ruff: noqa: F401
from enzpy.library.arrays import (
    attributes,
    einsum,
    elementwise,
    norms,
    pointwise,
    products,
    reductions,
    reshaping,
    ufunc_methods,
    vectors,
)
