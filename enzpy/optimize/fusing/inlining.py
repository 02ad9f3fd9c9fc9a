"""Computes an element of a temporary array at each place that reads it, where that is cheap."""

from enzpy.analysis.aliases import Aliases
from enzpy.analysis.rows import is_array_loop
from enzpy.ir import opcodes
from enzpy.ir.nodes import ONE, ZERO, For, Function, Loop, Op, Value
from enzpy.ir.traverse import Nesting, blocks_in, clone, substitute_in, walk
from enzpy.ir.types import INT
from enzpy.optimize.fusing.temporaries import Statements, Temporary

# Extra work for each element, in the units of `opcodes.cost`. More is allowed to avoid an array
# with more axes than any of its operands.
_MOST_EXTRA, _MOST_EXTRA_FOR_OUTER_PRODUCT = 8, 120


def inline_cheap_arrays(function: Function) -> bool:
    aliases, changed = Aliases(function), False
    for block in blocks_in(function.body):
        if any(op.code == "alloc" for op in block.ops):
            statements = Statements(block, aliases)
            for allocation in [op for op in block.ops if op.code == "alloc"]:
                temporary = statements.temporary(allocation)
                formula = temporary and Formula.of(temporary)
                if temporary and formula and _is_worthwhile(statements, temporary, formula):
                    inline(statements, temporary, formula)
                    statements, changed = Statements(block, aliases), True
    return changed


class Formula:
    """The operations of a loop nest that does nothing but store each element once."""

    def __init__(self, loops: list[For], ops: list[Op], store: Op) -> None:
        self.loops, self.ops, self.store = loops, ops, store
        self.loads = [op for op in walk(ops) if op.code == "load"]
        self.cost = sum(
            opcodes.cost(op) for op in walk(ops) if op.results and op.result.type != INT
        )

    @classmethod
    def of(cls, temporary: Temporary) -> "Formula | None":
        loops, ops, last = [], [], temporary.producer
        while True:
            loops.append(last)
            *before, following = last.body.ops
            ops += before
            if not isinstance(following, For) or not is_array_loop(following):
                break
            last = following
        lengths = {loop.counter: loop.stop for loop in loops} | {ZERO: ONE}
        index = opcodes.indices(following) if following.code == "store" else []
        is_plain = all(op.code in opcodes.PURE | {"load", "if"} for op in walk(ops))
        fills = [lengths.get(i) for i in index] == temporary.allocation.args
        once = sorted(map(id, (i for i in index if i is not ZERO))) == sorted(
            id(x.counter) for x in loops
        )
        reads_itself = any(op.args[:1] == [temporary.buffer] for op in walk(ops))
        return (
            cls(loops, ops, following) if is_plain and fills and once and not reads_itself else None
        )


def _counters_in(values: list[Value]) -> set[Value] | None:
    """The loop counters that these depend on, or None if they depend on an array's contents."""
    found: set[Value] = set()
    pending = list(values)
    for value in pending:
        op = value.op
        if isinstance(op, Loop) and value is op.counter:
            found.add(value)
        elif op is not None and op.code == "load":
            return None
        elif op is not None and op.code in opcodes.PURE and op.code != "dim":
            pending += [arg for arg in op.args if arg not in pending]
    return found


def _is_worthwhile(statements: Statements, temporary: Temporary, formula: Formula) -> bool:
    consumers, nesting = statements.consumers(temporary), Nesting(statements.block)
    passed = [*statements.between(temporary.producer, consumers[-1]), consumers[-1]]
    if statements.overwrites(passed, formula.loads):
        return False
    for load in temporary.loads:
        loops, counters = nesting.loops(load), _counters_in(opcodes.indices(load))
        repeats = counters is None or any(loop.counter not in counters for loop in loops)
        if not all(loop.attrs.keys() & {"array", "serial"} for loop in loops):
            return False
        if repeats and (formula.loads or formula.cost > 2):
            return False
    places = {(statements.home[load], *load.args) for load in temporary.loads}
    own = {loop.counter for loop in formula.loops}
    is_outer_product = len(own) > 1 and not any(
        own <= (_counters_in(opcodes.indices(load)) or own) for load in formula.loads
    )
    allowed = _MOST_EXTRA_FOR_OUTER_PRODUCT if is_outer_product else _MOST_EXTRA
    return (len(places) - 1) * formula.cost <= allowed


def inline(statements: Statements, temporary: Temporary, formula: Formula) -> None:
    nesting, values = Nesting(statements.block), {}
    for load in temporary.loads:
        pairs = zip(opcodes.indices(formula.store), opcodes.indices(load), strict=True)
        mapping = {counter: index for counter, index in pairs if counter is not ZERO}
        ops = nesting.block_of[load].ops
        ops[ops.index(load) : ops.index(load) + 1] = [clone(op, mapping) for op in formula.ops]
        values[load.result] = mapping.get(formula.store.args[-1], formula.store.args[-1])
    for value, replacement in values.items():  # an index may itself be one of the loads
        values[value] = values.get(replacement, replacement)
    substitute_in(statements.block, values)
    statements.block.ops.remove(temporary.producer)
