"""SciPy's sparse matrices."""
