"""Finishes what one thread does into a kernel, and writes what the host does around its launch."""

from collections.abc import Sequence
from itertools import combinations, takewhile

from enzpy.analysis.aliases import Aliases
from enzpy.devices.arrays import MOST_BLOCKS
from enzpy.gpu import limits, tapes
from enzpy.gpu.schedule import spell_out
from enzpy.gpu.sums import BlockTotals, sum_common_cells
from enzpy.gpu.tapes import Place, Room
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ONE, ZERO, Block, Const, Function, Op, Slot, Value, const
from enzpy.ir.traverse import clone, use_counts, walk
from enzpy.ir.types import INT, BufferType
from enzpy.optimize.dead_code import remove_dead_code
from enzpy.optimize.schedule import Pass

_OUTGROWN = (
    "a thread's tape outgrew what a trial run had measured\n"
    "Do not let the order of atomics decide how long a loop runs."
)


class Launcher:
    def __init__(self) -> None:
        self.kernels: list[Function] = []
        # For a tape that outlives its kernel: the host's slots for it, and for a stack's tops.
        self.kept: dict[Slot, tuple[Slot, Slot | None]] = {}

    def launch(
        self,
        b: Builder,
        thread: Function,
        threads: Value,
        reductions: Sequence[str],
        outliving: frozenset[Slot],
        passes: Sequence[Pass] = (),
    ) -> list[Value]:
        """`thread`'s parameters are values of the host. Returns its yields, reduced."""
        launch = _Launch(self, b, thread, threads)
        launch.place_tapes(outliving)
        for step in passes:
            step(launch.kernel)
        return launch.write(reductions)


def overlaps_among(values: Sequence[Value], aliases: Aliases) -> tuple[tuple[Value, ...], ...]:
    """The groups of references that may share memory."""
    buffers = [value for value in values if value.is_buffer]
    group_of = {x: [x] for x in buffers if not aliases.index_alike(x, x)}
    for x, y in combinations(buffers, 2):
        if not aliases.distinct(x, y):
            joined = list(dict.fromkeys([*group_of.get(x, [x]), *group_of.get(y, [y])]))
            group_of.update(dict.fromkeys(joined, joined))
    return tuple(dict.fromkeys(map(tuple, group_of.values())))


def _copy(function: Function, name: str) -> tuple[Function, dict[Value, Value]]:
    """With the same slots. The mapping takes the old values to the new."""
    mapping = {param: Value(param.type, param.name) for param in function.params}
    body, copies = Block(mapping.values()), dict[Op, Op]()
    body.ops = [clone(op, mapping, copies) for op in function.body.ops]
    body.yields = [mapping.get(value, value) for value in function.body.yields]
    for op in (op for op in copies if op.code == "alloc"):
        copies[op].attrs["slot"] = op.attrs["slot"]
    overlaps = tuple(tuple(mapping[x] for x in g if x in mapping) for g in function.overlaps)
    kept = {mapping[param] for param in function.kept if param in mapping}
    return Function(name, body, overlaps, kept, target=function.target), mapping


class _Launch:
    def __init__(self, launcher: Launcher, b: Builder, thread: Function, threads: Value) -> None:
        self.launcher, self.b, self.threads = launcher, b, threads
        self.kernel, mapping = _copy(thread, thread.name)
        self.arguments = {mapping[value]: value for value in thread.params}  # by parameter
        self.ahead, self.behind = Builder(), Builder()
        self.column = self.ahead.effect("position", kind="thread").add_result(INT, "thread")

    def parameter(self, value: Value) -> Value:
        param = Value(value.type, value.name)
        self.kernel.params.append(param)
        self.kernel.kept.add(param)
        self.arguments[param] = value
        return param

    def on_host(self, value: Value) -> Value | None:
        if isinstance(value, Const) or value in self.arguments:
            return self.arguments.get(value, value)
        op = value.op
        if op is None or op.code in opcodes.GEOMETRY or not opcodes.can_speculate(op):
            return None
        args = [found for arg in op.args if (found := self.on_host(arg))]
        return (
            self.b(op.code, *args, to=value.type, **op.attrs) if len(args) == len(op.args) else None
        )

    def write(self, reductions: Sequence[str]) -> list[Value]:
        kernel = self.kernel
        sums = sum_common_cells(kernel)
        kernel.body.yields += [*sums.values(), *(x for cell in sums for x in cell[1:])]
        spell_out(kernel)
        results, kernel.body.yields = iter(kernel.body.yields), []
        totals, counts = BlockTotals(kernel), []
        for how, value in zip(reductions, results, strict=False):
            counts.append(self.reduce(totals, value, how))
        for cell, value in [(cell, next(results)) for cell in sums]:
            totals.add_to((cell[0], *(next(results) for _ in cell[1:])), value)
        limits.require_room(kernel)
        self.start(kernel, self.arguments)
        return [
            self.b.effect("combined", partial, self.threads, how=how).add_result(
                partial.buffer_type.element
            )
            for how, partial in zip(reductions, counts, strict=True)
        ]

    def reduce(self, totals: BlockTotals, value: Value, how: str) -> Value:
        """Returns the host's array of what each block found."""
        is_users = self.kernel.target == "kernel"  # it may have more blocks than there are cells
        type_, name = BufferType(value.scalar_type, 1), f"{value.name or 'total'}_by_block"
        partial = self.b.alloc(type_, [const(MOST_BLOCKS)], is_users, name)
        param, b = self.parameter(partial), totals.b

        def leave(total: Value) -> None:
            cell = b("mod", totals.position("block"), MOST_BLOCKS)
            b.effect("accumulate" if is_users else "store", param, cell, total)

        if how == "only":
            b.store(param, [ZERO], value)
        else:
            totals.finish(value, how, leave)
        return partial

    def start(self, kernel: Function, arguments: dict[Value, Value]) -> None:
        uses = use_counts(kernel.body)
        kernel.body.params = [param for param in kernel.params if uses[param]]
        self.launcher.kernels.append(kernel)
        self.b.effect(
            "launch", self.threads, *map(arguments.__getitem__, kernel.params), callee=kernel
        )

    def place_tapes(self, outliving: frozenset[Slot]) -> None:
        """Those of known size first, as the trial run for the others may need them."""
        limits.require_room(self.kernel)
        known: dict[Slot, Place] = {}
        for room in tapes.rooms_in(self.kernel, outliving):
            if room.slot in self.launcher.kept:
                known[room.slot] = self.resume(room)
            elif height := room.height(self.b, self.on_host):
                known[room.slot] = self.place(room, height, room.slot in outliving)
        self.apply(known)
        if rooms := list(tapes.rooms_in(self.kernel, outliving)):
            heights = zip(rooms, self.measure(outliving), strict=True)
            measured = {x.slot: self.place(x, n, x.slot in outliving) for x, n in heights}
            for place in measured.values():
                place.may_overflow = True
            self.apply(measured)

    def apply(self, places: dict[Slot, Place]) -> None:
        tapes.place_slots(self.kernel, places, _OUTGROWN)
        self.kernel.body.ops = [
            *self.ahead.block.ops,
            *self.kernel.body.ops,
            *self.behind.block.ops,
        ]
        self.ahead, self.behind = Builder(), Builder()

    def place(self, room: Room, height: Value, outlives: bool) -> Place:
        top = tapes.counter(self.ahead, ZERO, f"{room.name}_top") if room.is_stack else None
        if not outlives and isinstance(height, Const) and height.value <= tapes.MOST_LOCAL:
            shape, type_ = [const(max(height.value, 1))], BufferType(room.element, 1)
            return Place(self.ahead.alloc(type_, shape, False, room.name, space="local"), (), top)
        slots, code = (Slot(), Slot() if top else None), "push_frame" if outlives else "alloc"
        if outlives:
            self.launcher.kept[room.slot] = slots
        if outlives and top:
            tops = self.array(code, slots[1], BufferType(INT, 1), [], f"{room.name}_tops")
            self.behind.store(tops, [self.column], self.behind.load(top, ()))
        cells = self.array(code, slots[0], BufferType(room.element, 2), [height], room.name)
        return Place(cells, (self.column,), top)

    def resume(self, room: Room) -> Place:
        (slot, tops_slot), top = self.launcher.kept[room.slot], None
        if tops_slot:
            tops = self.array("pop_frame", tops_slot, BufferType(INT, 1), [], f"{room.name}_tops")
            top = tapes.counter(
                self.ahead, self.ahead.load(tops, [self.column]), f"{room.name}_top"
            )
        cells = self.array("pop_frame", slot, BufferType(room.element, 2), [ZERO], room.name)
        return Place(cells, (self.column,), top)

    def array(
        self, code: str, slot: Slot | None, type_: BufferType, rows: list[Value], name: str
    ) -> Value:
        op = self.b.effect(code, *rows, self.threads, slot=slot, zeroed=False, tape=True)
        return self.parameter(op.add_result(type_, name))

    def measure(self, outliving: frozenset[Slot]) -> list[Value]:
        """Launch a copy that keeps only what steers its loops, and finds the tapes' heights."""
        trial, mapping = _copy(self.kernel, f"{self.kernel.name}_trial")
        rooms, ahead, places = list(tapes.rooms_in(trial, outliving)), Builder(), {}
        for room in rooms:
            top = tapes.counter(ahead, ZERO, f"{room.name}_top") if room.is_stack else None
            peak = tapes.counter(ahead, ONE, f"{room.name}_height")
            places[room.slot] = Place(None, (), top, peak=peak)
            if top and room.scope:
                room.scope[-1].body.ops.insert(0, Op("store", [top, ZERO]))
        trial.body.ops = list(takewhile(lambda op: op.code != "turn", trial.body.ops))
        tapes.place_slots(trial, places)
        trial.body.ops[:0], b = ahead.block.ops, Builder(trial.body)
        trial.body.yields = [b.load(place.peak, ()) for place in places.values() if place.peak]
        trial.kept = set()
        for op in walk(trial.body.ops):
            op.attrs.pop("exchange", None)
        remove_dead_code(trial)
        assert not any(tapes.rooms_in(trial, outliving)), "no forward loop depends on a tape"
        spell_out(trial)
        arguments = {mapping[param]: value for param, value in self.arguments.items()}
        aliases = Aliases(trial)
        written = aliases.written(trial.body.ops)
        for param in {root for x in written for root in aliases.roots(x)}:
            if param.op is None and not aliases.index_alike(param, param):
                write = next(op for op in walk(trial.body.ops) if op.code in opcodes.WRITES)
                problem = "arguments that overlap decide how long a loop runs, and are written"
                limits.refuse(write, problem, "Pass arrays that do not overlap.")
        for param in (x for x in trial.params if x.is_buffer):
            if any(aliases.may_alias(param, x) for x in written):
                arguments[param] = self.b.effect("duplicate", arguments[param]).add_result(
                    param.type
                )
        heights = self.b.alloc(BufferType(INT, 1), [const(len(rooms))], True, "heights")
        trial.params.append(tallest := Value(heights.type, heights.name))
        b = Builder(trial.body)
        for number, peak in enumerate(trial.body.yields):
            b.effect("accumulate", tallest, const(number), peak, how="max")
        trial.body.yields = []
        self.start(trial, arguments | {tallest: heights})
        return [self.b.load(heights, [const(number)]) for number in range(len(rooms))]
