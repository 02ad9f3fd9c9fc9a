"""Walking, copying and rewiring IR."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from enzpy.ir.nodes import Block, Const, Function, If, Loop, Op, Slot, Value


def walk(ops: Iterable[Op]) -> Iterator[Op]:
    """Each operation, then those nested in it, in program order."""
    stack = list(ops)[::-1]
    while stack:
        op = stack.pop()
        yield op
        for block in reversed(op.blocks):
            stack.extend(reversed(block.ops))


def blocks_in(block: Block) -> list[Block]:
    """`block` and all blocks inside it, outer ones first."""
    return [block, *(inner for op in walk(block.ops) for inner in op.blocks)]


def operands(op: Op) -> list[Value]:
    """What `op` itself reads: its arguments and the yields of its blocks."""
    if not op.blocks:
        return op.args
    return [*op.args, *(value for block in op.blocks for value in block.yields)]


def definitions(op: Op) -> list[Value]:
    """What `op` itself defines: its results and the parameters of its blocks."""
    if not op.blocks:
        return op.results
    return [*op.results, *(param for block in op.blocks for param in block.params)]


def defined_in(ops: Iterable[Op]) -> set[Value]:
    return {value for op in walk(ops) for value in definitions(op)}


def free_values(ops: list[Op]) -> list[Value]:
    """The values that `ops` read but do not define, in order of first use."""
    inside = defined_in(ops)
    used = dict.fromkeys(value for op in walk(ops) for value in operands(op))
    return [value for value in used if value not in inside and not isinstance(value, Const)]


def captured(block: Block) -> list[Value]:
    """The values from outside that `block` reads."""
    own = {*block.params, *(result for op in block.ops for result in op.results)}
    read = dict.fromkeys([*free_values(block.ops), *block.yields])
    return [value for value in read if value not in own and not isinstance(value, Const)]


def use_counts(block: Block) -> Counter[Value]:
    counts = Counter(value for op in walk(block.ops) for value in operands(op))
    counts.update(block.yields)
    return counts


def merge_inputs(value: Value) -> list[Value] | None:
    """The values that `value` is a copy of, if control flow or a `select` chooses among them."""
    op = value.op
    if isinstance(op, If):
        index = op.results.index(value)
        return [block.yields[index] for block in op.blocks]
    if isinstance(op, Loop):
        for init, param, following, result in op.lanes():
            if value is param or value is result:
                return [init, following]
    elif op is not None and op.code == "select":
        return op.args[1:]
    return None


def substitute(ops: Iterable[Op], mapping: Mapping[Value, Value]) -> None:
    for op in walk(ops):
        op.args = [mapping.get(arg, arg) for arg in op.args]
        for block in op.blocks:
            block.yields = [mapping.get(value, value) for value in block.yields]


def substitute_in(block: Block, mapping: Mapping[Value, Value]) -> None:
    substitute(block.ops, mapping)
    block.yields = [mapping.get(value, value) for value in block.yields]


def clone(op: Op, mapping: dict[Value, Value], copies: dict[Op, Op] | None = None) -> Op:
    """A deep copy that reads through `mapping`, and adds its own definitions to it."""
    args = [mapping.get(arg, arg) for arg in op.args]
    blocks = []
    for block in op.blocks:
        copy = Block(Value(param.type, param.name) for param in block.params)
        mapping.update(zip(block.params, copy.params, strict=True))
        copy.ops = [clone(inner, mapping, copies) for inner in block.ops]
        copy.yields = [mapping.get(value, value) for value in block.yields]
        blocks.append(copy)
    twin = type(op)(op.code, args, op.position, op.attrs, blocks)
    if op.code in ("alloc", "pool") and op.attrs["slot"] is not None:
        twin.attrs["slot"] = Slot()
    for result in op.results:
        mapping[result] = twin.add_result(result.type, result.name)
    if copies is not None:
        copies[op] = twin
    return twin


class Nesting:
    """Where each operation stands. A snapshot: it does not follow later edits."""

    def __init__(self, root: Block) -> None:
        self.root = root
        self.order = {op: number for number, op in enumerate(walk(root.ops))}
        self.block_of: dict[Op, Block] = dict.fromkeys(root.ops, root)
        self.owner: dict[Block, Op] = {}
        self._loops: dict[Block, tuple[Loop, ...]] = {root: ()}
        for op in self.order:
            for block in op.blocks:
                self.owner[block] = op
                self.block_of.update(dict.fromkeys(block.ops, block))
                outer = self.loops(op)
                self._loops[block] = (*outer, op) if isinstance(op, Loop) else outer

    def parent(self, op: Op) -> Op | None:
        return self.owner.get(self.block_of[op])

    def loops(self, op: Op) -> tuple[Loop, ...]:
        """The loops around `op`, outermost first."""
        return self._loops[self.block_of[op]]

    def home(self, value: Value) -> Block | None:
        """The block that defines `value`, or None if it comes from outside the root."""
        op = value.op
        if op is None or op not in self.block_of:
            return None
        if isinstance(op, Loop) and value in op.body.params:
            return op.body
        return self.block_of[op]

    def loops_of(self, value: Value) -> tuple[Loop, ...]:
        """The loops in which `value` takes a new value at each iteration."""
        home = self.home(value)
        return () if home is None else self._loops[home]


def clone_function(function: Function) -> Function:
    """Its parameters are at the same places."""
    body = Block(Value(param.type, param.name) for param in function.params)
    mapping = dict(zip(function.params, body.params, strict=True))
    body.ops = [clone(op, mapping) for op in function.body.ops]
    body.yields = [mapping.get(value, value) for value in function.body.yields]
    return Function(function.name, body)
