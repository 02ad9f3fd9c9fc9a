"""Shortens a failing program by greedily deleting parts while it fails in the same way."""

import ast
import builtins
import copy
from dataclasses import replace

import numpy as np

from .checks import first_failure
from .oracle import run_plain, watched
from .program import leaves_of

MAX_LINES_RUN = 300_000


def _places(tree):
    """Every statement but imports and returns, outer ones first, as (block, position)."""
    return [
        (block, position)
        for node in ast.walk(tree)
        for block in (getattr(node, "body", None), getattr(node, "orelse", None))
        if isinstance(block, list)
        for position, child in enumerate(block)
        if not isinstance(child, ast.Import | ast.ImportFrom | ast.Pass)
        and not (isinstance(child, ast.Return) and isinstance(node, ast.FunctionDef))
    ]


def _variants_without(tree, number):
    """The source without one statement, then with its body in its place."""
    for keep_body in (False, True):
        edited = copy.deepcopy(tree)
        block, position = _places(edited)[number]
        removed = block.pop(position)
        if keep_body and not isinstance(removed, ast.If | ast.For | ast.While):
            return
        block[position:position] = removed.body if keep_body else [] if block else [ast.Pass()]
        yield ast.unparse(edited) + "\n"


def _variants_with_fewer_terms(tree):
    """A returned sum keeps alive every variable in it, so its terms are deleted too."""

    def sums(root):
        returns = [node for node in ast.walk(root) if isinstance(node, ast.Return)]
        nodes = [node for statement in returns for node in ast.walk(statement)]
        return [n for n in nodes if isinstance(n, ast.BinOp) and isinstance(n.op, ast.Add)]

    for number in range(len(sums(tree))):
        for side in ("left", "right"):
            edited = copy.deepcopy(tree)
            node = sums(edited)[number]
            if not isinstance(getattr(node, side), ast.Constant):
                setattr(node, side, ast.Constant(0.0))
                yield ast.unparse(edited) + "\n"


def _operations(tree):
    return [n for n in ast.walk(tree) if isinstance(n, ast.BinOp | ast.Call | ast.IfExp)]


def _variants_with_an_operand(tree, number):
    """The source with one operation replaced by each of its operands."""
    node = _operations(tree)[number]
    if isinstance(node, ast.Call):
        operands = node.args
    elif isinstance(node, ast.BinOp):
        operands = [node.left, node.right]
    else:
        operands = [node.body, node.orelse]
    for operand in operands:
        # The memo makes the copy take the operand wherever it meets the operation.
        yield ast.unparse(copy.deepcopy(tree, {id(node): operand})) + "\n"


def _names_are_defined(source):
    """An undefined name in code that never runs would only change why enzpy objects."""
    nodes = list(ast.walk(ast.parse(source)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    defined = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    defined |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    defined |= {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    defined |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    return all(n.id in defined or hasattr(builtins, n.id) for n in names)


def _kinds(outcome):
    return [(isinstance(x, float), np.shape(x)) for x in leaves_of(outcome.result)]


def reduce(program, failure):
    """The shortest program found, and its failure."""
    original = run_plain(program)

    def adopt(source):
        nonlocal program, failure
        candidate = replace(program, source=source)
        try:
            if not _names_are_defined(source):
                return False
            with watched(MAX_LINES_RUN):  # a `while` loop may have lost its counter
                outcome = run_plain(candidate)
            if outcome.error is not original.error or _kinds(outcome) != _kinds(original):
                return False
            found = first_failure(candidate, [failure.variant])
        except Exception:  # the deletion left something that is not a valid test
            return False
        if found is None or found.symptom != failure.symptom:
            return False
        program, failure = candidate, found
        return True

    before = None
    while program.source != before:
        before, number = program.source, 0
        while number < len(_places(tree := ast.parse(program.source))):
            if not any(map(adopt, _variants_without(tree, number))):
                number += 1
        while any(map(adopt, _variants_with_fewer_terms(ast.parse(program.source)))):
            pass
        number = 0
        while number < len(_operations(tree := ast.parse(program.source))):
            if not any(map(adopt, _variants_with_an_operand(tree, number))):
                number += 1
    return program, failure
