"""Forward mode: puts the tangent of each active value beside it.

The result is plain IR with no tape, so either mode can differentiate it again.
"""

from functools import reduce
from itertools import product

from enzpy.analysis.aliases import Aliases
from enzpy.derive.activity import Activity
from enzpy.derive.blame import Blame
from enzpy.derive.partials import differentiable_operands, partial, scaled
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Block, Const, Function, If, Loop, Op, Value, const


def add_tangents(
    function: Function, inputs: list[Value], outputs: list[int], with_primal: bool, watched: bool
) -> None:
    """Differentiate the yields at `outputs`, and the final contents of `inputs`, by `inputs`.

    The function gains the buffers' tangents and then the scalars' as parameters, and yields the
    outputs' tangents. If `watched`, NaNs raise.
    """
    body, aliases = function.body, Aliases(function)
    aliases.freeze()
    results = [body.yields[place] for place in outputs]
    activity = Activity(function, aliases, inputs, results)
    activity.require_no_trespass()
    function.shadows = {p: _beside(p) for p in body.params if p.is_buffer and p in activity}
    scalars = {p: _beside(p) for p in inputs if not p.is_buffer}
    function.seeds = list(scalars.values())
    ahead = Builder()
    blame = Blame(ahead, list(function.shadows)) if watched else None
    sweep = _Sweep(activity, function.shadows | scalars, blame)
    sweep.block(body)
    body.ops[:0] = ahead.block.ops
    b = Builder(body)
    if blame:
        ends = [*results, *(value for value in inputs if value.is_buffer)]
        blame.report(b, {value: sweep.of(value) for value in ends if value in activity})
    tangents = [sweep.result(b, result, aliases) for result in results]
    body.yields = (body.yields if with_primal else []) + tangents
    body.params += [*function.shadows.values(), *function.seeds]
    function.kept |= {function.shadows[value] for value in inputs if value.is_buffer}
    function.mirror_overlaps()


def _name(value: Value) -> str:
    return f"{value.name}_dot" * bool(value.name)


def _beside(value: Value) -> Value:
    return Value(value.type, _name(value))


def _found(table: dict[Value, Value], value: Value) -> Value:
    return table.get(value) or const(0, value.scalar_type)


class _Sweep:
    def __init__(
        self, activity: Activity, tangents: dict[Value, Value], blame: Blame | None
    ) -> None:
        self.activity, self.tangents, self.blame = activity, tangents, blame
        self.carried = [tangents, blame.numbers] if blame else [tangents]

    def of(self, value: Value) -> Value:
        return _found(self.tangents, value)

    def result(self, b: Builder, value: Value, aliases: Aliases) -> Value:
        """A returned tangent is a value, which shares memory with nothing."""
        if not value.is_buffer:
            return self.of(value)
        if value not in self.activity:
            return b.alloc(value.buffer_type._replace(layout="C"), b.shape(value), zeroed=True)
        is_new = all(root.op is not None for root in aliases.roots(value))
        others = (other for other in b.block.yields if other.is_buffer)
        if is_new and sum(aliases.may_alias(value, other) for other in others) == 1:
            return self.tangents[value]
        return b.copied(self.tangents[value])

    def block(self, block: Block) -> None:
        ops, block.ops = block.ops, []
        b = Builder(block)
        for op in ops:
            b.position = op.position
            b.append(op)
            if isinstance(op, If):
                self.branch(op)
            elif isinstance(op, Loop):
                self.loop(op)
            elif op.code in opcodes.WRITES:
                self.write(b, op)
            elif op.code == "apply":
                self.apply(b, op)
            elif op.results and op.result in self.activity:
                tangent = self.tangents[op.result] = self.value(b, op)
                if not tangent.name and not isinstance(tangent, Const):
                    tangent.name = _name(op.result)
                if self.blame:
                    self.blame.follow(b, op, tangent)

    def value(self, b: Builder, op: Op) -> Value:
        result = op.result
        if op.code == "alloc":
            return b.alloc(result.buffer_type, op.args, op.attrs["zeroed"], **opcodes.placement(op))
        if op.code == "pool":
            return b.pool_like(op, zeroed=False)
        if op.code in ("relayout", "reshaped"):
            return b(op.code, self.of(op.args[0]), *op.args[1:], to=result.type)
        if op.code == "select":
            return b("select", op.args[0], *map(self.of, op.args[1:]))
        if op.code == "load":
            return b.load(self.of(op.args[0]), op.args[1:])
        terms = [
            scaled(b, b.cast(self.of(op.args[n]), result.scalar_type), partial(b, op, n))
            for n in differentiable_operands(op)
            if op.args[n] in self.activity
        ]
        return reduce(lambda total, term: b("plus", total, term), terms)

    def write(self, b: Builder, op: Op) -> None:
        buffer, *index, value = op.args
        if buffer in self.activity and (op.code == "store" or value in self.activity):
            update = b.effect(op.code, self.of(buffer), *index, self.of(value))
            update.attrs.update({"owned": True} if "owned" in op.attrs else {})
            if self.blame:
                self.blame.write(b, op, self.of(buffer))

    def apply(self, b: Builder, op: Op) -> None:
        wanted = [place for place, result in enumerate(op.results) if result in self.activity]
        routine = op.attrs["routine"]
        if wanted or routine.crosses_ranks:
            carriers = routine.carriers(op)
            given = {n: self.of(op.args[n]) for n in carriers if op.args[n] in self.activity}
            results, args = list(op.results), [op.args[place] for place in given]
            if routine.crosses_ranks:
                given = {n: given.get(n) or b.zeros_like(op.args[n]) for n in carriers}
            for place, tangent in routine.push(b, op, given, wanted).items():
                self.tangents[results[place]], tangent.name = tangent, _name(results[place])
                if self.blame:
                    self.blame.follow_call(b, args, results[place], tangent)

    def branch(self, op: If) -> None:
        for block in op.blocks:
            self.block(block)
        for place, result in enumerate(list(op.results)):
            for table in self.carried if result in self.activity else ():
                then, otherwise = (_found(table, block.yields[place]) for block in op.blocks)
                table[result] = op.merge(then, otherwise, _name(result))

    def loop(self, op: Loop) -> None:
        lanes = [
            lane for lane in op.lanes() if lane[1] in self.activity or lane[3] in self.activity
        ]
        for table, (init, param, _, result) in product(self.carried, lanes):
            table[param], table[result] = op.carry(_found(table, init), _name(param))
        self.block(op.body)
        for table, (_, param, following, _) in product(self.carried, lanes):
            op.set_next(table[param], _found(table, following))
