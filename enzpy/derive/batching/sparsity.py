"""Each pass of a Jacobian seeds only a few elements, so many of its iterations only add zeros."""

from collections import defaultdict
from collections.abc import Set
from functools import partial, reduce

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.idleness import Idleness
from enzpy.derive.batching.matrix import seeded_rows
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import ZERO, Block, For, Function, Op, Value
from enzpy.ir.traverse import blocks_in, captured, clone, defined_in, substitute_in, walk

_MOST_CANDIDATES = 4


def narrow_to_seeds(function: Function, seeds: list[Value], first: Value, width: int) -> None:
    """Runs a loop over a seed only where that is not zero: at `width` places from `first`."""
    aliases = Aliases(function)
    written = aliases.written(function.body.ops)
    fixed = {s for s in seeds if s.is_buffer and not any(aliases.may_alias(s, x) for x in written)}
    taken_over: dict[Value, Value] = {}

    def visit(block: Block) -> None:
        ops, block.ops = block.ops, []
        for op in ops:
            narrowed = None
            for seed, reads in _reads_by_row(op, fixed).items():
                assert isinstance(op, For)
                if narrowed := _idle_part(op, Idleness(op, reads), taken_over):
                    b = Builder(block, op.position)
                    rows = seeded_rows(b, seeds, seed, first, width)
                    _narrow(b, narrowed, rows, list(dict.fromkeys(reads.values())))
                    break
            for each in dict.fromkeys([op, narrowed or op]):
                for inner in each.blocks:
                    visit(inner)
                block.ops.append(each)

    visit(function.body)
    substitute_in(function.body, taken_over)


def _reads_by_row(loop: Op, seeds: Set[Value]) -> dict[Value, dict[Value, Value]]:
    """For each seed, the values loaded from the row at the counter plus an offset, and that."""
    found: dict[Value, dict[Value, Value]] = defaultdict(dict)
    if not isinstance(loop, For) or "product" in loop.attrs:
        return found
    inside = defined_in([loop])
    for op in walk(loop.body.ops):
        if op.code == "load" and op.args[0] in seeds and len(op.args) > 1:
            row = op.args[1]
            terms = row.op.args if row.op and row.op.code == "add" else [row, ZERO]
            for counter, offset in (terms, terms[::-1]):
                if counter is loop.counter and offset not in inside:
                    found[op.args[0]][op.result] = offset
    return found


def _idle_part(loop: For, idleness: Idleness, taken_over: dict[Value, Value]) -> For | None:
    """The loop itself, or a copy that will compute only its sums of derivatives."""
    if idleness.is_idle:
        return loop
    if any(op.code not in opcodes.IN_FLAT_LOOP - opcodes.WRITES for op in walk(loop.body.ops)):
        return None
    needs_all = set(loop.carried) - set(idleness.unchanged)
    for op in loop.body.ops:
        reads = [*op.args, *(value for block in op.blocks for value in captured(block))]
        needs_all.update(() if needs_all.isdisjoint(reads) else op.results)
    lanes = [lane for lane in loop.lanes() if lane[1] in idleness.unchanged]
    if not lanes or any(following in needs_all for _, _, following, _ in lanes):
        return None
    copies: dict[Value, Value] = {}
    twin = clone(loop, copies)
    taken_over.update({result: copies[result] for *_, result in lanes})
    assert isinstance(twin, For)
    return twin


def _narrow(b: Builder, loop: For, rows: tuple[Value, Value], offsets: list[Value]) -> None:
    most, least = (reduce(partial(b, code), offsets) for code in ("max", "min"))
    start, stop = b("sub", rows[0], most), b("sub", rows[1], least)
    loop.args[:2] = b("max", loop.start, start), b("min", loop.stop, stop)


def skip_idle_loops(function: Function, varying: Set[Value]) -> None:
    """Guards each loop that only spreads one derivative, as a row of a product's adjoint does."""
    for block in blocks_in(function.body):
        ops, block.ops = block.ops, []
        for op in ops:
            b = Builder(block, op.position)
            spread = _only_spreads(op, varying) if isinstance(op, For) else None
            if spread is None:
                b.append(op)
                continue
            assert isinstance(op, For)
            guard = b.branch(b("ne", spread, 0))
            guard.results, op.results = op.results, []
            for result in guard.results:
                result.op = guard
            runs, skipped = guard.blocks
            runs.ops, runs.yields = [op], [op.add_result(x.type, x.name) for x in guard.results]
            skipped.yields = op.inits


def _only_spreads(loop: For, varying: Set[Value]) -> Value | None:
    if any("product" in op.attrs for op in walk([loop])):
        return None
    scalars = [value for value in captured(loop.body) if value in varying and not value.is_buffer]
    return next((x for x in scalars[:_MOST_CANDIDATES] if Idleness(loop, [x]).is_idle), None)
