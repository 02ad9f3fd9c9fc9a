"""Writes a loop again, block by block, with short loops over the lanes of a block."""

from collections.abc import Sequence

from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, For, Op, Value, const
from enzpy.ir.traverse import clone, free_values, use_counts
from enzpy.ir.types import INT, BufferType
from enzpy.optimize.lanes.packing import Packer, plan_packs
from enzpy.optimize.lanes.survey import Survey

Copy = tuple[Value, Value]  # a cell, and the value to put in it


def write_blocks(b: Builder, plan: Survey, lanes_innermost: bool) -> list[Value]:
    """Returns the loop's results. Without `lanes_innermost`, inner loops run row by row."""
    loop, writer = plan.loop, _Writer(plan, lanes_innermost)
    place, lanes = len(b.block.ops), plan.lanes
    blocks = b.for_loop(ZERO, b("floordiv", b("add", loop.stop, lanes - 1), lanes), name="block")
    blocks.attrs.update(dict.fromkeys({"serial"} | (loop.attrs.keys() & {"fused"}), True))
    totals = [blocks.carry(init, param.name)[0] for init, param, _, _ in loop.lanes()]
    with b.inside(blocks.body):
        writer.first = b("mul", blocks.counter, lanes, exact=True)
        writer.width = b("min", b("sub", loop.stop, writer.first), lanes)
        writer.first.name, writer.width.name = "first", "width"
        sums = [writer.new_cell(param, zeroed_in=b) for param in loop.carried]
        packs = [
            pack
            for pack in plan_packs(plan)
            if lanes_innermost or not any(map(plan.nesting.loops, pack.accesses))
        ]
        packers = [Packer(b, plan, pack, writer.first, writer.width) for pack in packs]
        writer.packed = {op: packer for packer in packers for op in packer.pack.accesses}
        writer.block(b, loop.body.ops, list(zip(sums, loop.body.yields, strict=True)))
        for packer in packers:
            packer.finish(b)
        blocks.body.yields = _add_up(b, totals, sums, writer.width)
    for allocation in writer.allocations.block.ops:
        allocation.attrs["scratch"] = True
    b.block.ops[place:place] = writer.allocations.block.ops
    return list(blocks.results)


def _add_up(b: Builder, totals: list[Value], cells: list[Value], width: Value) -> list[Value]:
    loop = b.for_loop(ZERO, width, name="lane")
    loop.attrs["lanes"] = True
    params = [loop.carry(total, total.name)[0] for total in totals]
    with b.inside(loop.body):
        pairs = zip(params, cells, strict=True)
        loop.body.yields = [b("plus", param, b.load(cell, [loop.counter])) for param, cell in pairs]
    return list(loop.results)


class _Writer:
    first: Value
    width: Value
    packed: dict[Op, Packer]

    def __init__(self, plan: Survey, lanes_innermost: bool) -> None:
        self.plan, self.lanes_innermost = plan, lanes_innermost
        self.allocations, self.uses = (
            Builder(position=plan.loop.position),
            use_counts(plan.loop.body),
        )
        self.shared: dict[Value, Value] = {}  # what is the same in all lanes, and private arrays
        self.cells: dict[Value, Value] = {}  # the array that holds a value's lanes
        self.made_in: dict[Value, _LaneLoop] = {}

    def new_cell(self, value: Value, zeroed_in: Builder | None = None) -> Value:
        b = zeroed_in or self.allocations
        type_, name = BufferType(value.scalar_type, 1), f"{value.name or 'term'}_lanes"
        self.cells[value] = b.alloc(type_, [const(self.plan.lanes)], zeroed_in is not None, name)
        return self.cells[value]

    def cell_of(self, value: Value) -> Value:
        if value not in self.cells:
            maker = self.made_in[value]
            maker.b.store(self.new_cell(value), [maker.lane], maker.get(value))
        return self.cells[value]

    def block(self, b: Builder, ops: list[Op], at_end: Sequence[Copy]) -> None:
        run: list[Op] = []
        for op in ops:
            b.position = op.position
            if isinstance(op, For):
                if self.lanes_innermost:
                    self.inner_loop(b, op, run)
                else:
                    self.lane_loop(b, run)
                    self.lane_loop(b, [op])
                run = []
            elif op.code == "alloc":
                type_, shape = op.result.buffer_type, [*op.args, const(self.plan.lanes)]
                wider = type_._replace(rank=len(shape))
                self.shared[op.result] = b.alloc(wider, shape, op.attrs["zeroed"], op.result.name)
            elif not op.results or op.result in self.plan.varying:
                run.append(op)
            else:
                b.append(clone(op, self.shared))
        self.lane_loop(b, run, at_end)

    def inner_loop(self, b: Builder, loop: For, run: list[Op]) -> None:
        starts = []
        for init, param, _, result in loop.lanes():
            is_handed_on = (
                init in self.cells and self.uses[init] == 1 and self.is_beside(init, loop)
            )
            if is_handed_on:
                self.cells[param] = self.cells[init]
            else:
                starts.append((self.new_cell(param), init))
            self.cells[result] = self.cells[param]
        self.lane_loop(b, run, starts)
        copy = b.for_loop(loop.start, loop.stop, loop.descending, loop.counter.name)
        self.shared[loop.counter] = copy.counter
        ends = [(self.cells[param], following) for _, param, following, _ in loop.lanes()]
        with b.inside(copy.body):
            self.block(b, loop.body.ops, ends)

    def is_beside(self, value: Value, loop: For) -> bool:
        nesting = self.plan.nesting
        return (nesting.home(value) or self.plan.loop.body) is nesting.block_of[loop]

    def lane_loop(self, b: Builder, ops: list[Op], copies: Sequence[Copy] = ()) -> None:
        self.cells.update(
            {op.result: self.cells[op.args[0]] for op in ops if self.adds_in_place(op)}
        )
        copies = [(cell, value) for cell, value in copies if self.cells.get(value) is not cell]
        ops = [op for op in ops if not (op.results and self.is_repeated(op.result))]
        if ops or copies:
            lanes = _LaneLoop(self, b)
            for op in ops:
                lanes.add(op)
            for cell, value in [(cell, lanes.get(value)) for cell, value in copies]:
                lanes.b.store(cell, [lanes.lane], value)

    def adds_in_place(self, op: Op) -> bool:
        """Whether `op` is the one update of a carried sum."""
        loop = op.args[0].op if op.code == "plus" else None
        return (
            isinstance(loop, For)
            and any(p is op.args[0] and y is op.result for _, p, y, _ in loop.lanes())
            and self.uses[op.args[0]] == self.uses[op.result] == 1
        )

    def is_repeated(self, value: Value) -> bool:
        """Whether each lane loop works it out again: an index, or an element of a packed input."""
        op = value.op
        if op in self.packed:
            return all(access.code == "load" for access in self.packed[op].pack.accesses)
        return (
            value.type == INT
            and op is not None
            and not op.blocks
            and self.plan.counters_in([value]) is not None
        )


class _LaneLoop:
    def __init__(self, writer: _Writer, outer: Builder) -> None:
        self.writer = writer
        loop = outer.for_loop(ZERO, writer.width, name="lane")
        loop.attrs["lanes"] = True
        self.b, self.lane = Builder(loop.body, outer.position), loop.counter
        self.known: dict[Value, Value] = {}

    def get(self, value: Value) -> Value:
        writer = self.writer
        if value in writer.shared or value not in writer.plan.inside:
            return writer.shared.get(value, value)
        if value not in self.known:
            if value is writer.plan.loop.counter:
                self.known[value] = self.b("add", self.lane, writer.first)
            elif value.op is not None and writer.is_repeated(value):
                self.add(value.op)
            else:
                self.known[value] = self.b.load(writer.cell_of(value), [self.lane])
            self.known[value].name = value.name
        return self.known[value]

    def add(self, op: Op) -> None:
        writer, copies = self.writer, dict[Op, Op]()
        if writer.adds_in_place(op):
            self.b.effect("accumulate", writer.cells[op.result], self.lane, self.get(op.args[1]))
            return
        self.known.update({value: self.get(value) for value in free_values([op])})
        self.b.append(clone(op, self.known, copies))
        writer.made_in.update(dict.fromkeys(op.results, self))
        for original, copy in copies.items():
            if original in writer.packed:
                packer = writer.packed[original]
                place = [writer.shared[loop.counter] for loop in packer.pack.accesses[original]]
                copy.args[: 1 + len(opcodes.indices(original))] = [packer.buffer, *place, self.lane]
            elif original.code in opcodes.ACCESSES and original.args[0] in writer.plan.private:
                copy.args.insert(1 + len(opcodes.indices(original)), self.lane)
