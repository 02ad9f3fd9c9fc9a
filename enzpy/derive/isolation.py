"""Readies the calls that no pass can see into, once it is known which arguments overlap."""

from enzpy.analysis.aliases import Aliases, targets_of
from enzpy.errors import unsupported
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Function, Op, Value
from enzpy.ir.traverse import Nesting, blocks_in, walk


def unchanging(function: Function, aliases: Aliases) -> set[Value]:
    """The buffer parameters that nothing writes."""
    written = aliases.written(function.body.ops)
    buffers = (param for param in function.params if param.is_buffer)
    return {x for x in buffers if not any(aliases.may_alias(x, y) for y in written)}


class Settled:
    """Finds the buffers that are filled before a call reads them, and never written again."""

    def __init__(self, function: Function, aliases: Aliases) -> None:
        self.aliases, self.nesting = aliases, Nesting(function.body)
        self.last_write = {
            region: time
            for op, time in self.nesting.order.items()
            for buffer in targets_of(op)
            for region in aliases.regions(buffer)
        }

    def since(self, buffer: Value, call: Op) -> Op | None:
        """If `buffer` is one of them, the operation in its own block that holds `call`."""
        source = buffer
        while view := source.made_by("reshaped"):
            source = view.args[0]
        home, holder = self.nesting.home(buffer), call
        if not source.made_by("alloc") or self.nesting.home(source) is not home:
            return None
        while self.nesting.block_of[holder] is not home:
            holder = self.nesting.owner[self.nesting.block_of[holder]]
        latest = max(self.last_write.get(region, -1) for region in self.aliases.regions(buffer))
        return holder if latest < self.nesting.order[holder] else None


def isolate_calls(function: Function) -> None:
    """Give each routine its own copy of a buffer that changes, so that passes see only loads."""
    if not any(op.code in ("apply", "apart") for op in walk(function.body.ops)):
        return
    aliases = Aliases(function)
    aliases.freeze()
    stable, settled = unchanging(function, aliases), Settled(function, aliases)
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            b = Builder(block, op.position)
            if op.code == "apart":
                if not aliases.distinct(*op.args):
                    raise unsupported([op.attrs["refusal"]])
                continue
            if op.code == "apply" and not op.attrs.get("isolated"):
                op.args = [
                    x if x in stable or settled.since(x, op) else b.private(x) for x in op.args
                ]
                op.attrs["isolated"] = True
            b.append(op)
