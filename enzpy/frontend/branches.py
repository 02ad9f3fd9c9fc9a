"""Branches, and the early exits that turn into them."""

from collections.abc import Callable
from typing import NamedTuple

import libcst as cst

from enzpy import limits
from enzpy.frontend import pinning, syntax
from enzpy.frontend.lowering import (
    NO,
    REFUSED,
    RESULT,
    RETURNED,
    SKIP,
    STOP,
    YES,
    Lowering,
    Unreachable,
    lowers,
)
from enzpy.ir.nodes import FALSE, TRUE, If, Value
from enzpy.library import merge
from enzpy.library.merge import CONFLICT_ADVICE, UNBOUND, Conflict
from enzpy.library.values import NONE, Refusal, Scalar, Symbol

Arm = Callable[[], Symbol | None]


class _Outcome(NamedTuple):
    variables: dict[str, Symbol]
    value: Symbol


def branch(c: Lowering, condition: Value, then: Arm, otherwise: Arm) -> Symbol:
    """Lower both arms, join the variables that they leave, and return their joined value."""
    if c.position in c.decisive:
        condition = pinning.decide(c.environment, condition)
    if condition in (TRUE, FALSE):
        return (then if condition is TRUE else otherwise)() or NONE
    op, frame = c.branch(condition), c.frame
    before = frame.variables
    outcomes: dict[int, _Outcome] = {}
    c.branch_depth += 1
    c.limit(c.branch_depth, limits.BRANCH_DEPTH, "nested branches")
    for side, arm in enumerate((then, otherwise)):
        frame.variables = dict(before)
        with c.inside(op.blocks[side]):
            try:
                value = arm() or NONE
                outcomes[side] = _Outcome(frame.variables, value)
            except Unreachable:
                pass
    c.branch_depth -= 1
    if not outcomes:
        raise Unreachable
    if len(outcomes) == 1:  # the other arm raises, so this one can simply follow it
        ((side, outcome),) = outcomes.items()
        c.block.ops += op.blocks[side].ops
        op.blocks[side].ops = []
        frame.variables = outcome.variables
        return outcome.value
    frame.variables = _join_variables(c, op, outcomes[0].variables, outcomes[1].variables)
    joined = _join(c, op, [outcomes[0].value, outcomes[1].value], "")
    if isinstance(joined, Conflict) and joined is not REFUSED:
        raise Refusal(f"this value is {joined.reason}", CONFLICT_ADVICE)
    return joined


def _join_variables(c: Lowering, op: If, *sides: dict[str, Symbol]) -> dict[str, Symbol]:
    joined = {}
    gone = [side[RETURNED] == YES for side in sides]
    for name in {**sides[0], **sides[1]}:
        values = [side.get(name, UNBOUND) for side in sides]
        moot = None  # a side on which nothing will read the variable
        if name == RESULT and UNBOUND in values:
            moot = values.index(UNBOUND)
        elif True in gone and name[0] != "%" and name not in c.frame.scope.captured:
            moot = gone.index(True)
        joined[name] = _join(c, op, values, name.lstrip("%"), moot)
    return joined


def _join(c: Lowering, op: If, values: list[Symbol], name: str, moot: int | None = None) -> Symbol:
    if values[0] is values[1]:
        return values[0]
    forms = [merge.form_of(value) for value in values]
    if moot is None:
        form = merge.join(*forms)
    else:
        form = merge.only_on_one_path(forms[1 - moot])
        if forms[moot] != form:
            values[moot] = UNBOUND
    if isinstance(form, Conflict) and not any(isinstance(each, Conflict) for each in forms):
        c.conflicts.add(op.position)
    sides = []
    for block, value in zip(op.blocks, values, strict=True):
        with c.inside(block):
            sides.append(merge.leaves(c, value, form))
    leaves = [a if a is b else op.merge(a, b, name) for a, b in zip(*sides, strict=True)]
    return merge.rebuild(form, iter(leaves))


def unless(c: Lowering, flag: str, action: Arm) -> None:
    """Lower `action` on the paths that have not set an exit flag."""
    frame = c.frame

    def exited() -> None:
        frame.variables[flag] = YES
        if frame.loop_depth == 0:
            frame.variables[RETURNED] = YES

    def running() -> None:
        frame.variables.update(dict.fromkeys((SKIP, STOP, RETURNED), NO))
        action()

    branch(c, c("not", frame.flag(flag)), running, exited)


def lower_statements(c: Lowering, block: list[cst.CSTNode]) -> None:
    for number, statement in enumerate(block):
        if c.frame.flag(SKIP) is not FALSE:
            unless(c, SKIP, lambda rest=block[number:]: lower_statements(c, rest))  # type: ignore[misc]
            return
        if isinstance(statement, cst.If) and c.about(_has_exiting_arm, statement):
            c.lower(statement, block[number + 1 :])
            return
        c.lower(statement)


@lowers(cst.IndentedBlock, cst.SimpleStatementSuite, cst.Else)
def _suite(c: Lowering, node: cst.BaseSuite | cst.Else) -> None:
    lower_statements(c, syntax.statements(node))


def _has_exiting_arm(node: cst.If) -> bool:
    return any(syntax.always_exits(syntax.statements(arm)) for arm in (node.body, node.orelse))


@lowers(cst.If)
def _if(c: Lowering, node: cst.If, following: list[cst.CSTNode] | None = None) -> None:
    """What follows an arm that always exits moves into the other arm, and so needs no flag."""

    def arm(suite: cst.BaseSuite | cst.If | cst.Else | None) -> Arm:
        block = syntax.statements(suite)
        if following and not syntax.always_exits(block):
            block += following
        return lambda: lower_statements(c, block)

    branch(c, condition(c, node.test), arm(node.body), arm(node.orelse))


def condition(c: Lowering, node: cst.BaseExpression) -> Value:
    """The truth of `node`. The operands of `and` and `or` need no common type here."""
    if isinstance(node, cst.UnaryOperation) and isinstance(node.operator, cst.Not):
        return c("not", condition(c, node.expression))
    if not isinstance(node, cst.BooleanOperation):
        return c.truth(c.lower(node))
    left = condition(c, node.left)

    def right() -> Symbol:
        return Scalar(condition(c, node.right))

    if isinstance(node.operator, cst.And):
        return c.truth(branch(c, left, right, lambda: NO))
    return c.truth(branch(c, left, lambda: YES, right))


@lowers(cst.BooleanOperation)
def _boolean(c: Lowering, node: cst.BooleanOperation) -> Symbol:
    left = c.lower(node.left)
    arms = [lambda: c.lower(node.right), lambda: left]
    return branch(c, c.truth(left), *arms[:: 1 if isinstance(node.operator, cst.And) else -1])


@lowers(cst.IfExp)
def _conditional(c: Lowering, node: cst.IfExp) -> Symbol:
    test = condition(c, node.test)
    return branch(c, test, lambda: c.lower(node.body), lambda: c.lower(node.orelse))


@lowers(cst.Continue)
def _continue(c: Lowering, _: cst.Continue) -> None:
    c.frame.variables[SKIP] = YES


@lowers(cst.Break)
def _break(c: Lowering, _: cst.Break) -> None:
    c.frame.variables.update({SKIP: YES, STOP: YES})


@lowers(cst.Return)
def _return(c: Lowering, node: cst.Return) -> None:
    result = c.lower(node.value) if node.value else NONE
    c.frame.variables.update({SKIP: YES, STOP: YES, RETURNED: YES, RESULT: result})
