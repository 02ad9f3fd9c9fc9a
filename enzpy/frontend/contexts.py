"""`with`."""

import contextlib

import libcst as cst
import numpy as np

from enzpy.frontend.assignment import assign
from enzpy.frontend.lowering import REFUSED, Lowering, lowers
from enzpy.frontend.objects import instances
from enzpy.frontend.objects.meanings import intrinsic
from enzpy.library.context import known
from enzpy.library.references import Fixed
from enzpy.library.values import NONE, Refusal, Symbol

_HAS_NO_EFFECT = Fixed("a context manager")


@lowers(cst.With)
def _with(c: Lowering, node: cst.With) -> None:
    """Nothing can catch an exception, so `__exit__` runs only if there is none."""
    managers = []
    for item in node.items:
        managers.append(manager := c.lower(item.item))
        entered = c.attempt(lambda: _enter(c, manager), REFUSED)  # noqa: B023
        if item.asname:
            assign(c, item.asname.name, entered)
    c.lower(node.body)
    for manager in reversed(managers):
        if method := instances.special(c, manager, "__exit__"):
            c.invoke(method, NONE, NONE, NONE)


def _enter(c: Lowering, manager: Symbol) -> Symbol:
    if method := instances.special(c, manager, "__enter__"):
        return c.invoke(method)
    if manager != _HAS_NO_EFFECT and manager is not REFUSED:
        raise Refusal(
            f"`with` is not supported for {manager.describe()}",
            "Move the `with` outside the differentiated function.",
        )
    return NONE


@intrinsic(np.errstate, contextlib.nullcontext)
def _errstate(c: Lowering, **actions: Symbol) -> Symbol:
    """Compiled code never warns."""
    if any(known(c, x, "the action") not in ("ignore", "warn", None) for x in actions.values()):
        raise Refusal(
            "`np.errstate` can only ignore or warn here",
            "Test for the condition, or use `settings.override(debug_nans=True)`.",
        )
    return _HAS_NO_EFFECT
