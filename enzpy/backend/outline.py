"""Cuts a function into small ones, a loop nest to each.

Compile time then grows in step with the program, identical nests are compiled once, and each
nest's arrays are parameters, which LLVM can be told do not overlap.
"""

from itertools import combinations

from enzpy.analysis.aliases import Aliases
from enzpy.ir.nodes import Block, Const, Function, Loop, Op, Value
from enzpy.ir.printer import show
from enzpy.ir.traverse import captured, clone, operands, substitute_in, walk
from enzpy.ir.types import INT

_DEEPEST = 12  # Python allows 20 nested loops
_MOST_BRANCHES = 60  # numba's analyses are quadratic in a function's branches


def is_offset(op: Op | None) -> bool:
    """Whether this is an `i + 1`, which reads better repeated than named."""
    if op is None or op.code not in ("add", "sub") or op.result.type != INT or op.result.name:
        return False
    return isinstance(op.args[1], Const) and not op.args[0].made_by("add", "sub")


def outline(entries: list[Function]) -> list[Function]:
    """The functions that `entries` will now call, each after those that it calls."""
    outliner = _Outliner()
    for entry in entries:
        outliner.aliases = Aliases(entry)
        outliner.aliases.freeze()
        outliner.sweep = "reverse" if entry is not entries[0] else "forward"
        outliner.visit(entry.body, None, 0)
    return list(outliner.functions.values())


class _Outliner:
    aliases: Aliases
    sweep: str

    def __init__(self) -> None:
        self.functions: dict[str, Function] = {}

    def visit(self, block: Block, parameters: set[Value] | None, depth: int) -> None:
        """`parameters` are those of the function that holds `block`, unless that is an entry."""
        self.split_long(block)
        for place, op in enumerate(block.ops):
            if op.code == "turn":
                self.sweep = "reverse"
            elif op.blocks and (
                depth >= _DEEPEST or (isinstance(op, Loop) and self.deserves_own(op, parameters))
            ):
                block.ops[place] = self.extract([op], op.results)
            else:
                for inner in op.blocks:
                    self.visit(inner, parameters, depth + 1)

    def deserves_own(self, loop: Loop, parameters: set[Value] | None) -> bool:
        return parameters is None or any(
            v.is_buffer and v not in parameters for v in captured(loop.body)
        )

    def split_long(self, block: Block) -> None:
        branches = [sum(bool(inner.blocks) for inner in walk([op])) for op in block.ops]
        if sum(branches) - max(branches, default=0) <= 2 * _MOST_BRANCHES:
            return
        last_use = {
            v: place
            for place, op in enumerate(block.ops)
            for inner in walk([op])
            for v in operands(inner)
        }
        last_use.update(dict.fromkeys(block.yields, len(block.ops)))
        ops, block.ops = block.ops, []
        first = count = 0
        for place, op in enumerate(ops):
            count += branches[place]
            if op.code == "turn":
                block.ops += ops[first : place + 1]
                first, count = place + 1, 0
            elif count >= _MOST_BRANCHES:
                piece = ops[first : place + 1]
                results = [v for part in piece for v in part.results if last_use.get(v, 0) > place]
                block.ops += [self.extract(piece, results)] if len(results) < 500 else piece
                first, count = place + 1, 0
        block.ops += ops[first:]

    def extract(self, ops: list[Op], results: list[Value]) -> Op:
        body = Block()
        body.ops, body.yields = list(ops), list(results)
        repeated: dict[Value, Value] = {}
        offsets = [clone(v.op, repeated) for v in captured(body) if v.op and is_offset(v.op)]
        substitute_in(body, repeated)
        body.ops[:0] = offsets
        body.params = captured(body)
        written = self.aliases.written(ops)
        buffers = [param for param in body.params if param.is_buffer]
        overlaps = tuple(
            pair
            for pair in combinations(buffers, 2)
            if any(self.aliases.may_alias(pair[0], target) for target in written)
            and not self.aliases.distinct(*pair)
        )
        where = next((op.position for op in ops if op.position), None)
        sweep = "both" if self.sweep == "forward" and ops[0].attrs.get("fused") else self.sweep
        name = f"{where.function}_line{where.line}_{sweep}" if where else "seed"
        for op in ops:
            for inner in op.blocks:
                self.visit(inner, set(body.params), 1)
        function = Function(name, body, overlaps)
        function = self.functions.setdefault(show(function, anonymous=True), function)
        call = Op("call", body.params, where, {"callee": function})
        call.results = list(results)  # the callee is emitted by itself, so they can share values
        return call
