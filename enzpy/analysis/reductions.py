"""Finds the carried values that a loop only adds to."""

from collections import defaultdict
from collections.abc import Sequence

from enzpy.ir import opcodes
from enzpy.ir.nodes import Const, If, Loop, Op, Value
from enzpy.ir.traverse import merge_inputs, operands, walk
from enzpy.ir.types import element_of


def sums_in(loop: Loop, *codes: str) -> set[Value]:
    """The parameters that nothing reads except to add to them, by the operations `codes`."""
    users: dict[Value, list[Op]] = defaultdict(list)
    for op in walk(loop.body.ops):
        for value in () if "parallel" in loop.attrs and _checks_a_count(op) else operands(op):
            users[value].append(op)
    found = set()
    for number, param in enumerate(loop.carried):
        partial = _partial_sums(param, users, codes)
        yielded = [place for place, value in enumerate(loop.body.yields) if value in partial]
        if yielded == [number]:
            found.add(param)
    return found


def _checks_a_count(op: Op) -> bool:
    """Each part of a `prange` can check its own count: such steps never add up to 64 bits."""
    step = op.args[1] if op.code in ("add_fits", "sub_fits") else None
    return isinstance(step, Const) and abs(step.value) < 2**12


def unordered_in(loop: Loop) -> set[Value]:
    """The sums, maxima and minima whose terms may come in any order."""
    found = {param for code in opcodes.IN_ANY_ORDER for param in sums_in(loop, code)}
    exact = {param for param in loop.carried if not element_of(param.type).is_float}
    for code in ("add", "and", "or", "min", "max") if exact else ():
        found |= exact & sums_in(loop, code)
    return found


def _partial_sums(param: Value, users: dict[Value, list[Op]], codes: Sequence[str]) -> set[Value]:
    """`param` and the values that are `param` plus something. Empty if it has any other use."""
    partial, pending = {param}, [param]
    for value in pending:
        for user in users[value]:
            if user.code in (*codes, "select") and (user.code != "sub" or value is user.args[0]):
                results = user.results
            elif isinstance(user, If | Loop):
                candidates = (*user.results, *user.blocks[0].params)
                results = [v for v in candidates if value in (merge_inputs(v) or ())]
            else:
                return set()
            if not results or (user.blocks and value in user.args[: 1 + isinstance(user, Loop)]):
                return set()
            pending += [result for result in results if result not in partial]
            partial.update(results)
    for value in pending[1:]:
        assert value.op is not None
        inputs = merge_inputs(value)
        if sum(x in partial for x in inputs or value.op.args) != (len(inputs) if inputs else 1):
            return set()
    return partial
