"""Lets a matrix product read its operand from a flat input, such as the packed layers of a network.

The front end copies such a matrix, so that the tape can keep it. One that never changes needs none.
"""

from enzpy.analysis.aliases import Aliases
from enzpy.ir.nodes import Function, Value
from enzpy.ir.traverse import Nesting, blocks_in, defined_in
from enzpy.optimize.fusing.inlining import Formula, inline
from enzpy.optimize.fusing.temporaries import Statements


def read_operands_in_place(function: Function) -> None:
    """Not for split mode, where the caller may change any input between the sweeps."""
    aliases = Aliases(function)
    written = aliases.written(function.body.ops)
    flat = (x for x in function.params if x.is_buffer and x.buffer_type[1:] == (1, "C"))
    fixed = {x for x in flat if not any(aliases.may_alias(x, y) for y in written)}
    for block in blocks_in(function.body) if fixed else ():
        if not any(op.code == "alloc" for op in block.ops):
            continue
        statements, nesting = Statements(block, aliases), Nesting(block)
        for allocation in [op for op in block.ops if op.code == "alloc"]:
            temporary = statements.temporary(allocation)
            formula = temporary and Formula.of(temporary)
            if not temporary or not formula or not _copies_matrices(formula, fixed):
                continue
            innermost = (nesting.loops(load)[-1:] for load in temporary.loads)
            if all(loops and "product" in loops[0].attrs for loops in innermost):
                inline(statements, temporary, formula)
                statements, nesting = Statements(block, aliases), Nesting(block)


def _terms(index: Value) -> list[Value]:
    total = index.made_by("add")
    return [term for arg in total.args for term in _terms(arg)] if total else [index]


def _copies_matrices(formula: Formula, sources: set[Value]) -> bool:
    """Whether it only copies what BLAS could read as it lies, by rows or by columns."""
    load = formula.store.args[-1].made_by("load")
    if load is None or formula.loads != [load] or len(formula.loops) < 2:
        return False
    (buffer, *index), sides = load.args, formula.loops[-2:]
    source = reshaped.args[0] if (reshaped := buffer.made_by("reshaped")) else buffer
    if source not in sources or len(index) != 1:
        return False
    if formula.store.args[-3:-1] != [side.counter for side in sides]:
        return False
    inside = defined_in(sides[:1])
    moving = [term for term in _terms(index[0]) if term in inside]
    steps = [{*op.args} if (op := term.made_by("mul")) else {term} for term in moving]
    return len(steps) == 2 and any(
        {fast.counter} in steps and {slow.counter, fast.stop} in steps
        for slow, fast in (sides, sides[::-1])
    )
