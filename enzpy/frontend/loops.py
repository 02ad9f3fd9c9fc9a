"""Loops. The body is lowered again until the forms of its variables stop changing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import libcst as cst

from enzpy import limits
from enzpy.frontend import syntax
from enzpy.frontend.assignment import assign
from enzpy.frontend.branches import branch, condition, unless
from enzpy.frontend.lowering import (
    NO,
    REFUSED,
    RESULT,
    RETURNED,
    SKIP,
    STOP,
    Lowering,
    Unreachable,
    lowers,
)
from enzpy.frontend.python import objects
from enzpy.ir.nodes import ENDLESS, FALSE, ONE, TRUE, ZERO, Const, Loop, Value, While, const
from enzpy.library import merge, sequences
from enzpy.library.merge import UNBOUND, Conflict, Form, Mixed
from enzpy.library.values import Scalar, Sequence, Symbol

_MOST_WIDENINGS, _MOST_UNROLLED = 100, 32
_NOTHING_KNOWN = Sequence(ZERO, ONE, lambda _: REFUSED)


@lowers(cst.For)
def _for(c: Lowering, node: cst.For) -> None:
    iterable, sequence = c.lower(node.iter), _NOTHING_KNOWN
    if objects.is_object(iterable):
        return _over_an_object(c, node, iterable)
    if iterable is not REFUSED:
        sequence = c.attempt(lambda: sequences.as_sequence(c, iterable), _NOTHING_KNOWN)

    def iteration(item: Symbol) -> Value:
        assign(c, node.target, item)
        c.lower(node.body)
        return c("not", c.frame.flag(STOP))

    def usual() -> None:
        _repeat(c, node, sequence, iteration)

    def peeled() -> None:
        count = sequences.length(c, sequence)
        _require_an_iteration(c, c("gt", count, 0))
        rest = (
            replace(sequence, stop=c("sub", sequence.stop, 1))
            if sequence.descending
            else replace(sequence, start=c("add", sequence.start, 1))
        )
        with _as_in_a_loop(c):
            iteration(sequences.nth(c, sequence, ZERO))
            unless(c, STOP, lambda: _repeat(c, node, rest, iteration))

    def unrolled() -> None:
        count = c.constant(sequences.length(c, sequence))
        if count is None or count.value > _MOST_UNROLLED:
            raise _NoWay
        _unroll(c, replace(sequence, unrolled=count.value), iteration, certain=True)

    if sequence.unrolled is not None:
        _unroll(c, sequence, iteration)
    else:
        _first_that_works(
            c, node, usual, lambda: c("lt", sequence.start, sequence.stop), peeled, unrolled
        )
    return _finish(c, node)


def _over_an_object(c: Lowering, node: cst.For, iterable: Symbol) -> None:
    advance = objects.iterator(c, iterable)

    def iteration(_: Value) -> Value:
        item = advance()

        def run() -> Symbol:
            assign(c, node.target, item.value)
            c.lower(node.body)
            return Scalar(c("not", c.frame.flag(STOP)))

        return c.truth(branch(c, item.present, run, lambda: NO))

    _iterate(c, node, lambda: c.while_loop(TRUE, ZERO, ENDLESS, "k"), iteration)
    _finish(c, node)


def _repeat(
    c: Lowering, node: cst.For, sequence: Sequence, iteration: Callable[[Symbol], Value]
) -> None:
    name = syntax.name_of(node.target) if isinstance(node.target, cst.Name) else "k"
    start, stop = sequence.start, sequence.stop

    def at(k: Value) -> Value:
        return iteration(sequence.item(k))

    def counted() -> Loop:
        loop = c.for_loop(start, stop, sequence.descending, name)
        loop.attrs.update({"parallel": True} if sequence.parallel else {})
        return loop

    if not c.about(syntax.can_leave, node):
        _iterate(c, node, counted, at)
    elif sequence.descending:
        count = sequences.length(c, sequence)
        item = lambda k: iteration(sequences.nth(c, sequence, k))  # noqa: E731
        _iterate(c, node, lambda: c.while_loop(TRUE, ZERO, count, "k"), item)
    else:
        _iterate(c, node, lambda: c.while_loop(TRUE, start, stop, name), at)


@lowers(cst.While)
def _while(c: Lowering, node: cst.While) -> None:
    enter = condition(c, node.test)

    def iteration(_: Value) -> Value:
        c.lower(node.body)
        running = c("not", c.frame.flag(STOP))
        return c.truth(branch(c, running, lambda: Scalar(condition(c, node.test)), lambda: NO))

    def repeat(more: Value) -> None:
        _iterate(c, node, lambda: c.while_loop(more, ZERO, ENDLESS, "k"), iteration)

    def peeled() -> None:
        _require_an_iteration(c, enter)
        with _as_in_a_loop(c):
            more = iteration(ZERO)
            unless(c, STOP, lambda: repeat(more))

    if enter is not FALSE:
        _first_that_works(c, node, lambda: repeat(enter), lambda: enter, peeled)
    _finish(c, node)


class _NoWay(Exception):
    """This way to lower a loop does not apply."""


def _require_an_iteration(c: Lowering, runs: Value) -> None:
    if runs is FALSE:
        raise _NoWay
    c.refuse_unless(
        runs,
        "this loop did not run, and its first iteration changes the type of a variable",
        merge.STARTING_ADVICE,
    )


def _first_that_works(
    c: Lowering,
    node: cst.For | cst.While,
    usual: Callable[[], None],
    runs: Callable[[], Value],
    *others: Callable[[], None],
) -> None:
    """`total = 0` may become an array, and an axis may be the counter.

    The first of `others` peels an iteration off. That gives the best code, if the loop `runs`.
    """
    frame, ops = c.frame, c.block.ops
    before, reported, mark = dict(frame.variables), len(c.refusals), len(ops)
    counts = c.spoiled, c.undecided
    usual()
    if len(c.refusals) == reported or c.undecided == counts[1]:
        return
    used = [before.get(name, UNBOUND) for name in c.about(syntax.mentioned_names, node)]
    fixed = (isinstance(x, Scalar) and c.guess(x.value) is not None for x in used)
    key = "no way", node, frame.caller, *map(merge.form_of, used), *fixed
    if key in c.memo:
        return
    lost = [name for name, value in frame.variables.items() if isinstance(value, Conflict)]
    numbers = {name: Mixed(x) for name in lost if isinstance(x := before.get(name), Scalar)}

    def mixed() -> None:
        if not numbers:
            raise _NoWay
        frame.variables.update(numbers)
        usual()

    ways = list(others)
    ways.insert(c.guess(runs()) is TRUE, mixed)
    refused = frame.variables, c.refusals[reported:], ops[mark:], c.spoiled, c.undecided
    for way in ways:
        del c.refusals[reported:], ops[mark:]
        frame.variables, (c.spoiled, c.undecided) = dict(before), counts
        with suppress(_NoWay):
            way()
            if len(c.refusals) == reported:
                return
    c.memo[key] = True
    frame.variables, c.refusals[reported:], ops[mark:], c.spoiled, c.undecided = refused


def _forms_in(c: Lowering, node: cst.For | cst.While) -> list[Form]:
    names = c.about(syntax.mentioned_names, node)
    return [merge.form_of(c.frame.variables.get(name, UNBOUND)) for name in names]


def _finish(c: Lowering, node: cst.For | cst.While) -> None:
    """Run the `else` block, and hand the flags back to the enclosing loop."""
    frame = c.frame

    def completed() -> None:
        frame.variables.update(dict.fromkeys((SKIP, STOP, RETURNED), NO))
        if node.orelse:
            c.lower(node.orelse)

    def left_early() -> None:
        frame.variables.update(dict.fromkeys((SKIP, STOP), frame.variables[RETURNED]))

    branch(c, c("not", frame.flag(STOP)) if node.orelse else FALSE, completed, left_early)


def _unroll(
    c: Lowering, sequence: Sequence, iteration: Callable[[Symbol], Value], certain: bool = False
) -> None:
    """The items of a tuple may differ in type, so each gets its own copy of the body."""
    count = sequences.length(c, sequence)

    def step(k: Const) -> None:
        def run() -> None:
            iteration(sequences.nth(c, sequence, k))

        branch(c, TRUE if certain else c("lt", k, count), run, lambda: None)

    with _as_in_a_loop(c):
        for k in range(sequence.unrolled or 0):
            unless(c, STOP, lambda k=k: step(const(k)))  # type: ignore[misc]


@contextmanager
def _as_in_a_loop(c: Lowering) -> Iterator[None]:
    c.frame.loop_depth += 1
    try:
        yield
    finally:
        c.frame.loop_depth -= 1


def _iterate(
    c: Lowering,
    node: cst.For | cst.While,
    start_loop: Callable[[], Loop],
    iteration: Callable[[Value], Value],
) -> None:
    frame = c.frame
    before, reported, mark = frame.variables, len(c.refusals), len(c.block.ops)
    names = c.about(syntax.assigned_names, node)
    if c.about(syntax.can_leave, node):
        names = [*names, STOP, *([RETURNED, RESULT] if c.about(syntax.can_return, node) else [])]
    forms = {name: merge.form_of(before.get(name, UNBOUND)) for name in names}
    # An enclosing loop may come round again. Starting from the last answer keeps that linear.
    key = (node, frame.caller, *_forms_in(c, node), *forms.values())
    if frame.enclosing is None:
        forms = c.memo.get(key, forms)
    frame.loop_depth, c.loop_depth = frame.loop_depth + 1, c.loop_depth + 1
    c.limit(c.loop_depth, limits.LOOP_DEPTH, "nested loops")
    for attempt in range(_MOST_WIDENINGS + 2):
        del c.refusals[reported:], c.block.ops[mark:]
        frame.variables = dict(before)
        loop, lanes, after = _lower_body(c, forms, start_loop, iteration)
        wider = {name: _widen(name, form, after.get(name, UNBOUND)) for name, form in forms.items()}
        if wider == forms:
            break
        if attempt >= _MOST_WIDENINGS:
            wider = {
                n: f if f == forms[n] else Conflict("of a new type at each iteration")
                for n, f in wider.items()
            }
        forms = wider
    frame.loop_depth, c.loop_depth = frame.loop_depth - 1, c.loop_depth - 1
    c.memo[key] = forms
    frame.variables = dict(before)
    for name, form in forms.items():
        value = after.get(name, UNBOUND)
        if value is REFUSED:
            frame.variables[name] = REFUSED
            continue
        with c.inside(loop.body):
            for (param, _), following in zip(
                lanes[name], merge.leaves(c, value, form), strict=True
            ):
                loop.set_next(param, following)
        frame.variables[name] = merge.rebuild(form, (result for _, result in lanes[name]))


def _widen(name: str, form: Form, value: Symbol) -> Form:
    if value is REFUSED:  # lower the refused statement again, so that its error is kept
        return form
    other = merge.form_of(value)
    if name == RESULT and UNBOUND in (form, other):
        return merge.only_on_one_path(other if form is UNBOUND else form)
    return merge.join(form, other)


def _lower_body(
    c: Lowering,
    forms: dict[str, Form],
    start_loop: Callable[[], Loop],
    iteration: Callable[[Value], Value],
) -> tuple[Loop, dict[str, list[tuple[Value, Value]]], dict[str, Symbol]]:
    frame = c.frame
    inits = {n: merge.leaves(c, frame.variables.get(n, UNBOUND), form) for n, form in forms.items()}
    loop = start_loop()
    lanes = {name: [loop.carry(x, name.lstrip("%")) for x in inits[name]] for name in forms}
    for name, form in forms.items():
        frame.variables[name] = merge.rebuild(form, (param for param, _ in lanes[name]))
    frame.variables.update(dict.fromkeys((SKIP, STOP, RETURNED), NO))
    entry = dict(frame.variables)
    with c.inside(loop.body):
        try:
            more = iteration(loop.counter)
        except Unreachable:
            more, frame.variables = FALSE, entry
    if isinstance(loop, While):
        loop.body.yields[0] = more
    return loop, lanes, frame.variables
