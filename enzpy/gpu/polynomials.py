"""Indices as polynomials, so that `blockIdx.x * blockDim.x` is recognised however it is spelled."""

from collections import Counter
from collections.abc import Hashable
from itertools import product

from enzpy.ir import opcodes
from enzpy.ir.nodes import Const, For, Loop, Value
from enzpy.ir.traverse import defined_in

# An atom is a value, a launch's number such as `("block_size", 0)`, or `("steps", loop)`.
Term = frozenset[tuple[Hashable, int]]  # atoms, with their powers
Polynomial = dict[Term, int]
CONSTANT: Term = frozenset()
_MOST_TERMS = 24


def atom(what: Hashable) -> Polynomial:
    return {frozenset([(what, 1)]): 1}


def added(a: Polynomial, b: Polynomial, sign: int = 1) -> Polynomial:
    totals = {term: a.get(term, 0) + sign * b.get(term, 0) for term in (*a, *b)}
    return {term: total for term, total in totals.items() if total}


def multiplied(a: Polynomial, b: Polynomial) -> Polynomial:
    result: Polynomial = {}
    for (x, j), (y, k) in product(a.items(), b.items()):
        result = added(result, {frozenset((Counter(dict(x)) + Counter(dict(y))).items()): j * k})
    return result


def atoms_of(term: Term) -> list[Hashable]:
    return [what for what, _ in term]


def quotient(term: Term, divisor: Term) -> Term | None:
    powers, wanted = Counter(dict(term)), Counter(dict(divisor))
    return frozenset((powers - wanted).items()) if wanted <= powers else None


class Polynomials:
    def __init__(self) -> None:
        self._known: dict[Value, Polynomial] = {}

    def of(self, value: Value) -> Polynomial:
        if value not in self._known:
            self._known[value] = atom(value)  # while a carried value is being worked out
            found = self._expand(value)
            self._known[value] = found if len(found) <= _MOST_TERMS else atom(value)
        return self._known[value]

    def value_for(self, polynomial: Polynomial) -> Value | None:
        return next((value for value, known in self._known.items() if known == polynomial), None)

    def _expand(self, value: Value) -> Polynomial:
        op = value.op
        if isinstance(value, Const):
            return {CONSTANT: value.value} if value.value else {}
        if isinstance(op, Loop) and value in op.carried:
            return self._induction(op, value)
        if op is None:
            return atom(value)
        if op.code in opcodes.GEOMETRY and isinstance(op.args[0], Const):
            return atom((op.code, op.args[0].value))
        if op.code in ("add", "sub"):
            return added(self.of(op.args[0]), self.of(op.args[1]), 1 if op.code == "add" else -1)
        if op.code == "mul":
            return multiplied(*map(self.of, op.args))
        if op.code == "wrap" and self._is_not_negative(self.of(op.args[0])):
            return self.of(op.args[0])
        return atom(value)

    def _induction(self, loop: Loop, param: Value) -> Polynomial:
        """`i += stride`."""
        init, _, following, _ = next(lane for lane in loop.lanes() if lane[1] is param)
        step = following.made_by("add")
        others = [arg for arg in step.args if arg is not param] if step else []
        if len(others) != 1:
            return atom(param)
        stride, inside = self.of(others[0]), defined_in([loop])
        atoms = [what for term in stride for what in atoms_of(term)]
        if any(x in inside or (isinstance(x, tuple) and x[0] == "steps") for x in atoms):
            return atom(param)
        return added(self.of(init), multiplied(stride, atom(("steps", loop))))

    def _is_not_negative(self, polynomial: Polynomial) -> bool:
        def is_count(what: Hashable) -> bool:
            if not isinstance(what, Value):
                return True
            is_counter = isinstance(what.op, For) and what is what.op.counter
            starts = self.of(what.op.args[0]) if is_counter and what.op else None
            return bool(what.made_by("dim")) if starts is None else self._is_not_negative(starts)

        return all(k > 0 and all(map(is_count, atoms_of(term))) for term, k in polynomial.items())
