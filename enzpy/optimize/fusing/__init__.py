"""Joins the loops of whole-array operations, so that their temporary arrays shrink or vanish."""

from enzpy.ir.nodes import Function
from enzpy.ir.traverse import walk
from enzpy.optimize.copies import propagate_copies
from enzpy.optimize.dead_code import remove_dead_code
from enzpy.optimize.fusing.inlining import inline_cheap_arrays
from enzpy.optimize.fusing.renaming import rename_overwritten
from enzpy.optimize.fusing.repeats import share_repeats
from enzpy.optimize.fusing.sinking import sink_producers
from enzpy.optimize.invariants import hoist_invariants
from enzpy.optimize.simplify import simplify
from enzpy.optimize.small_arrays import scalarise_small_arrays

_MOST_ROUNDS = 8


def _tidy(function: Function) -> None:
    scalarise_small_arrays(function)
    propagate_copies(function)
    simplify(function, memory=False)
    hoist_invariants(function)
    simplify(function, memory=False)
    remove_dead_code(function)


def fuse_arrays(function: Function) -> None:
    if not any("array" in op.attrs for op in walk(function.body.ops)):
        return
    _tidy(function)
    rename_overwritten(function)
    share_repeats(function)
    for _ in range(_MOST_ROUNDS):
        # Only once nothing sinks is it known what each array costs to compute again.
        if not (sink_producers(function) or inline_cheap_arrays(function)):
            return
        _tidy(function)
