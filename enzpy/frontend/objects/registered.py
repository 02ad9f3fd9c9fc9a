"""Importing this registers every meaning that takes objects."""

from enzpy.frontend.objects import builtins, classes, copying, ordering, outside, standard

__all__ = ["builtins", "classes", "copying", "ordering", "outside", "standard"]
