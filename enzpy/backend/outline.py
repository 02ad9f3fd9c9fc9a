"""Cuts a function into small ones, a loop nest to each.

Compile time then grows in step with the program, identical nests are compiled once, and each
nest's arrays are parameters, which LLVM can be told do not overlap.
"""

from collections.abc import Sequence
from itertools import combinations

from enzpy.analysis.aliases import Aliases
from enzpy.backend.tree import Names
from enzpy.errors import Position
from enzpy.ir import opcodes
from enzpy.ir.naming import name_for
from enzpy.ir.nodes import Block, Const, Function, Loop, Op, Value
from enzpy.ir.printer import show
from enzpy.ir.traverse import blocks_in, captured, clone, operands, use_counts, walk
from enzpy.ir.types import INT
from enzpy.optimize.threads.sharing import Sharing

_DEEPEST = 12  # Python allows 20 nested loops
_MOST_NESTS = 12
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
        _repeat_offsets(entry.body)
        outliner.aliases = Aliases(entry)
        outliner.aliases.freeze()
        outliner.used = set(use_counts(entry.body))
        outliner.sweep = "reverse" if entry is not entries[0] else "forward"
        outliner.visit(entry.body, None, 0)
    return list(outliner.functions.values())


def _repeat_offsets(root: Block) -> None:
    """Give each use of an offset its own copy, so that none is passed between functions."""

    def repeated(values: list[Value], block: Block) -> list[Value]:
        copies: dict[Value, Value] = {}
        block.ops += [
            clone(v.op, copies) for v in dict.fromkeys(values) if v.op and is_offset(v.op)
        ]
        return [copies.get(value, value) for value in values]

    for block in blocks_in(root):
        ops, block.ops = block.ops, []
        for op in (op for op in ops if not is_offset(op)):
            op.args = repeated(op.args, block)
            block.ops.append(op)
        block.yields = repeated(block.yields, block)


def _anonymous(option: object, params: list[Value]) -> str:
    if isinstance(option, dict):
        return str([(_anonymous(k, params), _anonymous(v, params)) for k, v in option.items()])
    return repr(params.index(option) if isinstance(option, Value) else option)


def _call_of(op: Op) -> Position | None:
    return op.position.caller if op.position else None


class _Outliner:
    aliases: Aliases
    used: set[Value]
    sweep: str

    def __init__(self) -> None:
        self.functions: dict[str, Function] = {}
        self.names, self.named = Names(), dict[object, str]()
        self.call: Position | None = None  # of the user's function whose loop is being visited

    def visit(self, block: Block, parameters: set[Value] | None, depth: int) -> None:
        """`parameters` are those of the function that holds `block`; None outlines every loop."""
        if sum(isinstance(op, Loop) for op in block.ops) > _MOST_NESTS:
            parameters = None
        self.split_long(block, parameters)
        ops, block.ops = block.ops, []
        for op in ops:
            if op.code == "turn":
                self.sweep = "reverse"
            if op.blocks and (depth >= _DEEPEST or self.deserves_own(op, parameters)):
                if "threads" in op.attrs:
                    block.ops.append(self.extract_shared(op, block))
                    continue
                offsets: list[Op] = []
                while block.ops and is_offset(block.ops[-1]) and block.ops[-1].result in op.args:
                    offsets.insert(0, block.ops.pop())
                op = self.extract([*offsets, op], [v for v in op.results if v in self.used])
            for inner in op.blocks:
                self.visit(inner, parameters, depth + 1)
            block.ops.append(op)

    def deserves_own(self, op: Op, parameters: set[Value] | None) -> bool:
        if not isinstance(op, Loop):
            return False
        if parameters is None or "threads" in op.attrs:
            return True
        if _call_of(op) != self.call:  # a helper's loop may well recur
            return True
        buffers = (v for v in captured(op.body) if v.is_buffer and not v.made_by("window"))
        return not parameters.issuperset(buffers)

    def split_long(self, block: Block, parameters: set[Value] | None) -> None:
        staying = ([] if self.deserves_own(op, parameters) else [op] for op in block.ops)
        branches = [sum(bool(inner.blocks) for inner in walk(ops)) for ops in staying]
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

    def name_apart(self, values: list[Value]) -> None:
        """Let a value that is passed on have one name in the caller and the callee."""
        for value in values:
            slot = value.op.attrs.get("slot") if value.op else None
            if slot is not None or not value.name:
                key = slot or value
                if key not in self.named:
                    self.named[key] = self.names.fresh(name_for(value) or "c")
                value.name = self.named[key]

    def extract_shared(self, loop: Op, block: Block) -> Op:
        """The function takes a cost, a range and what the loop carries, ahead of the rest."""
        sharing: Sharing = loop.attrs.pop("threads")
        assert sharing.cost is not None
        call = self.extract([loop], loop.results, [sharing.cost, *loop.args], sharing)
        given = {op.result: op.args[0] for op in block.ops if op.code == "per_part"}
        block.ops[:] = [op for op in block.ops if op.code != "per_part"]
        call.args = [given.get(arg, arg) for arg in call.args]
        return call

    def extract(
        self,
        ops: list[Op],
        results: list[Value],
        leading: Sequence[Value] = (),
        sharing: Sharing | None = None,
    ) -> Op:
        body = Block()
        body.ops, body.yields = list(ops), list(results)
        body.params = list(dict.fromkeys([*leading, *captured(body)]))
        self.name_apart(body.params)
        written = self.aliases.written(ops)
        buffers = [param for param in body.params if param.is_buffer]
        overlaps: tuple[tuple[Value, ...], ...] = tuple(
            pair
            for pair in combinations(buffers, 2)
            if any(self.aliases.may_alias(pair[0], target) for target in written)
            and not self.aliases.distinct(*pair)
        )
        made = [op.result for op in walk(ops) if op.code in opcodes.MAKES_BUFFER]
        overlaps += tuple((x,) for x in buffers if any(self.aliases.may_alias(x, y) for y in made))
        where = next((op.position for op in reversed(ops) if op.position), None)
        sweep = "both" if self.sweep == "forward" and ops[-1].attrs.get("fused") else self.sweep
        name = f"{where.function}_line{where.line}_{sweep}" if where else "seed"
        name = ops[-1].attrs.get("title", name)
        outer_call, self.call = self.call, _call_of(ops[-1])
        body.ops = []
        for op in ops:
            op = self.extract_shared(op, body) if "threads" in op.attrs else op
            for inner in op.blocks:
                self.visit(inner, set(body.params), 1)
            body.ops.append(op)
        self.call = outer_call
        function = Function(name, body, overlaps, threads=sharing.options() if sharing else None)
        key = show(function, anonymous=True) + _anonymous(function.threads, body.params)
        function = self.functions.setdefault(key, function)
        call = Op("call", body.params, where, {"callee": function})
        call.results = list(results)  # the callee is emitted by itself, so they can share values
        return call
