"""Removes the operations that only say what a derivative is, once none is left to take."""

from enzpy.ir.nodes import Function, Value
from enzpy.ir.traverse import substitute_in, walk


def drop_markers(function: Function) -> None:
    same: dict[Value, Value] = {}
    for op in walk(function.body.ops):
        if op.code in ("stop", "graft", "sloped", "barred"):
            same[op.result] = same.get(op.args[0], op.args[0])
    substitute_in(function.body, same)
