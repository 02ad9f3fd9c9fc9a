"""Calls of the user's functions, and recursion.

A recursion that follows a structure, or that constants decide, is inlined like any other call.
Otherwise the function is lowered once, with `recurse` for each call of itself, and `machine.py`
makes a loop of that. Whatever the calls change outside their frames is passed in and out.
"""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from enzpy import limits
from enzpy.frontend import functions, machine
from enzpy.frontend.heap.crossing import IntoRecursion, holds_addresses
from enzpy.frontend.heap.lessons import cure
from enzpy.frontend.heap.state import ITEMS, Changes, Location
from enzpy.frontend.lowering import REFUSED, Closure, Frame, Lowering, Unreachable
from enzpy.ir.nodes import ONE, Block, Value, const
from enzpy.ir.traverse import defined_in
from enzpy.library import forms, merge
from enzpy.library.forms import Form
from enzpy.library.references import UNBOUND, Conflict, Partial, Ref
from enzpy.library.values import Scalar, Static, Symbol, Tuple, Undecided

Arguments = dict[str, Symbol]
_DEEPEST_INLINED, _MOST_WORK = 24, 12_000
_DEEPEST_IN_NUMBA = 1_000_000
_MOST_WIDENINGS = 50
_LIMIT = (("library", "sys:getrecursionlimit"), ("result", None))
_RESULT = "%result"
_ADVICE = "Give each argument, and the result, one type at every depth."


@dataclass
class _Call:
    """What is known of a call that is in progress."""

    callee: Hashable
    structure: Hashable
    guards: int  # the run-time branches and loops around it
    emitted: int
    serial: int
    machine: "_Machine | None" = None


class _Recurses(Exception):
    def __init__(self, outermost: Frame) -> None:
        self.outermost = outermost


def _function_in(value: Symbol) -> Hashable:
    if isinstance(value, Partial):
        return _function_in(value.parts[0])
    if isinstance(value, Static) and callable(value.object):
        return id(value.object)
    return value.node if isinstance(value, Closure) else None


def _structure(c: Lowering, value: Symbol, serial: int) -> Hashable:
    """All that is known of a value, but its numbers and the identity of what is new."""
    if isinstance(value, Tuple):
        return tuple(_structure(c, item, serial) for item in value.items)
    if isinstance(value, Ref) and value.serial > serial:
        items = c.heap.peek(value, ITEMS)
        return len(items.items) if isinstance(items, Tuple) else value.cls
    return value if isinstance(value, Ref | Static) else None


def _enclosing(c: Lowering, callee: Hashable) -> list[Frame]:
    """The calls of this function that are in progress, outermost first."""
    found, frame = [], c.frame if c.frames else None
    while frame is not None:
        found += [frame] if frame.recursion and frame.recursion.callee == callee else []
        frame = frame.parent
    return found[::-1]


def call(c: Lowering, code: Closure, arguments: Arguments) -> Symbol:
    if code.function.path is None or code.is_implicit:
        return functions.run(c, functions.new_frame(c, code), arguments)
    functions_given = tuple(map(_function_in, arguments.values()))
    callee = code.node, id(code.function.object), code.parts[1:], functions_given
    outer, site = _enclosing(c, callee), (c.site, code.node)
    for frame in (frame for frame in outer if frame.recursion.machine):
        return frame.recursion.machine.recurse(arguments)
    serial = outer[0].recursion.serial if outer else c.heap.serial
    structure = _structure(c, Tuple(tuple(arguments.values())), serial)
    own = _Call(callee, structure, c.branch_depth + c.loop_depth, c.emitted, serial)
    if outer:
        _require_progress(c, own, outer)
        return _inlined(c, code, arguments, own)
    if c.lessons.has("inlined", site) or not c.lessons.has_memory:
        with c.setting(deciding=c.deciding or c.lessons.has("inlined", site)):
            return _outermost(c, code, arguments, own, site)
    if c.lessons.has("machine", site):
        return _Machine(c, code, own, site).run(arguments)
    return _outermost(c, code, arguments, own, site)


def _inlined(c: Lowering, code: Closure, arguments: Arguments, own: _Call) -> Symbol:
    frame = functions.new_frame(c, code)
    frame.recursion = own
    return functions.run(c, frame, arguments)


def _outermost(
    c: Lowering, code: Closure, arguments: Arguments, own: _Call, site: Hashable
) -> Symbol:
    mark, known = c.mark(), c.environment.mark()
    try:
        return _inlined(c, code, arguments, own)
    except _Recurses as found:
        if found.outermost.recursion is not own:
            raise
    c.rewind(mark)
    c.environment.forget_since(known)
    c.emitted, c.memo = own.emitted, {}
    if c.lessons.has("inlined", site) or not c.lessons.has_memory:
        raise Undecided(
            f"`{code.name}` recurses in a way that is not supported here",
            "Write it as a loop." if not c.lessons.has_memory else _ADVICE,
            cure("inlined", site),
        )
    c.lessons.facts["machine", site] = None
    return _Machine(c, code, own, site).run(arguments)


def _from_outside(structure: Hashable) -> set[Ref]:
    """A recursion that goes on to new ones of these objects ends when they do."""
    if isinstance(structure, tuple):
        return set().union(*map(_from_outside, structure))
    return {structure} if isinstance(structure, Ref) and structure.path else set()


def _require_progress(c: Lowering, own: _Call, outer: list[Frame]) -> None:
    earlier = [frame.recursion for frame in outer]
    is_repeat = any(x.structure == own.structure and x.guards < own.guards for x in earlier)
    goes_down = not _from_outside(own.structure) <= _from_outside(
        tuple(x.structure for x in earlier)
    )
    deepest, most = (
        (limits.CALL_DEPTH // 2, 8 * _MOST_WORK) if c.deciding else (_DEEPEST_INLINED, _MOST_WORK)
    )
    if (
        len(outer) >= deepest
        or (c.emitted - earlier[0].emitted > most and not goes_down)
        or (is_repeat and not c.deciding)
    ):
        raise _Recurses(outer[0])


def _limit(c: Lowering) -> Value:
    if c.wrapping:
        return const(_DEEPEST_IN_NUMBA)
    c.environment.assumptions.setdefault(_LIMIT[:1], None)
    found = c.environment.read(_LIMIT, "recursion_limit")
    assert isinstance(found, Scalar)
    return found.value


class _Machine:
    """It has a form for each argument, for the result, and for each location that changes."""

    def __init__(self, c: Lowering, code: Closure, own: _Call, site: Hashable) -> None:
        self.c, self.code, self.own, self.site = c, code, own, site
        self.body, own.machine = Block(), self
        self.crossing = IntoRecursion(c, lambda buffer: buffer not in defined_in(self.body.ops))
        self.forms: dict[Hashable, Form] = {}
        self.threaded: list[Location] = []
        self.keeps_memory = False  # whether what a call takes from the pools outlasts it
        self.is_stable, self.start = False, 0

    def run(self, arguments: Arguments) -> Symbol:
        c, mark = self.c, self.c.mark()
        for _ in range(_MOST_WIDENINGS):
            c.rewind(mark)
            self.is_stable, self.body, escapes = True, Block(), c.escapes
            with c.setting(last_resorts=(*c.last_resorts, cure("inlined", self.site))):
                given = [c("add", c.depth, ONE), *self.leaves(arguments, self.threaded)]
                self.lower_body(list(arguments), given)
            outlast = (form for key, form in self.forms.items() if key not in arguments)
            if not self.keeps_memory and (
                c.escapes > escapes or any(map(holds_addresses, outlast))
            ):
                self.keeps_memory, self.is_stable = True, False
            if self.is_stable:
                break
        else:
            raise Undecided(
                f"the types in `{self.code.name}` change at every depth",
                _ADVICE,
                cure("inlined", self.site),
            )
        if len(c.refusals) > mark.refusals or c.lessons.is_stale:
            return REFUSED if len(c.refusals) > mark.refusals else self.results([])
        try:
            return self.results(machine.emit(c, self.body, given, self))
        except machine.HoldsArrays as error:
            problem = f"`{self.code.name}` switches between arrays from outside as it recurses"
            raise Undecided(
                problem,
                "Pass one array, and indices into it.",
                cure("arena", *error.args),
                cure("inlined", self.site),
            ) from None

    def widen(self, key: Hashable, value: Symbol) -> Symbol:
        """Returns `value`, frozen."""
        frozen = self.crossing.frozen(key, value)
        form = self.crossing.form(key, frozen)
        if any(part is REFUSED for part in forms.within(form)):
            return UNBOUND
        form = forms.join(self.forms.get(key, form), form)
        if self.crossing.reconsider(key, form):
            self.forms.pop(key, None)
            self.is_stable = False
            return self.widen(key, value)
        self.is_stable &= form == self.forms.get(key) or not self.body.params
        self.forms[key] = form
        return frozen

    def leaves(self, values: Arguments, locations: Iterable[Location]) -> list[Value]:
        c, found = self.c, []
        ordered = sorted(locations, key=lambda x: x[0].kind == "tops")
        for key, value in chain(values.items(), ((x, c.held(*x)) for x in ordered)):
            frozen = self.widen(key, value)
            found += merge.leaves(c, frozen, self.forms.get(key, UNBOUND))
        return found

    def thread_changes(self) -> None:
        for location in self.c.heap.changes(self.start):
            if self.crossing.is_old(location[0]) and location not in self.threaded:
                self.threaded, self.is_stable = [*self.threaded, location], False

    @property
    def returned(self) -> list[Location]:
        found = (x for x in self.threaded if self.keeps_memory or x[0].kind != "tops")
        return sorted(found, key=lambda x: x[0].kind == "tops")

    def rebuilt(self, key: Hashable, leaves: Iterator[Value]) -> Symbol:
        return self.crossing.thawed(merge.rebuild(self.c, self.forms.get(key, REFUSED), leaves))

    def lower_body(self, names: list[str], given: list[Value]) -> None:
        c, body = self.c, self.body
        body.params = [Value(value.type) for value in given]
        depth, *rest = body.params
        leaves, changes = iter(rest), Changes()
        with suppress(Unreachable), c.inside(body), c.setting(depth=depth), c.heap.after(changes):
            arguments = {name: self.rebuilt(name, leaves) for name in names}
            for location in sorted(self.threaded, key=lambda x: x[0].kind == "tops"):
                c.heap.put(*location, self.rebuilt(location, leaves))
            self.start = c.heap.mark()
            result = _inlined(c, self.code, arguments, self.own)
            self.thread_changes()
            body.yields = self.leaves({_RESULT: result}, self.returned)
            self.thread_changes()

    def recurse(self, arguments: Arguments) -> Symbol:
        c = self.c
        depth = c("add", c.depth, ONE)
        c.raise_unless(
            c("lt", depth, _limit(c)), RecursionError, "maximum recursion depth exceeded"
        )
        self.thread_changes()
        op = c.effect("recurse", depth, *self.leaves(arguments, self.threaded), machine=self)
        self.thread_changes()
        return self.results([op.add_result(leaf.type) for leaf in self.placeholders()])

    def placeholders(self) -> list[Value]:
        known = (self.forms.get(key, UNBOUND) for key in (_RESULT, *self.returned))
        return [leaf for form in known for leaf in merge.leaves(self.c, UNBOUND, form)]

    def results(self, values: list[Value]) -> Symbol:
        c, leaves = self.c, iter(values or self.placeholders())
        if _RESULT not in self.forms:  # no call returns, as far as is known yet
            raise Unreachable
        result = self.rebuilt(_RESULT, leaves)
        for location in self.returned:
            c.heap.put(*location, self.rebuilt(location, leaves))
        if isinstance(result, Conflict):
            problem = f"the result of `{self.code.name}` is {result.reason}"
            raise Undecided(problem, _ADVICE, *result.cures, cure("inlined", self.site))
        return result
