"""Whole-array NumPy, mixed with loops."""
