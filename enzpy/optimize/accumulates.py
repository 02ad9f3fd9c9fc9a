"""Recognises `a[i] += v`. Its adjoint only reads the shadow, so iterations stay independent."""

from enzpy.analysis.aliases import Aliases
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Function, Op, Value
from enzpy.ir.traverse import blocks_in, use_counts


def find_accumulates(function: Function) -> None:
    aliases, uses = Aliases(function), use_counts(function.body)
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        current: set[Value] = set()  # loaded values that memory still holds
        for op in ops:
            update = op.args[-1].made_by("add", "sub") if op.code == "store" else None
            if update and uses[update.result] == 1 and update.result.scalar_type.is_float:
                for old, change in [update.args, update.args[::-1]][: 1 + (update.code == "add")]:
                    if old in current and uses[old] == 1 and _load(old).args == op.args[:-1]:
                        signed = (
                            change
                            if update.code == "add"
                            else Builder(block, op.position)("neg", change)
                        )
                        op.code, op.args[-1], op.attrs["ordered"] = "accumulate", signed, True
                        break
            block.ops.append(op)
            if op.code == "load":
                current.add(op.result)
            elif op.code in opcodes.WRITES or op.blocks:
                for buffer in aliases.written([op]):
                    current = {
                        v for v in current if not aliases.may_alias(_load(v).args[0], buffer)
                    }


def _load(value: Value) -> Op:
    assert value.op is not None
    return value.op
