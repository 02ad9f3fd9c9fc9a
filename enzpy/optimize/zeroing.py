"""Skips the zeroing of an array whose first use is to add to every element once."""

from enzpy.ir import opcodes
from enzpy.ir.nodes import ONE, ZERO, For, Function, Op, Value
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
        nest = _covering_nest(first, buffer.op, nesting) if first.code == "accumulate" else None
        if nest and not any(nest in nesting.loops(op) for op in others[:1]):
            first.code, buffer.op.attrs["zeroed"] = "store", False


def _covering_nest(write: Op, allocation: Op, nesting: Nesting) -> For | None:
    """The outermost of the loops that take `write` to each element once."""
    if write.attrs.get("ordered"):  # zero plus -0.0 is 0.0
        return None
    lengths: dict[Value, Value] = {}
    op, nest = write, None
    while nesting.block_of[op] is not nesting.block_of[allocation]:
        op = nesting.owner[nesting.block_of[op]]
        if not isinstance(op, For) or op.start is not ZERO or "product" in op.attrs:
            return None
        lengths[op.counter], nest = op.stop, op
    covered = [ONE if i is ZERO else lengths.pop(i, None) for i in opcodes.indices(write)]
    return nest if covered == allocation.args and not lengths else None
