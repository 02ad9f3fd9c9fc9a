"""Whole-array NumPy, by topic. Importing it fills the registry."""

# ruff: noqa: F401
from enzpy.library.arrays import (
    attributes,
    diagonals,
    einsum,
    elementwise,
    joining,
    norms,
    padding,
    pointwise,
    positions,
    products,
    putting,
    ranges,
    rearranging,
    reductions,
    repeating,
    reshaping,
    splitting,
    taking,
    ufunc_methods,
    vectors,
)
