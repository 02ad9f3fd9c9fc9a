"""Makes kernels of the loops of a plain function that is already differentiated.

A loop that threads could share on the CPU becomes a kernel, with those that nest perfectly in it.
Any other runs in one thread, unless it holds a kernel or keeps a tape: then it stays on the host.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from enzpy.analysis.conflicts import Assumption, Conflicts, all_hold
from enzpy.analysis.dependence import Dependence
from enzpy.gpu import schedule
from enzpy.gpu.launching import Launcher, overlaps_among
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.naming import name_for
from enzpy.ir.nodes import ONE, ZERO, Block, For, Function, Loop, Op, Slot, Value, const
from enzpy.ir.traverse import captured, defined_in, operands, substitute_in, walk
from enzpy.ir.types import INT
from enzpy.optimize.threads.sharing import (
    are_partners,
    commutes,
    contention,
    lasting_tapes,
    reductions_in,
)
from enzpy.runtime.threads.plan import STARTS

_MARKS = frozenset(["parallel", "array", "serial", "product"])
_IN_A_THREAD = (
    opcodes.IN_FLAT_LOOP
    | opcodes.PUSHES
    | opcodes.POPS
    | {"for", "while", "check", "host", "alloc", "distinct"}
) - {"reshaped", "relayout"}


@dataclass(eq=False)
class _Kernel:
    """Each iteration of `loops`, which may be none, is for a thread."""

    root: Loop
    loops: list[For] = field(default_factory=list)
    reductions: list[str] = field(default_factory=list)
    atomic: set[Op] = field(default_factory=set)
    assumed: list[Assumption] = field(default_factory=list)


def offload(function: Function, launcher: Launcher) -> None:
    _Offload(function, launcher).run()


def _fits_a_thread(loop: Loop) -> bool:
    ops = list(walk([loop]))
    made = {op.result for op in ops if op.code in opcodes.MAKES_BUFFER}
    lengths = (length for op in ops if op.code == "alloc" for length in op.args)
    if not defined_in([loop]).isdisjoint(lengths):  # its contents might decide the next one's size
        return False
    return not any(x.is_buffer for x in loop.results) and all(
        op.code in _IN_A_THREAD
        and not opcodes.has_effects(op)
        and op.attrs.get("slot", True) is not None
        and (op.code in (*opcodes.ACCESSES, "dim", "distinct") or made.isdisjoint(operands(op)))
        for op in ops
    )


class _Offload:
    def __init__(self, function: Function, launcher: Launcher) -> None:
        self.function, self.launcher = function, launcher
        self.dependence = Dependence(function)
        self.nesting, self.aliases = self.dependence.nesting, self.dependence.aliases
        self.parallel: dict[Op, _Kernel | None] = {}
        self.tape_users: dict[Slot, set[Op]] = defaultdict(set)
        for op in (op for op in self.nesting.order if op.code in opcodes.PUSHES | opcodes.POPS):
            self.tape_users[op.attrs["slot"]].add(op)

    def run(self) -> None:
        while True:
            kernels = list(self.within(self.function.body))
            lonely = [x.root for x in kernels if not self.has_partner(x, kernels)]
            if not lonely:
                break
            self.parallel.update(dict.fromkeys(lonely))
        self.aliases.freeze()
        overlaps = [
            overlaps_among([*x.root.args, *captured(x.root.body)], self.aliases) for x in kernels
        ]
        for kernel, groups in zip(kernels, overlaps, strict=True):
            self.replace(kernel, groups)

    def has_partner(self, kernel: _Kernel, kernels: list[_Kernel]) -> bool:
        """A tape that a thread leaves must be read by the same thread of another kernel."""
        return not any(lasting_tapes(kernel.root)) or any(
            are_partners(kernel.root, other.root, self.tape_users) for other in kernels
        )

    def within(self, block: Block) -> Iterator[_Kernel]:
        for op in (op for op in block.ops if op.blocks):
            if op not in self.parallel:
                self.parallel[op] = self.as_parallel(op) if isinstance(op, For) else None
            if found := self.parallel[op]:
                yield found
                continue
            inner = [kernel for each in op.blocks for kernel in self.within(each)]
            touches_memory = any(x.code in opcodes.ACCESSES for x in walk([op]))
            is_serial = isinstance(op, Loop) and touches_memory and not any(x.loops for x in inner)
            if (
                isinstance(op, Loop)
                and is_serial
                and _fits_a_thread(op)
                and not any(lasting_tapes(op))
            ):
                inner = [_Kernel(op, reductions=["only"] * len(op.results))]
            yield from inner

    def as_parallel(self, loop: For) -> _Kernel | None:
        reductions = reductions_in(loop)
        if not loop.attrs.keys() & _MARKS or reductions is None or not _fits_a_thread(loop):
            return None
        kernel, level = _Kernel(loop, reductions=reductions), loop
        while self.add_level(kernel, level) and not any(lasting_tapes(loop)):
            inner, *others = [op for op in level.body.ops if op.code not in opcodes.PURE] or [
                loop,
                loop,
            ]
            if (
                others
                or not isinstance(inner, For)
                or not defined_in([loop]).isdisjoint(inner.args[:2])
            ):
                break
            if set(inner.inits) != set(level.carried) or len(inner.inits) != len(level.carried):
                break
            lanes = dict(zip(inner.inits, inner.results, strict=True))
            if [lanes[param] for param in level.carried] != level.body.yields:
                break
            level = inner
        return kernel if kernel.loops else None

    def add_level(self, kernel: _Kernel, loop: For) -> bool:
        conflicts = Conflicts(self.dependence, loop, trust_broadcasts=False)
        found = contention(loop, conflicts, [])
        touches = [touch for a, b, _ in found or () for touch in (*a, *b)]
        if found is None or not all(commutes(touch, kernel.root) for touch in touches):
            return False
        # A long sum into one cell is best left to one thread, as in a product of matrices.
        inside = defined_in([loop])
        if kernel.loops and any(inside.isdisjoint(x.op.args[:-1]) for x in touches):
            varies = defined_in([kernel.root])
            if any(
                not varies.isdisjoint(x.op.args[:-1]) and x.op not in kernel.atomic for x in touches
            ):
                return False
        kernel.loops.append(loop)
        kernel.atomic.update(touch.op for touch in touches)
        kernel.assumed += conflicts.assumptions
        return True

    def replace(self, kernel: _Kernel, overlaps: tuple[tuple[Value, ...], ...]) -> None:
        root, b = kernel.root, Builder(position=kernel.root.position)
        ops, results, inits = self.nesting.block_of[root].ops, list(root.results), root.inits
        for op in (op for op in walk([root]) if op.code == "accumulate"):
            op.attrs.pop("ordered", None) if op in kernel.atomic else op.attrs.update(owned=True)
        body = Block()
        threads: Value = ONE
        if kernel.loops:
            threads = self.distribute(b, kernel, body)
        else:
            body.ops, body.yields = [root], results
        body.params = captured(body)
        for value in body.params:
            value.name = value.name or name_for(value)
        sweep = (
            "reverse" if self.is_reverse(root) else "both" if root.attrs.get("fused") else "forward"
        )
        where = root.position
        name = f"{where.function}_line{where.line}_{sweep}" if where else "seed"
        thread = Function(name, body, overlaps, set(body.params), target="offload")
        pushed, popped = lasting_tapes(root)
        found = self.launcher.launch(
            b, thread, threads, kernel.reductions, frozenset(pushed | popped), schedule.AFTER
        )
        pairs = zip(kernel.reductions, inits, found, strict=False)
        found = [b(how, init, x) if how in STARTS else x for how, init, x in pairs] + found[
            len(inits) :
        ]
        ops[ops.index(root) : ops.index(root) + 1] = b.block.ops
        substitute_in(self.function.body, dict(zip(results, found, strict=True)))

    def is_reverse(self, op: Op) -> bool:
        turn = next((x for x in self.nesting.order if x.code == "turn"), None)
        return turn is not None and self.nesting.order[op] > self.nesting.order[turn]

    def distribute(self, b: Builder, kernel: _Kernel, body: Block) -> Value:
        """Fill `body` with a loop over one thread's share. Returns the count of threads."""
        root, loops = kernel.root, kernel.loops
        lengths = [b("max", b("sub", loop.stop, loop.start), 0) for loop in loops]
        trips: Value = ONE
        for length in lengths:
            trips = b("mul", trips, length)
        is_safe = all_hold(b, kernel.assumed)
        if any(lasting_tapes(root)):
            b.check(is_safe, "UnsupportedError", "this loop is too short or too long for a GPU")
        threads = b.effect("thread_count", b("select", is_safe, trips, 1)).add_result(
            INT, "threads"
        )
        rounds = b("floordiv", b("add", trips, b("sub", threads, 1)), threads)
        trips.name, rounds.name = trips.name or "trips" * (trips.op is not None), "rounds"
        inner = Builder(body, root.position)
        first = inner.effect("position", kind="thread").add_result(INT, "thread")
        turn = inner.for_loop(ZERO, rounds, root.descending, "turn")
        starts = [
            const(STARTS[how], init.scalar_type) if how in STARTS else init
            for how, init in zip(kernel.reductions, root.inits, strict=True)
        ]
        totals = [turn.carry(x, p.name)[0] for x, p in zip(starts, root.carried, strict=True)]
        body.yields, inner.block = list(turn.results), turn.body
        number = inner("add", inner("mul", turn.counter, threads, exact=True), first)
        guard = inner.branch(inner("lt", number, trips))
        inner.block, same = guard.blocks[0], dict(zip(root.carried, totals, strict=True))
        for loop, length in zip(loops[::-1], lengths[::-1], strict=True):
            step = number if loop is root else inner("mod", number, length)
            same[loop.counter] = inner("add", step, loop.start)
            same[loop.counter].name = loop.counter.name
            number = inner("floordiv", number, length)
        finals = list(root.body.yields)
        for loop in loops:
            inner.block.ops += [op for op in loop.body.ops if op not in loops]
        for loop in loops[1:]:
            same.update({p: same[init] for init, p, _, _ in loop.lanes()})
            ends = dict(zip(loop.results, loop.body.yields, strict=True))
            finals = [ends[value] for value in finals]
        turn.body.yields = [guard.merge(x, y, y.name) for x, y in zip(finals, totals, strict=True)]
        substitute_in(guard.blocks[0], same)
        return threads
