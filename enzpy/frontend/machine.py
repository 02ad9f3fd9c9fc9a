"""Makes a loop of a recursive function, so that every mode can differentiate it as it is.

The code is cut into states: the entry, what follows each call of itself, and the heads and joins
of the loops and branches around those calls. A value that one state leaves for another goes in the
current row of a stack. The loop carries only the next state's number and the depth.
"""

from collections.abc import Callable, Hashable, Sequence

from enzpy.analysis.aliases import Aliases
from enzpy.frontend.lowering import Lowering
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import (
    ENDLESS,
    TRUE,
    ZERO,
    Block,
    Const,
    Function,
    If,
    Loop,
    Op,
    Value,
    While,
    const,
)
from enzpy.ir.traverse import blocks_in, captured, clone, substitute_in, walk
from enzpy.ir.types import INT, ScalarType
from enzpy.library.complexes.splitting import from_reals, real_types, to_reals
from enzpy.optimize.dead_code import remove_dead_code

Next = list[Value]  # a state's number, and its depth
Then = Callable[[Builder, Sequence[Value]], Next]  # what takes the yields of a block
_DONE, _CALLER = const(-1), "caller"


class HoldsArrays(Exception):
    """Holds the positions at which the arrays are made that would have to go on the stack."""


def emit(c: Lowering, body: Block, given: list[Value], marker: object) -> list[Value]:
    """The first parameter is the depth. Returns the results of the outermost call."""
    given = _drop_constant_parameters(body, given, marker)
    outer = captured(body)
    own = {value: Value(value.type) for value in outer}
    substitute_in(body, own)
    body.params += own.values()
    remove_dead_code(Function("", body, kept={x for x in own.values() if x.is_buffer}))
    del body.params[len(body.params) - len(own) :]
    substitute_in(body, {param: value for value, param in own.items()})
    return _Writer(c, body, marker).run(given)


def _drop_constant_parameters(body: Block, given: list[Value], marker: object) -> list[Value]:
    """What is the same at every depth, such as an array's length, needs no place on the stack."""
    calls = [op for op in walk(body.ops) if op.attrs.get("machine") is marker]
    constant = {
        param: first
        for place, (param, first) in enumerate(zip(body.params, given, strict=True))
        if place and all(op.args[place] in (param, first) for op in calls)
    }
    kept = [place for place, param in enumerate(body.params) if param not in constant]
    substitute_in(body, constant)
    for values in (body.params, *(op.args for op in calls)):
        values[:] = [values[place] for place in kept]
    return [given[place] for place in kept]


class _Writer:
    def __init__(self, c: Lowering, body: Block, marker: object) -> None:
        self.c, self.body, self.marker = c, body, marker
        self.depth, self.result_types = body.params[0], [x.scalar_type for x in body.yields]
        self.aliases = Aliases(Function("", body))
        self.outer = set(captured(body))
        self.states: list[tuple[Value, Block]] = []  # in the order in which the loop tries them
        self.count = 0
        self.cells: dict[
            Hashable, list[tuple[Value, Value]]
        ] = {}  # a pool and a column for each real
        self.widths: dict[Value, int] = {}
        self.variables: set[Value] = set(body.params[1:])  # what is only ever on the stack

    def run(self, given: list[Value]) -> list[Value]:
        c, self.entry = self.c, self.new_number()
        self.state(
            self.entry, lambda b: self.sequence(b, self.body.ops, self.body.yields, self.returning)
        )
        blocks = [block for _, block in self.states]
        homes = {
            x: (inner, op)
            for block in blocks
            for inner in blocks_in(block)
            for op in inner.ops
            for x in op.results
        }
        spilled = dict.fromkeys(x for block in blocks for x in self.restore(block))
        for value in (value for value in spilled if value not in self.variables):
            (block, op), saving = homes[value], Builder(position=homes[value][1].position)
            self.save(saving, value, self.depth, value)
            block.ops[block.ops.index(op) + 1 : block.ops.index(op) + 1] = saving.block.ops
        state, depth = self.calling(c, given, _DONE)
        self.save(c, "depth", depth, ZERO)
        loop = c.while_loop(TRUE, ZERO, ENDLESS)
        params = [loop.carry(state, "state")[0], loop.carry(depth, "depth")[0]]
        with c.inside(loop.body):
            following = params
            for number, block in self.states:
                substitute_in(block, {self.depth: following[1]})
                choice = c.branch(c("eq", following[0], number))
                choice.blocks[0].ops = block.ops
                pairs = zip(block.yields, following, ("state", "depth"), strict=True)
                following = [choice.merge(*each) for each in pairs]
            loop.body.yields = [c("ne", following[0], _DONE), *following]
        results = [self.load(c, n, type_, depth) for n, type_ in enumerate(self.result_types)]
        for pool, width in self.widths.items():
            assert pool.op is not None
            pool.op.args = [const(width)]
        return results

    def cells_of(self, key: Hashable, type_: ScalarType) -> list[tuple[Value, Value]]:
        if key not in self.cells:
            self.cells[key] = []
            for real in real_types(type_):
                pool = self.c.pool(self, "stack", real, ZERO)  # type: ignore[arg-type]
                self.cells[key].append((pool, const(self.widths.setdefault(pool, 0))))
                self.widths[pool], pool.name = self.widths[pool] + 1, "stack"
        return self.cells[key]

    def save(self, b: Builder, key: Hashable, depth: Value, value: Value) -> None:
        if value.is_buffer:
            raise self.holding(value)
        for (pool, column), real in zip(
            self.cells_of(key, value.scalar_type), to_reals(b, value), strict=True
        ):
            b.store(pool, [depth, column], real)

    def load(self, b: Builder, key: Hashable, type_: ScalarType, depth: Value) -> Value:
        return from_reals(
            b, type_, (b.load(pool, [depth, n]) for pool, n in self.cells_of(key, type_))
        )

    def holding(self, buffer: Value) -> HoldsArrays:
        made = (root.op for root in self.aliases.roots(buffer) if root not in self.outer)
        return HoldsArrays(*(op.position for op in made if op))

    def restore(self, block: Block) -> list[Value]:
        """Load what a state needs from others, at its start. Returns those values."""
        ahead, loaded, spilled = Builder(), dict[Value, Value](), list[Value]()

        def restored(value: Value) -> None:
            if (
                value in loaded
                or value in self.outer
                or value is self.depth
                or isinstance(value, Const)
                or value.made_by("pool")
            ):
                return
            if not value.is_buffer and not self.follows_from_depth(value):
                loaded[value] = self.load(ahead, value, value.scalar_type, self.depth)
                loaded[value].name = value.name
                spilled.append(value)
            elif value.op is not None and value.op.code in opcodes.PURE:
                for arg in value.op.args:
                    restored(arg)
                ahead.append(clone(value.op, loaded))
            else:
                raise self.holding(value)

        ahead.position = block.ops[0].position if block.ops else None
        for value in captured(block):
            restored(value)
        substitute_in(block, loaded)
        block.ops[:0] = ahead.block.ops
        return spilled

    def follows_from_depth(self, value: Value) -> bool:
        op = value.made_by("add")
        return op is not None and op.args[0] is self.depth and isinstance(op.args[1], Const)

    def new_number(self) -> Value:
        self.count += 1
        return const(self.count - 1)

    def state(self, number: Value, fill: Callable[[Builder], Next]) -> None:
        """It is tried after the states that it leads into, so that one pass does more."""
        b = Builder(position=self.c.position)
        b.block.yields = fill(b)
        self.states.append((number, b.block))

    def calling(self, b: Builder, args: Sequence[Value], caller: Value) -> Next:
        depth, *rest = args
        b.effect("claim", b("add", depth, 1), family=self.c.family_of(self))
        for param, value in zip(self.body.params[1:], rest, strict=True):
            self.save(b, param, depth, value)
        self.save(b, _CALLER, depth, caller)
        return [self.entry, depth]

    def returning(self, b: Builder, results: Sequence[Value]) -> Next:
        for number, value in enumerate(results):
            self.save(b, number, self.depth, value)
        return [self.load(b, _CALLER, INT, self.depth), self.load(b, "depth", INT, self.depth)]

    def jumping(
        self, b: Builder, state: Value, variables: Sequence[Value], values: Sequence[Value]
    ) -> Next:
        self.variables.update(variables)
        for variable, value in zip(variables, values, strict=True):
            self.save(b, variable, self.depth, value)
        return [state, self.depth]

    def recurses(self, op: Op) -> bool:
        return any(inner.attrs.get("machine") is self.marker for inner in walk([op]))

    def sequence(self, b: Builder, ops: list[Op], yields: list[Value], then: Then) -> Next:
        for place, op in enumerate(ops):
            if not self.recurses(op):
                b.append(op)
                continue
            b.position = op.position

            def rest(b: Builder, place: int = place) -> Next:
                return self.sequence(b, ops[place + 1 :], yields, then)

            if isinstance(op, Loop):
                return self.loop(b, op, rest)
            if not isinstance(op, If):
                return self.call(b, op, rest)
            if op is ops[-1]:
                ends = lambda values, op=op: dict(zip(op.results, values, strict=True))  # noqa: E731
                return self.branch(b, op, lambda b, x: then(b, [ends(x).get(y, y) for y in yields]))  # noqa: B023
            join = self.new_number()
            found = self.branch(b, op, lambda b, values: self.jumping(b, join, op.results, values))  # noqa: B023
            self.state(join, rest)
            return found
        return then(b, yields)

    def either(self, b: Builder, condition: Value, *arms: Callable[[Builder], Next]) -> Next:
        choice = b.branch(condition)
        sides = [
            arm(Builder(block, b.position)) for arm, block in zip(arms, choice.blocks, strict=True)
        ]
        return [x if x is y else choice.merge(x, y) for x, y in zip(*sides, strict=True)]

    def branch(self, b: Builder, op: If, then: Then) -> Next:
        arms = (lambda b, x=block: self.sequence(b, x.ops, x.yields, then) for block in op.blocks)
        return self.either(b, op.condition, *arms)

    def call(self, b: Builder, op: Op, rest: Callable[[Builder], Next]) -> Next:
        number, depth = self.new_number(), op.args[0]
        following = self.calling(b, op.args, number)
        self.save(b, "depth", depth, self.depth)

        def resume(b: Builder) -> Next:
            for place, result in enumerate(op.results):
                value = self.load(b, place, result.scalar_type, depth)
                assert value.op is not None
                value.op.results, result.op = [result], value.op
            return rest(b)

        self.state(number, resume)
        return following

    def loop(self, b: Builder, op: Loop, rest: Callable[[Builder], Next]) -> Next:
        head, variables = self.new_number(), op.body.params

        def again(b: Builder, values: Sequence[Value]) -> Next:
            counter = b("add", op.counter, -1 if op.descending else 1)
            return self.jumping(b, head, variables, [counter, *values])

        def leave(b: Builder) -> Next:
            for result, final in zip(op.results, [*op.carried, op.counter], strict=False):
                result.op = b.effect("select", TRUE, final, final)
                result.op.results = [result]
            return rest(b)

        def test(b: Builder) -> Next:
            more = b("ge", op.counter, op.start) if op.descending else b("lt", op.counter, op.stop)
            more = b("and", more, op.carried[0] if isinstance(op, While) else TRUE)
            return self.either(
                b, more, lambda b: self.sequence(b, op.body.ops, op.body.yields, again), leave
            )

        first = b("sub", op.stop, 1) if op.descending else op.start
        following = self.jumping(b, head, variables, [first, *op.inits])
        self.state(head, test)
        return following
