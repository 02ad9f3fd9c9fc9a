"""Containers, classes, closures, recursion and complex numbers."""
