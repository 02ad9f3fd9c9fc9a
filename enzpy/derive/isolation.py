"""Readies the calls that no pass can see into, once it is known which arguments overlap."""

from enzpy.analysis.aliases import Aliases
from enzpy.errors import unsupported
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Function, Value
from enzpy.ir.traverse import blocks_in, walk


def unchanging(function: Function, aliases: Aliases) -> set[Value]:
    """The buffer parameters that nothing writes."""
    written = aliases.written(function.body.ops)
    buffers = (param for param in function.params if param.is_buffer)
    return {x for x in buffers if not any(aliases.may_alias(x, y) for y in written)}


def isolate_calls(function: Function) -> None:
    """Give each routine its own copy of a buffer that changes, so that passes see only loads."""
    if not any(op.code in ("apply", "apart") for op in walk(function.body.ops)):
        return
    aliases = Aliases(function)
    aliases.freeze()
    stable = unchanging(function, aliases)
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            b = Builder(block, op.position)
            if op.code == "apart":
                if not aliases.distinct(*op.args):
                    raise unsupported([op.attrs["refusal"]])
                continue
            if op.code == "apply" and not op.attrs.get("isolated"):
                op.args = [arg if arg in stable else b.private(arg) for arg in op.args]
                op.attrs["isolated"] = True
            b.append(op)
