"""The parts of array functions that are ordinary Python. enzpy compiles them at their call sites.

They take arrays whose ranks and lengths have been checked, and cannot call one another.
"""
