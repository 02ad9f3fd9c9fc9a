"""Which values may differ between the threads of a block, or of the whole grid."""

from enzpy.ir import opcodes
from enzpy.ir.nodes import Function, If, Loop, Op, Value, While
from enzpy.ir.traverse import merge_inputs, walk


def varying_in_block(function: Function) -> set[Value]:
    return _varying(function, whole_grid=False)


def varying_in_grid(function: Function) -> set[Value]:
    return _varying(function, whole_grid=True)


def controls(op: Op) -> list[Value]:
    """What decides how often the blocks of `op` run."""
    if isinstance(op, If):
        return op.args
    return [*op.args[:2], *op.carried[:1]] if isinstance(op, While) else op.args[:2]


def _varying(function: Function, whole_grid: bool) -> set[Value]:
    ops, found = list(walk(function.body.ops)), set[Value]()
    sources = {"thread_index", *["block_index"] * whole_grid}

    def is_source(op: Op) -> bool:
        if op.code == "alloc":
            return whole_grid or not opcodes.is_shared(op.result)
        return op.code in sources or op.code not in (*opcodes.PURE, "load")

    def differs(value: Value, control: list[Value]) -> bool:
        return not found.isdisjoint([*control, *(merge_inputs(value) or ())])

    while True:
        before = len(found)
        for op in ops:
            if isinstance(op, Loop):  # threads that are still in the loop are at the same step
                origin = [op.stop if op.descending else op.start]
                found.update([x for x in op.body.params if differs(x, origin)])
            if op.blocks:
                found.update([x for x in op.results if differs(x, controls(op))])
            elif is_source(op) or not found.isdisjoint(op.args):
                found.update(op.results)
        if len(found) == before:
            return found
