"""Differentiation: from a function to one that also computes its derivative."""
