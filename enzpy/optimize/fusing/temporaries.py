"""The arrays that one block makes, fills with a single loop, and afterwards only reads."""

from collections import defaultdict
from typing import NamedTuple

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.rows import is_array_loop
from enzpy.ir import opcodes
from enzpy.ir.nodes import Block, For, Op, Value
from enzpy.ir.traverse import operands, walk

_MOVABLE = opcodes.PURE | opcodes.ACCESSES | {"alloc", "if", "for", "while"}


class Temporary(NamedTuple):
    allocation: Op
    producer: For
    loads: list[Op]  # outside the producer

    @property
    def buffer(self) -> Value:
        return self.allocation.result


class Statements:
    """The operations that a block holds directly, and what each touches. It follows `absorb`."""

    def __init__(self, block: Block, aliases: Aliases) -> None:
        self.block, self.aliases = block, aliases
        self.home: dict[Op, Op] = {}  # the statement that holds an operation
        self.users: dict[Value, list[Op]] = defaultdict(list)
        self.contents: dict[Op, list[Op]] = {}
        for statement in block.ops:
            self.contents[statement] = list(walk([statement]))
            for op in self.contents[statement]:
                self.home[op] = statement
                for value in dict.fromkeys(operands(op)):
                    if value.is_buffer:
                        self.users[value].append(op)

    def absorb(self, into: Op, *statements: Op) -> None:
        """Note that `into` now holds what these did, and drop them from the block."""
        for statement in statements:
            self.block.ops.remove(statement)
        self.contents[into] = list(walk([into]))
        self.home.update(dict.fromkeys(self.contents[into], into))

    def accesses(self, statement: Op) -> list[Op]:
        """All but those of arrays that it makes for itself."""
        inside = self.contents[statement]
        own = {op.result for op in inside if op.code == "alloc"}
        return [op for op in inside if op.code in opcodes.ACCESSES and op.args[0] not in own]

    def between(self, first: Op, last: Op) -> list[Op]:
        ops = self.block.ops
        return ops[ops.index(first) + 1 : ops.index(last)]

    def is_movable(self, statement: Op) -> bool:
        return all(op.code in _MOVABLE for op in self.contents[statement])

    def overwrites(self, statements: list[Op], loads: list[Op]) -> bool:
        if any(op.code in ("turn", "release") for each in statements for op in self.contents[each]):
            return True  # in split mode the caller may, and a released shadow is gone
        read = {load.args[0] for load in loads}
        written = {
            op.args[0]
            for statement in statements
            for op in self.contents[statement]
            if op.code in opcodes.WRITES
        }
        return any(self.aliases.may_alias(x, y) for x in written for y in read)

    def consumers(self, temporary: Temporary) -> list[Op]:
        return sorted({self.home[load] for load in temporary.loads}, key=self.block.ops.index)

    def temporary(self, allocation: Op) -> Temporary | None:
        buffer, users = allocation.result, self.users[allocation.result]
        if buffer in self.block.yields or any(op.code not in opcodes.ACCESSES for op in users):
            return None
        writers = {self.home[op] for op in users if op.code in opcodes.WRITES}
        producer = writers.pop() if len(writers) == 1 else None
        if not isinstance(producer, For) or not is_array_loop(producer) or producer.results:
            return None
        if not self.is_movable(producer) or any(
            op.code != "load" and op.args[0] is not buffer for op in self.accesses(producer)
        ):
            return None
        found = Temporary(
            allocation, producer, [op for op in users if self.home[op] is not producer]
        )
        place = self.block.ops.index
        return found if found.loads and place(self.consumers(found)[0]) > place(producer) else None

    def inputs(self, temporary: Temporary) -> list[Op]:
        """The producer's loads from other arrays."""
        return [
            op for op in self.accesses(temporary.producer) if op.args[0] is not temporary.buffer
        ]
