"""Variables that hold a number until some iteration of a loop makes an array of them.

An assignment in a loop that uses one is lowered for each case. Any other use needs the array.
"""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

import libcst as cst

from enzpy.frontend import syntax
from enzpy.frontend.branches import branch
from enzpy.frontend.lowering import Lowering, Unreachable
from enzpy.ir.nodes import FALSE
from enzpy.library.references import Mixed
from enzpy.library.values import Scalar

N = TypeVar("N", bound=cst.CSTNode)


def in_each_case(handler: Callable[[Lowering, N], None]) -> Callable[[Lowering, N], None]:
    @wraps(handler)
    def lower(c: Lowering, node: N) -> None:
        frame = c.frame
        names = c.about(syntax.mentioned_names, node) if c.loop_depth else []
        found = ((x, held) for x in names if isinstance(held := frame.variables.get(x), Mixed))
        name, mixed = next(found, ("", None))
        if mixed is None:
            return handler(c, node)
        assigned = c.about(syntax.assigned_names, node)

        def as_array() -> None:
            frame.variables[name] = mixed.array or mixed
            lower(c, node)
            frame.variables.update({} if name in assigned else {name: mixed})

        def as_number() -> None:
            frame.variables[name] = mixed.number
            if mixed.array:
                _refusing_late(c, lambda: c.attempt(lambda: lower(c, node), None))
            else:
                lower(c, node)
            for each in (name, *assigned):
                if isinstance(value := frame.variables.get(each), Scalar):
                    frame.variables[each] = Mixed(value) if each in assigned else mixed

        branch(c, mixed.is_array, as_array, as_number)
        return None

    return lower


def _refusing_late(c: Lowering, action: Callable[[], object]) -> None:
    """A statement that needs the array may well run only once there is one."""
    reported, counts = len(c.refusals), (c.spoiled, c.undecided)
    action()
    if len(c.refusals) > reported:
        c.check(FALSE, "UnsupportedError", c.refusals[reported])
        del c.refusals[reported:]
        c.spoiled, c.undecided = counts
        raise Unreachable
