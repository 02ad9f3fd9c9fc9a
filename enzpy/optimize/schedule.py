"""The optimiser's passes, in order."""

from collections.abc import Callable, Sequence, Set
from functools import partial

from enzpy.ir.nodes import Function, Value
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
from enzpy.optimize.fusing.operands import read_operands_in_place
from enzpy.optimize.fusing.siblings import merge_siblings
from enzpy.optimize.fusing.snapshots import tape_in_place
from enzpy.optimize.gather import block_scatters, gather_stencils
from enzpy.optimize.induction import replace_inductions
from enzpy.optimize.invariants import hoist_invariants
from enzpy.optimize.lanes import vectorise_across_rows
from enzpy.optimize.long_sums import block_column_sums, widen_long_sums
from enzpy.optimize.registers import promote_accumulators
from enzpy.optimize.simd import mark_simd
from enzpy.optimize.simplify import simplify
from enzpy.optimize.small_arrays import scalarise_small_arrays
from enzpy.optimize.sparse_adjoints import skip_zero_adjoints
from enzpy.optimize.strips import remove_inner_broadcasts
from enzpy.optimize.transposing import pack_columns
from enzpy.optimize.unroll import unroll
from enzpy.optimize.zeroing import delay_zeroing, skip_needless_zeroing

Pass = Callable[[Function], None]
_simplify_scalars = partial(simplify, memory=False)
TIDY: list[Pass] = [propagate_copies, _simplify_scalars, remove_dead_code]

BEFORE: list[Pass] = [
    *TIDY,
    fuse_arrays,
    unroll,
    *TIDY,
    scalarise_small_arrays,
    remove_proved_checks,
    replace_inductions,
    *TIDY,
    remove_proved_checks,
    hoist_checks,
    *TIDY,
    find_accumulates,
    hoist_invariants,
    simplify,
]
WITH_FIXED_INPUTS: list[Pass] = [read_operands_in_place]
# The reverse sweep still mirrors the forward one here, so the structure must stay as it is.
BETWEEN: list[Pass] = [
    propagate_copies,
    replace_inductions,
    hoist_invariants,
    partial(simplify, memory=False, structure=False),
]
JOIN_ARRAY_LOOPS: list[Pass] = [
    skip_needless_zeroing,
    fuse_arrays,
    tape_in_place,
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
    *TIDY,
]
_SHAPE_INNER_LOOPS: list[Pass] = [
    flatten_nests,
    vectorise_across_rows,
    split_boundaries,
    remove_inner_broadcasts,
    hoist_invariants,
    *TIDY,
]
_TUNE_INNER_LOOPS: list[Pass] = [
    use_reciprocals,
    promote_accumulators,
    factor_sums,
    gather_stencils,
    skip_zero_adjoints,
    *TIDY,
    widen_long_sums,
    *TIDY,
]
_AFTER: list[Pass] = [
    hoist_invariants,
    simplify,
    remove_dead_code,
    run_upwards,
    *JOIN_ARRAY_LOOPS,
    *_REGROUP_DERIVATIVES,
]


def after(
    batched: Callable[[], Set[Value]] | None,
    on_seeds: Sequence[Pass] = (),
    threads: bool = False,
    on_guards: Sequence[Pass] = (),
) -> list[Pass]:
    """`batched` finds the values that will be vectors, whose loops need not vectorise as well.

    The passes `on_seeds` know which seeds and shadows are zero. Those `on_guards` may make
    plain products of guarded ones, by which the algebra knows derivatives.
    """
    if batched is None:
        shaping = [*_SHAPE_INNER_LOOPS, *[block_scatters] * threads]
        tuning = [*_TUNE_INNER_LOOPS, *on_guards, sum_optimistically]
        tuning += [pack_columns, split_serial_parts, *TIDY]
        return [*_AFTER, *on_seeds, *shaping, *tuning, delay_zeroing, mark_simd]
    return [
        *_AFTER,
        *on_seeds,
        split_boundaries,
        hoist_invariants,
        *TIDY,
        *(step for step in _TUNE_INNER_LOOPS if step is not gather_stencils),
        sum_optimistically,
        lambda function: split_serial_parts(function, batched()),
        *TIDY,
        mark_simd,
    ]
