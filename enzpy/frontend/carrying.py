"""One run-time loop. Its body is lowered again until what it changes has a stable form."""

from collections.abc import Callable, Hashable

import libcst as cst

from enzpy import limits
from enzpy.frontend import syntax
from enzpy.frontend.branches import name_of
from enzpy.frontend.heap.crossing import Crossing, blamed
from enzpy.frontend.heap.state import Changes, Location
from enzpy.frontend.lowering import NO, REFUSED, RESULT, RETURNED, SKIP, STOP, Lowering, Unreachable
from enzpy.ir.nodes import FALSE, Loop, Value, While
from enzpy.library import forms, merge
from enzpy.library.forms import Form, TupleForm
from enzpy.library.references import UNBOUND, Compound, Conflict, Copy, Ref
from enzpy.library.values import Symbol

Statement = cst.For | cst.While
Forms = dict[Location, Form]
_MOST_WIDENINGS = 100


def can_leave(c: Lowering, node: Statement) -> bool:
    return c.about(syntax.can_leave, node) or _consumer_can_leave(c, node)


def _consumer_can_leave(c: Lowering, node: Statement) -> bool:
    consumer = c.frame.consumer
    return consumer is not None and consumer.can_leave and c.about(syntax.can_yield, node)


def key_of(c: Lowering, node: Statement) -> Hashable:
    """Names a loop, in every lowering."""
    return c.position, c.frame.route, node


def iterate(
    c: Lowering, node: Statement, start: Callable[[], Loop], iteration: Callable[[Value], Value]
) -> None:
    frame = c.frame
    frame.loop_depth += 1
    try:
        with c.setting(loop_depth=c.loop_depth + 1):
            c.limit(c.loop_depth, limits.LOOP_DEPTH, "nested loops")
            _Loop(c, node, start, iteration).run()
    finally:
        frame.loop_depth -= 1


def _is_plain(form: Form) -> bool:
    parts = (x.shell if isinstance(x, TupleForm) else x for x in forms.within(form))
    return not any(isinstance(x, Ref | Copy | Compound) for x in parts)


class _Loop:
    def __init__(
        self,
        c: Lowering,
        node: Statement,
        start: Callable[[], Loop],
        iteration: Callable[[Value], Value],
    ) -> None:
        self.c, self.node, self.start, self.iteration = c, node, start, iteration
        self.crossing, self.mark, self.frame = Crossing(c), c.mark(), c.frame

    def form_before(self, location: Location) -> Form:
        return forms.form_of(self.crossing.frozen(location, self.c.held(*location)))

    def first_guess(self) -> tuple[Forms, Hashable]:
        """An enclosing loop may come round again. The last answer keeps the work linear."""
        c, node, ref = self.c, self.node, self.frame.ref
        names = c.about(syntax.assigned_names, node)
        if can_leave(c, node):
            names = [
                *names,
                STOP,
                *([RETURNED, RESULT] if c.about(syntax.can_return, node) else []),
            ]
        guess = {(ref, name): self.form_before((ref, name)) for name in names if self.is_own(name)}
        used = [self.form_before((ref, name)) for name in c.about(syntax.mentioned_names, node)]
        if self.frame.code.scopes or self.frame.consumer or not all(map(_is_plain, used)):
            return guess, None
        key = node, self.frame.caller, self.frame.route, *used, *guess.values()
        return guess | {(ref, name): form for name, form in c.memo.get(key, {}).items()}, key

    def is_own(self, name: str) -> bool:
        return name[0] == "%" or name in self.frame.scope.locals

    def run(self) -> None:
        c, (known, key) = self.c, self.first_guess()
        for attempt in range(2 * _MOST_WIDENINGS):
            loop, lanes, after = self.lower_body(known)
            wider = self.widened(known, after)
            if wider == known:
                following = self.following(loop, known, after)
                if (wider := self.widened(known, after)) == known:  # the arena's top may have moved
                    break
            if attempt >= _MOST_WIDENINGS:
                lost = Conflict("of a new type at each iteration")
                wider = {x: form if form == known.get(x) else lost for x, form in wider.items()}
            known = wider
            c.rewind(self.mark)
        own = {name: form for (ref, name), form in known.items() if ref is self.frame.ref}
        if key is not None and all(map(_is_plain, own.values())):
            c.memo[key] = own
        for location, form in known.items():
            if after.get(location) is REFUSED:
                c.heap.put(*location, REFUSED)
                continue
            for (param, _), value in zip(lanes[location], following[location], strict=True):
                loop.set_next(param, value)
            self.arrive(location, form, [result for _, result in lanes[location]])

    def arrive(self, location: Location, form: Form, leaves: list[Value]) -> None:
        c = self.c
        value = merge.rebuild(c, blamed(form, key_of(c, self.node)), iter(leaves))
        c.heap.put(*location, self.crossing.thawed(value))

    def leaves(self, known: Forms) -> dict[Location, list[Value]]:
        c, found = self.c, {}
        for location in sorted(known, key=lambda x: x[0].kind == "tops"):
            value = self.crossing.frozen(location, c.held(*location))
            found[location] = merge.leaves(c, value, known[location])
        return found

    def lower_body(
        self, known: Forms
    ) -> tuple[Loop, dict[Location, list[tuple[Value, Value]]], Changes]:
        c, inits = self.c, self.leaves(known)
        loop = self.start()
        lanes = {x: [loop.carry(value, name_of(x)) for value in inits[x]] for x in known}
        entry: Changes = {}
        with c.inside(loop.body), c.heap.after(entry):
            for location, form in known.items():
                self.arrive(location, form, [param for param, _ in lanes[location]])
            self.frame.variables.update(dict.fromkeys((SKIP, STOP, RETURNED), NO))
        after = dict(entry)
        try:
            with c.inside(loop.body), c.heap.after(after):
                more = self.iteration(loop.counter)
        except Unreachable:
            more, after = FALSE, entry
        if isinstance(loop, While):
            loop.body.yields[0] = more
        return loop, lanes, after

    def following(self, loop: Loop, known: Forms, after: Changes) -> dict[Location, list[Value]]:
        with self.c.inside(loop.body), self.c.heap.after(after):
            return self.leaves({x: f for x, f in known.items() if after.get(x) is not REFUSED})

    def widened(self, known: Forms, after: Changes) -> Forms:
        c, wider = self.c, dict(known)
        for location in [x for x in after if x not in known and self.is_carried(x, after[x])]:
            wider[location] = self.form_before(location)
        with c.heap.after(after):
            ends = {x: self.crossing.frozen(x, c.held(*x)) for x in wider}
        for location, end in ends.items():
            if any(part is REFUSED for part in forms.within(forms.form_of(end))):
                end = after[location] = REFUSED  # in a form, it would hide the error next time
            wider[location] = _widen(location[1], wider[location], end)
            while self.crossing.reconsider(location, wider[location]):
                with c.heap.after(after):
                    end = self.crossing.frozen(location, c.held(*location))
                wider[location] = _widen(location[1], self.form_before(location), end)
        return wider

    def is_carried(self, location: Location, value: Symbol) -> bool:
        ref, key = location
        if key == SKIP or (ref is self.frame.ref and key in (STOP, RETURNED) and value == NO):
            return False
        return self.crossing.is_old(ref) and value is not self.c.held(ref, key)


def _widen(name: Hashable, form: Form, value: Symbol) -> Form:
    if value is REFUSED:  # lower the refused statement again, so that its error is kept
        return form
    other = forms.form_of(value)
    if name == RESULT and UNBOUND in (form, other):
        return forms.only_on_one_path(other if form is UNBOUND else form)
    return forms.join(form, other)
