"""Zeroes an array as late as possible, and not at all if its first use adds to each cell once."""

from enzpy.analysis.first_writes import covering_nest
from enzpy.ir import opcodes
from enzpy.ir.nodes import Function, Op, Value
from enzpy.ir.traverse import Nesting, blocks_in, free_values, operands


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


def delay_zeroing(function: Function) -> None:
    """A block's shadows are made at its start, and would leave the cache before their use."""
    for block in blocks_in(function.body):
        if sum(map(_is_zeroed, block.ops)) > 1:
            block.ops = _delayed(block.ops)


def _is_zeroed(op: Op) -> bool:
    return op.code == "alloc" and op.attrs["zeroed"]


def _delayed(ops: list[Op]) -> list[Op]:
    placed: list[Op] = []
    waiting: dict[Value, Op] = {}

    def place(values: list[Value]) -> None:
        for value in values:
            if op := waiting.pop(value, None):
                place(op.args)
                placed.append(op)

    for op in ops:
        is_view = op.code in opcodes.PURE and any(x in waiting for x in op.args if x.is_buffer)
        if _is_zeroed(op) or is_view:
            waiting[op.result] = op
        else:
            place(list(waiting) if op.code == "turn" else free_values([op]))
            placed.append(op)
    place(list(waiting))
    return placed
