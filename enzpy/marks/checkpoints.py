"""How a user trades time for memory: a mark on a loop, or a budget for a whole function."""

import functools
import operator
import re
from numbers import Real
from typing import Any, TypeVar

from enzpy.data import kinds
from enzpy.errors import ArgumentError

T = TypeVar("T")
Size = int | float | str
TOO_FEW_SNAPSHOTS = "`snapshots` must be at least 1"
TOO_LITTLE_MEMORY = "`memory` must be a positive number of bytes, or a string such as '500 MB'"
LARGEST_BUDGET = 2**60
_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)


def checkpoint(steps: T, snapshots: int | None = None, memory: Size | None = None) -> T:
    """`steps` itself. In a `for` or a `while` statement, it has reverse mode keep no tape.

    The loop keeps a few `snapshots` of what its body overwrites, or as many as fit in `memory`, and
    runs its steps again from those.
    """
    if snapshots is not None and operator.index(snapshots) < 1:
        raise ArgumentError(TOO_FEW_SNAPSHOTS)
    if memory is not None:
        bytes_in(memory)
    return steps


def bytes_in(size: Size) -> int:
    count: Any = size
    if isinstance(size, str) and (match := _SIZE.fullmatch(size)):
        number, prefix, binary = match.groups()
        count = float(number) * (1024 if binary else 1000) ** " kmgt".index((prefix or " ").lower())
    is_number = isinstance(count, Real) and not isinstance(count, bool)
    if not is_number or not count >= 1:
        raise ArgumentError(f"{TOO_LITTLE_MEMORY}, not {size!r}")
    return int(min(count, LARGEST_BUDGET))


def within_budget(f: Any, memory: Size | None) -> Any:
    """`f`, with a note to the compiler. The number is an input, so no new one recompiles."""
    if memory is None or kinds.named_function(f) is None or kinds.library_name(f):
        return f  # the caller will say what is wrong with it

    def wrapper(*args: Any, **keywords: Any) -> Any:
        return f(*args, **keywords)

    wrapper.__name__ = wrapper.__qualname__ = type(f).__name__
    functools.update_wrapper(wrapper, f, updated=())
    options = {"kind": "budget", "name": wrapper.__name__}
    return kinds.with_recipe(wrapper, options, f, bytes_in(memory))
