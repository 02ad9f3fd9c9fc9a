"""Finds the writes that are the first that their cells get, and those that reach every cell."""

from collections import defaultdict
from collections.abc import Hashable

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.strides import follows_counter
from enzpy.ir import opcodes
from enzpy.ir.nodes import ONE, ZERO, Block, For, Op, Value
from enzpy.ir.traverse import Nesting, defined_in


def first_writes(aliases: Aliases, nesting: Nesting) -> set[Op]:
    by_region: dict[Hashable, list[Op]] = defaultdict(list)
    for op in nesting.order:
        if op.code in opcodes.WRITES:
            for region in aliases.regions(op.args[0]):
                by_region[region].append(op)
    found = set()
    for first, *others in by_region.values():
        buffer = first.args[0]
        if not buffer.made_by("alloc"):
            continue
        loops = nesting.loops(first)[len(nesting.loops_of(buffer)) :]
        if loops and others and loops[0] in nesting.loops(others[0]):
            continue
        varying = defined_in(loops[:1])
        if all(
            isinstance(loop, For)
            and any(follows_counter(index, loop, varying) for index in opcodes.indices(first))
            for loop in loops
        ):
            found.add(first)
    return found


def covered_shape(write: Op, block: Block, nesting: Nesting) -> tuple[For, list[Value]] | None:
    """The loop of `block` that takes `write` once to each element of a shape, and that shape."""
    lengths: dict[Value, Value] = {}
    op, nest = write, None
    while nesting.block_of[op] is not block:
        op = nesting.owner[nesting.block_of[op]]
        if not isinstance(op, For) or op.start is not ZERO or "product" in op.attrs:
            return None
        lengths[op.counter], nest = op.stop, op
    found = [ONE if i is ZERO else lengths.pop(i, None) for i in opcodes.indices(write)]
    shape = [length for length in found if length is not None]
    return (nest, shape) if nest and shape == found and not lengths else None


def covering_nest(write: Op, allocation: Op, nesting: Nesting) -> For | None:
    """The outermost of the loops that take `write` to each element once."""
    found = covered_shape(write, nesting.block_of[allocation], nesting)
    return found[0] if found and found[1] == allocation.args else None
