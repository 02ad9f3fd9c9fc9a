"""The compiler's passes, in order."""

from collections.abc import Callable, Iterator
from functools import partial

from enzpy.backend.emit_module import emit
from enzpy.derive.plan import plan_tape
from enzpy.derive.references import place_allocations
from enzpy.derive.seeds import check_seeds_early
from enzpy.derive.split import split
from enzpy.derive.sweep import add_reverse_sweep
from enzpy.frontend.trace import Trace
from enzpy.interface import Generated, Overlaps, Request
from enzpy.ir.nodes import Function
from enzpy.ir.printer import show
from enzpy.ir.verifier import verify
from enzpy.optimize.accumulates import find_accumulates
from enzpy.optimize.algebra.columns import factor_column_sums, hoist_column_values
from enzpy.optimize.algebra.common_factors import merge_common_factors
from enzpy.optimize.algebra.factors import factor_sums
from enzpy.optimize.algebra.optimism import sum_optimistically
from enzpy.optimize.algebra.reciprocals import use_reciprocals
from enzpy.optimize.boundaries import split_boundaries
from enzpy.optimize.checks import hoist_checks, remove_proved_checks
from enzpy.optimize.copies import propagate_copies
from enzpy.optimize.dead_code import remove_dead_code
from enzpy.optimize.direction import run_upwards
from enzpy.optimize.fission import split_serial_parts
from enzpy.optimize.flattening import flatten_nests
from enzpy.optimize.fusing import fuse_arrays
from enzpy.optimize.fusing.siblings import merge_siblings
from enzpy.optimize.gather import gather_stencils
from enzpy.optimize.induction import replace_inductions
from enzpy.optimize.invariants import hoist_invariants
from enzpy.optimize.lanes import vectorise_across_rows
from enzpy.optimize.long_sums import block_column_sums, widen_long_sums
from enzpy.optimize.products import call_blas
from enzpy.optimize.registers import promote_accumulators
from enzpy.optimize.simd import mark_simd
from enzpy.optimize.simplify import simplify
from enzpy.optimize.small_arrays import scalarise_small_arrays
from enzpy.optimize.sparse_adjoints import skip_zero_adjoints
from enzpy.optimize.strips import remove_inner_broadcasts
from enzpy.optimize.unroll import unroll
from enzpy.optimize.zeroing import skip_needless_zeroing
from enzpy.settings import Settings

Pass = Callable[[Function], None]
_simplify_scalars = partial(simplify, memory=False)
_TIDY: list[Pass] = [propagate_copies, _simplify_scalars, remove_dead_code]

BEFORE: list[Pass] = [
    *_TIDY,
    fuse_arrays,
    unroll,
    *_TIDY,
    scalarise_small_arrays,
    remove_proved_checks,
    replace_inductions,
    *_TIDY,
    remove_proved_checks,
    hoist_checks,
    *_TIDY,
    find_accumulates,
    hoist_invariants,
    simplify,
]
# The reverse sweep still mirrors the forward one here, so the structure must stay as it is.
BETWEEN: list[Pass] = [
    propagate_copies,
    replace_inductions,
    hoist_invariants,
    partial(simplify, memory=False, structure=False),
]
_JOIN_ARRAY_LOOPS: list[Pass] = [
    skip_needless_zeroing,
    fuse_arrays,
    merge_siblings,
    simplify,
    remove_dead_code,
]
_REGROUP_DERIVATIVES: list[Pass] = [
    merge_common_factors,
    block_column_sums,
    factor_column_sums,
    remove_dead_code,
    hoist_column_values,
    hoist_invariants,
    *_TIDY,
]
_SHAPE_INNER_LOOPS: list[Pass] = [
    flatten_nests,
    vectorise_across_rows,
    split_boundaries,
    remove_inner_broadcasts,
    hoist_invariants,
    *_TIDY,
]
_TUNE_INNER_LOOPS: list[Pass] = [
    use_reciprocals,
    promote_accumulators,
    factor_sums,
    gather_stencils,
    skip_zero_adjoints,
    *_TIDY,
    widen_long_sums,
    *_TIDY,
    sum_optimistically,
    split_serial_parts,
    *_TIDY,
    mark_simd,
]
AFTER: list[Pass] = [
    hoist_invariants,
    simplify,
    remove_dead_code,
    run_upwards,
    *_JOIN_ARRAY_LOOPS,
    *_REGROUP_DERIVATIVES,
    *_SHAPE_INNER_LOOPS,
    *_TUNE_INNER_LOOPS,
]
STAGES = ("lowered", "optimized", "differentiated", "final")


def stages(trace: Trace, request: Request, overlaps: Overlaps, settings: Settings) -> Iterator[str]:
    """Transforms `trace.function` in place, and yields the name of each stage as it is reached."""
    function, inputs = trace.function, trace.interface.inputs
    described = list(zip(function.params, inputs, strict=True))
    roles = {param: request.roles[i.argument] for param, i in described if i.argument is not None}

    def run(passes: list[Pass], well_scoped: bool = True) -> None:
        for step in [*(passes if settings.optimize else ()), remove_dead_code]:
            step(function)
            if settings.verify and well_scoped:
                verify(function, after=repr(step))

    function.overlaps = tuple(tuple(function.params[i] for i in group) for group in overlaps)
    function.kept -= {param for param, role in roles.items() if not role.kept and not role.seeded}
    run([])
    yield "lowered"
    run(BEFORE)
    yield "optimized"
    place_allocations(function)
    active = [param for param, given in described if given.active]
    partials = add_reverse_sweep(function, active, trace.outputs, request.with_primal)
    function.kept -= {param for param, role in roles.items() if not role.kept}
    run(BETWEEN, well_scoped=False)
    at_risk = {param for param, _ in described if param not in roles or roles[param].overwritten}
    plan_tape(function, partials, at_risk if request.split else None, settings.optimize)
    run([])
    yield "differentiated"
    if not request.split:
        check_seeds_early(function)
    run(AFTER)
    call_blas(function)  # last, as no other pass knows what a product touches
    yield "final"


def show_ir(
    trace: Trace, request: Request, overlaps: Overlaps, settings: Settings, stage: str
) -> str:
    for reached in stages(trace, request, overlaps, settings):
        if reached == stage:
            break
    return show(trace.function)


def generate(trace: Trace, request: Request, overlaps: Overlaps, settings: Settings) -> Generated:
    function, inputs = trace.function, trace.interface.inputs
    primal_results = len(function.body.yields) * request.with_primal
    for _ in stages(trace, request, overlaps, settings):
        pass
    if request.split:
        entries = list(split(function, primal_results))
    else:
        function.name += "_gradient"
        entries = [function]
    for entry in entries if settings.verify else ():
        verify(entry, after="split")
    return emit(function, entries, len(inputs))
