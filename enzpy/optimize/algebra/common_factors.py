"""Turns `times(a, p) + times(a, q)` into `times(a, p + q)`, which tests for zero once."""

from collections import Counter

from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Function, Op, Value, const
from enzpy.ir.traverse import blocks_in, use_counts

Term = tuple[Value, bool]  # and whether it is subtracted


def merge_common_factors(function: Function) -> None:
    uses = use_counts(function.body)
    for block in blocks_in(function.body)[1:]:
        ops, block.ops = block.ops, []
        single = {
            op.result for op in ops if op.code in ("plus", "neg", "times") and uses[op.result] == 1
        }
        inner = {arg for op in ops if op.code == "plus" for arg in op.args} & single
        for op in ops:
            if op.code == "plus" and op.result not in inner:
                _merge(op, single, Builder(block, op.position))
            block.ops.append(op)


def _terms(value: Value, negative: bool, single: set[Value]) -> list[Term]:
    op = value.made_by("plus", "neg") if value in single else None
    if op is None:
        return [(value, negative)]
    return [term for arg in op.args for term in _terms(arg, negative != (op.code == "neg"), single)]


def _merge(total: Op, single: set[Value], b: Builder) -> None:
    terms, changed = [term for arg in total.args for term in _terms(arg, False, single)], False
    while True:
        products = [
            (term, op) for term in terms if term[0] in single and (op := term[0].made_by("times"))
        ]
        counts = Counter(factor for _, op in products for factor in dict.fromkeys(op.args))
        common = max(counts, key=counts.__getitem__, default=None)
        if common is None or counts[common] < 2:
            break
        sharing = [
            (term, op.args[op.args[0] is common]) for term, op in products if common in op.args
        ]
        ((_, negative), rest), *others = sharing
        for (_, other_negative), other in others:
            rest = b("add" if other_negative == negative else "sub", rest, other)
        terms = [term for term in terms if term not in dict(sharing)]
        terms.append((b("times", common, rest), negative))
        changed = True
    if changed:
        *earlier, last = [b("neg", value) if negative else value for value, negative in terms]
        partial: Value = earlier[0] if earlier else const(0, last.scalar_type)
        for value in earlier[1:]:
            partial = b("plus", partial, value)
        total.args = [partial, last]
