"""Records the results of what happens only once, so that a step that runs again can read them.

The step itself is made to read them back. Its copies then need only leave out the writes.
"""

from collections.abc import Iterable
from functools import partial, reduce

from enzpy.derive.references import place_allocations
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ONE, ZERO, Function, Op, Slot, Value
from enzpy.ir.traverse import Nesting, substitute_in
from enzpy.ir.types import INT, BufferType, ScalarType


def keep_journal(function: Function, results: Iterable[Value]) -> None:
    nesting, journal = Nesting(function.body), _Journal()
    added: list[tuple[Op, list[Op]]] = []
    read_back: dict[Value, Value] = {}
    for result in results:
        assert result.op is not None
        b = Builder(position=result.op.position)
        read_back[result] = (journal.array if result.is_buffer else journal.scalar)(b, result)
        read_back[result].name = result.name
        added.append((result.op, b.block.ops))
    substitute_in(function.body, read_back)
    for op, following in added:
        ops = nesting.block_of[op].ops
        ops[ops.index(op) + 1 : ops.index(op) + 1] = following
    function.body.ops[:0] = journal.prologue.block.ops
    place_allocations(function)


class _Journal:
    def __init__(self) -> None:
        self.prologue = Builder()
        self._books: dict[ScalarType, tuple[Value, Value]] = {}  # a pool, and a cell for its end

    def _room(self, b: Builder, type_: ScalarType, count: Value) -> tuple[Value, Value]:
        if type_ not in self._books:
            self.prologue.position = b.position
            pool = self.prologue.new_pool(BufferType(type_, 1), [], Slot(), zeroed=False)
            pool.name, self.prologue.block.ops[-1].attrs["journal"] = "journal", True
            end = self.prologue.alloc(BufferType(INT, 1), [ONE], True, "journal_end")
            self._books[type_] = pool, end
        pool, end = self._books[type_]
        assert pool.op is not None
        first = b.load(end, [ZERO])
        b.store(end, [ZERO], following := b("add", first, count))
        b.effect("claim", following, family=pool.op.attrs["family"])
        return pool, first

    def scalar(self, b: Builder, value: Value) -> Value:
        pool, place = self._room(b, value.scalar_type, ONE)
        b.store(pool, [place], value)
        return b.load(pool, [place])

    def array(self, b: Builder, buffer: Value) -> Value:
        shape = [self.scalar(b, length) for length in b.shape(buffer)]
        size = reduce(partial(b, "mul"), [ONE, *shape])
        pool, first = self._room(b, buffer.buffer_type.element, size)

        def place(index: list[Value]) -> Value:
            offset: Value = ZERO
            for i, length in zip(index, shape, strict=True):
                offset = b("add", b("mul", offset, length), i)
            return b("add", first, offset)

        with b.nest(shape) as index:
            b.store(pool, [place(index)], b.load(buffer, index))
        copy = b.alloc(buffer.buffer_type, shape, zeroed=False)
        with b.nest(shape) as index:
            b.store(copy, index, b.load(pool, [place(index)]))
        return copy
