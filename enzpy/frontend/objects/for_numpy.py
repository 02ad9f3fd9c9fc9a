"""What NumPy's functions mean for lists whose length varies, and for structured arrays."""

from typing import Any

import numpy as np

from enzpy.frontend.lowering import Lowering
from enzpy.frontend.objects import (
    instances,
    list_methods,
    snapshots,
    structured,
)
from enzpy.library.algorithms import lists as algorithms
from enzpy.library.context import known
from enzpy.library.references import Structured
from enzpy.library.values import NONE, Static, Symbol, Tuple

_JOINING = (np.concatenate, np.stack, np.vstack, np.hstack, np.column_stack)


def _is_structured(c: Lowering, dtype: Symbol) -> Any:
    found = dtype.object if isinstance(dtype, Static) else None
    if isinstance(dtype, Tuple) and dtype.container == "list":
        found = np.dtype(list(known(c, dtype, "a dtype")))
    return found if isinstance(found, np.dtype) and found.names else None


def instead(
    c: Lowering, function: Any, args: list[Symbol], keywords: dict[str, Symbol]
) -> Symbol | None:
    """None where the library's own meaning will do."""
    first, name = args[0] if args else NONE, getattr(function, "__name__", "")
    may_answer = instances.imitated(first) and getattr(np, name, None) is function
    if may_answer and (method := instances.special(c, first, f"_numpy_{name}")):
        return c.invoke(method, *args[1:], **keywords)
    has_axis_only = keywords.keys() <= {"axis"} and NONE not in (*args[1:], *keywords.values())
    if function in _JOINING and has_axis_only and snapshots.is_in_memory(c, first):
        return c.invoke(Static(getattr(algorithms, name)), *args, **keywords)
    if function is np.fromiter and len(args) + len(keywords) == 2:
        dtype = keywords.get("dtype") or args[1]
        return c.invoke(Static(np.array), list_methods.made_from(c, first), dtype)
    if isinstance(first, Structured) and len(args) + len(keywords) == 1:
        if function in (np.zeros_like, np.empty_like):
            return structured.zeros_like(c, first)
        if function in (np.copy, np.array, np.asarray):
            return first if function is np.asarray else structured.copy(c, first)
    if function in (np.zeros, np.empty, np.array, np.dtype):
        given = first if function is np.dtype else keywords.get("dtype") or (*args, NONE, NONE)[1]
        if dtype := _is_structured(c, snapshots.plain(c, given)):
            if function is np.dtype:
                return Static(dtype)
            make = structured.from_records if function is np.array else structured.zeros
            return make(c, snapshots.plain(c, first), dtype)
    return None
