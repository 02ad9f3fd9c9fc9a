"""Marks the innermost loops whose iterations can run at once.

LLVM would otherwise test for overlap at run time, for a whole nest, and always find that the rows
of one array overlap.
"""

from enzpy.analysis.dependence import Dependence
from enzpy.analysis.reductions import unordered_in
from enzpy.ir import opcodes
from enzpy.ir.nodes import For, Function
from enzpy.ir.traverse import operands, walk


def mark_simd(function: Function) -> None:
    dependence = Dependence(function)
    for loop in dependence.nesting.order:
        if (
            isinstance(loop, For)
            and not loop.attrs.keys() & {"edges", "rare"}
            and all(op.code in opcodes.IN_FLAT_LOOP for op in walk(loop.body.ops))
        ):
            loop.attrs["simd"] = not _has_recurrence(loop) and dependence.is_independent(
                loop, at_once=True
            )


def _has_recurrence(loop: For) -> bool:
    """Whether a carried value, other than a sum in any order, depends on itself or a peer above."""
    sums = unordered_in(loop)
    lanes = [(param, following) for _, param, following, _ in loop.lanes() if param not in sums]
    earliest = {param: number for number, (param, _) in enumerate(lanes)}
    for op in loop.body.ops:
        sources = [earliest[x] for inner in walk([op]) for x in operands(inner) if x in earliest]
        earliest.update(dict.fromkeys(op.results if sources else (), min(sources, default=0)))
    return any(earliest.get(following, len(lanes)) <= n for n, (_, following) in enumerate(lanes))
