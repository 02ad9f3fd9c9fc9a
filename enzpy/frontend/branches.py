"""Branches, and the early exits that turn into them."""

from collections.abc import Callable
from contextlib import suppress

import libcst as cst

from enzpy import limits
from enzpy.frontend import pinning, syntax
from enzpy.frontend.heap.crossing import Crossing
from enzpy.frontend.heap.state import Changes, Location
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
from enzpy.library import forms, merge
from enzpy.library.forms import Form, OneOfForm
from enzpy.library.merge import CONFLICT_ADVICE
from enzpy.library.references import UNBOUND, Conflict, OneOf
from enzpy.library.values import NONE, Scalar, Symbol, Undecided

Arm = Callable[[], Symbol | None]
_VALUE = "%value"


def branch(c: Lowering, condition: Value, then: Arm, otherwise: Arm) -> Symbol:
    """Lower both arms, join all that they change, and return their joined value."""
    if c.deciding or c.position in c.decisive:
        condition = pinning.decide(c.environment, condition)
    if condition in (TRUE, FALSE):
        return (then if condition is TRUE else otherwise)() or NONE
    op, result = c.branch(condition), c.heap.new("result")
    crossing, outcomes = Crossing(c), dict[int, Changes]()
    with c.setting(branch_depth=c.branch_depth + 1):
        c.limit(c.branch_depth, limits.BRANCH_DEPTH, "nested branches")
        for side, arm in enumerate((then, otherwise)):
            changes: Changes = {}
            with suppress(Unreachable), c.inside(op.blocks[side]), c.heap.after(changes):
                c.heap.put(result, _VALUE, _value_of(c, arm))
                outcomes[side] = changes
    if not outcomes:
        raise Unreachable
    if len(outcomes) == 1:  # the other arm raises, so this one can simply follow it
        ((side, changes),) = outcomes.items()
        c.block.ops += op.blocks[side].ops
        op.blocks[side].ops = []
        c.heap.apply(changes)
        return changes[result, _VALUE]
    _Join(c, op, crossing, [outcomes[0], outcomes[1]]).run()
    joined = c.held(result, _VALUE)
    if isinstance(joined, Conflict) and joined is not REFUSED:
        raise Undecided(f"this value is {joined.reason}", CONFLICT_ADVICE, *joined.cures)
    return joined


def _value_of(c: Lowering, arm: Arm) -> Symbol:
    return c.attempt(lambda: arm() or NONE, REFUSED)


def each_case(c: Lowering, value: OneOf, action: Callable[[Symbol], Symbol | None]) -> Symbol:
    def among(first: int, last: int) -> Symbol:
        if first == last:
            return action(value.options[first]) or NONE
        middle = (first + last) // 2
        is_low = c("le", value.index, middle)
        return branch(c, is_low, lambda: among(first, middle), lambda: among(middle + 1, last))

    return c.sound(among(0, len(value.options) - 1))


def each_pair(
    c: Lowering, left: Symbol, right: Symbol, action: Callable[[Symbol, Symbol], Symbol | None]
) -> Symbol:
    """`action` of each option of the first that is a choice, with the other."""
    if isinstance(left, OneOf):
        return each_case(c, left, lambda option: action(option, right))
    assert isinstance(right, OneOf)
    return each_case(c, right, lambda option: action(left, option))


class _Join:
    def __init__(self, c: Lowering, op: If, crossing: Crossing, sides: list[Changes]) -> None:
        self.c, self.op, self.crossing, self.sides = c, op, crossing, sides

    def run(self) -> None:
        changed = [x for x in self.sides[0] | self.sides[1] if self.crossing.is_old(x[0])]
        joined = self.join([x for x in changed if x[0].kind != "tops"])
        # Joining arrays may put one in the arena, which moves its top.
        joined |= self.join([x for x in self.sides[0] | self.sides[1] if x[0] is self.c.pools.tops])
        self.c.heap.apply(joined)

    def frozen(self, side: Changes, locations: list[Location]) -> list[Symbol]:
        with self.c.heap.after(side):
            return [self.crossing.frozen(x, self.c.held(*x)) for x in locations]

    def join(self, locations: list[Location]) -> Changes:
        c, op, is_settled = self.c, self.op, not locations
        values, found = list[list[Symbol]](), list[Form]()
        while not is_settled:
            columns = [self.frozen(side, locations) for side in self.sides]
            values = list(map(list, zip(*columns, strict=True)))
            found = list(map(self.form, locations, values))
            is_settled = not any(list(map(self.crossing.reconsider, locations, found)))
        leaves: list[list[list[Value]]] = []
        for number, side in enumerate(self.sides if locations else ()):
            with c.inside(op.blocks[number]), c.heap.after(side):
                pairs = zip(values, found, strict=True)
                leaves.append([merge.leaves(c, x[number], form) for x, form in pairs])
        joined: Changes = {}
        for location, pair, form, *sides in zip(locations, values, found, *leaves, strict=True):
            merged = (
                a if a is b else op.merge(a, b, name_of(location))
                for a, b in zip(*sides, strict=True)
            )
            value = pair[0] if pair[0] is pair[1] else merge.rebuild(c, form, merged)
            joined[location] = self.crossing.thawed(value)
        return joined

    def form(self, location: Location, values: list[Symbol]) -> Form:
        if values[0] is values[1]:
            return UNBOUND
        (ref, name), moot = location, None  # a side on which nothing will read the variable
        if name == RESULT and UNBOUND in values:
            moot = values.index(UNBOUND)
        elif ref.kind == "frame" and name[0] != "%" and name not in ref.captured:
            flags = [side.get((ref, RETURNED)) or self.c.held(ref, RETURNED) for side in self.sides]
            moot = flags.index(YES) if YES in flags else None
        own = [forms.form_of(value) for value in values]
        if moot is None:
            form = forms.join(*own)
        else:
            form = forms.only_on_one_path(own[1 - moot])
            values[moot] = values[moot] if own[moot] == form else UNBOUND
        is_doubtful = any(isinstance(x, Conflict | OneOfForm) for x in forms.within(form))
        if is_doubtful and not any(isinstance(each, Conflict) for each in own):
            self.c.conflicts.add(self.op.position)
        return form


def name_of(location: Location) -> str:
    """For the variables of generated code."""
    ref, key = location
    if ref.kind in ("tops", "result"):
        return "top" if ref.kind == "tops" else ""
    name = key if type(key) is str else key[1]
    return name.lstrip("%") if type(name) is str else ""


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
    result = NONE if c.frame.consumer else result
    c.frame.variables.update({SKIP: YES, STOP: YES, RETURNED: YES, RESULT: result})
