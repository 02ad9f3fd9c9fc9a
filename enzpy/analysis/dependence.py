"""Whether two executions of memory accesses can touch the same cell."""

from functools import cached_property
from itertools import combinations_with_replacement

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.linear import Linear, at_least, infeasible, unknowns
from enzpy.analysis.ranges import Ranges
from enzpy.ir import opcodes
from enzpy.ir.nodes import Function, Loop, Op, Value
from enzpy.ir.traverse import Nesting, walk

_MOST_PAIRS = 400  # in one loop; beyond this, assume a dependence


def commute(a: Op, b: Op) -> bool:
    """Whether two accesses may change places, even on the same cell."""
    if a.code == b.code == "accumulate":
        return not a.attrs.get("ordered") and not b.attrs.get("ordered")
    return a.code == b.code == "load"


def forward_twin(loop: Loop) -> Loop:
    """Until its tape is planned, a reverse loop indexes by the counter of the loop it mirrors."""
    twin: Loop = loop.attrs.get("mirror", loop)
    return twin


class Dependence:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.aliases = Aliases(function)
        self.nesting = Nesting(function.body)

    @cached_property
    def ranges(self) -> Ranges:
        return Ranges(self.function.body)

    @cached_property
    def has_barriers(self) -> bool:
        """Then other threads may write what this one reads, at indices of their own."""
        return any(op.code == "barrier" for op in self.nesting.order)

    def loops(self, op: Op) -> tuple[Loop, ...]:
        return tuple(map(forward_twin, self.nesting.loops(op)))

    def may_collide(self, a: Op, b: Op, same: tuple[Loop, ...], later: Loop | None = None) -> bool:
        """Whether `a` and `b` may touch one cell in the same iteration of the loops `same`.

        With `later`, `b` runs in a later iteration of that loop than `a`.
        """
        x, y = a.args[0], b.args[0]
        if not self.aliases.may_alias(x, y):
            return False
        if self.has_barriers and any(
            r.op is None or opcodes.is_shared(r) for r in self.aliases.roots(x)
        ):
            return True
        if self._is_fixed(x, same) and self._is_fixed(y, same) and self.aliases.distinct(x, y):
            return False
        if not self.aliases.index_alike(x, y):
            return True
        if self.aliases.reshapes(x) and not self._is_fixed(x, same):
            return True

        def second(form: Linear) -> Linear:
            return {
                u if u is None or self._is_fixed(u, same) else (u, 2): k for u, k in form.items()
            }

        firsts = [self.ranges.linear(i) for i in reversed(opcodes.indices(a))]
        seconds = [self.ranges.linear(i) for i in reversed(opcodes.indices(b))]
        system = []
        for p, q in zip(firsts, map(second, seconds), strict=False):  # `relayout` adds leading axes
            system += [at_least(p, q), at_least(q, p)]
        for stepped in self._strided(a, firsts, later, same) if later else ():
            low, high = (stepped, second(stepped))[:: -1 if later and later.descending else 1]
            system.append(at_least(high, low, 1))
        if later is not None:
            firsts.append({later.counter: 1})
            seconds.append({later.counter: 1})
            first, then = firsts[-1], second(seconds[-1])
            system.append(
                at_least(first, then, 1) if later.descending else at_least(then, first, 1)
            )
        if infeasible(system):
            return False
        system += self._facts(a, firsts)
        system += map(second, self._facts(b, seconds))
        return not infeasible(system)

    def _strided(
        self, op: Op, forms: list[Linear], loop: Loop, same: tuple[Loop, ...]
    ) -> list[Linear]:
        """The unknowns that are the counter times a positive step, as in a grid-stride loop."""
        products = (u.made_by("mul") for form in forms for u in unknowns(form))
        return [
            {product.result: 1}
            for product in products
            if product and product.args[0] is loop.counter and product.attrs.get("exact")
            if self._is_fixed(step := product.args[1], same)
            if self.ranges.proves(
                at_least(self.ranges.linear(step), {}, 1), self.ranges.facts_at[op]
            )
        ]

    def _facts(self, op: Op, forms: list[Linear]) -> list[Linear]:
        seeds = [unknown for form in forms for unknown in unknowns(form)]
        return self.ranges.relevant(seeds, self.ranges.facts_at[op])

    def _is_fixed(self, value: Value, loops: tuple[Loop, ...]) -> bool:
        return all(forward_twin(loop) in loops for loop in self.nesting.loops_of(value))

    def may_run_after(self, first: Op, second: Op, fixed: int) -> bool:
        """Whether `second` may later touch `first`'s cell while `fixed` outer loops stand still."""
        pairs = zip(self.loops(first), self.loops(second), strict=False)
        common = tuple(a for a, b in pairs if a is b)
        if self.nesting.order[second] > self.nesting.order[first] and self.may_collide(
            first, second, common
        ):
            return True
        levels = range(fixed, len(common))
        return any(
            self.may_collide(first, second, common[:level], common[level]) for level in levels
        )

    def is_independent(
        self, loop: Loop, ignoring: frozenset[Op] = frozenset(), at_once: bool = False
    ) -> bool:
        """Whether memory lets the iterations run in any order, or even `at_once`."""
        inside = list(walk(loop.body.ops))
        private = {op.result for op in inside if op.code == "alloc"}
        accesses = {
            (
                op.code,
                op.attrs.get("ordered"),
                op.args[0],
                *opcodes.indices(op),
                self.nesting.block_of[op],
            ): op
            for op in inside
            if op.code in opcodes.ACCESSES and op.args[0] not in private and op not in ignoring
        }
        pairs = [
            (a, b)
            for a, b in combinations_with_replacement(accesses.values(), 2)
            if not (a.code == b.code == "load" if at_once else commute(a, b))
            and self.aliases.may_alias(a.args[0], b.args[0])
        ]
        outer, twin = self.loops(loop), forward_twin(loop)
        return len(pairs) <= _MOST_PAIRS and not any(
            self.may_collide(a, b, outer, twin)
            or (a is not b and self.may_collide(b, a, outer, twin))
            for a, b in pairs
        )
