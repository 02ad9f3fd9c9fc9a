"""Appends operations to a block, folding what is already known."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from enzpy.errors import Position
from enzpy.ir import opcodes
from enzpy.ir.fold import fold
from enzpy.ir.nodes import ONE, TRUE, ZERO, Block, For, If, Op, Slot, Value, While, const
from enzpy.ir.types import BOOL, INT, BufferType, ScalarType, Type

Operand = Value | int | float


def memory_order(buffer: Value) -> range:
    """The axes, outermost first."""
    type_ = buffer.buffer_type
    return range(type_.rank)[:: -1 if type_.layout == "F" else 1]


class Builder:
    def __init__(self, block: Block | None = None, position: Position | None = None) -> None:
        self.block = block or Block()
        self.position = position
        self.emitted = 0

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        outer, position, self.block = self.block, self.position, block
        try:
            yield
        finally:
            self.block, self.position = outer, position

    def effect(self, code: str, *args: Value, **attrs: Any) -> Op:
        op = Op(code, args, self.position, attrs)
        self.append(op)
        return op

    def append(self, op: Op) -> None:
        self.block.ops.append(op)
        self.emitted += 1

    def __call__(
        self, code: str, *operands: Operand, to: Type | None = None, **attrs: Any
    ) -> Value:
        """The result of a pure operation. Python numbers take the other operands' type."""
        alike = operands[1:] if code == "select" else operands
        shared = next((x.type for x in alike if isinstance(x, Value)), to or INT)
        args = []
        for operand in operands:
            if not isinstance(operand, Value):
                assert isinstance(shared, ScalarType)
                operand = const(operand, shared)
            args.append(operand)
        to = to or (BOOL if code in opcodes.PREDICATES else shared)
        known = fold(code, args, to, attrs.get("axis", 0))
        return known or self.effect(code, *args, **attrs).add_result(to)

    def cast(self, value: Value, to: ScalarType) -> Value:
        return self("cast", value, to=to)

    def dim(self, buffer: Value, axis: int) -> Value:
        return self("dim", buffer, to=INT, axis=axis)

    def shape(self, buffer: Value) -> list[Value]:
        return [self.dim(buffer, axis) for axis in range(buffer.buffer_type.rank)]

    def all(self, conditions: Sequence[Value]) -> Value:
        result: Value = TRUE
        for condition in conditions:
            result = self("and", result, condition)
        return result

    def alloc(
        self, type_: BufferType, shape: Sequence[Value], zeroed: bool, name: str = "", **attrs: str
    ) -> Value:
        op = self.effect("alloc", *shape, zeroed=zeroed, slot=Slot(), **attrs)
        return op.add_result(type_, name)

    def new_pool(
        self, type_: BufferType, shape: Sequence[Value], family: Slot, zeroed: bool
    ) -> Value:
        op = self.effect("pool", *shape, slot=Slot(), family=family, zeroed=zeroed)
        return op.add_result(type_)

    def pool_like(self, pool: Op, zeroed: bool) -> Value:
        return self.new_pool(pool.result.buffer_type, pool.args, pool.attrs["family"], zeroed)

    def load(self, buffer: Value, index: Sequence[Value]) -> Value:
        return self.effect("load", buffer, *index).add_result(buffer.buffer_type.element)

    def store(self, buffer: Value, index: Sequence[Value], value: Value) -> None:
        self.effect("store", buffer, *index, value)

    def copy(self, source: Value, target: Value, shape: Sequence[Value]) -> None:
        with self.nest(shape, memory_order(target)) as index:
            self.store(target, index, self.load(source, index))

    def copied(self, source: Value, name: str = "") -> Value:
        """A new buffer in C order."""
        shape = self.shape(source)
        copy = self.alloc(source.buffer_type._replace(layout="C"), shape, False, name)
        self.copy(source, copy, shape)
        return copy

    def zeros_like(self, value: Value) -> Value:
        if not value.is_buffer:
            return const(0, value.scalar_type)
        return self.alloc_like(value, zeroed=True)

    def alloc_like(self, buffer: Value, zeroed: bool) -> Value:
        type_ = buffer.buffer_type
        packed = type_._replace(layout=type_.layout.replace("A", "C"))
        return self("relayout", self.alloc(packed, self.shape(buffer), zeroed), to=type_)

    def private(self, value: Value, type_: Type | None = None) -> Value:
        """A copy of the same type, or of one with another layout. A scalar is its own copy."""
        if not value.is_buffer:
            return value
        to, shape = type_ or value.type, self.shape(value)
        assert isinstance(to, BufferType)
        copy = self.alloc(to._replace(layout=to.layout.replace("A", "C")), shape, False, value.name)
        self.copy(value, copy, shape)
        return self("relayout", copy, to=to)

    def integer(self, function: str, *args: Value, **attrs: Any) -> Value:
        """The result of a function of the runtime's that writes nothing."""
        op = self.effect("native", *args, function=function, writes=(), texts=(), **attrs)
        return op.add_result(INT)

    def check(self, ok: Value, error: str, message: str | None) -> None:
        if ok is not TRUE:
            self.effect("check", ok, error=error, message=message)

    def branch(self, condition: Value) -> If:
        op = If("if", [condition], self.position, blocks=[Block(), Block()])
        self.append(op)
        return op

    def for_loop(self, start: Value, stop: Value, descending: bool = False, name: str = "") -> For:
        body = Block([Value(INT, name)])
        op = For("for", [start, stop], self.position, {"descending": descending}, [body])
        self.append(op)
        return op

    def while_loop(self, enter: Value, start: Value, stop: Value, name: str = "") -> While:
        op = While("while", [start, stop], self.position, blocks=[Block([Value(INT, name)])])
        op.add_result(INT, "end")
        op.carry(enter, "more")
        self.append(op)
        return op

    @contextmanager
    def nest(
        self, shape: Sequence[Value], order: Sequence[int] | None = None, mark: str = "array"
    ) -> Iterator[list[Value]]:
        """Build inside loops over the axes in `order`, outermost first. Other indices are 0."""
        with self.inside(self.block):
            index: list[Value] = [ZERO] * len(shape)
            for axis in range(len(shape)) if order is None else order:
                if shape[axis] is not ONE:
                    loop = self.for_loop(ZERO, shape[axis], name="ijklm"[min(axis, 4)])
                    loop.attrs[mark] = True
                    index[axis], self.block = loop.counter, loop.body
            yield index
