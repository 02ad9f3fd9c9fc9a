"""What is known about integers at each operation: loop bounds, conditions and past checks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from enzpy.analysis.linear import Linear, at_least, combine, constant_of, infeasible, unknowns
from enzpy.ir.nodes import ENDLESS, FALSE, Block, Const, If, Loop, Op, Value, While
from enzpy.ir.opcodes import GEOMETRY, NEGATED
from enzpy.ir.types import INT

_LENGTH_BITS = 48  # no array is longer, and no loop finishes more iterations
_FACTS_SEARCHED, _FACTS_USED = 200, 30
_SIZES = ("block_size", "grid_size")
_BOUNDED = frozenset("add sub neg mul wrap min max mod floordiv select broadcast spread".split())


class Facts(NamedTuple):
    """A linked list, so that operations share what they know."""

    latest: Linear
    earlier: Facts | None


def raises(block: Block) -> bool:
    last = block.ops[-1] if block.ops else None
    if last is not None and last.code == "host":
        return last.attrs["call"].raises is not None
    return last is not None and last.code == "check" and last.args[0] is FALSE


class Ranges:
    def __init__(self, root: Block) -> None:
        self.facts_at: dict[Op, Facts | None] = {}
        self.equal_to: dict[
            Value, Value
        ] = {}  # results that are proved to be one of their operands
        self._forms: dict[Value, Linear] = {}
        self._bounds: dict[Value, list[Linear]] = {}  # hold wherever the value is defined
        self._bits: dict[Value, int] = {}
        self._visit(root, None)

    def linear(self, value: Value) -> Linear:
        if isinstance(value, Const):
            return {None: value.value} if value.value else {}
        return self._forms.get(value, {value: 1})

    def bits(self, value: Value) -> int:
        """`abs(value) < 2 ** bits`."""
        return (
            abs(value.value).bit_length() if isinstance(value, Const) else self._bits.get(value, 64)
        )

    def relevant(self, seeds: Iterable[Value], facts: Facts | None) -> list[Linear]:
        """The facts that bear on `seeds`, nearest first."""
        by_unknown: dict[Value, list[Linear]] = {}
        for _ in range(_FACTS_SEARCHED):
            if facts is None:
                break
            for unknown in unknowns(facts.latest):
                by_unknown.setdefault(unknown, []).append(facts.latest)
            facts = facts.earlier
        pending = list(dict.fromkeys(seeds))
        seen = set(pending)
        found: dict[int, Linear] = {}
        for unknown in pending:
            known = by_unknown.get(unknown, [])[: max(_FACTS_USED - len(found), 0) // 2]
            for fact in (*self._bounds.get(unknown, ()), *known):
                found[id(fact)] = fact
                fresh = [other for other in unknowns(fact) if other not in seen]
                seen.update(fresh)
                pending += fresh
            if len(found) > 2 * _FACTS_USED:
                break
        return list(found.values())

    def proves(self, goal: Linear, facts: Facts | None, splits: int = 2) -> bool:
        """Whether `goal >= 0`."""
        if (constant := constant_of(goal)) is not None:
            return constant >= 0
        if infeasible([at_least({}, goal, 1), *self.relevant(unknowns(goal), facts)]):
            return True
        for unknown in unknowns(goal) if splits else ():
            if choice := unknown.made_by("min", "max", "select"):
                return all(
                    self.proves(
                        combine(goal, combine(self.linear(case), {unknown: 1}, -1), goal[unknown]),
                        known,
                        splits - 1,
                    )
                    for case, known in self._cases(choice, facts)
                )
        return False

    def _cases(self, choice: Op, facts: Facts | None) -> list[tuple[Value, Facts | None]]:
        if choice.code != "select":
            return [(arg, facts) for arg in choice.args]
        test, then, otherwise = choice.args
        return [
            (then, self._assume(test, True, facts)),
            (otherwise, self._assume(test, False, facts)),
        ]

    def _constraints(self, code: str, a: Value, b: Value) -> list[Linear]:
        x, y = self.linear(a), self.linear(b)
        if code == "within":
            return [x, at_least(y, x, 1)]
        if code == "eq":
            return [at_least(x, y), at_least(y, x)]
        return [at_least(x, y, code == "gt") if code[0] == "g" else at_least(y, x, code == "lt")]

    def holds(self, condition: Value, facts: Facts | None) -> bool:
        op = condition.op
        if op is None or op.blocks:
            return False
        if op.code in ("and", "or"):
            return (all if op.code == "and" else any)(self.holds(arg, facts) for arg in op.args)
        if op.code in ("add_fits", "sub_fits"):
            return max(map(self.bits, op.args)) < 63
        if op.code == "mul_fits":
            return sum(map(self.bits, op.args)) < 64
        if op.code not in (*NEGATED, "within") or op.args[0].type != INT:
            return False
        if op.code == "ne":
            return any(self._compares(code, op, facts) for code in ("gt", "lt"))
        return self._compares(op.code, op, facts)

    def _compares(self, code: str, op: Op, facts: Facts | None) -> bool:
        return all(self.proves(goal, facts) for goal in self._constraints(code, *op.args))

    def _assume(self, condition: Value, truth: bool, facts: Facts | None) -> Facts | None:
        op = condition.op
        if op is None or op.blocks:
            return facts
        if op.code == "not":
            return self._assume(op.args[0], not truth, facts)
        if op.code == ("and" if truth else "or"):
            return self._assume(op.args[1], truth, self._assume(op.args[0], truth, facts))
        code = op.code if truth else NEGATED.get(op.code, "")
        if code not in (*NEGATED, "within") or op.args[0].type != INT:
            return facts
        if code == "ne":  # useful at the end of a range, as in `if i != 0`
            ends = (end for end in "gl" if self._compares(f"{end}e", op, facts))
            if (end := next(ends, None)) is None:
                return facts
            code = f"{end}t"
        for constraint in self._constraints(code, *op.args):
            facts = _adding(constraint, facts)
        return facts

    def _visit(self, block: Block, facts: Facts | None) -> None:
        for op in block.ops:
            self.facts_at[op] = facts
            if isinstance(op, If):
                sides = [self._assume(op.condition, truth, facts) for truth in (True, False)]
                for inner, known, other in zip(op.blocks, sides, sides[::-1], strict=True):
                    self._visit(inner, known)
                    facts = other if raises(inner) else facts
            elif isinstance(op, Loop):
                self._visit_loop(op, facts)
            elif op.code == "check":
                facts = self._assume(op.args[0], True, facts)
            elif op.results and op.result.type == INT:
                self._define(op, facts)

    def _visit_loop(self, loop: Loop, facts: Facts | None) -> None:
        start, stop, counter = self.linear(loop.start), self.linear(loop.stop), {loop.counter: 1}
        origin = self.bits(loop.stop if loop.descending else loop.start)
        ends = max(self.bits(loop.start), self.bits(loop.stop))
        self._bits[loop.counter] = min(ends, max(origin, _LENGTH_BITS) + 1)
        self._bounds[loop.counter] = [at_least(counter, start)]
        if loop.stop is not ENDLESS:
            self._bounds[loop.counter].append(at_least(stop, counter, 1))
            facts = _adding(at_least(stop, start, 1), facts)
        if isinstance(loop, While):
            self._bits[loop.end] = self._bits[loop.counter] + 1
        self._visit(loop.body, facts)

    def _define(self, op: Op, facts: Facts | None) -> None:
        result, code = op.result, op.code
        if code == "dim":
            self._bits[result], self._bounds[result] = _LENGTH_BITS, [{result: 1}]
        elif code in GEOMETRY:
            least = -1 if code in _SIZES else 0
            self._bits[result] = 31 if code in ("block_index", "grid_size") else 18
            self._bounds[result] = [combine({result: 1}, {}, plus=least)]
        elif code == "cast" and (source := op.args[0].scalar_type).size < 8 and not source.is_float:
            self._bits[result] = 8 * source.size
            self._bounds[result] = [] if source.kind == "i" else [{result: 1}]
        if code not in _BOUNDED:
            return
        args = op.args[1:] if code == "select" else op.args
        bits, forms = list(map(self.bits, args)), list(map(self.linear, args))
        growth = {"mul": sum(bits), "mod": bits[-1], "floordiv": bits[0] + 1}
        self._bits[result] = min(growth.get(code, max(bits) + (code in ("add", "sub", "wrap"))), 64)
        if code in ("add", "sub", "neg"):
            self._forms[result] = combine(
                forms[0] if code != "neg" else {}, forms[-1], 1 if code == "add" else -1
            )
        elif code == "mul":
            if (
                op.attrs.get("exact") or sum(bits) < 64
            ):  # a product that may wrap is just an unknown
                self._define_product(result, forms, facts)
        elif code != "select":
            self._define_choice(op, forms, facts)

    def _define_product(self, result: Value, forms: list[Linear], facts: Facts | None) -> None:
        for factor, other in (forms, forms[::-1]):
            if (constant := constant_of(factor)) is not None:
                self._forms[result] = combine({}, other, constant)
                return
        if all(self.proves(form, facts) for form in forms):
            are_sizes = result.op and all(x.made_by(*_SIZES) for x in result.op.args)
            self._bounds[result] = [combine({result: 1}, {}, plus=-1 if are_sizes else 0)]

    def _define_choice(self, op: Op, forms: list[Linear], facts: Facts | None) -> None:
        result, itself = op.result, {op.result: 1}
        chosen, bounds = None, []
        if op.code == "wrap":
            chosen, bounds = (
                0 if self.proves(forms[0], facts) else None,
                [at_least(itself, forms[0])],
            )
        elif op.code == "broadcast":
            bounds = [itself] if all(self.proves(form, facts) for form in forms) else []
        elif op.code == "spread":
            if self.proves(forms[0], facts):
                bounds = [itself, at_least(forms[0], itself)]
                chosen = 0 if self.proves(at_least(forms[1], forms[0], 1), facts, 0) else None
        elif op.code == "mod":
            if self.proves(at_least(forms[1], {}, 1), facts):
                bounds = [itself, at_least(forms[1], itself, 1)]
                inside = self.proves(forms[0], facts) and self.proves(
                    at_least(forms[1], forms[0], 1), facts
                )
                chosen = 0 if inside else None
        elif op.code == "floordiv":
            if (divisor := constant_of(forms[1]) or 0) > 0:
                rest = combine(forms[0], itself, -divisor)
                bounds = [rest, at_least({None: divisor}, rest, 1)]
        else:

            def beats(a: Linear, b: Linear) -> Linear:
                return at_least(a, b) if op.code == "max" else at_least(b, a)

            bounds = [beats(itself, form) for form in forms]
            for number, form in enumerate(forms if len(forms) <= 3 else ()):
                if all(self.proves(beats(form, other), facts) for other in forms):
                    chosen = number
                    break
            if (
                chosen is None
                and op.code == "min"
                and all(self.proves(form, facts) for form in forms)
            ):
                bounds.append(itself)
        if chosen is None:
            self._bounds[result] = bounds
        else:
            self.equal_to[result], self._forms[result] = op.args[chosen], forms[chosen]


def _adding(constraint: Linear, facts: Facts | None) -> Facts | None:
    known = facts
    for _ in range(_FACTS_SEARCHED):
        if known is None:
            break
        if known.latest == constraint:
            return facts
        known = known.earlier
    return Facts(constraint, facts) if unknowns(constraint) else facts
