"""Refuses the structures that cannot pass to or from a GPU, or a compiled caller."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from enzpy import interface
from enzpy.api import arguments, results
from enzpy.api.dispatch import code_of
from enzpy.data import structures
from enzpy.data.kinds import Path
from enzpy.errors import UnsupportedError
from enzpy.interface import Assumption, Interface, Pinned, Request, Result


def _unnamed(form: Result) -> Result:
    """A named tuple passes as any tuple does."""
    if isinstance(form, interface.Sequence) and form.container in ("tuple", "list"):
        return replace(form, items=tuple(map(_unnamed, form.items)), cls=None)
    return form


def _describe(form: Result) -> str:
    """The first part of it that is not plain."""
    if isinstance(form, interface.Rows):
        return "a list whose length is known only at run time"
    if isinstance(form, interface.Either):
        return "a constant that is chosen at run time"
    if isinstance(form, interface.Sequence) and form.container in ("tuple", "list"):
        return next(_describe(item) for item in form.items if not interface.is_plain(item))
    return results.describe(form).replace("a structured", "a structured array")


def used_result(described: Interface, request: Request) -> Result:
    """What the caller gets of the result, or gives a seed for."""
    result = described.result
    return result if request.with_primal else interface.seeded_part(result, request.seeded)


def require_plain_result(f: Any, described: Interface, request: Request, where: str) -> None:
    if not interface.is_plain(form := _unnamed(used_result(described, request))):
        code = code_of(f)
        raise UnsupportedError(
            f"{code.co_filename}:{code.co_firstlineno}: `{code.co_name}` returns "
            f"{_describe(form)}, which is not supported {where}.\n"
            "  Return numbers and arrays, or tuples of those."
        )


def is_of_a_value(path: Path, assumed: Assumption) -> bool:
    """Whether it fixes a number or a length, which the type of a compiled variable leaves open."""
    return isinstance(assumed, Pinned) and path[-1][0] in ("value", "length", "is one long")


def others(value: Any, allowed: Sequence[str]) -> Iterator[Any]:
    """The outermost containers in `value` that are not of an `allowed` sort."""
    pending, seen = [value], set()
    for node in pending:
        container = structures.container_of(type(node))
        if container is not None and container not in allowed:
            yield node
        elif container is not None and id(node) not in seen:
            seen.add(id(node))
            pending += node


def refused_argument(f: Any, position: int, other: Any, where: str) -> UnsupportedError:
    return UnsupportedError(
        f"{arguments.name_of(f, position)} is or holds a {type(other).__name__}, which is not "
        f"supported {where}.\n  Pass its numbers and arrays one by one, or in a tuple or a named "
        "tuple. The function may put them in a dict or an object itself."
    )
