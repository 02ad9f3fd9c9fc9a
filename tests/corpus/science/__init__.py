"""Linear algebra, transforms, special functions and sparse matrices."""
