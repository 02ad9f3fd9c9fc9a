"""Gives each use of a pool the memory that the pool has at that moment.

A pool moves when it grows. The other passes see one buffer, and need know nothing of that.
"""

from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, Block, Function, Op, Slot, Value
from enzpy.ir.traverse import operands, substitute, walk
from enzpy.ir.verifier import InvalidIR

_USES = opcodes.ACCESSES | {"add_product", "stride", "pool"}


def place_pools(function: Function) -> None:
    ops = list(walk(function.body.ops))
    pools = {op.result for op in ops if op.code == "pool"}
    for op in ops if pools else ():
        if op.code not in _USES and not pools.isdisjoint(operands(op)):
            raise InvalidIR(f"a pool is used as a whole: {op}")
    if pools:
        _place(function.body, pools, {})


def _claimed(op: Op) -> set[Slot]:
    return {inner.attrs["family"] for inner in walk([op]) if inner.code == "claim"}


def _place(block: Block, pools: set[Value], current: dict[Value, Value]) -> None:
    ops, block.ops = block.ops, []
    for op in ops:
        b, claimed = Builder(block, op.position), _claimed(op)
        if op.code == "pool":
            if op.attrs["zeroed"]:  # the top of its slot is where the zeros begin
                b.effect("rewind", ZERO, slot=op.attrs["slot"])
            continue
        own = {inner.result for inner in walk([op]) if inner.code == "pool"}  # shadows of a batch
        used = dict.fromkeys(x for inner in walk([op]) for x in inner.args if x in pools - own)
        for pool in (*current, *used):
            assert pool.op is not None
            if pool.op.attrs["family"] in claimed:
                current.pop(pool, None)
            elif pool not in current:
                now = b.effect("pool_now", *pool.op.args, **pool.op.attrs)
                current[pool] = now.add_result(pool.type, pool.name)
        substitute([op], current)
        for inner in op.blocks if claimed or own else ():
            _place(inner, pools, dict(current))
        b.append(op)
