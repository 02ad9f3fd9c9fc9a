"""Scalars, element access, control flow, calls and in-place writes.

`pitfalls_*` holds the kinds of program on which AD tools are known to go silently wrong.
"""
