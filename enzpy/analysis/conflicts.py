"""How far apart two iterations of a loop can be, and still touch the same cell."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

from enzpy.analysis.dependence import Dependence
from enzpy.analysis.linear import Linear, at_least, combine, constant_of, infeasible, unknowns
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, Const, For, Op, Value
from enzpy.ir.traverse import defined_in, walk

_DISTANCES = (0, 1, 2, 4, 8)
_MOST_CASES = 9
Case = list[Linear]  # constraints that hold together
Assumption = tuple[str, Value]  # a key of `_ASSUMED`, and the value that it is about
_ASSUMED = {  # each as a comparison with a constant
    "not one": ("ne", 1),
    "not negative": ("ge", 0),
    "longer than a halo": ("gt", _DISTANCES[-1]),
    "a row's length": ("within", 2**31),
}


def all_hold(b: Builder, assumptions: Iterable[Assumption]) -> Value:
    return b.all([b(_ASSUMED[kind][0], value, _ASSUMED[kind][1]) for kind, value in assumptions])


class Touch(NamedTuple):
    op: Op
    action: str  # "load", "store" or "accumulate"
    buffer: Value
    place: tuple[Value | None, ...]  # None: anywhere on that axis


def touches_in(loop: For) -> Iterator[Touch]:
    inside = defined_in([loop])

    def along_a_row(op: Op, action: str, window: Op) -> Touch:
        buffer = window.args[0]
        return Touch(op, action, buffer, (*window.args[1 : buffer.buffer_type.rank], None))

    for op in walk(loop.body.ops):
        if op.code in opcodes.ACCESSES:
            window = op.args[0].made_by("window") if op.args[0] in inside else None
            plain = Touch(op, op.code, op.args[0], tuple(opcodes.indices(op)))
            yield along_a_row(op, op.code, window) if window else plain
        elif op.code == "settle":
            yield along_a_row(op, "accumulate", op)
        elif op.code == "add_product":
            starts = [place for place, arg in enumerate(op.args) if arg.is_buffer]
            for action, start in zip(("accumulate", "load", "load"), starts, strict=True):
                buffer, *rest = op.args[start:]
                rank = buffer.buffer_type.rank
                axes = (rest[axis::rank][:3] for axis in range(rank))
                place = (i if down is across is ZERO else None for i, down, across in axes)
                yield Touch(op, action, buffer, tuple(place))
        elif op.code in ("call", "host", "native"):  # these write only buffers of their own
            for buffer in (arg for arg in op.args if arg.is_buffer):
                yield Touch(op, "load", buffer, (None,) * buffer.buffer_type.rank)


class Conflicts:
    """A distance that is not 0 leaves out that many iterations at the start of the loop.

    That is where a periodic index meets the other end. Answers hold under the `assumptions`.
    """

    def __init__(self, dependence: Dependence, loop: For, trust_broadcasts: bool = True) -> None:
        """To trust is to assume that no axis turns out to be broadcast."""
        self.trust_broadcasts = trust_broadcasts
        self.aliases, self.ranges, self.loop = dependence.aliases, dependence.ranges, loop
        self.nesting, self.inside = dependence.nesting, defined_in([loop])
        self.assumptions: dict[Assumption, None] = {}
        self._known: dict[Any, tuple[int | None, list[Assumption]]] = {}

    def distance(self, a: Touch, b: Touch) -> int | None:
        """0 if different iterations never meet, and None if there is no small bound."""
        x, y, aliases = a.buffer, b.buffer, self.aliases
        is_fixed = self.inside.isdisjoint([x, y])
        if not aliases.may_alias(x, y) or (is_fixed and aliases.distinct(x, y)):
            return 0
        if not aliases.index_alike(x, y) or (aliases.reshapes(x) and not is_fixed):
            return None
        answers = []
        for i, j in list(zip(a.place[::-1], b.place[::-1], strict=False))[::-1]:
            if i is not None and j is not None:
                key = i, j, self.nesting.block_of[a.op], self.nesting.block_of[b.op]
                if key not in self._known:
                    self._known[key] = self._on_axis(a.op, i, b.op, j)
                distance, assumed = self._known[key]
                if distance == 0 and not assumed:
                    return 0
                answers += [(distance, assumed)] if distance is not None else []
        if not answers:
            return None
        distance, assumed = min(answers, key=lambda answer: answer[0])
        self.assumptions.update(dict.fromkeys(assumed))
        return distance

    def _on_axis(self, a: Op, i: Value, b: Op, j: Value) -> tuple[int | None, list[Assumption]]:
        p, q, counter = self.ranges.linear(i), self.ranges.linear(j), self.loop.counter
        offset = constant_of(combine(p, q, -1))
        if offset is not None and self.inside.isdisjoint(set(p) - {counter}):
            step = abs(p.get(counter, 0))
            if offset and (not step or offset % step):
                return 0, []
            return (abs(offset) // step if step and abs(offset) <= _DISTANCES[-1] else None), []
        assumed: list[Assumption] = []
        sides = [(p, self._cases(a, p, assumed)), (q, self._cases(b, q, assumed))]
        rows = [length for kind, length in assumed if kind == "a row's length"]
        orders = [sides] if a is b else [sides, sides[::-1]]

        def are_apart(distance: int) -> bool:
            return all(self._never_meet(x, y, distance, rows) for x, y in orders)

        if are_apart(0):
            return 0, assumed
        return next(filter(are_apart, _DISTANCES)) if are_apart(_DISTANCES[-1]) else None, assumed

    def _later(self, form: Linear) -> Linear:
        return {(u, 2) if type(u) is tuple or u in self.inside else u: k for u, k in form.items()}

    def _never_meet(
        self,
        early: tuple[Linear, list[Case]],
        late: tuple[Linear, list[Case]],
        distance: int,
        rows: list[Value],
    ) -> bool:
        counter, p, q = {self.loop.counter: 1}, early[0], self._later(late[0])
        system = [at_least(p, q), at_least(q, p)]
        system.append(at_least(self._later(counter), counter, distance + 1))
        system.append(at_least(counter, self.ranges.linear(self.loop.start), distance))
        for length in rows:
            row = {("row", length): 1}
            further = combine(row, self.ranges.linear(length), distance + 1)
            system.append(at_least(self._later(row), further))
        return all(
            infeasible([*system, *first, *map(self._later, second)])
            for first, second in product(early[1], late[1])
        )

    def _cases(self, op: Op, form: Linear, assumed: list[Assumption]) -> list[Case]:
        """What is known of the index `form`, for each way that its choices may go."""
        cases: list[Case] = [[]]
        pending = unknowns(form)
        for unknown in pending:
            ways = self._ways(unknown, assumed) if unknown in self.inside else []
            if ways and len(cases) * len(ways) <= _MOST_CASES:
                cases = [[*case, *way] for case in cases for way in ways]
                met = dict.fromkeys(u for way in ways for each in way for u in unknowns(each))
                pending += [u for u in met if u not in pending and isinstance(u, Value)]
        facts = self.ranges.relevant([*pending, self.loop.counter], self.ranges.facts_at[op])
        return [[*case, *facts] for case in cases if not infeasible([*case, *facts])]

    def _ways(self, value: Value, assumed: list[Assumption]) -> list[Case]:
        op = value.made_by("spread", "wrap", "mod", "min", "max", "select", "mul")
        if op is None:
            return []
        forms = [self.ranges.linear(arg) for arg in op.args[op.code == "select" :]]

        def equals(form: Linear, *conditions: Linear) -> Case:
            return [at_least({value: 1}, form), at_least(form, {value: 1}), *conditions]

        if op.code in ("min", "max", "select"):
            return [equals(form) for form in forms]
        if op.code == "mul":
            return [equals(*row) for row in self._start_of_row(op, assumed)]
        (x, n), length = forms, op.args[1]
        if length in self.inside or (op.code == "spread" and not self.trust_broadcasts):
            return []
        if op.code == "spread":
            assumed.append(("not one", length))
            return [equals(x)]
        below = equals(combine(x, n), at_least({}, x, 1))
        if op.code == "wrap":
            return [equals(x, x), below]
        # It goes round at most once, if the loop is as long as the axis or shorter.
        offset = constant_of(combine(x, {self.loop.counter: 1}, -1))
        is_near = offset is not None and abs(offset) <= _DISTANCES[-1]
        stop, start = (self.ranges.linear(end) for end in (self.loop.stop, self.loop.start))
        facts = self.ranges.facts_at[op]
        if not is_near or not all(self.ranges.proves(f, facts) for f in (at_least(n, stop), start)):
            return []
        assumed.append(("longer than a halo", length))
        return [equals(x, x, at_least(n, x, 1)), below, equals(combine(x, n, -1), at_least(x, n))]

    def _start_of_row(self, op: Op, assumed: list[Assumption]) -> Iterator[list[Linear]]:
        """`(i + 1) * n` in a flat array, as an unknown for `i * n`, and what holds of that."""
        for row, length in (op.args, op.args[::-1]):
            offset = constant_of(combine(self.ranges.linear(row), {self.loop.counter: 1}, -1))
            if offset is not None and length not in self.inside:
                n, start, base = self.ranges.linear(length), self.loop.start, {("row", length): 1}
                assumed += [("a row's length", length), ("not negative", start)]
                least = combine({}, n, start.value if isinstance(start, Const) else 0)
                yield [combine(base, n, offset), at_least(base, least), n]
