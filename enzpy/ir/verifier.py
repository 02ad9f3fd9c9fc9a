"""Checks that a function is well formed: scopes, arities and types."""

from enzpy.ir import opcodes
from enzpy.ir.nodes import Block, Const, Function, If, Loop, Op, Value, While
from enzpy.ir.printer import show
from enzpy.ir.types import BOOL, INT, Type


class InvalidIR(AssertionError):
    """A fault in the compiler, not in the user's program."""


def verify(function: Function, after: str = "") -> None:
    try:
        _verify_block(function.body, set(), set())
    except InvalidIR as error:
        raise InvalidIR(f"after {after}: {error}\n{show(function)}") from None


def _require(condition: bool, problem: str, where: object) -> None:
    if not condition:
        raise InvalidIR(f"{problem}: {where}")


def _verify_block(block: Block, visible: set[Value], seen: set[Value]) -> None:
    def define(values: list[Value]) -> None:
        for value in values:
            _require(value not in seen, "defined twice", value)
            seen.add(value)
            visible.add(value)
            local.append(value)

    def use(values: list[Value], where: object) -> None:
        for value in values:
            _require(
                isinstance(value, Const) or value in visible, f"{value} is not in scope", where
            )

    local: list[Value] = []
    define(block.params)
    for op in block.ops:
        _require(op.code in opcodes.ALL, "unknown code", op)
        use(op.args, op)
        for inner in op.blocks:
            _require(all(param.op is op for param in inner.params), "stray parameter", op)
            _verify_block(inner, visible, seen)
        _require(all(result.op is op for result in op.results), "stray result", op)
        _require(_well_typed(op), "wrong types", op)
        define(op.results)
    use(block.yields, "yield")
    visible.difference_update(local)


def _types(values: list[Value]) -> list[Type]:
    return [value.type for value in values]


def _well_typed(op: Op) -> bool:
    args, results = _types(op.args), _types(op.results)
    if isinstance(op, If):
        return args == [BOOL] and all(_types(block.yields) == results for block in op.blocks)
    if isinstance(op, Loop):
        carried = _types(op.carried)
        if _types(op.inits) != carried or _types(op.body.yields) != carried:
            return False
        if args[:2] != [INT, INT]:
            return False
        if isinstance(op, While):
            return carried[:1] == [BOOL] and results == [*carried, INT]
        return results == carried
    if op.code in opcodes.ACCESSES:
        buffer = op.args[0].buffer_type
        values = [buffer.element] * (1 + (op.code == "accumulate" and bool(results)))
        return [*args[1:], *results] == [*[INT] * buffer.rank, *values]
    if op.code in opcodes.ON_BATCHES:
        return True
    if op.code in ("mul", "times", "div") and op.result.scalar_type.width:
        return {*args} <= {*results, op.result.scalar_type._replace(width=0)}
    if op.code == "select":
        return args == [BOOL, *results, *results]
    if op.code in ("powi", "ldexp", "polygamma"):
        return args == [*results, INT]
    if op.code == "check":
        return args == [BOOL]
    if op.code in opcodes.PREDICATES:
        return results == [BOOL] and len(set(args)) == 1
    if op.code in opcodes.PURE and op.code not in ("cast", "dim", "stride", "relayout", "reshaped"):
        return len({*args, *results}) == 1
    return True
