"""Refuses what a GPU cannot run, or what would have no right derivative there."""

from math import prod
from typing import NoReturn

from enzpy.analysis.aliases import Aliases
from enzpy.derive.activity import Activity
from enzpy.errors import describe_refusal, unsupported
from enzpy.gpu.uniformity import controls, varying_in_block
from enzpy.ir import opcodes
from enzpy.ir.nodes import Const, Function, Op, Value
from enzpy.ir.traverse import Nesting, use_counts, walk

_SHARED_BYTES = 48 * 1024


def refuse(op: Op, problem: str, advice: str) -> NoReturn:
    assert op.position is not None
    raise unsupported([describe_refusal(op.position, problem, advice)])


def require_no_python(function: Function) -> None:
    for op in walk(function.body.ops):
        if op.code == "special" or (op.code == "apply" and op.attrs["routine"].is_native):
            problem = "this calls a library that does not run on a GPU"
            refuse(op, problem, "Compute it on the CPU, and pass the result in.")
        if op.code == "apply":
            advice = (
                "Use `with_partials`, or call `autodiff_deferred` in a kernel that is launched."
            )
            refuse(op, "a nested derivative or a general rule is not supported on a GPU", advice)
        if op.code == "host" and opcodes.has_effects(op) and function.target != "offload":
            refuse(op, "`print` is not supported in a kernel", "Store the value in an array.")


def require_fit_for_a_thread(function: Function, inputs: list[Value], outputs: list[int]) -> None:
    """Also drops the old values of atomics that nothing reads."""
    nesting, uses = Nesting(function.body), use_counts(function.body)
    varying, results = varying_in_block(function), [function.body.yields[n] for n in outputs]
    activity = Activity(function, Aliases(function), inputs, results)
    for op in nesting.order:
        if op.code == "barrier":
            _require_uniform(op, nesting, varying)
        elif "how" in op.attrs:
            op.results = [result for result in op.results if uses[result]]
            if activity.is_varied(op.args[0]) and (op.results or op.attrs["how"] != "add"):
                refuse(
                    op,
                    "this atomic has no derivative, as its result depends on which thread is first",
                    "Only add to such an array atomically, and ignore what that returns.",
                )
        elif op.code == "alloc" and "space" not in op.attrs and not _is_fixed(op):
            advice = "Loop over the elements, or use `cuda.local.array`."
            refuse(op, "this makes an array, which a thread of a GPU cannot", advice)
        elif op.code == "reshaped" or (
            op.code == "relayout" and op.args[0].buffer_type.rank != op.result.buffer_type.rank
        ):
            refuse(op, "reshaping is not supported in a kernel", "Compute the flat index.")


def _is_fixed(allocation: Op) -> bool:
    return all(isinstance(length, Const) for length in allocation.args)


def _require_uniform(barrier: Op, nesting: Nesting, varying: set[Value]) -> None:
    owner = nesting.parent(barrier)
    while owner is not None and varying.isdisjoint(controls(owner)):
        owner = nesting.parent(owner)
    if owner is not None:
        place = f" ({owner.position.brief})" if owner.position else ""
        refuse(
            barrier,
            f"this barrier is divergent: only some threads of a block may reach it{place}",
            "Move it out of that branch or loop. In place of an early `return`, guard the work.",
        )


def require_room(kernel: Function) -> None:
    for op in walk(kernel.body.ops):
        if op.code in ("new_id", "shadow_of") or (op.code == "alloc" and not op.attrs["slot"]):
            advice = "Make it once, ahead of the loop or the branch."
            refuse(op, "this array outlives its block, which is not supported in a kernel", advice)
    shared = [
        op
        for op in kernel.body.ops
        if op.code == "alloc" and opcodes.is_shared(op.result) and _is_fixed(op)
    ]
    size = sum(
        op.result.buffer_type.element.size * prod(n.value for n in op.args if isinstance(n, Const))
        for op in shared
    )
    if size > _SHARED_BYTES:
        refuse(
            next(op for op in shared if op.position),
            f"with their shadows the shared arrays take {size:,} bytes, of {_SHARED_BYTES:,}",
            "Make the tiles smaller.",
        )
