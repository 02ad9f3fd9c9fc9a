"""Spares the caller zeroing a new shadow, if the first loop to use it adds to each cell once."""

from enzpy.analysis.first_writes import covered_shape
from enzpy.ir import opcodes
from enzpy.ir.builder import Builder
from enzpy.ir.nodes import Function, Op, Value, const
from enzpy.ir.traverse import Nesting, operands, substitute_in


def overwrite_shadow(function: Function, primal: Value) -> bool:
    """Returns whether the shadow's initial contents no longer matter."""
    shadow, nesting = function.shadows[primal], Nesting(function.body)
    users = _users(shadow, nesting)
    if not users or users[0].code != "accumulate" or users[0].attrs.get("ordered"):
        return False
    first, *others = users
    nest, shape = covered_shape(first, function.body, nesting) or (None, [])
    if not nest or not _is_shape_of(shape, primal, shadow):
        return False
    if any(nest in nesting.loops(op) for op in others[:1]):
        return False
    b, ops = Builder(position=first.position), nesting.block_of[first].ops
    first.args[-1] = b("add", first.args[-1], const(0, shadow.buffer_type.element))  # no -0.0
    first.code, place = "store", ops.index(first)
    ops[place:place] = b.block.ops
    for load in (op for op in ops[:place] if op.code == "load"):
        if _is_last_read(load, first, shape, nesting):
            _keep_in(shadow, load.args[0], function)
            break
    return True


def _users(buffer: Value, nesting: Nesting) -> list[Op]:
    return [op for op in nesting.order if buffer in operands(op) and op.code != "dim"]


def _is_shape_of(shape: list[Value], *buffers: Value) -> bool:
    lengths = [length.made_by("dim") for length in shape]
    return all(x and x.args[0] in buffers and x.attrs["axis"] == n for n, x in enumerate(lengths))


def _is_last_read(load: Op, store: Op, shape: list[Value], nesting: Nesting) -> bool:
    """Whether `load` is all that still reads a temporary array, cell by cell as `store` writes."""
    array, allocation = load.args[0], load.args[0].made_by("alloc")
    if not allocation or allocation not in nesting.root.ops or array in nesting.root.yields:
        return False
    if allocation.attrs["zeroed"] or allocation.args != shape or array.type != store.args[0].type:
        return False
    users, nest = _users(array, nesting), nesting.loops(store)[0]
    return (
        opcodes.indices(load) == opcodes.indices(store)
        and all(op.code in opcodes.ACCESSES for op in users)
        and [op for op in users if nesting.order[op] > nesting.order[nest]] == [load]
    )


def _keep_in(shadow: Value, array: Value, function: Function) -> None:
    function.body.ops = [op for op in function.body.ops if op is not array.op]
    substitute_in(function.body, {array: shadow})
