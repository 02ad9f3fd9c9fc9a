"""A function whose derivatives are the user's own rules."""

from collections.abc import Callable
from dataclasses import dataclass

from enzpy.derive.modes import Modes
from enzpy.derive.routines import ByPlace, Plain, Routine, apply, extend, returned
from enzpy.errors import MissingRuleError, UnsupportedError
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Function, Op, Value, const
from enzpy.ir.types import BOOL, holds_floats


@dataclass(eq=False, repr=False)
class Custom(Routine):
    """Each function takes the arguments of `primal` and, last, a flag for each of the `groups`.

    `forward` also takes a tangent for each float that was passed, and adds one for each float
    result. `augmented` adds a tape to the results. `reverse` also takes a seed for each float
    result and the tape, and gives a cotangent for each float that was passed.
    """

    primal: Function
    forward: Function | str  # or why there is none
    augmented: Function | None
    reverse: Function | str
    passed: int  # how many arguments the call passes; the others are what the functions refer to
    groups: list[tuple[list[int], list[int]]]  # for each Python argument, its arguments and results
    captures: str  # the refusal if one of the others is active

    def build(self, modes: Modes) -> Function:
        return Plain(self.primal).build(modes)

    def _told(self, rule: Function | str | None, args: list[int], results: list[int]) -> Plain:
        """The rule, told which arguments are active."""
        if not isinstance(rule, Function):
            raise MissingRuleError(rule)
        if any(place >= self.passed for place in args):
            raise UnsupportedError(self.captures)
        flags = (bool({*ours} & {*args} or {*final} & {*results}) for ours, final in self.groups)
        first = len(rule.params) - len(self.groups)
        return Plain(rule, {first + n: const(flag, BOOL) for n, flag in enumerate(flags)})

    def push(self, b: Builder, op: Op, tangents: ByPlace, wanted: list[int]) -> ByPlace:
        routine = self._told(self.forward, list(tangents), wanted)
        b.block.ops.remove(op)
        given = [
            tangents.get(place) or b.zeros_like(op.args[place])
            for place in _floats(op.args[: self.passed])
        ]
        b.append(op)
        results = list(op.results)
        extend(op, routine, given)
        found = {place: op.add_result(results[place].type) for place in _floats(results)}
        return {place: found[place] for place in wanted}

    def pull(
        self, b: Builder, op: Op, seeds: ByPlace, wanted: list[int], kept: Callable[[Value], Value]
    ) -> ByPlace:
        reverse = self._told(self.reverse, wanted, list(seeds))
        augmented, results = self._told(self.augmented, wanted, list(seeds)), list(op.results)
        op.attrs["routine"] = augmented
        tape = [
            op.add_result(x.type, "tape") for x in augmented.function.body.yields[len(results) :]
        ]
        weights = [seeds.get(n) or b.zeros_like(kept(results[n])) for n in _floats(results)]
        places = _floats(op.args[: self.passed])
        given = [*map(kept, op.args), *weights, *map(kept, tape)]
        found = apply(b, reverse, given, [returned(op.args[place].type) for place in places])
        return {place: found[places.index(place)] for place in wanted}


def _floats(values: list[Value]) -> list[int]:
    return [place for place, value in enumerate(values) if holds_floats(value.type)]
