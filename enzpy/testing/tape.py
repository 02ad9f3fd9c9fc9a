"""`tape_bytes`."""

from collections.abc import Sequence
from typing import Any

from enzpy.api import copies, memory
from enzpy.marks.annotations import Const
from enzpy.testing.subject import positions_of


def tape_bytes(f: Any, *args: Any, argnums: int | Sequence[int] = 0) -> int:
    """The most tape that `value_and_grad(f, argnums)(*args)` holds, in bytes."""
    args = tuple(arg.val if isinstance(arg, Const) else arg for arg in args)
    positions = positions_of(f, args, argnums)
    request = copies.request_for_copies(
        [i in positions for i in range(len(args))], with_primal=True
    )
    code, inputs, overlaps = copies.prepare(f, args, request)
    executable = code.executable(overlaps, f, args)
    shadows = memory.complete(code, executable.generated.shadowed, inputs, overlaps, {})
    workspace = executable.new_workspace()
    workspace.grow_exactly()
    executable.entries[0](workspace.handle, *inputs, *shadows, *copies.unit_seed(code))
    return sum(map(workspace.capacity, executable.generated.tape_slots))
