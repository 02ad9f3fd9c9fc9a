"""Answers the library's questions about which values derivatives reach."""

from collections.abc import Sequence

from enzpy.analysis.aliases import Aliases
from enzpy.derive.activity import Activity
from enzpy.interface import Input
from enzpy.ir.nodes import FALSE, TRUE, Function
from enzpy.ir.traverse import substitute_in, walk
from enzpy.optimize.dead_code import remove_dead_code


def settle_variation(function: Function, inputs: Sequence[Input]) -> None:
    questions = [op for op in walk(function.body.ops) if op.code == "varies"]
    if not questions:
        return
    active = [param for param, given in zip(function.params, inputs, strict=True) if given.active]
    activity = Activity(function, Aliases(function), active, [])
    answers = {op.result: TRUE if activity.is_varied(op.args[0]) else FALSE for op in questions}
    substitute_in(function.body, answers)
    remove_dead_code(function)
