"""Replaces a carried or merged value that is the same on every path by that value."""

from enzpy.ir.nodes import Function, Loop, Value
from enzpy.ir.traverse import definitions, merge_inputs, substitute_in, walk


def propagate_copies(function: Function) -> None:
    same: dict[Value, Value] = {}
    inputs: dict[Value, list[Value]] = {}
    for op in walk(function.body.ops):
        if isinstance(op, Loop):
            for init, param, following, result in op.lanes():
                inputs[param] = inputs[result] = [init, following]
        elif op.code in ("if", "select"):
            inputs.update((value, merge_inputs(value) or []) for value in definitions(op))
        elif op.code == "broadcast":
            inputs[op.result] = op.args

    def resolved(value: Value) -> Value:
        while value in same:
            value = same[value]
        return value

    for value, (first, *_) in inputs.items():
        target = resolved(first)
        # Follow merges back, assuming the answer: swapped shapes pass through each other.
        seen, pending = {value, target}, [value]
        while pending and pending[-1] in inputs:
            fresh = [x for x in map(resolved, inputs[pending.pop()]) if x not in seen]
            seen.update(fresh)
            pending += fresh
        if not pending and target is not value and _dominates(target, value):
            same[value] = target
    substitute_in(function.body, {value: resolved(value) for value in same})


def _dominates(target: Value, merged: Value) -> bool:
    """A loop's first input comes from outside it, but a branch's may be made in its first arm."""
    op = merged.op
    assert op is not None
    return op.code != "if" or target.op is None or target.op not in walk(op.blocks[0].ops)
