"""Vectorises across the rows of a fused loop, so that a short row does not matter.

A block of rows runs in step: each scalar of a row becomes a small array with a lane for each row,
and the loop over the lanes goes innermost. The length of a row is known only at run time, so the
loop stays as well, for long rows.
"""

from enzpy.analysis.dependence import Dependence
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Block, For, Function, Op
from enzpy.ir.traverse import clone
from enzpy.optimize.lanes.blocks import write_blocks
from enzpy.optimize.lanes.survey import Survey, survey

_FEWEST_ROWS = 12
_MOST_COPIED = 450  # operations in one function; each copy takes time to compile


def vectorise_across_rows(function: Function) -> None:
    dependence = Dependence(function)
    plans: list[tuple[Block, Survey]] = []
    pending = [function.body]
    for block in pending:
        for op in block.ops:
            if found := survey(op, dependence):
                plans.append((block, found))
            else:
                pending += op.blocks
    budget = _MOST_COPIED
    for block, plan in sorted(plans, key=lambda pair: not pair[1].rereads):
        if (budget := budget - len(plan.ops)) < 0:
            break
        b, place = Builder(position=plan.loop.position), block.ops.index(plan.loop)
        last = _write_choice(b, plan)
        last.results = plan.loop.results
        for result in last.results:
            result.op = last
        block.ops[place : place + 1] = b.block.ops


def _write_choice(b: Builder, plan: Survey) -> Op:
    loop: For = plan.loop
    longest = b("min", loop.stop, plan.longest_short_row)
    is_short = b.all([b("lt", length, longest) for length in plan.row_lengths])
    choice = b.branch(b("and", is_short, b("ge", loop.stop, _FEWEST_ROWS)))
    choice.condition.name = "has_short_rows"
    short, long = choice.blocks
    with b.inside(short):
        short.yields = write_blocks(b, plan, lanes_innermost=True)
    with b.inside(long):
        if plan.is_heavy_between_loops and not plan.private:
            long.yields = write_blocks(b, plan, lanes_innermost=False)
        else:
            b.append(clone(loop, {}))
            long.yields = list(long.ops[-1].results)
    return choice
