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


def _verify_block(block: Block, visible: set[Value], seen: set[Value]) -> None:
    local: list[Value] = []

    def define(values: list[Value]) -> None:
        for value in values:
            if value in seen:
                raise InvalidIR(f"defined twice: {value}")
            seen.add(value)
            visible.add(value)
            local.append(value)

    define(block.params)
    for op in block.ops:
        _require_visible(op.args, visible, op)
        if op.code not in opcodes.ALL:
            raise InvalidIR(f"unknown code: {op}")
        for inner in op.blocks:
            _require_own(inner.params, op)
            _verify_block(inner, visible, seen)
        _require_own(op.results, op)
        if not _well_typed(op):
            raise InvalidIR(f"wrong types: {op}")
        define(op.results)
    _require_visible(block.yields, visible, "yield")
    visible.difference_update(local)


def _require_visible(values: list[Value], visible: set[Value], where: object) -> None:
    for value in values:
        if value not in visible and not isinstance(value, Const):
            raise InvalidIR(f"{value} is not in scope: {where}")


def _require_own(values: list[Value], op: Op) -> None:
    for value in values:
        if value.op is not op:
            raise InvalidIR(f"stray definition of {value}: {op}")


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
