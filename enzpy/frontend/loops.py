"""Loops, and the choice among the ways to lower one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import libcst as cst

from enzpy.data import packing
from enzpy.data.kinds import LONGEST_SEQUENCE, Path
from enzpy.frontend import generators, syntax
from enzpy.frontend.assignment import assign
from enzpy.frontend.branches import branch, condition, unless
from enzpy.frontend.carrying import Statement, can_leave, iterate, key_of
from enzpy.frontend.checkpoints import Marking
from enzpy.frontend.heap.lessons import cure, is_last_resort
from enzpy.frontend.lowering import (
    NO,
    REFUSED,
    RETURNED,
    SKIP,
    STOP,
    Consumer,
    Lowering,
    Report,
    Unreachable,
    lowers,
)
from enzpy.frontend.objects import iteration as iterables
from enzpy.frontend.objects import short_lists
from enzpy.frontend.python import objects
from enzpy.ir.nodes import ENDLESS, FALSE, ONE, TRUE, ZERO, Const, Loop, Value, const
from enzpy.library import forms, merge, sequences
from enzpy.library.references import UNBOUND, Conflict, Mixed, Ref
from enzpy.library.values import Scalar, Sequence, Symbol

_FEW, _MOST_UNROLLED = 8, 32  # iterations, where unrolling is one way among others
_SMALL, _LARGE, _ENDLESS_WORK = 4_000, 8_000, 100_000  # the work of lowering an unrolled loop
_NOTHING_KNOWN = Sequence(ZERO, ONE, lambda _: REFUSED)
Iteration = Callable[[Symbol], Value]


@lowers(cst.For)
def _for(c: Lowering, node: cst.For) -> None:
    spoiled, marking = c.spoiled, Marking(c)
    iterable = marking.header(lambda: c.lower(node.iter))
    if objects.is_object(iterable):
        return _over_an_object(c, node, iterable, marking)
    source: Sequence | Ref = _NOTHING_KNOWN
    if iterable is not REFUSED:
        source = c.attempt(lambda: iterables.source_of(c, iterable), source, spoiled)
    checks = source.checks if isinstance(source, Sequence) else ()

    def iteration(item: Symbol) -> Value:
        marking.note_an_iteration()
        assign(c, node.target, item)
        c.lower(node.body)
        more = c("not", c.frame.flag(STOP))
        for check in checks:
            c.attempt(lambda check=check: check(more), None)  # type: ignore[misc]
        return more

    if isinstance(source, Ref):
        _over_a_generator(c, node, source, iteration)
    elif source.unrolled is None:
        _counted(c, node, source, iteration)
    else:
        _over_fixed_items(c, node, source, iteration)
    return _finish(c, node, marking)


def _counted(c: Lowering, node: cst.For, sequence: Sequence, iteration: Iteration) -> None:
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
            iteration(_item(c, sequence, ZERO))
            unless(c, STOP, lambda: _repeat(c, node, rest, iteration))

    def unrolled(most: int, work: int | None) -> None:
        count = sequences.length(c, sequence)
        if work is not None and not isinstance(count, Const):
            raise _NoWay
        guess, ends = c.guess(count), (sequence.start, sequence.stop)
        if guess is None or guess.value > most:
            if most == LONGEST_SEQUENCE and sequence.cures:
                c.lessons.learn(c.lessons.first_new(sequence.cures))
            raise _NoWay
        c.constant(count)
        start = c.constant(ends[0]) or ends[0]
        fixed = replace(sequence, start=start, stop=c("add", start, guess), unrolled=guess.value)
        _unroll(c, fixed, iteration, certain=True, work=work)

    _first_that_works(
        c, node, usual, lambda: c("lt", sequence.start, sequence.stop), peeled, unrolled
    )


def _over_fixed_items(c: Lowering, node: cst.For, sequence: Sequence, iteration: Iteration) -> None:
    """Each item gets its own copy of the body, unless they are many and of one type."""
    mark, key = c.mark(), ("is long", key_of(c, node), sequence.unrolled)
    packable = _packable_lists(c, sequence)
    is_many = (sequence.unrolled or 0) > _FEW // 2
    if (is_many or packable) and not c.lessons.has("unrolled", key[1]):
        if key not in c.memo:
            with suppress(_NoWay):
                work = _SMALL if packable else _LARGE
                return _unroll(c, sequence, iteration, work=work, gives_up=False)
            c.rewind(mark)
        short_lists.pack(c, packable)
        c.memo[key] = True
        with c.setting(last_resorts=(*c.last_resorts, cure("unrolled", key[1]))):
            _repeat(c, node, sequence, iteration)
        if len(c.refusals) == mark.refusals or _can_be_cured(c, mark.refusals):
            return None
        c.rewind(mark)
    return _unroll(c, sequence, iteration)


def _packable_lists(c: Lowering, sequence: Sequence) -> list[Path]:
    if (sequence.unrolled or 0) < 2:
        return []
    mark, found = c.mark(), []
    with suppress(Unreachable):
        found = short_lists.holding(c, _item(c, sequence, ZERO), packing.FEWEST_ARRAYS)
    c.rewind(mark)
    return found


def _over_a_generator(c: Lowering, node: cst.For, generator: Ref, iteration: Iteration) -> None:
    """The generator's body is lowered, with this loop's at each `yield`."""
    frame, place = c.frame, (c.position, c.node)

    def take(item: Symbol) -> Value:
        c.frames.append(frame)
        try:
            with c.setting(position=place[0], node=place[1]), _as_in_a_loop(c):
                frame.variables.update(dict.fromkeys((SKIP, STOP, RETURNED), NO))
                return c("not", iteration(item))
        finally:
            c.frames.pop()

    generators.consume(c, generator, Consumer(take, can_leave(c, node)), lambda: frame.flag(STOP))


def _item(c: Lowering, sequence: Sequence, k: Value) -> Symbol:
    return c.attempt(lambda: sequences.nth(c, sequence, k), REFUSED)


def _over_an_object(c: Lowering, node: cst.For, iterable: Symbol, marking: Marking) -> None:
    advance = objects.iterator(c, iterable)

    def iteration(_: Value) -> Value:
        marking.note_an_iteration()
        item = advance()

        def run() -> Symbol:
            assign(c, node.target, item.value)
            c.lower(node.body)
            return Scalar(c("not", c.frame.flag(STOP)))

        return c.truth(branch(c, item.present, run, lambda: NO))

    iterate(c, node, lambda: c.while_loop(TRUE, ZERO, ENDLESS, "k"), iteration)
    _finish(c, node, marking)


def _repeat(
    c: Lowering, node: cst.For, sequence: Sequence, iteration: Callable[[Symbol], Value]
) -> None:
    name = syntax.name_of(node.target) if isinstance(node.target, cst.Name) else "k"
    start, stop = sequence.start, sequence.stop

    def at(k: Value) -> Value:
        return iteration(c.attempt(lambda: sequence.item(k), REFUSED))

    def counted() -> Loop:
        loop = c.for_loop(start, stop, sequence.descending, name)
        loop.attrs.update({"parallel": True} if sequence.parallel else {})
        return loop

    if not can_leave(c, node):
        iterate(c, node, counted, at)
    elif sequence.descending:
        count = sequences.length(c, sequence)
        item = lambda k: iteration(_item(c, sequence, k))  # noqa: E731
        iterate(c, node, lambda: c.while_loop(TRUE, ZERO, count, "k"), item)
    else:
        iterate(c, node, lambda: c.while_loop(TRUE, start, stop, name), at)


@lowers(cst.While)
def _while(c: Lowering, node: cst.While) -> None:
    marking = Marking(c)

    def test() -> Value:
        return marking.header(lambda: condition(c, node.test))

    enter = test()

    def iteration(_: Value) -> Value:
        marking.note_an_iteration()
        c.lower(node.body)
        running = c("not", c.frame.flag(STOP))
        return c.truth(branch(c, running, lambda: Scalar(test()), lambda: NO))

    def repeat(more: Value) -> None:
        iterate(c, node, lambda: c.while_loop(more, ZERO, ENDLESS, "k"), iteration)

    def peeled() -> None:
        _require_an_iteration(c, enter)
        with _as_in_a_loop(c):
            more = iteration(ZERO)
            unless(c, STOP, lambda: repeat(more))

    def unrolled(most: int, work: int | None) -> None:
        """For as long as the test follows from the inputs."""
        more, limit, reported = enter, c.emitted + (work or _ENDLESS_WORK), len(c.refusals)
        with _as_in_a_loop(c):
            for _ in range(most + 1):
                known = c.constant(more) if work is None or isinstance(more, Const) else None
                if known is None or c.emitted > limit:
                    break
                if known is FALSE or len(c.refusals) > reported:
                    return
                c.frame.variables.update(dict.fromkeys((SKIP, STOP, RETURNED), NO))
                more = iteration(ZERO)
        raise _NoWay

    if enter is not FALSE:
        _first_that_works(c, node, lambda: repeat(enter), lambda: enter, peeled, unrolled)
    _finish(c, node, marking)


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


def _can_be_cured(c: Lowering, reported: int) -> bool:
    return c.lessons.is_stale or not all(map(is_last_resort, c.cures_since(reported)))


def _first_that_works(
    c: Lowering,
    node: Statement,
    usual: Callable[[], None],
    runs: Callable[[], Value],
    peeled: Callable[[], None],
    unrolled: Callable[[int, int | None], None],
) -> None:
    """`total = 0` may become an array, an axis may be the counter, and a list may grow.

    Peeling an iteration off gives the best code for the first, if the loop `runs`.
    """
    mark, loop = c.mark(), key_of(c, node)
    if c.lessons.has("unrolled", loop):
        with suppress(_NoWay):
            return unrolled(LONGEST_SEQUENCE, None)
        c.rewind(mark)
    usual()
    if len(c.refusals) == mark.refusals or c.undecided == mark.counts[1]:
        return None
    is_curable = _can_be_cured(c, mark.refusals)
    changes, ops, refusals = c.heap.changes(mark.trail), c.block.ops[mark.ops :], c.refusals[:]
    counts = c.spoiled, c.undecided
    c.rewind(mark)
    used = [c.frame.variables.get(x, UNBOUND) for x in c.about(syntax.mentioned_names, node)]
    fixed = (isinstance(x, Scalar) and c.guess(x.value) is not None for x in used)
    key = "no way", loop, *map(forms.form_of, used), *fixed
    lost = (
        x for x, value in changes.items() if isinstance(value, Conflict) and x[0].kind == "frame"
    )
    numbers = {x: Mixed(value) for x in lost if isinstance(value := c.held(*x), Scalar)}

    def mixed() -> None:
        if not numbers:
            raise _NoWay
        c.heap.apply({**numbers})
        usual()

    ways = [peeled, lambda: unrolled(_MOST_UNROLLED, None)]
    ways.insert(c.guess(runs()) is TRUE, mixed)
    for way in [] if key in c.memo else [lambda: unrolled(_FEW, _SMALL)] if is_curable else ways:
        with suppress(_NoWay):
            way()
            if len(c.refusals) == mark.refusals:
                return None
            if not is_curable and _can_be_cured(c, mark.refusals):
                return None
        c.rewind(mark)
    c.memo[key] = True
    c.heap.apply(changes)
    c.block.ops += ops
    c.refusals, (c.spoiled, c.undecided) = refusals, counts
    for report in refusals[mark.refusals :]:
        if isinstance(report, Report) and report.is_undecided:
            report.cures += (cure("unrolled", loop),)
    return None


def _finish(c: Lowering, node: cst.For | cst.While, marking: Marking) -> None:
    """Run the `else` block, and hand the flags back to the enclosing loop."""
    marking.finish()
    frame = c.frame

    def completed() -> None:
        frame.variables.update(dict.fromkeys((SKIP, STOP, RETURNED), NO))
        if node.orelse:
            c.lower(node.orelse)

    def left_early() -> None:
        frame.variables.update(dict.fromkeys((SKIP, STOP), frame.variables[RETURNED]))

    branch(c, c("not", frame.flag(STOP)) if node.orelse else FALSE, completed, left_early)


def _unroll(
    c: Lowering,
    sequence: Sequence,
    iteration: Iteration,
    certain: bool = False,
    work: int | None = None,
    gives_up: bool = True,
) -> None:
    """With a limit on the `work`, it is only a try, which `gives_up` at the first refusal."""
    count, total = sequences.length(c, sequence), sequence.unrolled or 0
    emitted, reported = c.emitted, len(c.refusals)

    def step(k: Const) -> None:
        def run() -> None:
            iteration(_item(c, sequence, k))

        branch(c, TRUE if certain else c("lt", k, count), run, lambda: None)

    with _as_in_a_loop(c):
        for k in range(total):
            unless(c, STOP, lambda k=k: step(const(k)))  # type: ignore[misc]
            if work is not None and (c.emitted - emitted) * total > work * (k + 1):
                raise _NoWay
            if work is not None and gives_up and len(c.refusals) > reported:
                return


@contextmanager
def _as_in_a_loop(c: Lowering) -> Iterator[None]:
    c.frame.loop_depth += 1
    try:
        yield
    finally:
        c.frame.loop_depth -= 1
