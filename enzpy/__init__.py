"""Enzyme for Python: derivatives of unmodified Python, NumPy and numba code."""
