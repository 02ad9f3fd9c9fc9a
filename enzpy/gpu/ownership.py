"""Marks, before differentiation, what each access of a kernel has to itself.

A load is `owned` if no other thread may load its cell at the same time, so its adjoint needs no
atomic. A store is `contested` if another may store there. Any other pair would be a race in the
user's kernel.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from enzpy.analysis.dependence import Dependence
from enzpy.analysis.linear import at_least
from enzpy.gpu import polynomials
from enzpy.gpu.polynomials import CONSTANT, Polynomial, added, atom, atoms_of, multiplied, quotient
from enzpy.gpu.uniformity import varying_in_block, varying_in_grid
from enzpy.ir import opcodes
from enzpy.ir.nodes import Block, Const, Function, Loop, Op, Value
from enzpy.ir.traverse import walk
from enzpy.ir.types import INT, holds_floats

Coordinate = tuple[str, int]  # "thread_index" or "block_index", and an axis
Evidence = set[
    tuple[Coordinate, Hashable]
]  # equal cells with equal evidence have equal coordinates
_MOST_PAIRS = 40_000


def mark_ownership(function: Function, rank: int) -> None:
    """A `rank` of 0 stands for all the axes that the kernel reads."""
    dependence = Dependence(function)
    aliases = dependence.aliases
    accesses = [op for op in dependence.nesting.order if op.code in opcodes.ACCESSES]
    owners = _Owners(dependence, rank) if function.target == "kernel" else None
    for op in (op for op in accesses if holds_floats(op.args[0].type)):
        roots = aliases.roots(op.args[0])
        is_local = all(root.op is not None and not opcodes.is_shared(root) for root in roots)
        if op.code == "accumulate":
            op.attrs.update({} if "how" in op.attrs else {"owned": True})
            continue
        rivals = (
            x for x in accesses if x.code == op.code and aliases.may_alias(x.args[0], op.args[0])
        )
        is_alone = is_local or (
            owners is not None
            and len(accesses) ** 2 <= _MOST_PAIRS
            and all(owners.never_meet(op, rival) for rival in rivals)
        )
        if op.code == "load" and is_alone:
            op.attrs["owned"] = True
        elif op.code == "store" and not is_alone and owners is not None:
            op.attrs["contested"] = True
    contested = [op.args[0] for op in accesses if "contested" in op.attrs]
    for op in (op for op in accesses if op.code == "load"):
        if any(aliases.may_alias(op.args[0], x) for x in contested):
            op.attrs.pop("owned", None)  # a plain update would race with the exchange


def mark_undone_stores(function: Function) -> None:
    """A tile is written once and read many times, so its stores are the ones to tape.

    The reverse sweep puts the old values back, and the loads then find what they found.
    """
    dependence, by_buffer = Dependence(function), defaultdict[Value, list[Op]](list)
    nesting = dependence.nesting
    for op in (op for op in nesting.order if op.code in opcodes.ACCESSES):
        for root in filter(opcodes.is_shared, dependence.aliases.roots(op.args[0])):
            by_buffer[root].append(op)
    for buffer, accesses in by_buffer.items() if dependence.has_barriers else ():
        writes = [op for op in accesses if op.code != "load"]
        if not holds_floats(buffer.type) or any(op.args[0] is not buffer for op in accesses):
            continue
        if not writes or any(op.code != "store" or "contested" in op.attrs for op in writes):
            continue
        depth = max(len(nesting.loops(op)) for op in writes)
        loads = [
            op
            for op in accesses
            if len(nesting.loops(op)) > depth > 0
            and not any(x.code == "barrier" or x in writes for x in walk(nesting.block_of[op].ops))
        ]
        for op in (*loads, *writes) if loads else ():
            op.attrs["restored" if op.code == "load" else "undone"] = True


def _between_barriers(block: Block, recent: set[Op], pairs: set[tuple[Op, Op]]) -> set[Op]:
    """Adds the `pairs` of accesses that no barrier need part, given those since the last one."""
    for op in block.ops:
        if op.code == "barrier":
            recent = set()
        elif op.code in opcodes.ACCESSES:
            recent = recent | {op}
            pairs.update((op, other) for other in recent)
        for inner in op.blocks * (2 if isinstance(op, Loop) else 1):
            recent = recent | _between_barriers(inner, recent, pairs)
    return recent


class _Owners:
    def __init__(self, dependence: Dependence, rank: int) -> None:
        self.aliases, self.ranges = dependence.aliases, dependence.ranges
        self.nesting, function = dependence.nesting, dependence.function
        self.polynomials = polynomials.Polynomials()
        self.coordinates: dict[Coordinate, Value] = {}
        for op in self.nesting.order:
            if op.code.endswith("_index") and isinstance(op.args[0], Const):
                self.coordinates[op.code, op.args[0].value] = op.result
            for value in (x for x in op.args if x.type == INT):
                self.polynomials.of(value)
        self.rank = rank or 1 + max((axis for _, axis in self.coordinates), default=0)
        self.varying = {True: varying_in_block(function), False: varying_in_grid(function)}
        self.concurrent: set[tuple[Op, Op]] = set()
        _between_barriers(function.body, set(), self.concurrent)
        self._evidence: dict[tuple[Op, bool, bool], Evidence] = {}

    def never_meet(self, a: Op, b: Op) -> bool:
        """Whether two different threads cannot touch one cell at the same time."""
        x, y = a.args[0], b.args[0]
        in_block = all(map(opcodes.is_shared, (*self.aliases.roots(x), *self.aliases.roots(y))))
        if in_block and self.concurrent.isdisjoint([(a, b), (b, a)]):
            return True
        if not self.aliases.index_alike(x, y) or x.buffer_type.rank != y.buffer_type.rank:
            return False
        pairs = zip(opcodes.indices(a), opcodes.indices(b), strict=True)
        if any(isinstance(i, Const) and isinstance(j, Const) and i is not j for i, j in pairs):
            return True
        first, second = (self.evidence(op, in_block, in_block and a is b) for op in (a, b))
        codes = ["thread_index", *["block_index"] * (not in_block)]
        needed = {(code, axis) for code in codes for axis in range(self.rank)}
        return needed <= {coordinate for coordinate, _ in first & second}

    def evidence(self, op: Op, in_block: bool, in_step: bool) -> Evidence:
        """`in_step`: both threads are at this one operation, between the same two barriers."""
        if (op, in_block, in_step) not in self._evidence:
            facts, linear = self.ranges.facts_at[op], self.ranges.linear
            found: Evidence = {
                (coordinate, "zero")
                for coordinate, value in self.coordinates.items()
                if self.ranges.proves(at_least({}, linear(value)), facts)
            }
            for axis, index in enumerate(opcodes.indices(op)):
                digits = self.digits(op, self.polynomials.of(index), in_block, in_step)
                found.update((coordinate, (axis, why)) for coordinate, why in digits)
            self._evidence[op, in_block, in_step] = found
        return self._evidence[op, in_block, in_step]

    def is_fixed(self, what: Hashable, in_block: bool, in_step: bool) -> bool:
        """Whether an atom is the same for the two threads."""
        if not isinstance(what, Value):
            assert isinstance(what, tuple)
            return what[0] not in ("thread_index", "steps", *["block_index"] * (not in_block))
        return what not in self.varying[in_block] and all(
            in_step and any(op.code == "barrier" for op in loop.body.ops)
            for loop in self.nesting.loops_of(what)
        )

    def digits(
        self, op: Op, index: Polynomial, *scope: bool
    ) -> Iterator[tuple[Coordinate, Hashable]]:
        """The coordinates that can be read off an index, as off a number in mixed radix."""

        def is_fixed(term: polynomials.Term) -> bool:
            return all(self.is_fixed(what, *scope) for what in atoms_of(term))

        fixed = {term: k for term, k in index.items() if is_fixed(term)}
        moving = added(index, fixed, -1)
        for coordinates, lead, period in self.patterns():
            (unit,), (cycle,) = atom(coordinates[0]), period
            for term, k in moving.items():
                factor = quotient(term, unit)
                if factor is None or not is_fixed(factor):
                    continue
                scale, (whole,) = {factor: k}, multiplied({factor: 1}, {cycle: 1})
                rest = added(moving, multiplied(scale, lead), -1)
                rest = {t: n for t, n in rest.items() if quotient(t, whole) is None or n % k}
                offset = dict(fixed)
                if factor == CONSTANT and not rest and k > 0:  # `3 * i + 1` beside `3 * i`
                    offset[CONSTANT] = offset.get(CONSTANT, 0) // k
                elif not self.is_digit(op, rest, scale):
                    continue
                why = coordinates, factor, k, frozenset(offset.items())
                yield from ((coordinate, why) for coordinate in coordinates)
                yield from ((each, (why, more)) for each, more in self.digits(op, rest, *scope))

    def patterns(self) -> Iterator[tuple[tuple[Coordinate, ...], Polynomial, Polynomial]]:
        """Numbers that tell coordinates, each with the count that it stays below."""
        for axis in range(self.rank):
            thread, block = ("thread_index", axis), ("block_index", axis)
            threads, blocks = atom(("block_size", axis)), atom(("grid_size", axis))
            in_grid = added(atom(thread), multiplied(atom(block), threads))
            yield (thread, block), in_grid, multiplied(threads, blocks)
            yield (thread,), atom(thread), threads
            yield (block,), atom(block), blocks

    def is_digit(self, op: Op, rest: Polynomial, scale: Polynomial) -> bool:
        """Whether `0 <= rest < scale`."""
        if not rest:
            return list(scale) == [CONSTANT]
        digit, linear = self.polynomials.value_for(rest), self.ranges.linear
        radix = self.polynomials.value_for(scale)
        if digit is None or radix is None:
            return False
        goals = linear(digit), at_least(linear(radix), linear(digit), 1)
        return all(self.ranges.proves(goal, self.ranges.facts_at[op]) for goal in goals)
