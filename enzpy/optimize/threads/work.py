"""Estimates what an iteration of a loop costs, from what is known before the loop starts."""

from collections import defaultdict

from enzpy.analysis.dependence import Dependence
from enzpy.analysis.linear import Linear, combine, constant_of, unknowns
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, For, Loop, Op, Value, const
from enzpy.ir.traverse import defined_in

_GUESSED_TRIPS = 100  # where data decide
_USUAL_REPEATS = 3  # of a step, from a snapshot
_VECTOR_GAIN, _CALL_COST = 4, 200
Lengths = tuple[tuple[Value, Value], ...]  # the bounds of nested loops


class Work:
    def __init__(self, loop: Loop, dependence: Dependence) -> None:
        self.loop, self.ranges, self.inside = loop, dependence.ranges, defined_in([loop])
        self.is_uneven = False
        self.costs: dict[Lengths, float] = defaultdict(float, {(): 0.0})
        self._add(loop, (), 1.0)

    @property
    def innermost(self) -> tuple[int, float]:
        """How many loops of unknown length nest in this one, and the cost of a body that deep."""
        return max((len(lengths), cost) for lengths, cost in self.costs.items())

    def per_iteration(self, b: Builder, least: float) -> Value:
        """Only the deepest nests count. `least` is a floor for the cost of their bodies."""
        total: Value = ZERO
        for lengths, cost in self.costs.items():
            if len(lengths) == self.innermost[0]:
                term: Value = const(min(round(max(cost, least, 1)), 2**30))
                for start, stop in lengths:
                    term = b("mul", b("sub", self._midway(b, stop), self._midway(b, start)), term)
                total = b("add", total, term)
        return total

    def _add(self, owner: Op, lengths: Lengths, times: float) -> None:
        share = times / (_VECTOR_GAIN if owner.attrs.get("simd") else 1)
        for op in (op for block in owner.blocks for op in block.ops):
            if isinstance(op, Loop):
                trips = self._trips(op)
                if isinstance(trips, int):
                    self._add(op, lengths, times * trips)
                elif not op.attrs.keys() & {"edges", "rare"}:
                    self._add(op, (*lengths, trips), times)
            elif op.blocks:
                self._add(op, lengths, share)
            elif op.code == "add_product":
                sides = [(ZERO, side) for side in op.args[:3] if side not in self.inside]
                self.costs[(*lengths, *sides)] += times / _VECTOR_GAIN
            else:
                cost = _CALL_COST if op.code in ("call", "native") else opcodes.cost(op)
                self.costs[lengths] += share * cost

    def _trips(self, loop: Loop) -> int | tuple[Value, Value]:
        if "again" in loop.attrs:
            return _USUAL_REPEATS
        first, last = loop.start.made_by("per_part"), loop.stop.made_by("per_part")
        if first and last and self.inside.isdisjoint(whole := (first.args[0], last.args[0])):
            return whole
        clamped = loop.stop.made_by("min") if loop.stop in self.inside else None
        start = self.ranges.linear(loop.start)
        stops = clamped.args if clamped else [loop.stop]
        forms: list[Linear] = [combine(self.ranges.linear(stop), start, -1) for stop in stops]
        if isinstance(loop, For):
            for form in forms:
                if (count := constant_of(form)) is not None:
                    return max(count, 0)
            for stop, form in zip(stops, forms, strict=True):
                if self.inside.isdisjoint([loop.start, stop]):
                    return loop.start, stop
                if self.inside.isdisjoint(form) and len(lengths := unknowns(form)) == 1:
                    return ZERO, lengths[0]
        self.is_uneven = True
        if isinstance(loop, For) and all(map(self._follows_counters, loop.args[:2])):  # a triangle
            return loop.start, loop.stop
        return _GUESSED_TRIPS

    def _follows_counters(self, value: Value, depth: int = 8) -> bool:
        op = value.op
        if op is None or value not in self.inside:
            return True
        is_counter = isinstance(op, For) and value is op.counter
        return bool(depth and (is_counter or opcodes.can_speculate(op))) and all(
            self._follows_counters(arg, depth - 1) for arg in op.args[: 2 if is_counter else None]
        )

    def _midway(self, b: Builder, value: Value) -> Value:
        """`value` when each loop that it depends on is half done."""
        op = value.op
        if op is not None and op.code == "per_part":
            return self._midway(b, op.args[0])
        if op is None or value not in self.inside:
            return value
        args = [self._midway(b, arg) for arg in op.args[: 2 if op.blocks else None]]
        if op.blocks:
            return b("floordiv", b("add", *args), 2)
        return b(op.code, *args, to=value.type, **op.attrs)
