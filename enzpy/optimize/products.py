"""Hands a matrix product's three loops to BLAS.

Differentiation has made a sum of products into more of them, so the adjoints accumulate straight
into their shadows. A nest that does not fit stays as loops.
"""

from itertools import product
from typing import NamedTuple

from enzpy.analysis.aliases import Aliases
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ONE, ZERO, For, Function, Op, Value
from enzpy.ir.traverse import blocks_in, defined_in


class _Unfit(Exception):
    pass


class _Term(NamedTuple):
    factors: tuple[Value, ...]
    negated: bool = False
    guarded: bool = False  # zero times anything is zero


def _terms(value: Value) -> list[_Term]:
    """`value` as a sum of products. Second derivatives and complex numbers have several."""
    op = value.made_by("plus", "add", "sub", "neg", "mul", "times")
    if op is None:
        return [_Term((value,))]
    parts = [_terms(arg) for arg in op.args]
    if op.code in ("mul", "times"):
        return [
            _Term(
                a.factors + b.factors,
                a.negated != b.negated,
                a.guarded or b.guarded or op.code == "times",
            )
            for a, b in product(*parts)
        ]
    if op.code in ("sub", "neg"):
        parts[-1] = [term._replace(negated=not term.negated) for term in parts[-1]]
    return [term for part in parts for term in part]


def call_blas(function: Function) -> None:
    aliases = Aliases(function)
    aliases.freeze()
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            b = Builder(position=op.position)
            try:
                _Nest(op, b).write(aliases)
                block.ops += b.block.ops
            except _Unfit:
                block.ops.append(op)


class _Nest:
    def __init__(self, outermost: Op, b: Builder) -> None:
        self.b, self.loops = b, list[For]()
        inner = [outermost]
        while len(self.loops) < 3:
            (loop, *others) = inner or [outermost]
            if others or not inner or not isinstance(loop, For) or "product" not in loop.attrs:
                raise _Unfit
            if loop.results or loop.start is not ZERO:
                raise _Unfit
            self.loops.append(loop)
            inner = [op for op in loop.body.ops if op.code not in opcodes.PURE]
        self.accesses, self.inside = inner, defined_in([outermost])
        if any(loop.stop in self.inside for loop in self.loops):
            raise _Unfit

    def write(self, aliases: Aliases) -> None:
        loads = [op for op in self.accesses if op.code == "load"]
        for update in (op for op in self.accesses if op.code != "load"):
            if update.code != "accumulate" or update.attrs.get("ordered"):
                raise _Unfit
            if not all(aliases.distinct(update.args[0], load.args[0]) for load in loads):
                raise _Unfit
            for term in _terms(update.args[-1]):
                factors = [factor.op for factor in term.factors if factor.op in loads]
                if len(factors) != 2 or len(term.factors) != 2:
                    raise _Unfit
                assert factors[0] and factors[1]
                self.write_one(update, factors[0], factors[1], term)

    def write_one(self, target: Op, left: Op, right: Op, term: _Term) -> None:
        moving = [set(self.loops_moving(access)) for access in (target, left, right)]
        sides = [moving[a] & moving[b] for a, b in ((0, 1), (0, 2), (1, 2))]
        if any(len(side) != 1 for side in sides) or len(set.union(*sides)) != 3:
            raise _Unfit
        rows, columns, inner = (side.pop() for side in sides)
        args = [rows.stop, columns.stop, inner.stop]
        for access, down, across in (
            (target, rows, columns),
            (left, rows, inner),
            (right, inner, columns),
        ):
            if access.args[0] in self.inside:
                raise _Unfit
            index = opcodes.indices(access)
            args += [access.args[0], *map(self.origin, index)]
            args += [self.step(i, loop) for loop in (down, across) for i in index]
        self.b.effect("add_product", *args, guarded=term.guarded, negated=term.negated)

    def loops_moving(self, access: Op) -> list[For]:
        index = opcodes.indices(access)
        return [loop for loop in self.loops if any(self.step(i, loop) is not ZERO for i in index)]

    def affine(self, index: Value) -> Op | None:
        """The operation that makes `index` from the counters, or None for a counter itself."""
        if any(index is loop.counter for loop in self.loops):
            return None
        op = index.made_by("add", "sub", "neg", "mul")
        if op is None or (op.code == "mul" and self.inside.issuperset(op.args)):
            raise _Unfit
        return op

    def origin(self, index: Value) -> Value:
        if index not in self.inside:
            return index
        op = self.affine(index)
        return self.b(op.code, *map(self.origin, op.args)) if op else ZERO

    def step(self, index: Value, loop: For) -> Value:
        if index not in self.inside or (op := self.affine(index)) is None:
            return ONE if index is loop.counter else ZERO
        is_factor = [op.code == "mul" and arg not in self.inside for arg in op.args]
        pairs = zip(op.args, is_factor, strict=True)
        return self.b(op.code, *(arg if fixed else self.step(arg, loop) for arg, fixed in pairs))
