"""Runs a draft in plain Python, to tell whether it makes a good test."""

import ast
import copy
from dataclasses import replace

import numpy as np

from ..dual import Discard
from ..oracle import consult, run_plain, run_with, watched

BODY_LINES = range(15, 41)
MOST_STEPS = 3000
LEAST_RUN, LEAST_RUN_BEFORE_A_RETURN = 0.75, 0.4  # shares of the lines of `f`
LEAST_MARGIN, LARGEST_VALUE, LARGEST_SCALE = 1e-4, 50, 1000

# The generator does not track lengths, so a draft may index, divide by or reduce an empty list.
_FROM_AN_EMPTY_LIST = (IndexError, ValueError, Discard)


def _body_lines(program):
    main = ast.parse(program.source).body[-1]
    return range(main.lineno + 1, main.end_lineno + 1)


def is_sound(program):
    """It is small, most of it runs, it raises nothing, and it keeps clear of ties and kinks."""
    lines = _body_lines(program)
    if len(lines) not in BODY_LINES:
        return False
    try:
        with watched(MOST_STEPS) as visited:
            if run_plain(program).error is IndexError:
                return False
        reference = consult(program)
    except _FROM_AN_EMPTY_LIST:
        return False
    assert reference.plain.error is None, f"{reference.plain.error} in\n{program}"
    share = LEAST_RUN if lines[-1] in visited else LEAST_RUN_BEFORE_A_RETURN
    return (
        len(visited.intersection(lines)) >= share * len(lines)
        and reference.margin > LEAST_MARGIN
        and reference.scale < LARGEST_SCALE
        and np.abs(reference.plain.outputs(reference.sizes)).max() < LARGEST_VALUE
    )


def _copied(node):
    return ast.Call(ast.Name("deepcopy", ast.Load()), [node], [])


def _without_sharing(source):
    """The source, with a copy made of all that is assigned or appended."""
    tree = ast.parse(source)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Assign) and not isinstance(node.value, ast.GeneratorExp):
            node.value = _copied(node.value)
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "append":
            node.args = [_copied(node.args[0])]
    return ast.unparse(tree)


def sharing_matters(program):
    """Whether a compiler that copied objects would get a wrong value, and raise nothing."""
    unshared = replace(program, source=_without_sharing(program.source))
    try:
        found = run_with(unshared, {"deepcopy": copy.deepcopy}, program.fresh_memory())
    except _FROM_AN_EMPTY_LIST:
        return False
    blocks = program.float_blocks()
    return not found.error and not np.allclose(
        found.outputs(blocks), run_plain(program).outputs(blocks)
    )
