"""Appends the reverse sweep to a function.

Partial derivatives go into the forward sweep, beside their operations, and the reverse sweep
reads forward values as if they were in scope. `enzpy.derive.plan` then makes that true. Until
then, each reverse branch or loop names the one that it mirrors.
"""

from collections import defaultdict
from collections.abc import Set

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.first_writes import first_writes
from enzpy.derive.activity import Activity
from enzpy.derive.isolation import Settled, unchanging
from enzpy.derive.markers import drop_markers
from enzpy.derive.partials import differentiable_operands, partial, scaled, watch
from enzpy.derive.references import References
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder, memory_order
from enzpy.ir.naming import name_for
from enzpy.ir.nodes import Block, Const, Function, If, Loop, Op, Slot, Value, While, const
from enzpy.ir.traverse import Nesting, captured
from enzpy.ir.types import Type

Adjoints = dict[Value, Value]


def add_reverse_sweep(
    function: Function,
    inputs: list[Value],
    outputs: list[int],
    with_primal: bool,
    watched: bool,
    at_risk: Set[Value],
) -> set[Op]:
    """Differentiate the yields at `outputs`, and the final contents of `inputs`, by `inputs`.

    The function gains shadows and seeds as parameters, and yields the scalar inputs' derivatives.
    Returns the operations that compute partial derivatives. If `watched`, NaNs raise.
    The caller may change the parameters `at_risk` between the sweeps.
    """
    body, aliases = function.body, Aliases(function)
    aliases.freeze()
    results = [body.yields[place] for place in outputs]
    activity = Activity(function, aliases, inputs, results)
    activity.require_no_trespass()
    activity.note_what_is_active()
    initialising = first_writes(aliases, Nesting(body))
    forward = Builder(body)
    shapes = {result: forward.shape(result) for result in results if result.is_buffer}
    references = References(function, aliases, activity)
    function.shadows = {
        p: Value(p.type, f"d_{p.name}") for p in body.params if p.is_buffer and p in activity
    }
    references.shadows.update(function.shadows)
    sweep = _Sweep(activity, references, initialising, watched)
    sweep.stable = unchanging(function, aliases) - at_risk
    sweep.settled = Settled(function, aliases)
    adjoints: Adjoints = {}
    function.seeds = [Value(_seed_type(result), "seed") for result in results]
    for result, seed in zip(results, function.seeds, strict=True):
        if result.is_buffer:
            same = [
                sweep.b("eq", *pair)
                for pair in zip(shapes[result], sweep.b.shape(seed), strict=True)
            ]
            sweep.b.check(
                sweep.b.all(same), "ArgumentError", "the seed must have the shape of the result"
            )
    for result, seed in zip(results, function.seeds, strict=True):
        if not result.is_buffer:
            sweep.add(adjoints, result, seed)
        elif result in activity:
            with sweep.b.nest(shapes[result]) as index:
                sweep.b.effect(
                    "accumulate", references.shadow(result), *index, sweep.b.load(seed, index)
                )
    sweep.reverse(body, adjoints)
    body.ops += [Op("turn", []), *sweep.b.block.ops]
    derivatives = [adjoints.get(value) or _zero(value) for value in inputs if not value.is_buffer]
    body.yields = (body.yields if with_primal else []) + derivatives
    body.params += [*function.shadows.values(), *function.seeds]
    function.kept |= {function.shadows[value] for value in inputs if value.is_buffer}
    function.mirror_overlaps()
    drop_markers(function)
    return sweep.partials


def _seed_type(result: Value) -> Type:
    return result.buffer_type._replace(layout="C") if result.is_buffer else result.scalar_type


def _zero(value: Value) -> Value:
    return const(0, value.scalar_type)


class _Sweep:
    settled: Settled
    stable: set[Value]  # buffers that the reverse sweep finds as they were

    def __init__(
        self, activity: Activity, references: References, initialising: set[Op], watched: bool
    ) -> None:
        self.activity, self.references, self.initialising = activity, references, initialising
        self.b, self.watched = Builder(), watched
        self.partials: set[Op] = set()
        self.saved: dict[Value, Value] = {}  # settled buffers, as the reverse sweep has them
        self.saving: dict[Op, Builder] = defaultdict(Builder)  # what follows an operation

    def add(self, adjoints: Adjoints, value: Value, contribution: Value) -> None:
        if value in self.activity:
            adjoints[value] = self.b("plus", adjoints.get(value) or _zero(value), contribution)
            if self.watched:
                watch(self.b, adjoints[value])

    def reverse(self, block: Block, adjoints: Adjoints) -> None:
        """Append the reverse of `block` to the current block."""
        forward: list[Op] = []  # latest first
        for op in reversed(block.ops):
            self.b.position = op.position
            if isinstance(op, If):
                self.branch(op, adjoints)
            elif isinstance(op, Loop):
                self.loop(op, adjoints)
            elif op.code in opcodes.WRITES:
                self.write(op, adjoints)
            elif op.code == "barrier":
                self.b.effect("barrier")
            elif op.code == "alloc" and op.result in self.activity:
                self.references.release(self.b, op)
            elif op.code == "apply":
                self.apply(op, adjoints)
            elif op.results and op.result in adjoints:
                forward += reversed(self.scalar(op, adjoints))
            forward += reversed(self.saving.pop(op).block.ops) if op in self.saving else ()
            forward += [op, self.undo(op)] if "undone" in op.attrs else [op]
        block.ops = forward[::-1]
        self.b.block.ops[:0] = self.references.preludes[block].block.ops

    def take(self, adjoints: Adjoints, value: Value) -> Value:
        adjoint = adjoints.pop(value, None) or _zero(value)
        if value.name and not adjoint.name and adjoint.op is not None:
            adjoint.name = f"d_{value.name}"
        return adjoint

    def scalar(self, op: Op, adjoints: Adjoints) -> list[Op]:
        """Returns the operations that compute the partial derivatives."""
        adjoint, b = self.take(adjoints, op.result), self.b
        if op.code == "load":
            shadow = self.references.shadow(op.args[0])
            update = b.effect("accumulate", shadow, *op.args[1:], adjoint)
            update.attrs.update({"owned": True} if "owned" in op.attrs else {})
            if self.watched:
                watch(b, b.load(shadow, op.args[1:]))
            return []
        beside = Builder(position=op.position)
        for place in differentiable_operands(op):
            operand = op.args[place]
            if operand in self.activity:
                contribution = scaled(b, adjoint, partial(beside, op, place))
                self.add(adjoints, operand, b.cast(contribution, operand.scalar_type))
        self.partials.update(beside.block.ops)
        return beside.block.ops

    def kept(self, value: Value, call: Op) -> Value:
        """An operand or a result of `call`, for the reverse sweep. Calls may share one copy."""
        if not value.is_buffer or value in self.stable:
            return value
        nesting, holder = self.settled.nesting, self.settled.since(value, call)
        at_top = nesting.block_of[holder or call] is nesting.root
        if holder and at_top:
            made = self.settled.aliases.roots(value)[0].op
            if made is not None and made.attrs["slot"] is not None:  # no caller can write it
                return value
        if not holder or value not in self.saved:
            saving = self.saving[holder or call]
            saving.position, type_, shape = call.position, value.buffer_type, saving.shape(value)
            code = "alloc" if at_top else "push_frame"
            frame = saving.effect(code, *shape, slot=Slot(), zeroed=False, tape=True).add_result(
                type_._replace(layout=type_.layout.replace("A", "C")), f"{value.name}_saved"
            )
            saving.copy(value, frame, shape)
            self.saved[value] = frame
        return self.b("relayout", self.saved[value], to=value.type)

    def apply(self, op: Op, adjoints: Adjoints) -> None:
        b, shadow, routine = self.b, self.references.shadow, op.attrs["routine"]
        seeds = {
            place: shadow(result) if result.is_buffer else self.take(adjoints, result)
            for place, result in enumerate(op.results)
            if result in adjoints or (result.is_buffer and result in self.activity)
        }
        args = {n: op.args[n] for n in routine.carriers(op) if op.args[n] in self.activity}
        if (not seeds or not args) and not routine.crosses_ranks:
            return
        found = routine.pull(b, op, seeds, list(args), lambda value: self.kept(value, op))
        for place, cotangent in ((n, found[n]) for n in found if n in args):
            if self.watched:
                watch(b, cotangent)
            if not cotangent.is_buffer:
                self.add(adjoints, args[place], cotangent)
                continue
            with b.nest(b.shape(cotangent), memory_order(args[place])) as index:
                b.effect("accumulate", shadow(args[place]), *index, b.load(cotangent, index))

    def write(self, op: Op, adjoints: Adjoints) -> None:
        buffer, *index, value = op.args
        if buffer in self.activity:
            shadow = self.references.shadow(buffer)
            adjoint = self.b.load(shadow, index)
            if "contested" in op.attrs:  # of the threads that wrote it, one gets the adjoint
                self.b.block.ops[-1].attrs["exchange"] = True
            self.add(adjoints, value, adjoint)
            if op.code == "store" and op not in self.initialising:  # else nothing reads it again
                self.b.store(shadow, index, _zero(value))
                if "contested" in op.attrs:  # the exchange does it, but other passes must know
                    self.b.block.ops[-1].attrs["exchanged"] = True

    def undo(self, store: Op) -> Op:
        """Put back what `store` overwrites. Returns the load of that."""
        ahead, (buffer, *index, _) = Builder(position=store.position), store.args
        self.b.store(buffer, index, ahead.load(buffer, index))
        self.b.block.ops[-1].attrs["restores"] = True  # for loads that are not there yet
        ahead.block.ops[0].result.name = f"{buffer.name}_old"
        return ahead.block.ops[0]

    def shared(self, op: Op) -> list[Value]:
        """The active scalars from outside that the blocks of `op` read."""
        read = dict.fromkeys(value for block in op.blocks for value in captured(block))
        return [value for value in read if not value.is_buffer and value in self.activity]

    def branch(self, op: If, adjoints: Adjoints) -> None:
        incoming = [self.take(adjoints, r) if r in adjoints else None for r in op.results]
        shared = self.shared(op)
        mirror = self.b.branch(op.condition)
        mirror.attrs["mirror"] = op
        sides = []
        for block, reverse in zip(op.blocks, mirror.blocks, strict=True):
            side = {value: adjoints[value] for value in shared if value in adjoints}
            with self.b.inside(reverse):
                for value, adjoint in zip(block.yields, incoming, strict=True):
                    if adjoint is not None:
                        self.add(side, value, adjoint)
                self.reverse(block, side)
            sides.append(side)
        for value in shared:
            then, otherwise = (side.get(value) or _zero(value) for side in sides)
            if then is not otherwise:
                adjoints[value] = mirror.merge(
                    then, otherwise, f"d_{value.name}" * bool(value.name)
                )
            elif not isinstance(then, Const):
                adjoints[value] = then

    def loop(self, op: Loop, adjoints: Adjoints) -> None:
        stop = op.end if isinstance(op, While) else op.stop
        mirror = self.b.for_loop(op.start, stop, not op.descending, op.counter.name)
        mirror.attrs = {**op.attrs, **mirror.attrs, "mirror": op}
        lanes = [
            (init, param, following, *mirror.carry(self.take(adjoints, result), f"d_{param.name}"))
            for init, param, following, result in op.lanes()
            if not param.is_buffer and (param in self.activity or result in self.activity)
        ]
        # These start from zero, so that the loop does not depend on the rest of the sweep.
        sums = {
            value: mirror.carry(_zero(value), f"d_{name_for(value) or 'term'}")
            for value in self.shared(op)
        }
        inner = {value: param for value, (param, _) in sums.items()}
        with self.b.inside(mirror.body):
            for _, _, following, adjoint, _ in lanes:
                self.add(inner, following, adjoint)
            self.reverse(op.body, inner)
        mirror.body.yields = [inner.get(lane[1]) or _zero(lane[1]) for lane in lanes] + [
            inner[v] for v in sums
        ]
        for value, (_, total) in sums.items():
            self.add(adjoints, value, total)
        for init, *_, adjoint in lanes:
            self.add(adjoints, init, adjoint)
