"""The passes that are right for one thread of a GPU, whose own compiler does the rest."""

from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import FALSE, Const, Function, Op, Value, const
from enzpy.ir.traverse import blocks_in, substitute_in
from enzpy.ir.types import FLOAT, FLOAT32
from enzpy.optimize import schedule
from enzpy.optimize.dead_code import remove_dead_code
from enzpy.optimize.direction import run_upwards
from enzpy.optimize.fusing import fuse_arrays
from enzpy.optimize.invariants import hoist_invariants
from enzpy.optimize.registers import promote_accumulators
from enzpy.optimize.small_arrays import scalarise_small_arrays

BEFORE: list[schedule.Pass] = [step for step in schedule.BEFORE if step is not fuse_arrays]
AFTER: list[schedule.Pass] = [
    hoist_invariants,
    *schedule.TIDY,
    scalarise_small_arrays,
    promote_accumulators,
    *schedule.TIDY,
]
ON_THE_HOST: list[schedule.Pass] = [
    hoist_invariants,
    *schedule.TIDY,
    run_upwards,
    *schedule.JOIN_ARRAY_LOOPS,
    hoist_invariants,
    *schedule.TIDY,
]


def spell_out(kernel: Function) -> None:
    """Replace what has no plain form in a kernel, and tidy up."""
    replaced: dict[Value, Value] = {}
    scalarise_small_arrays(kernel)
    for block in blocks_in(kernel.body):
        ops, block.ops = block.ops, []
        for op in ops:
            b = Builder(block, op.position)
            if op.code == "host":
                _raise_plainly(b, op)
                continue
            if "exchanged" in op.attrs:
                continue
            block.ops.append(op)
            if opcodes.is_product(op):
                replaced[op.result] = _product(b, *op.args)
            elif op.code == "cast" and op.result.type == FLOAT32:
                inner = op.args[0].made_by("cast")  # NumPy takes an integer through float64
                op.args = inner.args if inner and inner.result.type == FLOAT else op.args
            elif op.code == "alloc" and op.attrs["zeroed"] and not opcodes.is_shared(op.result):
                op.attrs["zeroed"] = False
                with b.nest(op.args) as index:
                    b.store(op.result, index, const(0, op.result.buffer_type.element))
    substitute_in(kernel.body, replaced)
    for step in schedule.TIDY:
        step(kernel)
    remove_dead_code(kernel)


def _raise_plainly(b: Builder, op: Op) -> None:
    """A thread can report only a number, so a message loses its run-time values."""
    call = op.attrs["call"]
    words = [part for part in call.args if isinstance(part, str)]
    place = f"({op.position.brief}: {op.position.text.strip()})" if op.position else ""
    b.check(FALSE, call.raises.base, " ".join([*words, place]))


def _product(b: Builder, base: Value, exponent: Value) -> Value:
    assert isinstance(exponent, Const)
    result: Value = const(1, base.scalar_type)
    remaining = abs(exponent.value)
    while remaining:
        result = b("mul", result, base) if remaining & 1 else result
        base, remaining = b("mul", base, base), remaining >> 1
    return b("div", 1, result) if exponent.value < 0 else result
