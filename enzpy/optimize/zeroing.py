"""Skips the zeroing of an array whose first use is to add to every element once."""

from enzpy.analysis.first_writes import covering_nest
from enzpy.ir.nodes import Function, Op, Value
from enzpy.ir.traverse import Nesting, operands


def skip_needless_zeroing(function: Function) -> None:
    nesting = Nesting(function.body)
    users: dict[Value, list[Op]] = {
        op.result: [] for op in nesting.order if op.code == "alloc" and op.attrs["zeroed"]
    }
    for op in nesting.order:
        for value in operands(op):
            if value in users:
                users[value].append(op)
    for buffer, (first, *others) in ((buffer, ops) for buffer, ops in users.items() if ops):
        assert buffer.op is not None
        adds = first.code == "accumulate" and not first.attrs.get("ordered")  # 0.0 + -0.0 is 0.0
        nest = covering_nest(first, buffer.op, nesting) if adds else None
        if nest and not any(nest in nesting.loops(op) for op in others[:1]):
            first.code, buffer.op.attrs["zeroed"] = "store", False
