"""Finds the writes that are the first that their cells ever get."""

from collections import defaultdict
from collections.abc import Hashable

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.strides import follows_counter
from enzpy.ir import opcodes
from enzpy.ir.nodes import For, Op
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
