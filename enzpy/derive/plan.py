"""Chooses, for each forward value that the reverse sweep reads, to tape it or to recompute it.

A joint block holds both its sweeps, so its values are simply in scope. For the others, the
cheapest choice is a minimum cut: each value is an edge whose capacity is the cost of taping it,
and is fed from the source by the cost of recomputing it.
"""

from enzpy.analysis.dependence import Dependence
from enzpy.derive.checkpoints.marks import drop_marks
from enzpy.derive.checkpoints.reversal import reverse_from_snapshots
from enzpy.derive.fusion import fuse_sweeps
from enzpy.derive.mincut import SINK, SOURCE, UNCUTTABLE, Network
from enzpy.derive.reloading import Reloading, Snapshot
from enzpy.derive.replay import replay_loops
from enzpy.derive.tape import restore_values
from enzpy.ir import opcodes
from enzpy.ir.naming import name_for
from enzpy.ir.nodes import Block, Function, If, Loop, Op, Value, While
from enzpy.ir.traverse import Nesting, captured, walk
from enzpy.ir.types import element_of, holds_floats
from enzpy.optimize.dead_code import remove_dead_code
from enzpy.optimize.invariants import hoist_invariants

_TRIPS = 32  # assumed for every loop
_RELOAD_COST, _ARRAY_TAPE_COST, _GPU_TAPE_COST = 2, 13, 300


def _tape_cost(value: Value, nesting: Nesting, on_gpu: bool) -> int:
    """In the units of `opcodes.cost`: a store, a load, and the memory that they occupy."""
    cost = 4 + 2 * element_of(value.type).size
    loops = nesting.loops_of(value)
    if on_gpu and loops:
        return _GPU_TAPE_COST + cost
    is_an_array = loops and all("array" in loop.attrs for loop in loops)
    return min(cost, _ARRAY_TAPE_COST) if is_an_array else cost  # NumPy itself would hold it


def plan_tape(
    function: Function, partials: set[Op], at_risk: set[Value] | None, optimize: bool
) -> None:
    """Put every value that the reverse sweep reads in scope. `at_risk` is as for `Reloading`."""
    joint = {function.body}
    if optimize and at_risk is None and not (dependence := Dependence(function)).has_barriers:
        fuse_sweeps(function.body, dependence, joint)
    reverse_from_snapshots(function, joint, partials, at_risk, optimize)
    drop_marks(function)
    if (
        optimize
        and function.target == "cpu"
        and (replayed := replay_loops(Reloading(Dependence(function), joint, at_risk)))
    ):
        remove_dead_code(function)
        dependence = Dependence(function)
        for body in replayed:
            fuse_sweeps(body, dependence, joint)
    reloading = Reloading(Dependence(function), joint, at_risk)
    needed = _out_of_scope(function, reloading.nesting, joint)
    recipes = _cheapest_recipes(needed, reloading, partials) if optimize else {}
    if optimize:
        hoist_invariants(function)  # the bounds of snapshots
    restore_values(function, joint, recipes)
    for value in (x for x in recipes if holds_floats(x.type) and not x.is_buffer):
        if not value.made_by("load"):
            function.note(value.op, "recomputed", name_for(value))
    for op in reloading.nesting.order:
        op.attrs.pop("restores", None)
        ways = [way for way in ("checkpointed", "replayed", "fused") if way in op.attrs]
        if ways and isinstance(op, Loop) and "array" not in op.attrs:
            function.note(op, ways[0])


def _out_of_scope(function: Function, nesting: Nesting, joint: set[Block]) -> list[Value]:
    needed: dict[Value, None] = {}
    for op in walk(function.body.ops):
        if (forward := op.attrs.get("mirror")) is not None:
            for home, reverse in zip(forward.blocks, op.blocks, strict=True):
                needed.update(
                    (value, None) for value in captured(reverse) if nesting.home(value) is home
                )
    return list(needed)


def _steering_tapes(nesting: Nesting) -> set[Value]:
    """What follows from floats, and decides how much goes on a stack.

    A GPU's compiler fuses products into sums at will, so it might not come out the same again.
    """
    pending = [x for op in nesting.order if isinstance(op, Loop) for x in op.args[:2]]
    for op in nesting.order:
        if isinstance(op, If) and (
            any(isinstance(inner, Loop) for inner in walk([op]))
            or any(isinstance(outer, While) for outer in nesting.loops(op))
        ):
            pending.append(op.condition)
    found, seen = set(), set(pending)
    for value in pending:
        args = value.op.args if value.made_by(*opcodes.PURE) and value.op else []
        if any(x.made_by(*opcodes.PURE) and holds_floats(x.type) and not x.is_buffer for x in args):
            found.add(value)
        else:
            pending += [arg for arg in args if arg not in seen]
            seen.update(args)
    return found


def _cheapest_recipes(
    needed: list[Value], reloading: Reloading, partials: set[Op]
) -> dict[Value, Op]:
    """For each value that is better recomputed, the operation to repeat."""
    nesting, network = reloading.nesting, Network()
    snapshots: dict[Op, Snapshot] = {}
    on_gpu = reloading.dependence.function.target != "cpu"
    decisive = _steering_tapes(nesting) if on_gpu else set()

    def weight(value: Value) -> int:
        return int(_TRIPS ** len(nesting.loops_of(value)))

    def is_at_hand(value: Value) -> bool:
        home = nesting.home(value)
        return (
            home is None
            or home in reloading.joint
            or (isinstance(value.op, Loop) and value is value.op.counter)
        )

    pending = [value for value in needed if not is_at_hand(value)]
    seen = set(pending)
    for value in pending:
        network.connect(value, SINK)
    for value in pending:
        op = value.op
        assert op is not None
        inputs, cost, taping = op.args, UNCUTTABLE, _tape_cost(value, nesting, on_gpu)
        if op.code == "push_frame":
            cost = 0
        elif value in decisive:
            pass
        elif op.code in opcodes.PURE and not any(arg.is_buffer for arg in op.args):
            cost = (
                0 if op in partials else opcodes.cost(op) * weight(value)
            )  # it is paid either way
        elif op.code == "load" and reloading.is_intact(op):
            cost = _RELOAD_COST * weight(value)
        elif op.code == "load" and (snapshot := reloading.snapshot_for(op)):
            inputs, cost, snapshots[op] = op.args[1:], _RELOAD_COST * weight(value), snapshot
            depth = len(nesting.loops(snapshot.nest))
            cells = _TRIPS**snapshot.swept_axes * snapshot.fixed_cells + 2
            network.connect(SOURCE, snapshot, taping * cells * _TRIPS**depth)
            network.connect(snapshot, op)
        step = value.op if not op.blocks else (op, value)
        network.connect(SOURCE, step, cost)
        network.connect(step, value, UNCUTTABLE if value.is_buffer else taping * weight(value))
        for source in inputs if cost < UNCUTTABLE else ():
            if not is_at_hand(source):
                network.connect(source, step)
                if source not in seen:
                    seen.add(source)
                    pending.append(source)
    redone = network.sink_side()
    recipes = {value: value.op for value in pending if value.op is not None and value.op in redone}
    twins: dict[Op, Op] = {}
    for snapshot in dict.fromkeys(s for load, s in snapshots.items() if load in redone):
        for load, beside in reloading.take(snapshot).items():
            if load in snapshots and load in redone:
                recipes.update({op.result: op for op in beside[:-1]} | {load.result: beside[-1]})
            if "array" in snapshot.nest.attrs:
                twins[load] = beside[-1]
    for load, twin in twins.items():  # so an update in place needs no temporary array
        load.args = list(twin.args)
    return recipes
