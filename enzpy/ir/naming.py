"""Names for values that the user did not name."""

from enzpy.ir import opcodes
from enzpy.ir.nodes import Const, Value

_USUAL_NAMES = {"alloc": "array", "broadcast": "length", "spread": "at"}


def name_for(value: Value) -> str:
    """Its own name, or one such as `u_i` or `cos_x`, or none."""
    op = value.op
    if value.name or op is None or op.blocks or not op.args:
        return value.name
    first, *others = (arg.name for arg in op.args)
    if op.code == "div" and isinstance(op.args[0], Const) and op.args[0].value == 1:
        return f"inv_{others[0]}" * bool(others[0])
    if op.code in _USUAL_NAMES:
        return _USUAL_NAMES[op.code]
    if op.code == "dim":
        return f"{first}_len{op.attrs['axis'] or ''}" * bool(first)
    if op.code == "load" and first:
        return f"{first}_{''.join(others) if all(others) else 'at'}"
    is_function = op.code in opcodes.TRANSCENDENTAL or op.code == "sqrt"
    return f"{op.code}_{first or 'value'}" if is_function else ""
